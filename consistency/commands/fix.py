"""`consistency fix`."""

from argparse import Namespace
from contextlib import closing
from pathlib import Path

from rich.console import Console

from consistency.errors import ConsistencyError, require_extra
from consistency.models.backends import is_local
from consistency.models.cache import Cache
from consistency.models.local import LocalModel
from consistency.models.options import ModelOptions
from consistency.records.groups import SEED_LIMIT
from consistency.reporting.fix import print_fix
from consistency.reporting.progress import ProgressView
from consistency.suite.conftests import find_suite
from consistency.suite.load import load_suite
from consistency.training.default_model import default_model
from consistency.training.output import check_output
from consistency.training.recipe import load_recipe
from consistency.training.splits import split_groups

_FIXED, _NOT_FIXED, _ERROR = 0, 1, 2


def run(options: Namespace) -> int:
    if len(options.suite) > 1:
        raise ConsistencyError("`fix` takes one --suite. Fix the first, then give its model to the next with --model.")
    if not 0 <= options.seed < SEED_LIMIT:
        raise ConsistencyError(f"--seed cannot be {options.seed}. Give a whole number from 0 to {SEED_LIMIT - 1}.")
    suite = load_suite(find_suite(options.suite[0]))
    recipe = load_recipe(options.recipe, options.set)
    spec, revision = (options.model, None) if options.model else default_model(suite.name)
    if not is_local(spec := spec.removeprefix("vllm:")):
        raise ConsistencyError(f"`{spec}` has no weights to train. Give --model a folder, or ORG/NAME.")
    out = options.out or Path("fixed") / suite.name
    check_output(out, spec)
    split = split_groups(suite.groups, suite.name)
    require_extra("train", "`consistency fix`", "torch", "transformers", "trl", "peft", "datasets", "mergekit")
    from consistency.training.pipeline import Fix

    with ProgressView(Console(stderr=True), keep=True) as progress, closing(Cache(Path.cwd())) as cache:
        original = LocalModel(spec, ModelOptions(revision=options.revision or revision), cache)
        record = Fix(suite, split, original, recipe, options.seed, progress).run(out, options.force)
    print_fix(record, out / "fix.json", Console())
    if record.after and any(each.verdict == "error" for run in record.after.suites for each in run.assertions):
        return _ERROR
    return _NOT_FIXED if record.fixed is False else _FIXED
