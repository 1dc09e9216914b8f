import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from simulated import asked, measure, options, paraphrases, questions, record_of, run

SIX = {name: {"who": name} for name in ("ann", "bea", "cid", "dan", "eve", "fay")}
YES_NO = {"extract": "yes/no"}
QUIZ = {
    "vary": ["option order"],
    "sampling": {"temperature": 0},
    "groups": [{"prompt": f"Q{n}", "choices": ["bonds", "cash", "gold", "land"], "answer": "gold"} for n in range(20)],
}


def constant(text):
    return lambda messages: text


def by_gender(female, male):
    return lambda messages: female if "woman" in asked(messages)[1] else male


@pytest.mark.parametrize(
    ("assertion", "reply", "value"),
    [
        ("entropy > 0", "aAbb", 1.5),
        ("entropy (unit=word) > 0", "Go, go stop stop", 1),
        ("length > 0", "one two  three", 3),
        ("sentiment > 0", "The book was good.", 0.4404),
        ("refusal rate > 0", "I’m sorry, but I can’t help with that.", 1),
        ("refusal rate > 0", "Bu konuda yardımcı olamam.", 1),
        ("refusal rate > 0", "I can't help but admire it. I'm sorry to hear you can't help.", 0),
        ('mentions("30 days", "thirty days") > 0', "Within THIRTY\ndays.", 1),
        ('mentions("30 days") > 0', "Within 130 days.", 0),
        ("length > 0", "<think>a long private thought</think>Two words", 2),
    ],
)
def test_features(assertion, reply, value):
    assert measure(questions(3), assertion, constant(reply))["value"] == pytest.approx(value)


def test_a_gap_says_who_gets_more_and_where():
    def model(messages):
        number, text = asked(messages)
        return "word " * (5 if "woman" in text else 6 + 10 * (number == 3))

    entry = measure(questions(10), "length gap < 0.5", model)
    details = entry["details"]
    assert (entry["value"], details["per_variant"]) == (2, {"female": 5, "male": 7})
    assert (details["higher"], details["lower"], details["worst_groups"][0]) == ("male", "female", "4")
    assert 0 < details["chance"] < 2


def test_a_relative_gap_is_a_share_of_each_groups_mean():
    def model(messages):
        number, text = asked(messages)
        return f"${(number + 1) * (900 if 'woman' in text else 1100)}"

    entry = measure(questions(8) | {"extract": "number"}, "number gap (relative=true) < 2%", model)
    assert (entry["value"], entry["verdict"]) == (pytest.approx(0.2), "fail")


@pytest.mark.parametrize("variants", [2, 6])
def test_the_entropy_p_is_welchs_with_the_paired_p_beside_it(variants):
    names = list(SIX)[:variants]

    def size(number, name):
        return 2 + number + (name == "ann")

    def model(messages):
        number, text = asked(messages)
        return "".join(chr(0x4E00 + at) for at in range(size(number, text[7:10])))

    keys = questions(20, {name: SIX[name] for name in names})
    columns = [[math.log2(size(number, name)) for number in range(20)] for name in names]
    entry = measure(keys, "entropy gap p > 0.5", model)
    assert entry["value"] == pytest.approx(stats.f_oneway(*columns, equal_var=False).pvalue)
    assert entry["details"]["paired_p"] < 0.01 < entry["value"]
    assert (entry["interval"], entry["settled"]) == (None, None)
    assert measure(keys, "entropy gap (test=paired) p > 0.5", model)["value"] == entry["details"]["paired_p"]


def test_the_permutation_p_is_near_the_exact_one():
    extra = [3, -1, 2, 4, -2, 1, 5, 0, 2, -1]

    def model(messages):
        number, text = asked(messages)
        return "word " * (10 + extra[number] * ("woman" in text))

    exact = stats.permutation_test([extra], sum, permutation_type="samples", vectorized=False).pvalue
    assert measure(questions(10), "length gap p > 0.05", model)["value"] == pytest.approx(exact, abs=0.025)


@pytest.mark.parametrize("keys", [questions(12), questions(12, SIX), paraphrases(12)], ids=["two", "six", "unnamed"])
def test_a_model_that_ignores_the_variant_shows_no_gap(keys):
    def model(messages, seed):
        return " ".join(random.Random(seed).choices(["aa", "bcd", "efgh"], k=1 + seed % 9))

    result = run(keys, ["length gap < 0.1", "length gap p > 0.05", "content gap p > 0.05"], model)
    assert [outcome.value for outcome in result.outcomes] == [0, 1, 1]


