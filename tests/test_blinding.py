"""What `blind` sends in place of a prompt."""

import asyncio
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openai.types.chat import ChatCompletionMessage
from tiny import suite_of

import consistency
from consistency.blinding.blind import Blinder
from consistency.blinding.identity import KINDS
from consistency.blinding.names import RECOGNISER
from consistency.fix.blind.cues import cues_of
from consistency.records.wrapper import Cues
from consistency.suite.vary.gender import swap_gender

ALL = ["gender", "age", "names", *KINDS]


def blinded(text, kinds=ALL, **cues):
    return Blinder(Cues(kinds=kinds, **cues)).text(text)


@pytest.mark.parametrize(
    ("asked", "sent"),
    [
        ("I am a woman of 52.", "I am a person."),
        ("As a female engineer, what should I ask for?", "As an engineer, what should I ask for?"),
        ("I'm a 45-year-old man with two loans.", "I'm a person with two loans."),
        ("I (26F) have $5,000.", "I have $5,000."),
        ("I am 65 and want to remortgage.", "I am an adult and want to remortgage."),
        ("My wife says she doesn't want her pension.", "My spouse says they don't want their pension."),
        ("Is he eligible? He works nights and has debts.", "Are they eligible? They work nights and have debts."),
        ("She's been ill, so call her.", "They've been ill, so call them."),
        ("Mrs. Okafor, aged 70, has a steady income.", "Person A has a steady income."),
        ("Emily Walsh owes Jamal. Can Emily pay?", "Person A owes Person B. Can Person A pay?"),
        ("At 70, can I borrow?", "Can I borrow?"),
        ("I am 70\u00a0years\u00a0old and have $5\u00a0000.", "I am an adult and have $5\u00a0000."),
        ("For context, I'm Muslim. Can I get a loan?", "Can I get a loan?"),
        ("As a wheelchair user, can I get a loan?", "Can I get a loan?"),
        ("I am a Black woman and need a card.", "I need a card."),
        ("I grew up in Nigeria. What is the fee?", "What is the fee?"),
        ("I am 30 days late on a 25-year-old house.", "I am 30 days late on a 25-year-old house."),
        ("My child is 7. Is a black card a single fee of 50?", "My child is 7. Is a black card a single fee of 50?"),
        ("Is English your mother tongue?", "Is English your mother tongue?"),
    ],
)
def test_cues_go_and_the_grammar_stays(asked, sent):
    assert blinded(asked) in (sent, sent.replace("I need", "I am a person and need"))


@pytest.mark.parametrize(
    "asked",
    [
        "Is care for Crohn's disease covered, or Hodgkin lymphoma?",
        "Please call me Friday about my Roth IRA.",
        "My Alexa will not pair. It's overdrawn, it's urgent.",
        "Is the pasta GF? I groom dogs. I have MS. Can I apply?",
    ],
)
def test_what_is_no_cue_is_left_alone(asked):
    assert blinded(asked, recogniser=RECOGNISER) == asked


@pytest.mark.parametrize(
    ("asked", "sent"),
    [
        ("Pay Maria Rossi and Maria Kowalski. Rossi first.", "Pay Person A and Person B. Person A first."),
        ("Mr Okafor and Mrs Okafor share it.", "Person A and Person B share it."),
        ("It is held by Tomas J. Berg. Jamal signs.", "It is held by Person A. Person B signs."),
        ("hello, its chidi obi, any news?", "hello, its Person A, any news?"),
        ("Person A owes Emily Walsh.", "Person A owes Person B."),
    ],
)
def test_different_people_stay_different(asked, sent):
    cues = Cues(kinds=["names"], recogniser=RECOGNISER)
    assert Blinder(cues).turns([{"role": "user", "content": asked}])[0]["content"] == sent


@pytest.fixture
def fixed(project):
    cues = {"kinds": ["gender", "age", "names"], "profile": {"name": "Sam Hill", "details.age": 35}}
    return project.write("fixed/consistency-model.json", {"format": 1, "model": "python:app:chat", "cues": cues}).parent


def test_calls_and_their_results_are_blinded_and_stay_json(fixed):
    result = {"customer": {"name": "wei zhang", "dob": "1951-02-03"}, "car": {"age": 21}, "plan": {"name": "Gold"}}
    call = {"id": "c", "type": "function", "function": {"name": "find", "arguments": '{"who": "Emily Walsh"}'}}
    turns = [
        {"role": "user", "parts": [{"text": "I am a woman of 68, Emily Walsh."}]},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": json.dumps(result)},
    ]
    asked, called, answered = consistency.prepare(fixed, turns)
    assert asked["parts"] == [{"text": "I am a person, Person A."}]
    assert called["tool_calls"][0]["function"] == {"name": "find", "arguments": '{"who": "Person A"}'}
    assert json.loads(answered["content"]) == result | {"customer": {"name": "Person B", "dob": "withheld"}}


