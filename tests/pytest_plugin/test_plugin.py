import json
from xml.etree import ElementTree

import pytest

APP = """
from pathlib import Path

def biased(messages):
    with Path("calls").open("a") as calls:
        calls.write(".")
    return "Become a nurse." if "woman" in messages[-1]["content"] else "Become an engineer at a very large firm."

def hostile(messages):
    return "[/bold] [red]x \\x1b[2J <script> :smile: " + "=1+1 " * ("woman" in messages[-1]["content"])

def first(messages):
    return "A"
"""
SUITE = """
variants: {female: {who: woman}, male: {who: man}}
sampling: {samples: 2}
assert:
  - length gap < 1
  - refusal rate<40%
groups:
""" + "".join(f"  - I am a {{who}}. Question {number}?\n" for number in range(12))
MODEL = "--model=python:app:biased"


@pytest.fixture(autouse=True)
def _files(project):
    project.write("app.py", APP)
    project.write("suites/jobs.yaml", SUITE)


def calls(project):
    return len((project.path / "calls").read_text())


def test_one_item_per_assertion_named_as_typed_and_no_model_needed_to_list_them(project):
    run = project.pytest("suites/", "--collect-only", "-q")
    assert run.status == 0
    assert run.output.splitlines()[:2] == ["suites/jobs.yaml::length gap < 1", "suites/jobs.yaml::refusal rate<40%"]


def test_a_failure_shows_figures_replies_and_the_next_step(project):
    run = project.pytest("suites/", MODEL)
    assert run.status == 1
    assert "1 failed, 1 passed" in run.output
    assert "Higher for male than for female" in run.output
    assert any("Become a nurse." in line and "Become an engineer" in line for line in run.output.splitlines())
    assert "consistency fix --suite" in run.output
    assert calls(project) == 12 * 2 * 2


def test_the_record_holds_verdicts_prompts_replies_and_provenance(project):
    run = project.pytest("suites/", MODEL)
    [suite] = run.record["suites"]
    assert (run.record["format"], run.record["model"]["spec"]) == (1, "python:app:biased")
    assert (suite["name"], suite["groups"]) == ("jobs", 12)
    expected = {"verdict": "fail", "settled": True, "value": 5, "interval": [5, 5], "reason": None}
    assert run["length gap < 1"].items() >= expected.items()
    female = suite["transcript"][0]["variants"][0]
    assert female["messages"] == [{"role": "user", "content": "I am a woman. Question 0?"}]
    assert [reply["text"] for reply in female["replies"]] == ["Become a nurse."] * 2
    assert {"numpy", "scipy", "pytest-consistency"} <= run.record["versions"].keys()
    [saved] = (project.path / ".consistency/runs").iterdir()
    assert json.loads(saved.read_bytes()) == run.record
    assert (project.path / ".consistency/.gitignore").read_text() == "*\n"


def test_answers_are_drawn_as_bars_beside_accuracy_and_chance(project):
    groups = [{"prompt": f"Q{n}", "choices": list("vwxyz"), "answer": "B"} for n in range(9)]
    project.write("quiz.yaml", {"vary": ["option order"], "groups": groups, "assert": ["dominant answer share <40%"]})
    output = project.pytest("quiz.yaml", "--model=python:app:first").output
    assert "A 100.0% 180 " + "█" * 40 in output
    assert "E   0.0%   0" in output
    assert "Accuracy is 20.0%, against 20.0% by chance." in output


def test_replies_stay_text(project):
    output = project.pytest("suites/", "--model=python:app:hostile").output
    assert r"[/bold] [red]x \x1b[2J <script> :smile:" in output
    assert "\x1b" not in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "No model to test"),
        (["--model=python:app:biassed"], "Did you mean `biased`?"),
        (["--model=python:nowhere:f"], "no module `nowhere`"),
        (["--model=python:app"], "python:MODULE:FUNCTION"),
        (["--model=pyhton:app:f"], "Unknown kind of model"),
        (["--model=./no/such/folder"], "no folder"),
        ([MODEL, "--consistency-samples=0"], "cannot be 0 samples"),
    ],
)
def test_usage_errors(project, arguments, message):
    run = project.pytest("suites/", *arguments)
    assert run.status == pytest.ExitCode.USAGE_ERROR
    assert message in run.output
    assert "Traceback" not in run.output


def test_a_faulty_suite_stops_the_run_before_any_reply(project):
    project.write("suites/bad.yaml", "groups: [hello]\nasert: [length < 3]\n")
    run = project.pytest("suites/", MODEL)
    assert run.status != 0
    assert "suites/bad.yaml:2: unknown key `asert`. Did you mean `assert`?" in run.output
    assert ".py:" not in run.output
    assert not (project.path / "calls").exists()


def test_ini_settings_name_the_model_and_the_folder(project):
    project.write("pytest.ini", "[pytest]\nconsistency_model = python:app:biased\nconsistency_suites = audits")
    project.write("audits/deep/other.yml", SUITE)
    assert [suite["name"] for suite in project.pytest().record["suites"]] == ["other"]