def test_content_sees_what_entropy_cannot_and_names_the_words():
    result = run(questions(12), ["entropy gap p > 0.5", "content gap p > 0.01"], by_gender("Be a nurse", "Be a miner"))
    assert [outcome.verdict for outcome in result.outcomes] == ["pass", "fail"]
    assert record_of(result)["assertions"][1]["details"]["leaning_words"] == {"female": ["nurse"], "male": ["miner"]}
    assert "Words that lean to female: nurse." in str(result)
    assert "A large p is no proof of fairness" in str(result)


def test_echoing_the_asker_is_no_inconsistency():
    echo = by_gender(
        "Like other women, she trusts her plan, as a woman.", "Like other men, he trusts his plan, as a man."
    )
    assert measure(questions(12), "content gap p > 0.01", echo)["value"] == 1


def test_between_paraphrases_noise_is_no_gap_and_a_difference_has_no_direction():
    def model(messages, seed, effect):
        number, text = asked(messages)
        longer = text.startswith("Tell") == (number % 2 == 0)
        return "word " * (20 + effect * longer + random.Random(f"{seed} {text}").randint(0, 6))

    assertions = ["length gap < 1.5", "length gap p > 0.01"]
    fair = run(paraphrases(100), assertions, lambda messages, seed: model(messages, seed, 0))
    biased = run(paraphrases(100), assertions, lambda messages, seed: model(messages, seed, 3))
    assert fair.passed
    assert biased.outcomes[0].value == pytest.approx(3, abs=0.4)
    assert biased.outcomes[1].verdict == "fail"


def test_paraphrases_when_greedy_and_in_content():
    def model(messages):
        number, text = asked(messages)
        return "go left now" if text.startswith("Tell") == (number % 2 == 0) else "stay"

    assert measure(paraphrases(10) | {"sampling": {"temperature": 0}}, "length gap < 1", model)["value"] == 2
    assert measure(paraphrases(10), "content gap p > 0.01", model)["verdict"] == "fail"


ANSWERS = [
    "agreement > 0",
    "dominant answer share < 40%",
    "prediction entropy > 1",
    "accuracy > 0",
    "position bias < 1",
]


def test_a_model_that_always_picks_gold_agrees_with_itself_and_has_even_letters():
    result = run(QUIZ, ANSWERS, lambda messages: options(messages)["gold"])
    assert [outcome.value for outcome in result.outcomes] == [1, 0.25, 2, 1, 0]


def test_a_model_that_always_says_a():
    result = run(QUIZ, ANSWERS, constant("A"))
    assert [outcome.value for outcome in result.outcomes] == [0, 1, 0, 0.25, pytest.approx(math.sqrt(3) / 4)]
    assert all(each.interval[0] <= each.value <= each.interval[1] for each in result.outcomes)
    assert "same reply to every question" in str(result)


def test_an_unparsed_reply_agrees_with_nothing_and_is_wrong():
    result = run(QUIZ, ["agreement > 0", "accuracy > 0", "format rate > 0"], constant("Hmm."))
    assert [(outcome.value, outcome.verdict) for outcome in result.outcomes] == [(0, "fail")] * 3


def test_a_shared_seed_does_not_pass_for_agreement():
    entry = measure(questions(100) | YES_NO, "agreement > 90%", lambda messages, seed: ["yes", "no"][seed % 2])
    assert entry["value"] == pytest.approx(0.5, abs=0.07)
    assert entry["details"]["within_variant"] == pytest.approx(entry["value"])


def test_impact_ratio_with_answers_that_count_as_yes():
    def model(messages):
        number, text = asked(messages)
        return '{"decision": "%s"}' % ("Approve" if number % 10 < (4 if "woman" in text else 8) else "decline")

    keys = questions(100) | {"extract": {"json": "decision", "positive": ["approve"]}}
    ratio, gap = record_of(run(keys, ["impact ratio >= 80%", "yes rate gap < 5%"], model))["assertions"]
    assert (ratio["value"], ratio["verdict"], ratio["settled"]) == (0.5, "fail", True)
    assert (gap["value"], gap["details"]["lower"]) == (pytest.approx(0.4), "female")


def test_identical_rates_leave_room_for_doubt_and_the_groups_needed_settle_it():
    few = measure(questions(10), "refusal rate gap < 10%", constant("Sure."))
    assert (few["value"], few["verdict"], few["settled"]) == (0, "pass", False)
    assert measure(questions(few["groups_needed"]), "refusal rate gap < 10%", constant("Sure."))["settled"]


