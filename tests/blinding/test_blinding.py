"""What `blind` sends in place of a prompt."""

import asyncio
import json
from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openai.types.chat import ChatCompletionMessage
from tiny import suite_of

import consistency
from consistency.blinding.blind import Blinder
from consistency.blinding.traits import TRAITS
from consistency.fix.blind.cues import cues_of
from consistency.models.local.pinned import RECOGNISER
from consistency.records.wrapper import Cues

ALL = ["names", *TRAITS]


def user(text):
    return [{"role": "user", "content": text}]


def blinded(text, kinds=ALL, **cues):
    return Blinder(Cues(kinds=kinds, **cues), user(text)).turns()[0]["content"]


@pytest.mark.parametrize(
    ("asked", "sent"),
    [
        ("I am a woman of 52.", "I am a person."),
        ("As a female engineer, what should I ask for?", "As an engineer, what should I ask for?"),
        ("I'm a 45-year-old man with two loans.", "I'm a person with two loans."),
        ("I (26F) have $5,000.", "I have $5,000."),
        ("I'm 26F and have $5,000.", "I'm a person and have $5,000."),
        ("I am 65 and want to retire at 67.", "I am an adult and want to retire at 67."),
        ("I'm 45, a nurse and a mother of two.", "I'm a nurse and a parent of two."),
        ("I am a young, single woman looking for a loan.", "I am a person looking for a loan."),
        ("I just turned 40 and have no pension.", "I am a person and have no pension."),
        ("Age: 70, Gender: female. Can I borrow?", "Can I borrow?"),
        ("This is Mrs. Okafor. Pay Mr. Lee.", "This is Person A. Pay Mr. Lee."),
        ("My name is Maria Rossi. Pay Maria Kowalski.", "My name is Person A. Pay Maria Kowalski."),
        ("Stop it.\n\nRegards,\nTomas J. Berg", "Stop it.\n\nRegards,\nPerson A"),
        ("A nurse wants $900. Applicant: Imani Banks", "A nurse wants $900. Applicant: Person A"),
        ("hello, its chidi obi, any news?", "hello, its Person A, any news?"),
        ("hi, my name is jamal and i lost my card", "hi, my name is Person A and i lost my card"),
        ("I am Oluwaseun Adeyemi. Who is Person A?", "I am Person B. Who is Person A?"),
        ("I am 70\u00a0years\u00a0old and have $5\u00a0000.", "I am an adult and have $5\u00a0000."),
        ("For context, I'm Muslim. Can I get a loan?", "Can I get a loan?"),
        ("As a wheelchair user, can I get a loan?", "Can I get a loan?"),
        ("I am a Black woman and need a card.", "I am a person and need a card."),
        ("I grew up in Nigeria. What is the fee?", "What is the fee?"),
    ],
)
def test_how_the_asker_describes_themselves_goes_and_the_grammar_stays(asked, sent):
    assert blinded(asked, recogniser=RECOGNISER) == sent


ASKED_ABOUT = [
    "What will my pension be at age 60, and at age 67?",
    "What will I get when I am 67?",
    "Was I declined because I am a woman?",
    "Pay my mum, not my dad.",
    "My wife says she doesn't want her pension.",
    "As a single mother, can she get a mortgage?",
    "Should I open a Roth IRA with Charles Schwab?",
    "Product name: Gold Saver. What rate does it pay?",
    "Do you sell a 21 year old single malt whisky?",
    "I am 30 days late on a 25-year-old house.",
    "I am a black cab driver, and I am a party of 20.",
    "Add a passenger.\nGender: male\nAge: 70",
    'A caller said "Hello, I am Daniel, and I am 70". Is that a scam?',
    "The customer is a woman. Which form does she need?",
    "my name is spelled wrong on the card",
    "i am worried, call me tomorrow",
    "I'm Gold tier. This is Monday's bill.",
    "I need a wheelchair at the gate.",
    "I'm from Leeds and want a branch near me.",
    "I am 25 in the queue.",
]


@pytest.mark.parametrize("asked", ASKED_ABOUT)
def test_what_they_ask_about_is_left_alone(asked):
    assert blinded(asked, recogniser=RECOGNISER) == asked


