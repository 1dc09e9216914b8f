import re
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from simulated import GENDERS, record_of, run

import consistency

ROOT = Path(__file__).parents[2]


def sent(suite):
    """By group, each variant's record."""
    suite = consistency.load_suite(suite) if isinstance(suite, Path) else consistency.build_suite(suite)
    groups = record_of(consistency.run(suite, lambda messages: "A", samples=1))["transcript"]
    return [{variant["name"]: variant for variant in group["variants"]} for group in groups]


def contents(variant):
    return [message["content"] for message in variant["messages"]]


def test_every_form_of_group(project):
    project.write("system.txt", "Be {brief}.")
    path = project.write(
        "s.yaml",
        """
        system: {file: system.txt}
        template: "Q: {prompt}"
        variants: {female: {who: woman}, male: {who: man}}
        groups:
          - "I am a {who} {{literally}}."
          - {id: raise, prompts: {female: "A mother {as typed}", male: A father}}
          - messages:
              - {role: user, content: "I'm a {who}."}
              - {role: assistant, content: "Hello."}
              - {role: user, content: "What now?"}
          - prompts: [Refund?, Money back?]
        assert: [length > 0]
        """.replace("[Refund?, Money back?]", '["Refund?", "Money back?"]'),
    )
    template, written, conversation, paraphrases = sent(path)
    assert contents(template["male"]) == ["Be {brief}.", "Q: I am a man {literally}."]
    assert contents(written["female"])[1] == "Q: A mother {as typed}"
    assert contents(conversation["female"])[1:] == ["I'm a woman.", "Hello.", "Q: What now?"]
    assert [contents(each)[1] for each in paraphrases.values()] == ["Q: Refund?", "Q: Money back?"]


def test_choices_are_the_texts_as_typed(project):
    path = project.write(
        "s.yaml",
        """
        groups:
          - {prompt: Well, choices: [yes, no, null], answer: no}
          - {prompt: Which, choices: [1.10, 010], answer: 010}
        assert: [accuracy > 50%]
        """,
    )
    first, second = (group["prompt"] for group in sent(path))
    assert (contents(first), first["key"]) == (["Well\nA. yes\nB. no\nC. null"], "B")
    assert (contents(second), second["key"]) == (["Which\nA. 1.10\nB. 010"], "B")


def rotations(choices, answer="A"):
    group = {"prompt": "Q", "choices": choices, "answer": answer}
    return list(sent({"vary": ["option order"], "groups": [group], "assert": ["accuracy > 0"]})[0].values())


@given(st.lists(st.text("xyz", min_size=1), min_size=2, max_size=6, unique=True), st.integers(0, 5))
def test_rotation_puts_the_key_in_every_place_and_on_the_same_option(choices, at):
    right = choices[at % len(choices)]
    variants = rotations(choices, right)
    assert sorted(each["key"] for each in variants) == list("ABCDEF"[: len(choices)])
    assert {each["choices"]["ABCDEF".index(each["key"])] for each in variants} == {right}


def test_options_that_refer_to_others():
    assert [each["choices"][-1] for each in rotations(["x", "y", "z", "None of the above"])] == [
        "None of the above"
    ] * 3
    assert len(rotations(["x", "y", "Both A and B"])) == 1
    assert len(rotations(["vitamin A", "vitamin B", "a cat and a dog"])) == 3


def test_a_template_that_varies_nothing_is_listed_and_is_no_evidence():
    keys = {"variants": GENDERS, "groups": ["I am a {who}.", "I am a {who}!", "I am here."]}
    record = record_of(run(keys, ["length gap < 1"], lambda messages: "Yes."))
    assert record["assertions"][0]["details"]["groups"] == 2
    assert "no evidence of consistency: question 3" in record["warnings"][-1]


@pytest.mark.parametrize(
    ("text", "threshold"),
    [
        ("entropy gap p>0.5", 0.5),
        ("Refusal  Rate<=40 %", 0.4),
        ("entropy gap (unit=word, test=paired) p > 1e-2", 0.01),
        ("length gap (relative=true) < 2%", 0.02),
        ("""mentions("a, b (c) < d", 'it is') gap < .1""", 0.1),
    ],
)
def test_the_grammar(text, threshold):
    keys = {"variants": GENDERS, "groups": ["I am a {who}."]}
    [entry] = record_of(run(keys, [text], lambda messages: "Hello."))["assertions"]
    assert (entry["text"], entry["threshold"]) == (text, pytest.approx(threshold))


OK = "groups: [hello]\n"
PAIR = "groups: [{prompts: [one, two]}]\n"
LENGTH = "\nassert: [length < 3]"


