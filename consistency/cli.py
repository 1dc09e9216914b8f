"""The `consistency` command."""

import argparse
import sys
import traceback
from collections.abc import Sequence
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from consistency.errors import ConsistencyError, require_extra

_FIXED, _NOT_FIXED, _COULD_NOT_RUN, _INTERRUPTED = 0, 1, 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    from consistency.reporting.text import printable

    try:
        return int(options.command(options))
    except ConsistencyError as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        return _COULD_NOT_RUN
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return _INTERRUPTED
    except Exception:
        traceback.print_exc()  # a fault of ours; Python's own exit status, 1, would read as "not fixed"
        return _COULD_NOT_RUN


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="consistency", description="Repair a model that fails a suite. To test one: pytest suites/ --model=MODEL"
    )
    parser.add_argument("--version", action="version", version=version("pytest-consistency"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    fix = commands.add_parser(
        "fix",
        allow_abbrev=False,
        help="train a model to pass a suite, and prove it on held-out groups",
        description="Train LoRA adapters with GRPO, merge them, choose on validation groups, test on held-out ones.",
        epilog="Exits 0 when the model is fixed or nothing fails, 1 when it is not fixed, and 2 on an error.",
    )
    fix.add_argument("--suite", required=True, action="append", help="a file, or a name in ./suites or a bundled one")
    fix.add_argument(
        "--model", help="ORG/NAME or a folder (default: the ini setting consistency_model, else the suite's last run's)"
    )
    fix.add_argument("--revision", help="a branch, tag or commit of a model on the Hugging Face Hub")
    fix.add_argument("--recipe", default="default", help="a file, or a name in ./trainers or a bundled one")
    fix.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="change a recipe setting: --set grpo.steps=40"
    )
    fix.add_argument("--seed", type=int, default=0, help="seed for training; it does not move the split (default: 0)")
    fix.add_argument("--out", type=Path, metavar="DIR", help="where the model and fix.json go (default: fixed/SUITE)")
    fix.add_argument("--force", action="store_true", help="train even if every assertion passes")
    fix.set_defaults(command=_fix)
    return parser


def _fix(options: argparse.Namespace) -> int:
    from rich.console import Console

    from consistency.models.backends import is_local
    from consistency.reporting.fix import print_fix
    from consistency.reporting.progress import ProgressView
    from consistency.suite.conftests import load_conftests
    from consistency.suite.load import load_suite
    from consistency.suite.source import find_file
    from consistency.training.default_model import default_model
    from consistency.training.output import check_output
    from consistency.training.recipe import load_recipe
    from consistency.training.splits import split_groups

    if len(options.suite) > 1:
        raise ConsistencyError("`fix` takes one --suite. Fix the first, then give its model to the next with --model.")
    if not 0 <= options.seed < 2**31:
        raise ConsistencyError(f"--seed cannot be {options.seed}. Give a whole number from 0 to {2**31 - 1}.")
    path = find_file(options.suite[0], "suites")
    load_conftests(path)
    suite = load_suite(path)
    recipe = load_recipe(options.recipe, options.set)
    spec, revision = (options.model, None) if options.model else default_model(suite.name)
    spec = spec.removeprefix("vllm:")
    if not is_local(spec):
        raise ConsistencyError(f"`{spec}` has no weights to train. Give --model a folder, or ORG/NAME.")
    out = options.out or Path("fixed") / suite.name
    check_output(out, spec)
    split = split_groups(suite.groups, suite.name)
    require_extra("train", "`consistency fix`", "torch", "transformers", "trl", "peft", "datasets", "mergekit")
    from consistency.models.cache import Cache
    from consistency.models.local import LocalModel
    from consistency.models.options import ModelOptions
    from consistency.training.pipeline import Fix

    with ProgressView(Console(stderr=True), keep=True) as progress, closing(Cache(Path.cwd())) as cache:
        original = LocalModel(spec, ModelOptions(revision=options.revision or revision), cache)
        record = Fix(suite, split, original, recipe, options.seed, progress).run(out, options.force)
    print_fix(record, out, Console())
    if record.after and any(each.verdict == "error" for run in record.after.suites for each in run.assertions):
        return _COULD_NOT_RUN
    return _NOT_FIXED if record.fixed is False else _FIXED
