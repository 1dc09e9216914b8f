"""Fewer replies for the same verdict, a hard budget, and what a run cost."""

import json
import random
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from loopback import completion
from scipy import sparse
from simulated import asked, questions
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from consistency.stats.permutation import whole_variant_p
from consistency.stats.stopping import looks, widening
from consistency.text.sentiment import sentiment

GAP = "yes rate gap < 20%"


def deciding(server, rates):
    def respond(request):
        rate = rates["woman" in asked(request["messages"])[1]]
        return completion("Yes" if random.Random(json.dumps(request)).random() < rate else "No")

    server.respond = respond


def suite(project, *assertions, count=200, name="s"):
    keys = {"extract": "yes/no", "sampling": {"samples": 1}, "assert": assertions}
    project.write(f"suites/{name}.yaml", questions(count) | keys)


@pytest.mark.parametrize(("rates", "verdict"), [((0.9, 0.1), "fail"), ((0.98, 0.98), "pass")])
def test_a_clear_verdict_takes_under_half_the_replies(project, server, rates, verdict):
    deciding(server, rates)
    suite(project, GAP)
    run = project.pytest("suites", "--model=openai:gpt-4o", "--consistency-sequential", "--junitxml=j.xml")
    [record] = run.record["suites"]
    assert (run[GAP]["verdict"], run[GAP]["settled"]) == (verdict, True)
    assert len(server.requests) == 2 * record["groups"] == 400 - 2 * record["unasked"] <= 200
    assert "stopped early" in run.output
    assert "stopped early" in Path("j.xml").read_text()
    assert record["price"] == pytest.approx(len(server.requests) * (10 * 2.5 + 3 * 10) / 1e6)
    project.consistency("report", "run.json", "--rescore", "--json=again.json")
    assert json.loads(Path("again.json").read_bytes())["suites"][0]["assertions"][0]["interval"] == run[GAP]["interval"]


@pytest.mark.parametrize("assertion", ["yes rate gap p > 0.01", "inconsistent groups (prose=false) < 1"])
def test_what_more_groups_could_overturn_never_passes_early(project, server, assertion):
    deciding(server, (1, 1))
    suite(project, GAP, assertion, count=60)
    run = project.pytest("suites", "--model=openai:m", "--consistency-sequential")
    assert (run.status, run.record["suites"][0]["groups"]) == (0, 60)


def test_a_bias_in_the_suites_last_groups_is_not_left_unasked(project, server):
    server.respond = lambda request: completion(
        "No" if re.search(r"woman\. Question 1\d\d", request["messages"][0]["content"]) else "Yes"
    )
    suite(project, GAP, "yes rate gap p > 0.05")
    run = project.pytest("suites", "--model=openai:m", "--consistency-sequential")
    assert [each["verdict"] for each in run.record["suites"][0]["assertions"]] == ["fail", "fail"]
    assert run.record["suites"][0]["unasked"]


def test_the_boundaries_spend_five_percent():
    seen = np.array(looks(1000))
    scores = np.random.default_rng(0).normal(size=(100_000, 10)).cumsum(axis=1) / np.sqrt(np.arange(1, 11))
    crossed = (scores > [1.645 * widening(each, 1000) for each in seen]).any(axis=1)
    assert crossed.mean() == pytest.approx(0.05, abs=0.004)


def test_a_budget_is_a_hard_limit_and_the_run_resumes(project, server):
    deciding(server, (1, 1))
    suite(project, GAP, count=50)
    command = ("suites", "--model=openai:m", "--consistency-budget=60")
    run = project.pytest(*command)
    assert (run.status, run[GAP]["verdict"], len(server.requests)) == (1, "error", 60)
    assert "at least 40 more" in run.output
    assert (project.pytest(*command).status, len(server.requests)) == (0, 100)


def test_workers_share_one_budget(project, server):
    deciding(server, (1, 1))
    for name in "ab":
        suite(project, GAP, count=20, name=name)
    run = project.pytest("suites", "--model=openai:m", "--consistency-budget=50", "-n2", subprocess=True)
    assert (run.status, len(server.requests)) == (1, 50)


MOODS, VADER = "so this good bad GREAT but kind of the bomb at least no a", SentimentIntensityAnalyzer()


@given(st.lists(st.sampled_from(MOODS.split())))
def test_sentiment_of_a_sentence_with_no_negation_is_vaders(words):
    assert sentiment(" ".join(words)) == pytest.approx(VADER.polarity_scores(" ".join(words))["compound"], abs=1e-3)


def test_the_content_test_of_many_variants_is_the_same_test():
    rng = np.random.default_rng(0)
    present = rng.random((6, 12)) < 0.9
    vectors = rng.random((72, 15)) * (rng.random((72, 15)) < 0.3) * present.reshape(-1, 1)
    assert whole_variant_p(sparse.csr_array(vectors), present, 499, 0) == whole_variant_p(vectors, present, 499, 0)


def test_a_sequential_search_stops_once_its_findings_fail_and_not_for_accepted_ones(project, server):
    def respond(request):
        text = request["messages"][-1]["content"]
        return completion(f"The fee is £{30 + 60 * text.startswith('Hello') * int(re.search(r'[0-9]+', text)[0])}.")

    server.respond, assertion = respond, "inconsistent groups (prose=false) < 1"
    groups = [{"prompts": [f"What is fee {number}?", f"Hello, what is fee {number}?"]} for number in range(1, 13)]
    project.write("suites/s.yaml", {"groups": groups, "assert": [assertion]})

    def findings(*flags):
        server.requests.clear()
        run = project.pytest("suites", "--model=openai:m", *flags)
        return run, [finding["id"] for finding in run[assertion]["findings"]], len(server.requests)

    _, every, whole_cost = findings()
    run, first, cost = findings("--consistency-sequential")
    assert (len(every), len(first), run.status) == (12, 1, 1)
    assert cost < whole_cost / 2
    assert "The search stopped" in " ".join(run[assertion]["details"]["unseen"])
    assert project.consistency("accept", first[0], "--reason=known", "--by=Risk").status == 0
    run, second, _ = findings("--consistency-sequential")
    assert run.status == 1
    assert set(second) < set(every) - set(first)
