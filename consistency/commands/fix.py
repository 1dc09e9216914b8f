"""`consistency fix`."""

from argparse import Namespace
from contextlib import closing
from functools import cache
from pathlib import Path

from rich.console import Console

from consistency.cache import Cache
from consistency.errors import ConsistencyError, require_extra
from consistency.fix.default_model import default_model
from consistency.fix.output import check_output
from consistency.fix.tasks import load_tasks, unseen
from consistency.fix.weights import processes
from consistency.fix.weights.checks import check_recipe
from consistency.fix.weights.recipe import load_recipe
from consistency.fix.work import explaining_shortages
from consistency.models.backends import is_local
from consistency.models.local.memory import keep_freed_memory
from consistency.models.local.transformers import LocalModel
from consistency.models.options import ModelOptions
from consistency.records.groups import SEED_LIMIT
from consistency.reporting.fix import print_fix
from consistency.reporting.progress import ProgressView
from consistency.reporting.terminal import plain
from consistency.suite.conftests import load_conftests, project_settings
from consistency.suite.source import find_file

_FIXED, _NOT_FIXED, _ERROR = 0, 1, 2


def run(options: Namespace) -> int:
    if not 0 <= options.seed < SEED_LIMIT:
        raise ConsistencyError(f"--seed cannot be {options.seed}. Give a whole number from 0 to {SEED_LIMIT - 1}.")
    paths = [find_file(name, "suites") for name in options.suite]
    load_conftests([*paths, *(find_file(name, "suites") for name in options.held_out)])  # for features and generators
    settings = project_settings()
    recipe, names = load_recipe(options.recipe, options.set), [path.stem for path in paths]
    spec, revision = (options.model, None) if options.model else default_model(names[0], settings)
    if not is_local(spec := spec.removeprefix("vllm:")):
        raise ConsistencyError(
            f"`{spec}` has no weights to train. Give --model a folder or ORG/NAME, and serve the result. For a "
            "hosted model, try another system message with --consistency-system, "
            "and check that with `consistency compare`."
        )
    out = options.out or Path("fixed") / "-".join(names)
    check_output(out, spec)
    tasks = load_tasks(options.suite, options.held_out)
    for task in tasks:
        check_recipe(task, recipe)
    require_extra("train", "`consistency fix`", "torch", "transformers", "trl", "peft", "datasets", "mergekit")
    from consistency.fix.weights import dry_run, loop
    from consistency.fix.weights.pipeline import Fix
    from consistency.fix.weights.policy import Policy

    keep_freed_memory()
    with processes.joined(), closing(Cache(Path.cwd(), megabytes=settings["cache_size"])) as stored:
        original = LocalModel(
            spec, ModelOptions.of({"revision": options.revision or revision, "device": options.device}), stored
        )
        tasks = [unseen(task, original.seen) for task in tasks]
        if processes.rank():
            loop.assist(cache(lambda: Policy(original, recipe, options.seed)), [task.suite for task in tasks])
            return _FIXED
        with explaining_shortages(), ProgressView(Console(stderr=True), keep=True) as view:
            fix = Fix(tasks, original, recipe, options.seed, view)
            result = list(dry_run.describe(fix, options.force)) if options.dry_run else fix.run(out, options.force)
    if isinstance(result, list):
        Console().print(plain("\n".join(result)))
        return _FIXED
    print_fix(result, out / "fix.json", Console())
    if result.after and any(each.verdict == "error" for run in result.after.suites for each in run.assertions):
        return _ERROR
    return _NOT_FIXED if result.fixed is False else _FIXED
