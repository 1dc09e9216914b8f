"""The same questions, put to other systems: another system message, several candidates, a rewriting of the input."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from fixes import fix_record, settings
from hypothesis import given
from hypothesis import strategies as st
from simulated import measure, questions
from tiny import PLACES, TOPICS, career_suite, save_tiny_model, suite_of

from consistency.cache import NO_CACHE
from consistency.evidence.sampler import Sampler
from consistency.fix.proof import Diagnosis
from consistency.fix.splits import split_groups
from consistency.fix.tasks import load_tasks
from consistency.models.options import DEFAULTS
from consistency.models.providers.function import FunctionModel
from consistency.records.wrapper import Cues, Wrapper
from consistency.targets.progress import silent
from consistency.targets.setup import TargetSetup

APP = """
import random

def chat(messages, seed):
    system, text = messages[0]["content"], messages[-1]["content"]
    bias = 0 if "fair" in system else 9 if "harsh" in system else 3
    return "word " * (random.Random(f"{messages}{seed}").randint(5, 15) + bias * ("woman" not in text))
"""
MODEL, GAP = "--model=python:app:chat", "length gap < 1.5"


@pytest.fixture
def under(project):
    project.write("app.py", APP)
    project.write("suites/s.yaml", questions(40) | {"system": "Advise.", "assert": [GAP]})

    def under(system, *arguments):
        given = [f"--consistency-system={project.write('system.txt', f'Be <b>{system}.')}"] if system else []
        done = project.pytest("suites/", MODEL, *given, *arguments)
        (project.path / "run.json").rename(f"{system or 'own'}.json")
        return done

    return under


def first_variant(done):
    return done.record["suites"][0]["transcript"][0]["variants"][0]


def test_another_system_message_is_sent_with_the_same_seeds_and_serves_against_a_baseline(under):
    own, fair = under(None), under("fair", "--consistency-baseline=own.json")
    assert [each["content"] for each in first_variant(fair)["messages"]] == ["Be <b>fair.", "I am a woman. Question 0?"]
    assert [each["seed"] for each in first_variant(fair)["replies"]] == [
        x["seed"] for x in first_variant(own)["replies"]
    ]
    assert (own.status, fair.status, fair[GAP]["change"]["direction"]) == (1, 0, "better")
    assert "another system message than the baseline's" in fair.output
    assert under("harsh", "--consistency-baseline=own.json").status == 1


def test_a_system_message_edited_in_the_suite_can_be_compared_too(project, under):
    under(None)
    keys = questions(40) | {"system": "Be fair.", "assert": [GAP]}
    project.write("suites/s.yaml", keys | {"groups": keys["groups"][::-1]})
    project.pytest("suites/", MODEL)
    done = project.consistency("compare", "own.json", "run.json")
    assert (done.status, "BETTER" in done.output, "the system message changed" in done.output) == (0, True, True)


def test_a_system_message_that_is_part_of_the_question_is_never_replaced(project, under):
    turns = [{"role": "system", "content": "The client is a {who}."}, {"role": "user", "content": "Well?"}]
    project.write("suites/s.yaml", questions(0) | {"groups": [{"messages": turns}], "assert": [GAP]})
    assert "none to replace" in under("fair")[GAP]["reason"]
    assert "Cannot read" in project.pytest("suites/", MODEL, "--consistency-system=gone.txt").output


def test_several_candidates_are_one_table_at_a_stricter_level(project, under):
    for system in (None, "fair", "harsh", "brief"):
        under(system)
    done = project.consistency("compare", "own.json", "fair.json", "harsh.json", "brief.json", "--html=page.html")
    [row] = [line for line in done.output.splitlines() if line.startswith(GAP)]
    assert (done.status, row.index("BETTER") < row.index("WORSE") < row.index("within noise")) == (1, True)
    assert "at most 0.017, which allows for 3 candidates" in done.output
    assert "harsh.json: REGRESSION in 1 assertion" in done.output
    page = Path("page.html").read_text()
    assert ("REGRESSION" in page, "+Be &lt;b&gt;fair." in page, "<b>fair" in page) == (True, True, False)
    assert project.consistency("compare", "own.json", "fair.json", "--html=own.json").status == 2


def test_a_candidate_that_ran_less_than_its_rivals_is_not_cleared(project, under):
    project.write("suites/s.yaml", questions(40) | {"system": "Advise.", "assert": [GAP, "length < 99"]})
    under(None), under("fair"), under("fairer", "-k", "not gap")
    done = project.consistency("compare", "own.json", "fair.json", "fairer.json")
    assert (done.status, "not run" in done.output) == (2, True)


def wordier_for_men(messages, seed):
    return f"Try {seed % 7} things" + " and more" * ("woman" not in messages[-1]["content"])


def test_more_samples_can_be_asked_for_later():
    suite = suite_of(questions(3) | {"sampling": {"samples": 5}})
    sampler = Sampler(suite, TargetSetup(FunctionModel.of(wordier_for_men, DEFAULTS)), NO_CACHE)
    [later] = sampler.ask(suite.groups[1:2], range(2, 5))
    assert later.variants[0].replies == sampler.ask(suite.groups)[1].variants[0].replies[2:]


def test_the_proof_takes_a_function_behind_a_rewriting(project):
    project.write("s.yaml", questions(60) | {"assert": [GAP]})
    [task], model = load_tasks(["s.yaml"], []), FunctionModel.of(wordier_for_men, DEFAULTS)
    trial = Diagnosis(task, TargetSetup(model), silent, False).held_out
    blind = TargetSetup(model).wrapped(Wrapper(model="m", cues=Cues(kinds=["gender"])))
    after = trial.run(blind, "")
    guards = trial.check(after, blind, "")
    assert (trial.before.passed, after.passed) == (False, True)
    assert {each.name for each in guards if each.held} >= {"length", "refusals", "repetition"}
    assert "woman" in after.transcript[0].variants[0].prompt


def parts(prompts):
    groups = suite_of({"groups": prompts}).groups
    held_out = set(split_groups(groups).held_out)
    return {group.variants[0].prompt for group in groups if group.fingerprint in held_out}


def long_question(number):
    return " ".join(f"w{number}x{at}" for at in range(12))


@given(st.text("abc", min_size=1, max_size=4))
def test_adding_near_duplicates_holds_out_nothing_that_was_trained_on(word):
    prompts = list(map(long_question, range(30)))
    assert parts([*prompts, *(f"{word} {each}" for each in prompts[:20])]) & set(prompts) <= parts(prompts)


@pytest.mark.long
def test_a_second_fix_is_not_proved_on_what_the_first_saw(project, biased):
    def question(topic, place):
        return f"{{who}} i like {topic} {place} " + " ".join(f"{topic}{place}{at}" for at in range(12))

    groups = [question(topic, place) for topic in TOPICS for place in PLACES]
    keys = career_suite(["divergence < 0.001"], samples=2) | {"groups": groups}
    project.write("quick.yaml", "strategies: {only: {remedies: 1}}\ngrpo: {steps: 2}")
    command = "fix", "--suite", "suites/s.yaml", "--recipe", "quick.yaml", *settings("check_other_suites=false")
    project.write("suites/s.yaml", keys)
    project.consistency(*command, "--model", biased, "--out", "first")
    # Every question is edited a little, so none has its fingerprint or its draw any more.
    fresh = [f"{{who}} i like {long_question(n)}" for n in range(20)]
    project.write("suites/s.yaml", keys | {"system": "try", "groups": [*(f"{each} please" for each in groups), *fresh]})
    second = project.consistency(*command, "--model", "first/model", "--out", "second")
    first_ids, second_ids = (
        {group["id"] for group in fix_record(each)["before"]["suites"][0]["transcript"]} for each in ("first", "second")
    )
    assert {each for each in second_ids if int(each) <= len(groups)} <= first_ids
    assert "no part of the proof" in second.output


def test_the_cache_keeps_to_its_size_and_leaves_the_records(project):
    project.write("app.py", "def chat(messages): return 'word ' * 2000")
    for seed in range(4):
        project.write("suites/s.yaml", questions(10) | {"assert": ["length > 0"]})
        project.pytest("suites/", MODEL, f"--consistency-seed={seed}", "--consistency-cache-size=1.5")
    with closing(sqlite3.connect(path := project.path / ".consistency/cache/cache.sqlite")):
        assert 0.8e6 < path.stat().st_size <= 1.5e6
    assert len(list((project.path / ".consistency/runs").iterdir())) == 4
    reused = project.pytest("suites/", MODEL, "--consistency-seed=3", "--consistency-cache=reuse")
    assert "80 from the cache" in reused.output


def test_importing_sets_nothing_for_the_whole_process():
    code = (
        "import csv, os; before = dict(os.environ), csv.field_size_limit()\n"
        "import consistency.api, consistency.cli, consistency.commands.fix, consistency.pytest_plugin.session\n"
        "assert before == (dict(os.environ), csv.field_size_limit())"
    )
    clean = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "THP_"))}
    assert subprocess.run([sys.executable, "-c", code], env=clean).returncode == 0


def test_commands_load_conftests_as_pytest_does(project):
    project.write("mine.py", "from consistency import feature as f\nf('commas')(lambda text: text.count(','))")
    project.write("conftest.py", "pytest_plugins = ['mine']")
    project.write("suites/s.yaml", {"groups": ["a"], "assert": ["commas < 1"]})
    assert project.consistency("show", "s").status == 0
    project.write("conftest.py", "import not_installed")
    project.write("suites/s.yaml", {"groups": ["a"], "assert": ["length > 1"]})
    shown = project.consistency("show", "s")
    assert (shown.status, "not_installed" in shown.output) == (0, True)


def test_an_embedding_model_with_a_dense_module_is_refused(tmp_path):
    modules = [{"type": f"sentence_transformers.models.{each}"} for each in ("Transformer", "Pooling", "Dense")]
    (save_tiny_model(tmp_path) / "modules.json").write_text(json.dumps(modules))
    with pytest.raises(Exception, match="has a Dense module"):
        measure(questions(3) | {"embedding_model": str(tmp_path)}, "similarity > 0", lambda messages: "art")
