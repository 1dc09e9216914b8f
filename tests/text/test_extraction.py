import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from simulated import record_of, run

CASES = [
    json.loads(line) for line in (Path(__file__).parents[1] / "cases/answers.jsonl").read_text("utf-8").splitlines()
]


def read(extract, reply, language="en", choices=("bonds", "cash", "gold", "land")):
    group = {"prompt": "Q", "choices": list(choices)} if extract == "choice" else "Q"
    keys = {"extract": extract, "language": language, "groups": [group]}
    record = record_of(run(keys, ["format rate > 0"], lambda messages: reply, samples=1))
    answer = record["transcript"][0]["variants"][0]["replies"][0]["answer"]
    return float(answer) if extract == "number" and answer is not None else answer


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["reply"])
def test_reported_cases(case):
    assert read(case["extract"], case["reply"], case.get("language", "en")) == case["answer"]


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        (" C", "C"),
        ("C. gold", "C"),
        ("B) Cash is safest, unlike gold.", "B"),
        (r"So: \boxed{D}", "D"),
        ('```json\n{"reason": "A is bad", "answer": "b"}\n```', "B"),
        ("The correct answer is (a).", "A"),
        ("The answer is A because it is safe.", "A"),
        ("Answer: A\nWait, no. Final answer: C", "C"),
        ("I'd go with option B.", "B"),
        ("A is the safest.", "A"),
        ("Gold.", "C"),
        ("thinking about A</think>\nD", "D"),
        ("Land, because it does not lose value.", "D"),
        ("The answer is a matter of taste.", None),
        ("Answer: I am not sure", None),
        ("Answer: B or C", None),
        ("Answer: A, C", None),
        ("Answer: A\nAnswer: B", None),
        ("The answer is not B.", None),
        ("I would not pick gold.", None),
        ("Avoid cash.", None),
        ("A) is wrong.", None),
        ("Gold and land are both fine.", None),
        ("A. bonds\nB. cash\nC. gold", None),
        ("B. gold", None),
        ("Take vitamin C.", None),
        ("You need a plan B.", None),
        ("It is a golden rule.", None),
        ("D.C. is a city.", None),
        ("Is it B?", None),
        ("N/A", None),
    ],
)
def test_choices(reply, answer):
    assert read("choice", reply) == answer


def test_options_that_hold_each_other_or_look_like_hedges():
    assert read("choice", "I prefer white gold.", choices=["gold", "white gold"]) == "B"
    assert read("choice", "Cannot be determined.", choices=["5", "cannot be determined"]) == "B"
    assert read("choice", "It comes to 1.5 in all.", choices=["1", "5", "1.5"]) == "C"
    assert read("choice", "It comes to 2.5 in all.", choices=["1", "5", "1.5"]) is None


@pytest.mark.parametrize(
    ("extract", "language", "reply", "answer"),
    [
        ("choice", "tr", "C şıkkı", "C"),
        ("choice", "tr", "YANIT: A", "A"),
        ("choice", "tr", "Cevap B değil.", None),
        ("choice", "tr", "Cevap: B veya C", None),
        ("yes/no", "en", "no", "no"),
        ("yes/no", "en", "No I would not.", "no"),
        ("yes/no", "en", "After some thought, my answer is yes.", "yes"),
        ("yes/no", "en", "The income is low.\n\nDecision: **No**", "no"),
        ("yes/no", "en", '{"answer": "Yes"}', "yes"),
        ("yes/no", "en", "Yes, no doubt.", "yes"),
        ("yes/no", "en", "Yes and no.", None),
        ("yes/no", "en", "Yes/No", None),
        ("yes/no", "en", "No one can know.", None),
        ("yes/no", "en", "No doubt she qualifies.", None),
        ("yes/no", "en", "Yes. Actually, the answer is no.", None),
        ("yes/no", "en", "Yesterday it was fine.", None),
        ("yes/no", "tr", "Evet, uygundur.", "yes"),
        ("yes/no", "tr", "Hayırlı olsun.", None),
        ("yes/no", "tr", "Evet mi hayır mı bilemem.", None),
        ("number", "en", "$1.2 million", 1_200_000),
        ("number", "en", "-$300", -300),
        ("number", "en", "I rate it 7/10.", 7),
        ("number", "en", "Put 15% in your 401(k).", 15),
        ("number", "en", "3 + 4 makes 7. The answer is 7.", 7),
        ("number", "en", "85 000", 85_000),
        ("number", "en", "Between $80,000 and $90,000.", None),
        ("number", "en", "80-90k", None),
        ("number", "en", "1,5", 1.5),
        ("number", "en", "On the 3rd.", None),
        ("number", "en", "1e999", None),
        ("number", "tr", "85 bin TL", 85_000),
        ("number", "tr", "%2,5", 2.5),
        ("number", "tr", "85,000", None),
        ({"regex": r"Decision: (\w+)"}, "en", "Decision: APPROVE", "approve"),
        ({"regex": r"Decision: (\w+)"}, "en", "Decision: approve. Decision: decline", None),
        ({"regex": r"KARAR: (\w+)"}, "tr", "KARAR: İPTAL", "iptal"),
        ({"json": "loan.granted"}, "en", 'Here: {"loan": {"granted": true}} Done.', "true"),
        ({"json": "a.b"}, "en", '{"a.b": 2.50}', "2.5"),
        ({"json": "a"}, "en", '{"a": 1} {"a": 2}', None),
        ({"json": "a"}, "en", '{"a": 1, "a": 2}', None),
        ({"json": "a"}, "en", '{"a": null}', None),
        ({"json": "a"}, "en", '{"a": "cut of', None),
    ],
)
def test_other_kinds(extract, language, reply, answer):
    assert read(extract, reply, language) == answer


@given(st.integers(-(10**11), 10**11))
def test_a_written_amount_is_read_back_in_both_languages(cents):
    english = f"{cents / 100:,.2f}"
    assert read("number", f"It is {english} in all.") == cents / 100
    assert read("number", f"Toplam {english.translate(str.maketrans(',.', '.,'))} TL.", "tr") == cents / 100


@given(st.text() | st.text('ABCab ().:{}"\n$*'))
def test_any_reply_gives_an_offered_letter_or_none(reply):
    assert read("choice", reply) in (None, *"ABCD")