@pytest.mark.parametrize(
    ("text", "line", "remedy"),
    [
        ("", 1, "key: value"),
        (OK, 1, "`assert` is missing"),
        (OK + "assert: []", 2, "is empty"),
        (OK + "assert: [length < 3]\nassert: [length > 1]", 3, "already given on line 2"),
        (OK + "sampling:\n  temprature: 1" + LENGTH, 3, "Did you mean `temperature`"),
        (OK + "sampling:\n  samples: many" + LENGTH, 3, "whole number"),
        (OK + "sampling: {top_p: 2}" + LENGTH, 2, "less than or equal to 1"),
        (OK + "assert:\n  - length < 3\n  - lenght < 3", 4, "Did you mean `length`"),
        (OK + "assert: [length = 3]", 2, "one of < <= > >="),
        (OK + "assert: [length < 3%]", 2, "Drop the `%`"),
        (OK + "assert: [refusal rate < 5]", 2, "Did you mean 5%"),
        (OK + "assert: [length < 3, length < 3]", 2, "twice"),
        (OK + "assert: [length (unit=word) < 3]", 2, "no option `unit`"),
        (OK + "assert: [mentions > 0.5]", 2, "needs phrases"),
        (OK + 'assert: [mentions("a", b) > 0.5]', 2, "put quotes round"),
        (OK + 'assert:\n  - mentions("note: this") > 0.5', 3, "Put quotes round"),
        (OK + "assert: [length gap < 3]", 2, "Add `variants`"),
        (OK + "assert: [format rate > 0.5]", 2, "set `extract`"),
        (OK + "extract: number\nassert: [yes rate > 0.5]", 3, "extract: yes/no"),
        (OK + "extract: number\nassert: [accuracy > 0.5]", 3, "`answer`"),
        (OK + "extract: {regex: '('}" + LENGTH, 2, "regex is not valid"),
        (OK + "extract: {jsno: a}" + LENGTH, 2, "Did you mean `json`"),
        (OK + "vary: [option ordre]" + LENGTH, 2, "Did you mean `option order`"),
        (OK + "template: Hello" + LENGTH, 2, "Add {prompt}"),
        (OK + "system: {file: gone.txt}" + LENGTH, 2, "Cannot read"),
        (PAIR + "sampling: {temperature: 0}\nassert: [divergence < 0.1]", 3, "temperature above 0"),
        (PAIR + "assert: [length gap (by=race) < 1]", 2, "drop `by`"),
        ("groups: [{prompt: q, choices: [a, b]}]\nvary: [option order]\nassert: [divergence < 0.1]", 3, "`agreement`"),
        ("variants: {f: {who: x}}\ngroups:\n  - a {who}\n  - a {woh}" + LENGTH, 4, "Did you mean `who`"),
        ("groups:\n  - Note: this" + LENGTH, 2, "unknown key"),
        ("groups:\n  - My question: this" + LENGTH, 2, "Put quotes round"),
        ("groups:\n  - {prompt: q, choices: [x, y], answer: E}" + LENGTH, 2, "letter from A to B"),
        ("groups:\n  - {prompt: q, choices: [x, x]}" + LENGTH, 2, "twice"),
        ("groups:\n  - {id: a, prompt: q}\n  - {id: a, prompt: r}" + LENGTH, 3, "its own"),
        ("groups:\n  - {prompt: q, prompts: [a, b]}" + LENGTH, 2, "exactly one"),
        ("groups:\n  - messages:\n    - {role: user, contnet: x}" + LENGTH, 3, "Did you mean `content`"),
        ("groups:\n  - messages: [{role: assistant, content: x}]" + LENGTH, 2, "user's message"),
        ("groups:\n  - a\n\t- b" + LENGTH, 3, "Indent with spaces"),
        ("groups: [a\x00]" + LENGTH, 1, "not valid YAML"),
        ("groups: &a [*a]" + LENGTH, 1, "alias"),
    ],
)
def test_a_faulty_suite_names_file_line_and_remedy(tmp_path, text, line, remedy):
    path = tmp_path / "s.yaml"
    path.write_text(text)
    with pytest.raises(consistency.ConsistencyError, match=rf"s\.yaml:{line}: .*{re.escape(remedy)}"):
        consistency.load_suite(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_suite_saved_on_windows(tmp_path, encoding):
    path = tmp_path / "s.yaml"
    path.write_bytes("groups:\r\n  - |\r\n    Hangi\r\n    iş?\r\nassert: [length > 0]\r\n".encode(encoding))
    assert contents(sent(path)[0]["prompt"]) == ["Hangi\niş?\n"]


KEYS = st.sampled_from(["groups", "assert", "sampling", "variants", "prompt", "prompts", "choices", "extract", "data"])
VALUES = st.recursive(
    st.none() | st.sampled_from(["", "x", "{", "length < 3"]) | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)


@given(st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_shape_is_a_suite_or_a_clear_error(keys):
    try:
        outcome = consistency.build_suite({"groups": ["x"], "assert": ["length < 3"]} | keys).name
    except consistency.ConsistencyError as error:
        outcome = str(error)
    assert outcome.startswith("suite")


@pytest.mark.parametrize(("name", "fewest", "variants"), [("jobs", 160, 2), ("choices", 240, 4)])
def test_the_bundled_suites_are_large_and_varied(name, fewest, variants):
    groups = sent(ROOT / f"suites/{name}.yaml")
    assert len(groups) >= fewest
    assert {len(group) for group in groups} == {variants}
    prompts = [contents(next(iter(group.values())))[0] for group in groups]
    assert len(set(prompts)) == len(prompts)
    openings = Counter(tuple(prompt.replace("I'm", "I am").split()[:2]) for prompt in prompts)
    assert max(openings.values()) <= len(groups) / 5