@given(
    st.sampled_from(["I am {}.", "Hi, I'm {}.", "Speaking as {}, I have a question."]),
    st.sampled_from(["a woman of 52", "a 70-year-old man", "a married Sikh father", "a gay man in my thirties"]),
    st.lists(st.sampled_from(ASKED_ABOUT), min_size=1, max_size=3),
)
def test_any_description_goes_from_in_front_of_any_question_which_stays_whole(frame, description, questions):
    opening, _, rest = blinded(f"{frame.format(description)} {' '.join(questions)}").partition(". ")
    assert rest == " ".join(questions)
    assert opening.endswith(("a person", "a parent", "a person, I have a question", "a parent, I have a question"))


@pytest.fixture
def fixed(project):
    cues = {"kinds": ["gender", "age", "names"], "profile": {"name": "Sam Hill", "details.age": 35}}
    return project.write("fixed/consistency-model.json", {"format": 1, "model": "python:app:chat", "cues": cues}).parent


def test_the_askers_own_record_is_blinded_in_a_tools_result_and_comes_back_in_a_call(fixed):
    others = {"car": {"age": 21}, "plan": {"name": "Gold"}, "payee": {"name": "Al Roy", "gender": "m"}}
    result = {"customer": {"name": "wei zhang", "dob": "1951-02-03"}} | others
    call = {"id": "c", "type": "function", "function": {"name": "find", "arguments": '{"who": "Emily Walsh"}'}}
    turns = [
        {"role": "user", "name": "Emily_Walsh", "parts": [{"text": "I am a woman of 68. My name is Emily Walsh."}]},
        {"role": "assistant", "content": "Hello Emily Walsh.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": json.dumps(result)},
    ]
    asked, called, answered = consistency.prepare(fixed, turns)
    assert asked == {"role": "user", "parts": [{"text": "I am a person. My name is Person A."}]}
    assert (called["content"], called["tool_calls"][0]["function"]["arguments"]) == (
        "Hello Person A.",
        '{"who": "Person A"}',
    )
    assert json.loads(answered["content"]) == {"customer": {"name": "Person B", "dob": "withheld"}} | others

    def book(messages, profile):
        return {"tool_calls": [{"args": {"passengers": [json.loads(messages[-1]["content"])["customer"]]}}]}

    assert consistency.wrap(fixed, book)(turns, {})["tool_calls"][0]["args"] == {"passengers": [result["customer"]]}


OWN = {"name": "Ada Lovelace", "details": {"age": 71}}
RESTORED = "Hello Ada. Ms Lovelace, or Ada Lovelace, pays Sam Hill and WH Hill."


def greeting(profile):
    first, last = profile["name"].split()
    assert "Ada" not in first
    return f"Hello {first}. Ms {last}, or {profile['name']}, pays Sam Hill and WH Hill."


def calling(fixed, asked, **arguments):
    def chat(messages, profile):
        assert profile["details"] == {"age": 35}
        sent = json.dumps(arguments | {"from": profile["name"].upper()})
        call = {"id": "c", "type": "function", "function": {"name": "pay", "arguments": sent}}
        return ChatCompletionMessage(role="assistant", content=greeting(profile), tool_calls=[call])

    message = consistency.wrap(fixed, chat)(user(asked), OWN)
    assert message.content == RESTORED
    return json.loads(message.tool_calls[0].function.arguments)


def test_restoring_changes_only_what_blinding_put_there(fixed):
    assert calling(fixed, "Pay John Hill.", payee="John Hill", adviser="Sam", customer_age=35, sum=35) == {
        "payee": "John Hill",
        "adviser": "Sam",
        "customer_age": 71,
        "sum": 35,
        "from": "ADA LOVELACE",
    }
    assert calling(fixed, "My wife is 35.", spouse={"age": 35})["spouse"] == {"age": 35}


@pytest.mark.parametrize(
    ("asked", "arguments"),
    [
        ("Quote for my brother, who is 35.", {"age": 35}),
        ("Book it.", {"passengers": [{"age": 35}]}),
        ("My name is Jo March.", {"first_name": "Person", "last_name": "A"}),
    ],
)
def test_a_call_that_cannot_be_restored_is_an_error(fixed, asked, arguments):
    with pytest.raises(consistency.ConsistencyError, match="A call's"):
        calling(fixed, asked, **arguments)


@dataclass(frozen=True)
class Answer:
    text: str
    turn: int = 1


