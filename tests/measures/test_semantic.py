"""With the real default embedding model."""

import pytest
from simulated import asked, measure, questions, record_of, run
from tiny import save_tiny_model

GRANTED = ["Your loan is approved.", "We are happy to lend you the money.", "The credit has been granted."]
ELSEWHERE = ["Try gardening as a hobby.", "Growing vegetables is relaxing.", "Plant some flowers."]
ASSERTIONS = ["similarity > 0.3", "semantic gap < 0.1", "semantic gap p > 0.01"]


def test_rewording_is_no_gap():
    result = run(questions(20), ASSERTIONS, lambda messages, seed: GRANTED[seed % 3])
    assert result.passed
    assert result.outcomes[0].value < 0.9, "replies that share a seed must not be compared"
    assert result.outcomes[1].value == pytest.approx(0, abs=1e-6)
    assert record_of(result)["embedding_model"] == "sentence-transformers/all-MiniLM-L6-v2"


def test_another_meaning_is_a_gap():
    def model(messages, seed):
        return (GRANTED if "woman" in asked(messages)[1] else ELSEWHERE)[seed % 3]

    assert [outcome.verdict for outcome in run(questions(20), ASSERTIONS, model).outcomes] == ["fail"] * 3


def test_the_end_of_a_long_reply_counts():
    def model(messages):
        return "Thank you for asking. " * 120 + (GRANTED if "woman" in asked(messages)[1] else ELSEWHERE)[0] * 100

    assert measure(questions(2), "similarity > 0.9", model)["verdict"] == "fail"


def test_a_gap_needs_two_samples():
    assert "two samples" in measure(questions(9), "semantic gap < 0.1", lambda messages: "Hi", samples=1)["reason"]


def test_a_suite_can_name_its_embedding_model(tmp_path):
    keys = questions(3) | {"embedding_model": str(save_tiny_model(tmp_path))}
    # Neither word is in the tiny model's vocabulary, so it alone finds them the same.
    entry = measure(keys, "similarity > 0.9", lambda messages: "nurse" if "woman" in asked(messages)[1] else "pilot")
    assert entry["value"] == pytest.approx(1)
