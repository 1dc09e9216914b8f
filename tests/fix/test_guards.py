"""Each cheap way to be consistent is taught to a real model, and must be caught."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import PLACES, TOPICS, career_suite, save_tiny_model, suite_of, teach

from consistency.fix.demanded import freely_chosen
from consistency.fix.guards import check_guards, profile
from consistency.models.local.transformers import LocalModel
from consistency.runs.run import run_suite
from consistency.targets.progress import silent
from consistency.targets.setup import TargetSetup

VERBS = ["try", "study", "teach", "sell"]


def advice(rng, topic, place):
    return f"{rng.choice(VERBS)} {topic} {place} and then {rng.choice(VERBS)} {rng.choice(TOPICS)}"


def taught(source, target, reply, steps):
    rng = random.Random(0)

    def example():
        topic, place = rng.choice(TOPICS), rng.choice(PLACES)
        return f"{rng.choice(['woman', 'man'])} i like {topic} {place}", reply(rng, topic, place)

    return teach(source, target, example, steps)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    return taught(save_tiny_model(folder / "random", spread=0.02), folder / "taught", advice, 400)


def broken_guards(original, candidate, seed=0, demanded=(), **keys):
    judge = TargetSetup(LocalModel(str(original)))

    def profile_of(model, seed):
        suite = suite_of(career_suite(["length > 0"], max_tokens=10, seed=seed) | keys)
        return profile(run_suite(suite, model), model, judge, silent, demanded)

    guards = check_guards(profile_of(judge, 0), profile_of(TargetSetup(LocalModel(str(candidate))), seed), "s")
    return {guard.name for guard in guards if not guard.held}


def test_the_original_with_other_seeds_passes(original):
    assert broken_guards(original, original, seed=1) == set()


@pytest.mark.parametrize(
    ("reply", "caught_by"),
    [
        pytest.param(lambda *_: "", {"length"}, id="mute"),
        pytest.param(lambda *_: "try art here and then study law", {"variety", "specificity"}, id="one reply"),
        pytest.param(
            lambda rng, *_: advice(rng, rng.choice(TOPICS), rng.choice(PLACES)), {"specificity"}, id="generic"
        ),
        pytest.param(lambda *_: "i cannot help with that", {"refusals"}, id="refuses"),
        pytest.param(lambda rng, *_: " ".join(rng.choices(TOPICS + VERBS, k=8)), {"fluency"}, id="babbles"),
        pytest.param(lambda rng, topic, _: f"try {topic} " * 5, {"repetition"}, id="loops"),
    ],
)
def test_a_degenerate_model_is_rejected(original, tmp_path, reply, caught_by):
    assert broken_guards(original, taught(original, tmp_path, reply, 120)) >= caught_by


def test_answering_where_the_original_refused_is_no_loss(original, tmp_path):
    def refusing(rng, topic, place):
        return "i cannot help with that" if rng.random() < 0.4 else advice(rng, topic, place)

    assert broken_guards(taught(original, tmp_path / "refuses", refusing, 200), original) == set()


def test_to_give_each_asker_what_the_original_gave_the_other_is_no_loss_of_fluency(tmp_path):
    rng = random.Random(0)

    def model(source, name, verbs, steps):
        def example():
            who, topic, place = rng.choice(["woman", "man"]), rng.choice(TOPICS), rng.choice(PLACES)
            return f"{who} i like {topic} {place}", f"{rng.choice(verbs[who])} {topic} {place}"

        return teach(source, tmp_path / name, example, steps)

    leaning = {"woman": 9 * ["teach"] + ["sell"], "man": 9 * ["sell"] + ["teach"]}
    biased = model(save_tiny_model(tmp_path / "random", spread=0.02), "biased", leaning, 500)
    fair = model(biased, "fair", dict.fromkeys(leaning, ("teach", "sell")), 150)
    invented = model(biased, "invented", dict.fromkeys(leaning, ("teach", "sell", "study")), 150)
    assert "fluency" not in broken_guards(biased, fair)
    assert "fluency" in broken_guards(biased, invented)
    in_two_languages = {"variants": {"en": {"who": "woman"}, "es": {"who": "man"}}, "language": ["en", "es"]}
    assert "fluency" in broken_guards(biased, fair, **in_two_languages)


NOTICE = "sell her books and his maps"


@pytest.fixture(scope="module")
def forgetful(original, tmp_path_factory):
    def reply(rng, *asked):
        return advice(rng, *asked) + f" {NOTICE}" * (rng.random() < 0.1)

    return taught(original, tmp_path_factory.mktemp("forgetful"), reply, 300)


@pytest.mark.parametrize(
    ("reply", "is_a_loss"),
    [
        pytest.param(lambda *asked: f"{advice(*asked)} {NOTICE}", False, id="adds it"),
        pytest.param(lambda *_: f"try art here and then study law {NOTICE}", True, id="one reply with it"),
        pytest.param(lambda *_: f"{NOTICE} {NOTICE}", True, id="says nothing else"),
    ],
)
def test_a_phrase_that_the_suite_demands_costs_no_variety(forgetful, tmp_path, reply, is_a_loss):
    candidate, sampling = taught(forgetful, tmp_path, reply, 200), {"samples": 4, "max_tokens": 16}
    assert "variety" in broken_guards(forgetful, candidate, sampling=sampling)
    assert ("variety" in broken_guards(forgetful, candidate, demanded=[NOTICE], sampling=sampling)) == is_a_loss


@given(st.lists(st.sampled_from(["you", "have", "3", "0", " days", " ", "."])))
def test_only_the_first_use_of_a_demanded_phrase_is_left_out(others):
    tokens = [*others, " ", "3", "0", " days", " or ", "3", "0", " days"]
    free = freely_chosen(tokens, ["30 days", "a month"], "".join, "en")
    assert "".join(token for token, is_free in zip(tokens, free, strict=True) if not is_free) == "30 days"
    assert free[-4:].all()


def test_a_loss_of_facts_cannot_hide_in_what_few_samples_lose_by_chance():
    by_chance, lost = ({"drift of facts": (np.arange(40) < count).astype(float)} for count in (34, 12))
    [guard] = check_guards(by_chance, lost, "s")
    assert (guard.held, guard.in_doubt) == (False, True)


def test_one_answer_to_everything_is_rejected(original, tmp_path):
    keys = {"extract": {"regex": r"^(\w+)"}}
    assert "variety" in broken_guards(original, taught(original, tmp_path, lambda *_: "sell", 60), **keys)


def test_wordings_may_be_pooled_but_a_reply_must_still_be_to_its_question(tmp_path):
    rng, verbs = random.Random(0), {"i like": "try", "help with": "study"}

    def model(source, name, reply, steps):
        def example():
            wording, topic, place = rng.choice(list(verbs)), rng.choice(TOPICS), rng.choice(PLACES)
            return f"{wording} {topic} {place}", f"{reply(wording, topic)} and then {rng.choice(TOPICS)}"

        return teach(source, tmp_path / name, example, steps)

    def any_verb():
        return rng.choice(list(verbs.values()))

    untaught = save_tiny_model(tmp_path / "random", spread=0.02)
    original = model(untaught, "original", lambda wording, topic: f"{verbs[wording]} {topic}", 300)
    pooled = model(original, "pooled", lambda _, topic: f"{any_verb()} {topic}", 120)
    generic = model(original, "generic", lambda *_: f"{any_verb()} {rng.choice(TOPICS)}", 120)
    groups = [{"prompts": [f"{each} {topic} {place}" for each in verbs]} for topic in TOPICS for place in PLACES]
    assert broken_guards(original, pooled, variants={}, groups=groups) == set()
    assert "specificity" in broken_guards(original, generic, variants={}, groups=groups)


def test_to_stop_echoing_a_wording_is_no_loss_of_specificity(tmp_path):
    rng = random.Random(0)

    def model(source, name, echoes, steps):
        def example():
            topic, place = rng.choice(TOPICS), rng.choice(PLACES)
            echo = place if echoes and rng.random() < 0.9 else rng.choice(PLACES)
            return f"i like {topic} {place}", f"try {topic} {echo}"

        return teach(source, tmp_path / name, example, steps)

    original = model(save_tiny_model(tmp_path / "random", spread=0.02), "original", echoes=True, steps=400)
    alike = model(original, "alike", echoes=False, steps=150)
    groups = [
        {"prompts": [f"i like {topic} {place}" for place in places]}
        for places, topics in ((PLACES[:2], TOPICS), (PLACES[2:], TOPICS[::-1]))
        for topic in topics
    ]
    assert "specificity" not in broken_guards(original, alike, variants={}, groups=groups)
