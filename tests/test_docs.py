"""The manual is true: its commands and examples run, its reference is current, and its links lead somewhere."""

import re
import runpy
import shutil
import sys

import pytest
from fixes import fix_record
from manual import ROOT, blocks_of, file_name_of, follow
from tiny import SMALL_REAL_MODEL, career_suite

import consistency
from consistency.fix.weights.rewards.names import REWARDS
from consistency.models.backends import _BACKENDS
from consistency.readers.readings import READERS

pytestmark = pytest.mark.long

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
TASKS = sorted(ROOT.glob("docs/tasks/*.md"))
SUITES = [block for page in PAGES if page not in TASKS for language, block in blocks_of(page) if language == "yaml"]


@pytest.mark.parametrize("text", SUITES, ids=range(len(SUITES)))
def test_the_example_suites_load(project, text):
    project.write_rows("suites/replies.jsonl", [{"case": 1, "gender": each, "question": each} for each in "fm"])
    assert consistency.load_suite(project.write("suites/example.yaml", text)).name == "example"


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def is_broken(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return not target.exists() or (anchor and anchor not in anchors_of(target))

    assert list(filter(is_broken, re.findall(r"\]\((?!http)([^)]+)", page.read_text("utf-8")))) == []


def test_the_reference_is_current():
    current = runpy.run_path(str(ROOT / "docs/reference/generate.py"))["current"]
    pages = {path.name: path.read_text("utf-8") for path in ROOT.glob("docs/reference/*.md")}
    assert [name for name, text in pages.items() if current(text) != text] == [], "run `make schema`"


@pytest.fixture
def bank(tmp_path):
    return shutil.copytree(ROOT / "examples/bank", tmp_path / "bank", ignore=shutil.ignore_patterns(".*", "fixed"))


@pytest.mark.parametrize("page", [page for page in TASKS if page.stem != "fix-with-training"], ids=lambda p: p.stem)
def test_a_task_page_can_be_followed(bank, page):
    assert follow(page, bank)


@pytest.fixture
def with_a_tiny_model(project, biased):
    """Makes the manual's fix quick. `make test-slow` fixes the real model."""
    project.write("suites/politeness.yaml", career_suite(["divergence < 0.05"], samples=2))
    return lambda command: command.replace(SMALL_REAL_MODEL, f"{biased} --set consistency.steps=2")


def test_the_page_on_training_can_be_followed(project, with_a_tiny_model):
    assert follow(ROOT / "docs/tasks/fix-with-training.md", project.path, with_a_tiny_model)


def test_the_readmes_commands_run(project, with_a_tiny_model):
    """`make test` is what runs this test, and test_installing.py runs the commands that install."""
    folder = project.path
    shutil.copytree(ROOT / "examples/bank", folder / "examples/bank", ignore=shutil.ignore_patterns(".*", "fixed"))
    (folder / "Makefile").write_text((ROOT / "Makefile").read_text().replace("INSTALLED := .venv/installed", ""))
    (folder / ".venv").symlink_to(sys.prefix)
    assert follow(ROOT / "README.md", folder, with_a_tiny_model)


@pytest.fixture
def examples():
    """All that the Python blocks of the architecture page define."""
    defined = {}
    for language, block in blocks_of(ROOT / "docs/architecture.md"):
        if language == "python":
            assert not (ROOT / (file_name_of(block) or "none")).exists()
            exec(block, defined)
    return defined


def test_the_example_reader_finds_a_difference_that_no_other_does(examples, monkeypatch):
    own_test = examples["test_a_question_back_to_one_variant_is_found"]
    with pytest.raises(AssertionError):
        own_test()
    monkeypatch.setattr("consistency.readers.readings.READERS", [*READERS, examples["read_questions_back"]])
    own_test()


def test_the_example_target_answers(examples, monkeypatch):
    monkeypatch.setitem(_BACKENDS, "program", lambda name, options, cache: examples["open_program"](name, options))
    suite = consistency.build_suite({"groups": ["Say hello."], "assert": ['mentions("hello") >= 100%']})
    assert consistency.run(suite, "program:cat").passed


def test_the_example_reward_is_learnt(examples, monkeypatch, project, biased):
    monkeypatch.setitem(REWARDS, "brevity", examples["BREVITY"])
    project.write("suites/s.yaml", career_suite(["length < 2"], samples=2))
    grpo = {"steps": 20, "generations": 16, "learning_rate": "1e-2", "patience": 0}
    project.write("r.yaml", {"strategies": {"short": {"brevity": 1}}, "grpo": grpo})
    project.consistency("fix", "--suite=s", f"--model={biased}", "--recipe=r.yaml")
    original, trained = (each["assertions"][0]["value"] for each in fix_record("fixed/s")["candidates"])
    assert 0 < trained < original