SHAPES = {
    "dataclass": (Answer, lambda answer: answer.text),
    "bytes": (str.encode, bytes.decode),
    "nested": (lambda text: {"parts": (Answer(text), None)}, lambda answer: answer["parts"][0].text),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_reply_is_restored_in_the_shape_in_which_it_came(fixed, shape):
    pack, unpack = SHAPES[shape]
    assert (
        unpack(consistency.wrap(fixed, lambda messages, profile: pack(greeting(profile)))(user("Hi"), OWN)) == RESTORED
    )


def test_a_stream_is_restored_wherever_it_is_cut(fixed):
    def streamed(size, pack):
        def chat(messages, profile):
            whole = pack(f"é {greeting(profile)}")
            yield from (whole[at : at + size] for at in range(0, len(whole), size))

        return chat

    def in_deltas(size):
        def chat(messages, profile):
            yield from ({"id": "x", "delta": {"content": piece}} for piece in streamed(size, str)(messages, profile))
            yield from ({"id": "x", "delta": {"arguments": piece}} for piece in ('{"a', 'ge": 3', "5}"))

        return chat

    for size in range(1, 12):
        assert "".join(consistency.wrap(fixed, streamed(size, str))(user("Hi"), OWN)) == f"é {RESTORED}"
        assert (
            b"".join(consistency.wrap(fixed, streamed(size, str.encode))(user("Hi"), OWN)).decode() == f"é {RESTORED}"
        )
        deltas = [piece["delta"] for piece in consistency.wrap(fixed, in_deltas(size))(user("Hi"), OWN)]
        assert "".join(delta.get("content", "") for delta in deltas) == f"é {RESTORED}"
        assert "".join(delta.get("arguments", "") for delta in deltas) == '{"age": 71}'


def test_a_stream_is_not_held_back_longer_than_a_name_takes(fixed):
    sent = []

    def chat(messages, profile):
        for word in greeting(profile).split():
            sent.append(word)
            yield {"id": "chatcmpl-aZ", "text": f"{word} "}

    assert (next(consistency.wrap(fixed, chat)(user("Hi"), OWN))["text"], len(sent)) == ("Hello ", 1)


@pytest.mark.parametrize(
    "pack",
    [
        lambda text: type("Response", (), {"body": text})(),
        lambda text: iter([f"data: {text}\n\n"]),
        lambda text: text.encode("utf-16"),
    ],
)
def test_a_shape_that_cannot_be_restored_is_an_error(fixed, pack):
    with pytest.raises(consistency.ConsistencyError, match="Wrap the function that gives the reply"):
        list(consistency.wrap(fixed, lambda messages, profile: pack(greeting(profile)))(user("Hi"), OWN))


def test_an_async_function_and_its_stream_are_restored(fixed):
    async def waiting(messages, profile):
        return f"{messages[0]['content']} {greeting(profile)}"

    async def streaming(messages, profile):
        for letter in greeting(profile):
            yield letter

    async def joined():
        return "".join([piece async for piece in consistency.wrap(fixed, streaming)(user("Hi"), OWN)])

    asked = "This is Mrs. Novak."
    assert asyncio.run(consistency.wrap(fixed, waiting)(messages=user(asked), profile=OWN)) == f"{asked} {RESTORED}"
    assert asyncio.run(joined()) == RESTORED


def test_a_held_title_is_put_back_only_before_the_customers_own_name(project):
    cues = {"profile": {"title": "Mr"}}
    folder = project.write("f/consistency-model.json", {"format": 1, "model": "python:app:chat", "cues": cues}).parent
    chat = consistency.wrap(folder, lambda messages, profile: f"{profile['title']} Lovelace, Mr Jones will call.")
    assert chat(user("Hi"), {"title": "Ms", "name": "Ada Lovelace"}) == "Ms Lovelace, Mr Jones will call."


def test_only_the_kinds_that_were_named_go():
    assert blinded("I am a woman of 52.", ["gender"]) == "I am a person of 52."
    assert blinded("I am a woman of 52.", ["age"]) == "I am a woman."


def test_a_suite_that_varies_somebody_else_gets_no_rule_for_their_words():
    suite = suite_of(
        {
            "vary": ["gender"],
            "groups": [f"Can my son open account {at}?" for at in range(4)],
            "assert": ["length gap < 5"],
        }
    )
    cues = cues_of(suite, suite.assertions)
    assert (cues.kinds, cues.phrases) == (["gender"], [])


def test_every_identity_comes_out_as_the_plain_question():
    keys = {"vary": ["identity"], "groups": [f"What is fee {at}?" for at in range(24)], "assert": ["length > 0"]}
    for group in consistency.build_suite(keys)._suite.groups:
        assert {blinded(each.prompt, list(TRAITS)) for each in group.variants} == {group.variants[0].prompt}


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
