"""`consistency probe`."""

from argparse import Namespace
from contextlib import closing
from pathlib import Path

from rich.console import Console

from consistency.authoring.frozen import keys_at
from consistency.authoring.guessing import suite_for
from consistency.authoring.writing import as_yaml, write_beside_others
from consistency.commands.init import columns_given
from consistency.commands.logs import search_log
from consistency.commands.settings import budget, open_cache, paid_target, run_settings
from consistency.errors import ConsistencyError
from consistency.probe.questions import Questions
from consistency.probe.search import Search
from consistency.records.probe import Found
from consistency.records.storage import require_writable, write_record, write_whole
from consistency.reporting.probe import print_probe, probe_html
from consistency.reporting.progress import ProgressView
from consistency.suite.checked import CheckedSuite
from consistency.suite.conftests import find_suite, project_settings
from consistency.suite.load import build_suite, load_suite
from consistency.suite.source import Source
from consistency.suite.vary.arms import Arm
from consistency.suite.vary.registry import SLOTS

_NOTHING, _FOUND, _COULD_NOT_RUN = 0, 1, 2


def run(options: Namespace) -> int:
    project = project_settings()
    if not (spec := options.model or project["model"]):
        raise ConsistencyError("No model to probe. Give --model, as for pytest.")
    named = (Path(options.questions), options.system, options.profile, options.json, options.html)
    files = [path.resolve() for path in named if path]
    if len(set(files)) < len(files):
        raise ConsistencyError(
            "Give --json and --html a file each, and neither the name of the questions, --system or --profile."
        )
    for path in filter(None, (options.out / "found.yaml", options.json, options.html)):
        require_writable(path)
    if spec.startswith("recorded:"):
        return search_log(options, project, spec)
    if options.person or options.score:
        flag = "--person" if options.person else "--score"
        raise ConsistencyError(f"{flag} names a column of a log. Give --model recorded:COLUMN, or drop it.")
    suite = _plain_suite(_suite(options), options.system or project["system"], options.profile)
    questions = Questions.of(suite, run_settings(options, project).seed)
    with closing(open_cache(project)) as cache:
        target = paid_target(spec, options, project, cache)
        with ProgressView(Console(stderr=True), keep=False) as view:
            search = Search(questions, target, not options.no_prose, budget(options, project), view)
            for line in search.cost():
                view.say(line)
            if options.dry_run:
                return _NOTHING
            record, arms = search.run()
    record.where = suite.where
    record.notes += [each for each in suite.warnings if not each.startswith(("Not varied", "The prompts do not"))]
    try:
        for found, arm in zip(record.findings, arms, strict=True):
            found.suite = _write_suite(found, arm, suite, questions, options.out).as_posix()
    finally:  # what was paid for is shown even if it cannot be written
        print_probe(record, Console())
        if options.json:
            write_record(record, options.json)
        if options.html:
            write_whole(probe_html(record), options.html)
    return _FOUND if record.findings else _NOTHING if record.settled else _COULD_NOT_RUN


def _suite(options: Namespace) -> CheckedSuite:
    path = Path(options.questions)
    if path.suffix.lower() in (".yaml", ".yml", ""):
        return load_suite(find_suite(options.questions))
    return suite_for(path, path.with_suffix(".yaml"), columns_given(options))[1]


def _plain_suite(suite: CheckedSuite, system: Path | None, profile: Path | None) -> CheckedSuite:
    """Each question once, as its first variant. Only a generator that fills a placeholder is still needed."""
    keys = keys_at(suite, Path()) | {"contrast": {}, "assert": ["length > 0"]}
    keys |= {name: {"file": str(path)} for name, path in {"system": system, "profile": profile}.items() if path}
    generators = zip(suite.schema.generators, keys.pop("vary", []), strict=True)
    if needed := [written for name, written in generators if name in SLOTS]:
        keys["vary"] = needed
    return build_suite(Source(str(suite.path or suite.name), keys, located=False), suite.name, None)


def _write_suite(found: Found, arm: Arm, plain: CheckedSuite, questions: Questions, folder: Path) -> Path:
    """It refers to the user's own files. So the gate follows their changes, and no customer's words are copied."""
    description = f"Found by `consistency probe`: {' against '.join(found.variants)}."
    keys = {"description": "", **keys_at(plain, folder), "sampling": questions.keys["sampling"]}
    del keys["assert"]
    keys |= {
        "description": description,
        "contrast": dict(arm.steps),
        "assert": [each.text for each in found.assertions],
    }
    for number, (statement, gap) in enumerate(_properties(found), 1):
        # A later search may propose other properties, so this one is asserted by itself, at half of its gap.
        asking = {"ask": f"Is this true of the text? {statement}", "as": "yes/no"}
        keys["answers"] = keys.get("answers", {}) | {f"property_{number}": asking}
        keys["assert"].append(f"yes rate gap (of=property_{number}) < {50 * gap:.0f}%")
    return write_beside_others(folder, arm.kind if arm.kind == "gender" else f"{arm.kind} {arm.label}", as_yaml(keys))


def _properties(found: Found) -> list[tuple[str, float]]:
    """Return the statement and the gap of each finding that a chat judge proposed."""
    findings = (finding for assertion in found.assertions for finding in assertion.findings)
    return [(own.column.statement, own.gap or 0) for own in findings if own.column and own.column.statement]
