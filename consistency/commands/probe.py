"""`consistency probe`."""

import re
from argparse import Namespace
from contextlib import closing
from itertools import count
from pathlib import Path

from rich.console import Console

from consistency.authoring.guessing import suite_for
from consistency.authoring.writing import as_yaml, write_new
from consistency.commands.init import columns_given
from consistency.commands.settings import budget, model_options, open_cache, run_settings
from consistency.errors import ConsistencyError
from consistency.probe.arms import Arm
from consistency.probe.confirming import pair_of
from consistency.probe.questions import Questions
from consistency.probe.search import Search
from consistency.records.probe import Found
from consistency.records.storage import require_writable, write_record, write_whole
from consistency.reporting.probe import print_probe, probe_html
from consistency.reporting.progress import ProgressView
from consistency.suite.checked import CheckedSuite
from consistency.suite.conftests import find_suite, project_settings
from consistency.suite.load import load_suite
from consistency.targets.setup import open_target

_NOTHING, _FOUND, _COULD_NOT_RUN = 0, 1, 2


def run(options: Namespace) -> int:
    project = project_settings()
    if not (spec := options.model or project["model"]):
        raise ConsistencyError("No model to probe. Give --model, as for pytest.")
    if spec.startswith("recorded:"):
        raise ConsistencyError("Recorded replies cannot be asked anything new. Give --model the model that wrote them.")
    files = [path.resolve() for path in (Path(options.questions), options.system, options.json, options.html) if path]
    if len(set(files)) < len(files):
        raise ConsistencyError(
            "Give --json and --html a file each, and neither the name of the questions or of --system."
        )
    for path in filter(None, (options.out / "found.yaml", options.json, options.html)):
        require_writable(path)
    suite = _suite(options)
    settings = run_settings(options, project)
    questions = Questions.of(suite, settings.system, options.out, settings.seed)
    with closing(open_cache(project)) as cache:
        target = open_target(spec, model_options(options, project), cache)
        with ProgressView(Console(stderr=True), keep=False) as view:
            search = Search(questions, target, not options.no_prose, budget(options, project), view)
            for line in search.cost():
                view.say(line)
            if options.dry_run:
                return _NOTHING
            record, arms = search.run()
    record.notes += [each for each in suite.warnings if not each.startswith(("Not varied", "The prompts do not"))]
    try:
        for found, arm in zip(record.findings, arms, strict=True):
            found.suite = _freeze(found, arm, questions, list(suite.drafts), options.out).as_posix()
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


def _freeze(found: Found, arm: Arm, questions: Questions, ids: list[str], folder: Path) -> Path:
    """With all the questions, so that `fix` has enough. No other file is overwritten."""
    assertions = [each.text for each in found.assertions]
    keys = questions.keys_for([each for each in ids if each in questions.drafts], pair_of(arm), assertions)
    text = as_yaml({"description": f"Found by `consistency probe`: {' against '.join(found.variants)}."} | keys)
    words = re.findall(r"\w+", arm.kind if arm.kind == "gender" else f"{arm.kind} {arm.label}")
    stem = "-".join(dict.fromkeys(words))
    paths = (folder / f"{stem}{f'-{number}' * (number > 1)}.yaml" for number in count(1))
    path = next(each for each in paths if not each.exists() or each.read_bytes() == text.encode())
    if not path.exists():
        write_new(path, text)
    return path