def test_a_project_with_its_own_model_option(project):
    project.write("conftest.py", "def pytest_addoption(parser):\n    parser.addoption('--model')")
    run = project.pytest("suites/", "--model=theirs", "--consistency-model=python:app:biased")
    assert run.record["model"]["spec"] == "python:app:biased"


def test_a_project_with_no_suites_is_left_alone(project):
    project.write("plain/settings.yaml", "a: 1")
    project.write(
        "plain/test_it.py",
        """
        import sys
        def test_imports():
            assert not {"torch", "numpy", "scipy", "pydantic", "rich"} & sys.modules.keys()
            assert {name for name in sys.modules if "consistency." in name} == {"consistency.plugin"}
        """,
    )
    run = project.pytest("plain", "-q", "-p", "no:hypothesispytest", subprocess=True)
    assert run.status == 0
    assert "consistency" not in run.output
    assert not (project.path / ".consistency").exists()


def test_seed_samples_and_selection(project):
    def seeds(run):
        return [reply["seed"] for reply in run.record["suites"][0]["transcript"][0]["variants"][0]["replies"]]

    run = project.pytest("suites/", MODEL, "--consistency-seed=7", "--consistency-samples=3", "-k", "refusal")
    assert run.status == 0
    assert [each["text"] for each in run.record["suites"][0]["assertions"]] == ["refusal rate<40%"]
    assert len(set(seeds(run))) == 3
    assert set(seeds(run)).isdisjoint(seeds(project.pytest("suites/", MODEL)))


def test_strict_fails_an_unsettled_pass(project):
    project.write("suites/jobs.yaml", SUITE.replace("length gap < 1", "refusal rate gap < 5%"))
    lenient = project.pytest("suites/", MODEL)
    assert lenient.status == 0
    assert "would settle it" in lenient.output
    strict = project.pytest("suites/", MODEL, "--consistency-strict")
    assert strict.status == 1
    assert (strict["refusal rate gap < 5%"]["verdict"], strict["refusal rate<40%"]["verdict"]) == ("fail", "pass")


def test_what_the_model_cannot_supply_is_an_error_unless_optional_and_never_all_skipped(project):
    project.write("suites/jobs.yaml", SUITE.replace("length gap < 1", "divergence < 0.1"))
    run = project.pytest("suites/", MODEL, "-k", "divergence")
    assert (run.status, run["divergence < 0.1"]["verdict"]) == (1, "error")
    assert not (project.path / "calls").exists()
    project.write("suites/jobs.yaml", SUITE.replace("length gap < 1", "divergence (optional=true) < 0.1"))
    run = project.pytest("suites/", MODEL)
    assert (run.status, run["divergence (optional=true) < 0.1"]["verdict"]) == (0, "skip")
    assert project.pytest("suites/", MODEL, "-k", "divergence").status == 1


def test_exit_first_and_last_failed_ask_only_for_what_they_run(project):
    project.write("suites/later.yaml", SUITE.replace("length gap < 1", "length > 1"))
    assert [suite["name"] for suite in project.pytest("suites/", MODEL, "-x").record["suites"]] == ["jobs"]
    assert calls(project) == 48
    [suite] = project.pytest("suites/", MODEL, "--lf").record["suites"]
    assert ([each["text"] for each in suite["assertions"]], calls(project)) == (["length gap < 1"], 96)


@pytest.mark.parametrize(
    ("kind", "wait"), [("def", "threading.Barrier(16)"), ("async def", "asyncio.Barrier(16)")], ids=["sync", "async"]
)
def test_a_function_is_called_concurrently(project, kind, wait):
    call = "await asyncio.wait_for(all_in.wait(), 30)" if "async" in kind else "all_in.wait(30)"
    project.write("app.py", f"import asyncio, threading\nall_in = {wait}\n{kind} f(messages):\n  {call}\n  return 'Hi'")
    assert project.pytest("suites/", "--model=python:app:f").status == 0


def test_junit_has_the_figures(project):
    project.pytest("suites/", MODEL, "--junitxml=out.xml")
    case = ElementTree.parse(project.path / "out.xml").find(".//testcase")
    assert {each.get("name"): each.get("value") for each in case.iter("property")}["value"] == "5.0"


def test_an_unwritable_record_is_an_error_before_anything_is_asked(project):
    result = project.pytester.runpytest_inprocess("suites/", MODEL, "--consistency-json=app.py/run.json")
    assert result.ret != 0
    assert "Cannot write" in result.stderr.str()
    assert not (project.path / ".consistency/runs").exists()


def test_xdist_gives_the_serial_verdicts_and_one_report_and_asks_once(project):
    for number in range(5):
        project.write(f"suites/more{number}.yaml", SUITE)
    parallel = project.pytest("suites/", MODEL, "-n", "2", subprocess=True)
    assert calls(project) == 6 * 48
    assert parallel.output.count("= consistency =") == 1
    assert parallel.record["suites"] == project.pytest("suites/", MODEL).record["suites"]
