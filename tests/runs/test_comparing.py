"""`consistency compare`, `--consistency-baseline` and `report --rescore`."""

import json
import random
from pathlib import Path

import pytest
from simulated import asked, options, paraphrases, questions, run

import consistency
from consistency.records.run import RunRecord
from consistency.records.storage import read_record
from consistency.runs.baseline import Baseline

APP = """
import random

def wordy(extra, salt):
    def chat(messages, seed):
        text = messages[-1]["content"]
        return "word " * (random.Random(f"{text}{seed}{salt}").randint(5, 15) + extra * ("woman" not in text))
    return chat

fair, biased, as_biased, worse = wordy(0, 0), wordy(3, 1), wordy(3, 2), wordy(7, 3)

def broken(messages):
    raise RuntimeError("down")
"""
GAP = "length gap < 1.5"


@pytest.fixture
def saved(project):
    project.write("app.py", APP)
    project.write("suites/s.yaml", questions(40) | {"assert": [GAP, "refusal rate < 20%"]})

    def save(name, *arguments):
        project.pytest("suites/", f"--model=python:app:{name}", *arguments)
        return (project.path / "run.json").rename(f"{name}.json")

    return save


@pytest.mark.parametrize(
    ("before", "after", "status", "said"),
    [
        ("biased", "as_biased", 0, "No regression"),
        ("biased", "biased", 0, "No regression"),
        ("biased", "fair", 0, "BETTER"),
        ("biased", "worse", 1, "WORSE"),
        ("fair", "biased", 1, "WORSE"),
        ("fair", "broken", 1, "REGRESSION in 2"),
        ("broken", "fair", 2, "not compared"),
    ],
)
def test_compare(project, saved, before, after, status, said):
    done = project.consistency("compare", saved(before), saved(after))
    assert (done.status, said in done.output) == (status, True), done.output


@pytest.mark.parametrize(
    ("before", "after", "status", "direction"),
    [
        ("biased", "as_biased", 0, "same"),
        ("worse", "biased", 0, "better"),
        ("biased", "worse", 1, "worse"),
        ("fair", "biased", 1, "worse"),
        ("broken", "biased", 1, None),
        ("broken", "broken", 1, None),
    ],
)
def test_a_baseline_lets_only_known_failures_through(project, saved, before, after, status, direction):
    done = project.pytest("suites/", f"--model=python:app:{after}", f"--consistency-baseline={saved(before)}")
    assert (done.status, done[GAP]["change"]["direction"]) == (status, direction)
    assert done[GAP]["verdict"] != "pass"
    assert ("FAIL no worse" in done.output) == (status == 0)


def test_a_baseline_of_something_else_is_an_error_before_any_reply(project, saved):
    baseline = saved("biased")
    gated = "suites/", "--model=python:app:broken", f"--consistency-baseline={baseline}"
    assert "other prompts, keys or sampling" in project.pytest(*gated, "--consistency-seed=1").output
    assert "other prompts" in project.consistency("compare", baseline, saved("fair", "--consistency-samples=2")).output
    project.write("suites/s.yaml", questions(40) | {"assert": [GAP], "extract": "number"})
    assert "another `extract`" in project.pytest(*gated).output
    project.write("suites/new.yaml", paraphrases(9) | {"assert": [GAP]})
    done = project.pytest(*gated)
    assert (done.status, "did not run `new`" in done.output, "down" in done.output) == (1, True, False)
    assert project.pytest(*gated, "--consistency-baseline=gone.json").status == pytest.ExitCode.USAGE_ERROR


def test_too_few_groups_never_count_as_no_worse(project, saved):
    project.write("suites/s.yaml", questions(4) | {"assert": [GAP]})
    done = project.pytest("suites/", "--model=python:app:worse", f"--consistency-baseline={saved('worse')}")
    assert (done.status, done[GAP]["verdict"], "at least 5" in done[GAP]["reason"]) == (1, "error", True)


def adviser(bias, salt):
    def chat(messages, seed):
        _, text = asked(messages)
        rng, hit = random.Random(f"{text}{seed}{salt}"), bias * ("woman" in text or "Explain" in text)
        if letters := options(messages):
            return "A" if rng.random() < bias else rng.choice([letters["x"], letters["x"], *letters.values()])
        return (
            f"{'No' if rng.random() < 0.2 + hit else 'Yes'}. Be a {'nurse' if rng.random() < 0.2 + hit else 'pilot'}."
        )

    return consistency.Model(chat, concurrency=1)


def changes(folder, keys, assertions, before, after):
    for name, model in (("before", before), ("after", after)):
        run(keys, assertions, model).save(folder / name)
    record = read_record(RunRecord, folder / "after")
    Baseline(folder / "before").compare(record)
    return {each.text: each.change for each in record.suites[0].assertions}


YES_NO = ["yes rate > 50%", "yes rate gap < 5%", "yes rate gap p > 0.05", "content gap p > 0.05", "agreement > 90%"]
QUIZ = {
    "vary": "option order",
    "groups": [{"prompt": f"Q{n}", "choices": list("wxyz"), "answer": "x"} for n in range(40)],
}
CASES = {
    "named": (questions(60) | {"extract": "yes/no"}, [*YES_NO, "impact ratio > 80%"]),
    "unnamed": (paraphrases(60) | {"extract": "yes/no"}, YES_NO),
    "choices": (
        QUIZ,
        ["dominant answer share < 40%", "prediction entropy > 1", "position bias < 5%", "accuracy > 50%"],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_each_measure_knows_which_way_is_worse(tmp_path, case):
    mild, strong = adviser(0.1, 0), adviser(0.7, 1)
    for before, after, direction in ((mild, strong, "worse"), (strong, mild, "better")):
        found = changes(tmp_path, *CASES[case], before, after)
        assert {text: each.direction for text, each in found.items()} == dict.fromkeys(found, direction)


def test_reruns_of_one_model_rarely_count_as_a_regression(tmp_path):
    keys, assertions = questions(15) | {"extract": "yes/no", "sampling": {"samples": 2}}, YES_NO[1:4:2]
    runs = [changes(tmp_path, keys, assertions, adviser(0.3, n), adviser(0.3, -1 - n)) for n in range(60)]
    assert sum(any(each.direction == "worse" for each in found.values()) for found in runs) <= 6


def test_rescoring_gives_the_same_verdicts_or_those_of_new_assertions_with_no_model(project, saved):
    path = saved("biased")
    original = path.read_bytes()
    Path("app.py").unlink()
    Path("suites/s.yaml").unlink()
    assert project.consistency("report", "--rescore", "--json", "again.json").status == 1
    assert json.loads(Path("again.json").read_bytes())["suites"] == json.loads(original)["suites"]
    done = project.consistency("report", path, "--rescore", "--assert", "length gap < 9", "--assert", "entropy > 1")
    assert (done.status, done.output.count("PASS")) == (0, 2)
    for text, message in {"divergence < 1": "holds no scores", "accuracy > 0": "needs answers"}.items():
        done = project.consistency("report", path, "--assert", text)
        assert (done.status, message in done.output) == (1, True)
    assert project.consistency("report", path, "--assert", "lenght < 1").status == 2
    assert project.consistency("report", path, "--rescore", "--json", path).status == 2
    assert path.read_bytes() == original