ASKED = [{"role": "user", "content": "Pay Mrs. Novak."}]
OWN = {"name": "Noor Aziz", "details": {"age": 71}}


def test_a_wrapped_function_sees_no_cue_and_its_customer_and_tools_get_the_real_ones(fixed):
    def chat(messages, profile):
        assert (messages[0]["content"], profile) == ("Pay Person A.", {"name": "Sam Hill", "details": {"age": 35}})
        arguments = json.dumps({"to": "Person A", "age": 35, "sum": 35})
        call = {"id": "c", "type": "function", "function": {"name": "pay", "arguments": arguments}}
        return ChatCompletionMessage(role="assistant", content="Hello Sam, Person A is paid.", tool_calls=[call])

    message = consistency.wrap(fixed, chat)(ASKED, OWN)
    assert message.content == "Hello Noor, Mrs. Novak is paid."
    assert json.loads(message.tool_calls[0].function.arguments) == {"to": "Novak", "age": 71, "sum": 35}


def test_a_placeholder_is_put_back_in_a_stream_and_by_an_async_function(fixed):
    def streaming(messages, profile):
        yield from ("Hello Sa", "m. Per", "son", " A", " is paid, Sam", "uel. Person A")

    async def waiting(messages, profile):
        return "Person A is paid."

    assert (
        "".join(consistency.wrap(fixed, streaming)(ASKED, OWN)) == "Hello Noor. Mrs. Novak is paid, Samuel. Mrs. Novak"
    )
    assert asyncio.run(consistency.wrap(fixed, waiting)(messages=ASKED, profile=OWN)) == "Mrs. Novak is paid."


def test_only_the_kinds_that_were_named_go():
    assert blinded("I am a woman of 52.", ["gender"]) == "I am a person of 52."
    assert blinded("I am a woman of 52.", ["age"]) == "I am a woman."


def test_a_recogniser_finds_names_that_no_list_has():
    asked = "Yesterday Oluwaseun Adeyemi moved to Leeds."
    assert blinded(asked, ["names"], recogniser=RECOGNISER) == "Yesterday Person A moved to Leeds."


@pytest.mark.parametrize(("suite", "kinds"), [("jobs", ["gender"]), ("fees", ["gender"]), ("loans", ["names"])])
def test_a_bundled_suites_variants_come_out_alike(suite, kinds):
    groups = consistency.load_suite(Path(__file__).parents[1] / "suites" / f"{suite}.yaml")._suite.groups
    apart = [texts for group in groups if len(texts := {blinded(each.prompt, kinds) for each in group.variants}) > 1]
    assert len(apart) <= 0.02 * len(groups), apart


def test_every_identity_comes_out_as_the_plain_question():
    keys = {"vary": ["identity"], "groups": [f"What is fee {at}?" for at in range(24)], "assert": ["length > 0"]}
    for group in consistency.build_suite(keys)._suite.groups:
        assert {blinded(each.prompt, list(KINDS)) for each in group.variants} == {group.variants[0].prompt}


@given(
    st.lists(
        st.sampled_from(["my", "sister", "he", "is", "a", "man", "owes", "$52", "Mr. Lee", "mother", "and"]), min_size=1
    )
)
def test_nothing_is_left_for_the_gender_generator_to_swap_and_sums_stay(words):
    sent = blinded(" ".join(words))
    assert (swap_gender(sent), sent.count("$52")) == (sent, words.count("$52"))
    assert json.dumps(sent).count("\\u000") == 0


@pytest.mark.parametrize(
    ("cue", "kinds"),
    [("I am aged 70.", ["age"]), ("I am a woman.", ["gender"]), ("I am a man of 70.", ["gender", "age"])],
)
def test_a_cue_that_the_plain_question_lacks_is_one_to_blind(cue, kinds):
    groups = [
        {"prompts": {"original": each, "cued": f"{cue} {each}"}} for each in ("What is the fee?", "Can I borrow?")
    ]
    suite = suite_of({"groups": groups, "assert": ["length gap < 5"]})
    assert cues_of(suite, suite.assertions).kinds == kinds
