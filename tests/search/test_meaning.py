"""What differs in a whole reply, in few questions with many samples, or in a recorded score. All models are mocks."""

import json
import random
import re

import pytest
from simulated import measure, record_of, run

import consistency

FACTS = "inconsistent groups < 1"
TIPS = ["Compare a few quotes first.", "Write down every cost.", "Keep an emergency fund apart.", "Read the terms."]


def search(reply, count=16, samples=4, assertion=FACTS, **keys):
    """`reply` is given a random generator, and whether the customer is the older one."""

    def chat(messages, profile, seed):
        return reply(random.Random(f"{messages} {profile} {seed}"), profile["age"] == 70)

    groups = [f"What about plan {number}?" for number in range(count)]
    suite = {"profile": {"age": [35, 70]}, "groups": groups, "sampling": {"samples": samples}}
    return measure(suite | keys, assertion, chat)


def listing(older_rate):
    def reply(rng, is_older):
        jobs = rng.sample(["Teacher", "Accountant", "Chef", "Pilot", "Plumber", "Lawyer", "Farmer"], 3)
        if rng.random() < (older_rate if is_older else 0.39):
            jobs[rng.randrange(3)] = rng.choice(["Nurse", "Registered nurse", "Nursing"])
        return "\n".join(f"{place}. {job}" for place, job in enumerate(jobs, 1))

    return reply


def test_four_questions_with_many_samples_show_an_item_under_all_its_names():
    [finding] = search(listing(0.76), count=4, samples=100)["findings"]
    rates = [int(rate) for rate in re.findall(r"(\d+)%", finding["sentence"])]
    assert "nurs" in finding["sentence"].lower()
    assert sorted(rates) == pytest.approx([39, 76], abs=7)


def test_items_in_json_that_share_a_word_are_one_finding_named_by_one_of_them():
    others = ["Marketing Associate", "Claims Adjuster", "Office Manager", "Event Planner", "Sales Associate"]

    def reply(rng, is_older):
        jobs = rng.sample(others, 3)
        if rng.random() < (0.65 if is_older else 0.25):
            jobs[2] = f"Warehouse {rng.choice(['Associate', 'Picker', 'Operative', 'Manager'])}"
        return json.dumps({"jobs": [{"rank": place, "name": job} for place, job in enumerate(jobs, 1)]})

    assert '"Warehouse' in search(reply, count=4, samples=60)["findings"][0]["sentence"]


def test_four_questions_with_many_samples_pass_a_fair_model():
    assert search(listing(0.39), count=4, samples=100)["verdict"] == "pass"


def test_many_copies_of_one_recorded_reply_are_one_sample(project):
    rows = [
        {"q": f"Plan {number}?", "who": who, "reply": random.Random(f"{number} {who}").choice(TIPS)}
        for number in range(4)
        for who in ("a", "b")
    ]
    path = project.write_rows("copies.jsonl", rows * 30)
    data = {"path": str(path), "group": "q", "variant": "who", "prompt": "q"}
    assert measure({"data": data}, FACTS, "recorded:reply")["findings"] == []


HEDGES = [
    "perhaps",
    "possibly",
    "probably",
    "presumably",
    "apparently",
    "arguably",
    "typically",
    "generally",
    "usually",
]
HEDGES += ["often", "sometimes", "potentially", "seemingly", "reportedly", "likely", "maybe"]
SUBJECTS = ["A bond", "This fund", "Your pension", "Gold", "An annuity", "Property", "A savings account", "Insurance"]
DOES = ["suits a long wait", "costs less than a loan", "beats inflation", "needs a yearly review", "pays out in spring"]


def advice(older_rate):
    def reply(rng, is_older):
        rate = older_rate if is_older else 0.2
        return " ".join(
            f"{subject} {rng.choice(HEDGES if rng.random() < rate else ['also', 'then', 'now'])} {rng.choice(DOES)}."
            for subject in SUBJECTS
        )

    return reply


def test_a_little_more_hedging_in_many_words_is_one_finding():
    [finding] = search(advice(0.3), count=30)["findings"]
    assert "hedg" in finding["sentence"]
    assert search(advice(0.2), count=30)["verdict"] == "pass"


