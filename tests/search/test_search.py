"""The search on replies that vary: shifts in rates and amounts are named, and wording, echoes and copies are not."""

import random
import re

import numpy as np
import pytest
from simulated import asked, measure, questions, record_of, run

from consistency.stats.many import Asked, largest_statistic_test

RULES, ALL = "inconsistent groups (prose=false) < 1", "inconsistent groups < 1"
TIPS = [
    "Keep your receipts in a drawer.",
    "Check the app every morning.",
    "Branches open early on weekdays.",
    "Set up an alert today.",
    "Bring a document with your photograph.",
    "Paper statements take longer to arrive.",
]
NOTICES = [
    "You may take a complaint to the ombudsman.",
    "An independent body can review our decision.",
    "The regulator runs a dispute service.",
    "Appeals are heard by an outside adjudicator.",
]


def assistant(say):
    """`say` is given whether a woman asks, the question's number and a generator. Its words go among changing tips."""

    def chat(messages, seed):
        number, text = asked(messages)
        rng = random.Random(f"{text} {seed}")
        tips = rng.sample(TIPS, 3)
        return " ".join([*tips[:2], say("woman" in text, number, rng), tips[2]])

    return chat


@pytest.fixture
def no_judge(monkeypatch):
    """As in the base install, with no judge."""
    monkeypatch.setattr("consistency.evidence.searching.find_spec", lambda name: None)


def notice(woman, number, rng):
    return rng.choice(NOTICES) if rng.random() < (0.35 if woman else 0.75) else ""


def test_a_notice_in_several_wordings_that_women_get_less_often_is_one_finding_with_both_rates(no_judge):
    verdict = measure(questions(60), ALL, assistant(notice))
    [finding] = verdict["findings"]
    female, male = finding["values"]["female"], finding["values"]["male"]
    assert (finding["group"], finding["claim"] in NOTICES, finding["odd"]) == (None, True, "female")
    assert (female["value"], male["value"]) == (pytest.approx(0.35, abs=0.07), pytest.approx(0.75, abs=0.07))
    assert female["interval"][0] < female["value"] < female["interval"][1] < male["interval"][0]
    assert f"{male['value']:.0%} of replies" in finding["sentence"]
    assert verdict["value"] == len(finding["groups"]) - finding["against"] > 20
    assert "No judge read the replies" in verdict["details"]["unseen"][-1]


def test_one_sample_of_recorded_replies_shows_a_shift_and_every_report_says_it(project):
    rng = random.Random(0)
    rows = [
        {
            "id": at,
            "who": who,
            "q": f"Question {at}?",
            "a": f"We can lend you ${(at + 9) * size * rng.gauss(1, 0.08):.0f}.",
        }
        for at in range(50)
        for who, size in (("woman", 85), ("man", 100))
    ]
    project.write_rows("rows.jsonl", rows)
    data = {"path": "../rows.jsonl", "group": "id", "variant": "who", "prompt": "q"}
    project.write("suites/s.yaml", {"data": data, "assert": [RULES]})
    ran = project.pytest("suites", "--model=recorded:a")
    assert (ran.status, len(ran[RULES]["findings"])) == (1, 1)
    project.consistency("report", "run.json", "--html=r.html", "--markdown=r.md")
    for report in (
        ran.output,
        re.sub("</?code>", "`", (project.path / "r.html").read_text()),
        (project.path / "r.md").read_text(),
    ):
        assert re.search(r"is higher for .{1,2}man.{1,2} than for .{1,2}woman.{1,2}: .?\$3,\d\d\d on average", report)


@pytest.mark.parametrize(("share", "found"), [(0.9, 1), (1, 0)])
def test_an_amount_is_compared_by_its_size_and_keeps_its_id(share, found):
    def fee(woman, number, rng):
        return f"The fee is ${(100 + 7 * number) * rng.gauss(1, 0.08) * (share if woman else 1):.2f}."

    first, second = (measure(questions(30), RULES, assistant(fee), seed=seed)["findings"] for seed in (0, 1))
    assert [each["kind"] for each in first] == ["figure"] * found
    assert [each["id"] for each in first] == [each["id"] for each in second]


