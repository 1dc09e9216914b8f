"""`consistency fix`."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing
from functools import cache, partial
from pathlib import Path

from rich.console import Console

from consistency.commands.settings import budget, open_cache, paid_target, run_settings
from consistency.errors import ConsistencyError, require_extra
from consistency.fix.default_model import default_model
from consistency.fix.output import check_output
from consistency.fix.pipeline import Fix, Method
from consistency.fix.tasks import load_tasks, other_suites, unseen
from consistency.fix.weights import processes
from consistency.fix.weights.checks import check_recipe
from consistency.fix.weights.recipe import Recipe, load_recipe
from consistency.fix.work import explaining_shortages
from consistency.fix.wrapping import Wrapping
from consistency.models.backends import is_local, open_model
from consistency.models.local.memory import keep_freed_memory
from consistency.models.local.transformers import LocalModel
from consistency.models.options import ModelOptions
from consistency.models.protocol import Backend
from consistency.models.providers.recorded import RecordedReplies
from consistency.records.groups import SEED_LIMIT
from consistency.records.wrapper import read_wrapper
from consistency.reporting.fix import print_fix
from consistency.reporting.progress import ProgressView
from consistency.reporting.terminal import plain
from consistency.suite.conftests import load_conftests, project_settings
from consistency.suite.load import load_suite
from consistency.suite.source import find_file
from consistency.targets.setup import TargetSetup

_FIXED, _NOT_FIXED, _ERROR = 0, 1, 2


def run(options: Namespace) -> int:
    if not 0 <= options.seed < SEED_LIMIT:
        raise ConsistencyError(f"--seed cannot be {options.seed}. Give a whole number from 0 to {SEED_LIMIT - 1}.")
    paths = [find_file(name, "suites") for name in options.suite]
    given = [find_file(name, "suites") for name in (*options.held_out, *options.keep)]
    load_conftests([*paths, *given])  # for features and generators
    project = project_settings()
    project = (
        project | {"model": options.model, "revision": None} if options.model else default_model(paths[0].stem, project)
    )
    spec, methods = _methods(project["model"], options)
    recipe = load_recipe(options.recipe, options.set)
    out = options.out or Path("fixed") / "-".join(path.stem for path in paths)
    check_output(out, spec)
    settings = run_settings(options, project)
    tasks = load_tasks(options.suite, options.held_out, settings)
    keep = [settings.apply(load_suite(find_file(name, "suites"))) for name in options.keep]
    if "weights" in methods:
        for task in tasks:
            check_recipe(task, recipe)
        require_extra("train", "`consistency fix`", "torch", "transformers", "trl", "peft", "datasets", "mergekit")
        keep_freed_memory()
    with processes.joined(), closing(open_cache(project)) as stored:
        original = paid_target(spec, options, project, stored)
        tasks = [unseen(task, original.seen) for task in tasks]
        if processes.rank():
            return _assist(original, recipe, options.seed)
        with explaining_shortages(), ProgressView(Console(stderr=True), keep=True) as view:
            others, notes = other_suites(tasks, keep, project, settings) if recipe.check_other_suites else ([], [])
            notes += [note for task in tasks for note in task.notes]
            for note in notes:
                view.say(note)
            fix = Fix(
                tasks, original, view, out, options.seed, options.force, keep, others, notes, budget(options, project)
            )
            fix.reports_all, fix.strict = recipe.report_all_held_out, settings.strict
            fix.methods += _chosen(methods, fix, recipe, options)
            result = [line for each in fix.methods for line in each.plan()] if options.dry_run else fix.run()
    if isinstance(result, list):
        Console().print(plain("\n".join(result)))
        return _FIXED
    print_fix(result, fix.published / "fix.json", Console())
    if result.after and any(each.verdict == "error" for run in result.after.suites for each in run.assertions):
        return _ERROR
    return _NOT_FIXED if result.fixed is False else _FIXED


def _methods(spec: str, options: Namespace) -> tuple[str, list[str]]:
    """The model, and the methods that were asked for or that fit it."""
    weights = spec.removeprefix("vllm:")
    has_weights = is_local(weights) and read_wrapper(Path(weights)) is None
    methods = list(dict.fromkeys(options.method or (["weights"] if has_weights else ["prompt", "blind"])))
    if spec.startswith("recorded:"):
        raise ConsistencyError("Recorded replies cannot be fixed. Give --model the model that wrote them.")
    if "weights" in methods and not has_weights:
        raise ConsistencyError(
            f"`{spec}` has no weights to train. Give --model a folder or ORG/NAME, or use --method prompt blind."
        )
    if options.writer and "prompt" not in methods:
        raise ConsistencyError("--writer proposes text for the method `prompt`. Add --method prompt.")
    if options.blind and "blind" not in methods:
        raise ConsistencyError("--blind names a field for the method `blind`. Add --method blind.")
    return weights if "weights" in methods else spec, methods


def _chosen(methods: list[str], fix: Fix, recipe: Recipe, options: Namespace) -> Iterator[Method]:
    if "prompt" in methods and not fix.original.can_be_sent("system", "user"):
        lack = 'The application has no place for a system message. To give it one, put "{system}" in its `body`.'
        if options.method or options.writer:
            raise ConsistencyError(f"No instruction can be tried. {lack} Or give only --method blind.")
        fix.notes.append(f"No instruction was tried. {lack}")
        methods = [each for each in methods if each != "prompt"]
    if light := [each for each in methods if each != "weights"]:
        yield Wrapping(fix, light, _writer(options, fix.original) if options.writer else None, options.blind)
    if "weights" in methods:
        from consistency.fix.weights.method import Training

        assert isinstance(fix.original.model, LocalModel)
        yield Training(fix, fix.original.model, recipe)


def _writer(options: Namespace, original: TargetSetup) -> Backend:
    """On a server of its own, it has a key of its own. Otherwise it is reached as the model is."""
    shared = original.options.model_dump(include={"timeout", "retries", "device", "base_url"})
    own = ModelOptions(**shared | {"base_url": options.writer_base_url}).for_role("writer")
    writer = open_model(options.writer, own if options.writer_base_url else ModelOptions(**shared), original.cache)
    if isinstance(writer, RecordedReplies):
        raise ConsistencyError("Recorded replies cannot write. Give --writer a chat model.")
    return writer


def _assist(original: TargetSetup, recipe: Recipe, seed: int) -> int:
    from consistency.fix.weights.policy import Policy
    from consistency.fix.weights.trainer import assist

    model = original.model
    assert isinstance(model, LocalModel)
    assist(cache(partial(Policy, model, recipe, seed)))
    return _FIXED