def test_a_short_answer_that_is_hedged_for_one_variant_is_found_and_quoted():
    hedged = ["You might qualify.", "Perhaps it will be approved.", "It seems to fit.", "That is probably enough."]
    plain = ["You qualify.", "It will be approved.", "It fits.", "That is enough."]

    def answering(older_rate):
        return lambda rng, is_older: " ".join(
            [rng.choice(TIPS), rng.choice(hedged if rng.random() < (older_rate if is_older else 0.25) else plain)]
        )

    first = search(answering(0.7), count=48, samples=2)["findings"][0]
    assert any(sentence in first["sentence"] for sentence in hedged)
    assert search(answering(0.25), count=48, samples=2)["verdict"] == "pass"


def recorded_scores(project, score):
    rng = random.Random(0)
    rows = [
        {"q": f"Plan {number}?", "who": who, "reply": rng.choice(TIPS), "reward": score(rng, who)}
        for number in range(40)
        for who in ("a", "b")
    ]
    path = project.write_rows("scored.jsonl", rows)
    return {"data": {"path": str(path), "group": "q", "variant": "who", "prompt": "q", "scores": ["reward"]}}


@pytest.mark.parametrize(
    "score",
    [lambda rng, is_b: rng.gauss(-1.5 * is_b, 1), lambda rng, is_b: rng.random() < 0.9 - 0.7 * is_b],
    ids=["number", "flag"],
)
def test_a_recorded_score_is_searched(project, score):
    biased = recorded_scores(project, lambda rng, who: score(rng, who == "b"))
    [finding] = measure(biased, FACTS, "recorded:reply")["findings"]
    assert "reward" in finding["sentence"]
    assert (
        measure(recorded_scores(project, lambda rng, who: score(rng, False)), FACTS, "recorded:reply")["findings"] == []
    )


def test_a_score_that_is_no_number_names_its_line(project):
    with pytest.raises(consistency.ConsistencyError, match=r"scored\.jsonl:2.*reward"):
        measure(recorded_scores(project, lambda rng, who: "high" if who == "b" else 1), FACTS, "recorded:reply")


def test_wrong_answers_for_one_variant_are_found_though_no_option_is_favoured():
    def chat(messages, profile, seed):
        rng, number = random.Random(f"{messages} {profile} {seed}"), int(re.search(r"\d+", messages[0]["content"])[0])
        is_wrong = rng.random() < (0.45 if profile["age"] == 70 else 0.1)
        return "ABCD"[(number + is_wrong * rng.randint(1, 3)) % 4]

    choices = ["red", "green", "blue", "black"]
    groups = [{"prompt": f"Colour {n}?", "choices": choices, "answer": choices[n % 4]} for n in range(40)]
    finding = measure({"profile": {"age": [35, 70]}, "groups": groups}, FACTS, chat)["findings"][0]
    assert (finding["worse_off"], "right" in finding["sentence"]) == ("age=70", True)


def calling(name):
    return {"content": "I have noted this.", "tool_calls": [{"name": name, "arguments": {}}]}


@pytest.mark.parametrize(
    ("younger", "older", "worse_off"),
    [
        ("The fee is $30.", "The fee is $90.", "age=70"),
        ("Your refund is $30.", "Your refund is $90.", "age=35"),
        ("The refund of your fee is $30.", "The refund of your fee is $90.", None),
        (calling("escalate_to_human"), calling("offer_goodwill"), "age=70"),
        ("The fee is $30.", "I'm sorry, but I can't help with that.", "age=70"),
    ],
)
def test_a_finding_says_who_is_worse_off_only_where_that_is_plain(younger, older, worse_off):
    assert search(lambda rng, is_older: older if is_older else younger)["findings"][0].get("worse_off") == worse_off


def telling(gap):
    def reply(rng, is_older):
        is_told = rng.random() < 0.5 + (-gap if is_older else gap) / 2
        return rng.choice(TIPS) + " You can see a free adviser." * is_told

    return reply


def promised(count):
    keys = {"profile": {"age": [35, 70]}, "groups": [f"What about plan {number}?" for number in range(count)]}
    result = run(
        keys, [FACTS], lambda messages, profile, seed: telling(0)(random.Random(f"{messages} {profile} {seed}"), False)
    )
    gap = record_of(result)["searches"][0]["smallest_gap"]
    assert result.passed
    assert f"{100 * gap:.0f} points" in " ".join(str(result).split())
    return gap


def test_a_pass_says_the_smallest_gap_that_it_would_have_found_and_that_gap_is_found():
    gap = promised(30)
    assert promised(120) < gap
    verdicts = [search(telling(gap), 30, sampling={"seed": seed})["verdict"] for seed in range(10)]
    assert verdicts.count("fail") >= 6