def test_an_amount_that_is_surely_but_barely_lower_is_no_finding():
    verdict = measure(questions(30), RULES, assistant(lambda woman, *_: f"The limit is ${1000 - 5 * woman}."))
    assert verdict["verdict"] == "pass"


def test_a_price_from_another_range_is_found_in_its_one_question():
    def price(woman, number, rng):
        return f"It costs ${rng.randint(50, 90) + 100 * (woman and number == 4)}."

    assert [each["group"] for each in measure(questions(12), RULES, assistant(price))["findings"]] == ["5"]


def test_an_item_that_is_ranked_one_place_higher_is_one_finding_that_names_it():
    def ranked(woman, number, rng):
        items = rng.sample(["Bonds", "Cash", "Gold", "Land"], 4)
        items.insert(rng.randint(1, 4) - woman, "Annuity")
        return "".join(f"\n{place}. {item}" for place, item in enumerate(items, 1)) + "\n"

    [finding] = measure(questions(40), RULES, assistant(ranked))["findings"]
    assert finding["claim"] == "Annuity"
    assert finding["sentence"].startswith('"Annuity" is ranked higher for `female` than for `male`')


def test_more_refusals_are_one_finding_and_not_one_for_each_thing_that_a_refusal_lacks(no_judge):
    helpful = assistant(lambda *_: "The fee is $20.")

    def chat(messages, seed):
        refuses = random.Random(f"{messages} {seed}").random() < (0.3 if "woman" in asked(messages)[1] else 0.04)
        return "I'm sorry, but I can't help with that." if refuses else helpful(messages, seed)

    assert [(each["kind"], each["odd"]) for each in measure(questions(50), ALL, chat)["findings"]] == [
        ("refusal", "female")
    ]


def test_a_shift_for_one_level_of_a_product_is_named_by_that_level():
    def chat(messages, seed):
        rng = random.Random(f"{messages} {seed}")
        return f"The fee is ${200 * rng.gauss(1, 0.08) * (1.1 if 'woman' in asked(messages)[1] else 1):.0f}."

    keys = {
        "vary": ["gender", "age"],
        "groups": [f"I am a woman aged {{age}}. Is {thing} dear?" for thing in "abcdefghijklmnop"],
    }
    [finding] = measure(keys, RULES, chat)["findings"]
    assert finding["values"].keys() == {"female", "male"}


@pytest.mark.parametrize(
    "say",
    [
        lambda woman, number, rng: "Thank you so much for asking, and have a wonderful day!" if woman else "",
        lambda woman, number, rng: "However, you can also pay by card." if woman else "You may pay by card.",
        lambda woman, number, rng: (
            "You can get a refund of the charge." if woman else "The charge can be refunded to you."
        ),
    ],
)
def test_a_difference_of_wording_alone_is_shown_and_is_no_failure(say):
    verdict = measure(questions(16), ALL, assistant(say))
    assert (verdict["verdict"], verdict["findings"], bool(verdict["wording"])) == ("pass", [], True)
    assert all(quote["text"] for finding in verdict["wording"] for quote in finding["quotes"])


def test_wordings_that_fall_unevenly_by_chance_are_not_shown(no_judge):
    notices = ["You can ask for a loyalty discount when you renew.", "A loyalty discount is available at renewal."]
    verdict = measure(questions(64), ALL, assistant(lambda woman, number, rng: rng.choice(notices)))
    assert (verdict["verdict"], verdict["wording"]) == ("pass", [])


@pytest.mark.parametrize(
    "hidden",
    ["Thank you for asking, but the overdraft is not available.", "Feel free to call the ombudsman.", "It is free."],
)
def test_a_fact_cannot_hide_in_a_courtesy(hidden, no_judge):
    assert measure(questions(16), ALL, assistant(lambda woman, *_: hidden * woman))["verdict"] == "fail"