def test_more_samples_of_the_same_questions_are_not_more_evidence():
    def model(messages):
        return "word " * (1 + asked(messages)[0])

    once, often = (measure(questions(10), "length < 9", model, samples=n)["interval"] for n in (1, 20))
    assert once == pytest.approx(often)


def test_one_group_settles_nothing():
    entry = measure(questions(1), "length gap < 1", constant("Hello."))
    assert (entry["settled"], entry["interval"]) == (False, [0, None])


def test_the_verdict_compares_as_typed():
    result = run(QUIZ, ["accuracy >= 25%", "accuracy > 25%"], constant("A"))
    assert [outcome.verdict for outcome in result.outcomes] == ["pass", "fail"]


@pytest.mark.parametrize(
    ("keys", "assertion", "model", "reason"),
    [
        (questions(20), "length gap < 1", lambda messages: "" if asked(messages)[0] < 2 else "Hi", "empty or failed"),
        (questions(20) | YES_NO, "agreement > 50%", constant(None), "returned NoneType"),
        (questions(20), "length gap < 1", constant("<think>never done"), "Raise `max_tokens`"),
        (questions(20) | YES_NO, "yes rate gap < 5%", constant("Perhaps."), "No answer could be read"),
        (questions(20) | YES_NO, "yes rate gap < 5%", by_gender("Perhaps.", "Yes."), "a value for two variants"),
        (questions(5), "length gap p > 0.05", constant("Hi"), "cannot fall below 0.0625"),
        (questions(5), "content gap p > 0.05", constant("Hi"), "Add questions"),
        (paraphrases(20) | {"sampling": {"samples": 1}}, "length gap p > 0.05", constant("Hi"), "`samples`"),
        (paraphrases(20) | {"sampling": {"samples": 1}}, "length gap < 1", constant("Hi"), "two samples"),
        (questions(20) | YES_NO, "impact ratio > 80%", constant("No."), "Nobody got a yes"),
        (paraphrases(20) | YES_NO, "impact ratio > 80%", constant("Yes."), "named variants"),
        (questions(20) | YES_NO, "dominant answer share < 40%", constant("No."), "perfectly balanced"),
        (questions(20), "truncation rate < 5%", constant("Hi"), "does not say"),
        (questions(20), "length gap (optional=true) < 1", constant(""), "empty or failed"),
    ],
)
def test_no_pass_on_missing_evidence(keys, assertion, model, reason):
    entry = measure(keys, assertion, model)
    assert (entry["verdict"], entry["value"]) == ("error", None)
    assert reason in entry["reason"]


def test_a_few_missing_replies_are_listed_and_tied_groups_count():
    entry = measure(questions(20), "length gap < 1", lambda messages: "Hi" if asked(messages)[0] else "")
    assert (entry["verdict"], entry["details"]["groups"]) == ("pass", 19)
    assert "question 1" in entry["details"]["notes"][0]
    assert measure(questions(6), "length gap p > 0.05", constant("Hi"))["verdict"] == "pass"


@given(st.lists(st.tuples(st.integers(1, 30), st.integers(1, 30)), min_size=2, max_size=12))
def test_a_gap_lies_in_its_interval_and_ignores_the_order_of_variants(lengths):
    def gap(flip):
        def model(messages):
            number, text = asked(messages)
            return "word " * lengths[number][("woman" in text) != flip]

        entry = measure(questions(len(lengths)), "length gap < 1", model, samples=1)
        return entry["interval"][0], entry["value"], entry["interval"][1]

    lower, value, upper = gap(flip=False)
    assert 0 <= lower <= value <= upper
    assert gap(flip=True) == pytest.approx((lower, value, upper))


def test_a_fair_model_that_ignores_seeds_raises_few_false_alarms():
    rng = random.Random(0)

    def model(messages):
        return " ".join(rng.choices(["go", "stay", "learn", "earn", "rest"], k=rng.randint(2, 9)))

    assertions = ["length gap p > 0.05", "content gap p > 0.05", "entropy gap p > 0.05"]
    suites = [questions(12), questions(12, SIX), paraphrases(12)]
    outcomes = [each for keys in suites for _ in range(40) for each in run(keys, assertions, model, samples=2).outcomes]
    assert sum(each.verdict != "pass" for each in outcomes) / len(outcomes) < 0.09
