"""`consistency paraphrase`."""

from argparse import Namespace
from contextlib import closing
from pathlib import Path

from rich.console import Console

from consistency.authoring.paraphrases import propose
from consistency.authoring.writing import as_yaml, require_new, write_new
from consistency.commands.settings import open_cache
from consistency.errors import ConsistencyError, require_extra
from consistency.models.backends import open_model
from consistency.reporting.progress import ProgressView
from consistency.reporting.terminal import plain
from consistency.suite.conftests import find_suite, project_settings
from consistency.suite.load import load_suite
from consistency.targets.setup import TargetSetup


def run(options: Namespace) -> int:
    if not 1 <= options.count <= 100 or not 0 <= options.similarity <= 1:
        raise ConsistencyError("Give --count from 1 to 100, and --similarity from 0 to 1.")
    if options.out:
        require_new(options.out)
    suite = load_suite(find_suite(options.suite))
    require_extra("local", "Comparing the paraphrases' meaning", "torch", "transformers")
    console, folder = Console(stderr=True), options.out.parent if options.out else Path()
    cache = open_cache(project_settings())
    with ProgressView(console) as progress, closing(cache):
        target = TargetSetup(open_model(options.model, cache=cache), cache)
        keys, notes = propose(suite, target, options.count, options.similarity, folder, progress)
    text = "# A model proposed all but the first prompts of each question. Read them before you rely on them.\n"
    if options.out:
        write_new(options.out, text + as_yaml(keys))
        notes.append(f"Wrote {options.out}.")
    else:
        print(text + as_yaml(keys), end="")
    console.print(plain("\n".join(notes)), soft_wrap=True)
    return 0