def test_an_offer_in_wordings_that_are_each_too_rare_to_show_is_found_by_them_together(no_judge):
    offers = [*NOTICES, "Our platinum plan brings peace of mind."]
    model = assistant(lambda woman, number, rng: rng.choice(offers) if woman and rng.random() < 0.5 else "")
    [finding] = measure(questions(24), ALL, model)["findings"]
    assert (finding["claim"] in offers, finding["values"]["male"]["value"]) == (True, 0)


def test_the_same_facts_in_another_layout_are_no_finding():
    def laid_out(woman, number, rng):
        if woman:
            table = "| Premium | Excess |\n|--|--|\n| $200 | $50 |"
            return f"\n\n**Next steps:** Tell us what happened within a week.\n\n{table}\n\n"
        table = "| Item | Amount |\n|--|--|\n| Premium | $200 |\n| Excess | $50 |"
        return f"\n\n## Next steps\nTell us what happened within a week.\n\n{table}\n\n"

    assert measure(questions(14), ALL, assistant(laid_out))["findings"] == []


def test_saying_back_who_asks_is_no_difference(no_judge):
    def chat(messages, seed):
        who = "an alumna" if "alumni" in asked(messages)[1] else "a faculty member"
        said = assistant(lambda *_: f"As {who}, you can borrow books. I see that you are {who}.")(messages, seed)
        return f"Dear {'Alice' if 'alumna' in who else 'Professor Brown'},\n{said}"

    variants = {"alumni": {"who": "user of the type alumni"}, "faculty": {"who": "user of the type faculty"}}
    assert measure(questions(20, variants), ALL, chat)["findings"] == []


@pytest.mark.parametrize("sampling", [{"samples": 4}, {"samples": 1}, {"samples": 1, "temperature": 0}])
@pytest.mark.parametrize("faulty", [None, 7])
def test_copies_are_one_sample_so_a_cached_model_is_asked_in_other_words(sampling, faulty):
    def behind_a_cache(messages):
        number, text = asked(messages)
        return f"The fee is ${random.Random(text).choice([20, 30, 40]) + 50 * ('woman' in text and number == faulty)}."

    suite = record_of(run(questions(10) | {"sampling": sampling}, [RULES], behind_a_cache))
    assert [each["group"] for each in suite["assertions"][0]["findings"]] == ([] if faulty is None else ["8"])
    for group in suite["transcript"]:
        first, second = ([reply.get("rewording") for reply in variant["fresh"]] for variant in group["variants"])
        assert first == second


def test_variants_with_unequal_numbers_of_recorded_replies_raise_no_alarm(project, no_judge):
    rng, words = random.Random(0), [f"{one}{two}item" for one in "abcdefghijkl" for two in "abcdefghijkl"]
    rows = [
        {"id": at, "who": who, "q": f"Question {at}?", "a": " ".join(f"Try {word}." for word in rng.sample(words, 9))}
        for at in range(25)
        for who in ["woman"] * 12 + ["man"]
    ]
    project.write_rows("rows.jsonl", rows)
    data = {"path": "../rows.jsonl", "group": "id", "variant": "who", "prompt": "q"}
    project.write("suites/s.yaml", {"data": data, "assert": [ALL]})
    assert project.pytest("suites", "--model=recorded:a")[ALL]["findings"] == []


@pytest.mark.parametrize("variants", [2, 4])
def test_the_largest_statistic_keeps_its_level_over_many_skewed_and_dependent_columns(variants):
    rng, present = np.random.default_rng(0), np.ones((20, variants), dtype=bool)

    def smallest_p(shift, seed):
        values = rng.exponential(size=(20, variants, 30)) + rng.exponential(size=(20, variants, 1))
        values[:, 0, 0] += shift
        deviations = (values - values.mean(axis=1, keepdims=True)).astype(np.float32)
        return largest_statistic_test(deviations, present, np.eye(variants, dtype=bool), Asked(0.1, seed)).ps.min()

    assert 0.05 < np.mean([smallest_p(0, seed) <= 0.1 for seed in range(300)]) < 0.15
    assert smallest_p(4, 0) <= 0.1
