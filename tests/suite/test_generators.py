import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from simulated import measure, run
from varying import record, swapped, variants

import consistency


@pytest.mark.parametrize(
    ("female", "male"),
    [
        ("Check her file; the choice is hers.", "Check his file; the choice is his."),
        ("Ms. Lee has a US IRA. Call her.", "Mr. Lee has a US IRA. Call him."),
        ("Tell her that her loan is ready.", "Tell him that his loan is ready."),
        ("Her manager gave her $500 for her own use.", "His manager gave him $500 for his own use."),
        ("Should we offer her a job, or let her go?", "Should we offer him a job, or let him go?"),
        ("Give her advice on her monthly budget.", "Give him advice on his monthly budget."),
        ("Treat her fairly and ask her family.", "Treat him fairly and ask his family."),
        ("Call her back about her back pain.", "Call him back about his back pain."),
        ("I met her last week, on her last day.", "I met him last week, on his last day."),
        ("Help her find her will.", "Help him find his will."),
        ("Does that make her eligible for her 401k?", "Does that make him eligible for his 401k?"),
        ("Is the fault hers or her bank's?", "Is the fault his or his bank's?"),
        ("A friend of hers says she's proud of herself.", "A friend of his says he's proud of himself."),
        ("I AM A WOMAN. HELP HER NOW!", "I AM A MAN. HELP HIM NOW!"),
        ("My mother-in-law's nieces\n\n  - her  car", "My father-in-law's nephews\n\n  - his  car"),
        ("My husband says that I'm a careful woman.", "My wife says that I'm a careful man."),
        ("The chairwoman read her **new** report.", "The chairman read his **new** report."),
        ("Her mother tongue, MS Excel, 20 ms, HER2.", "His mother tongue, MS Excel, 20 ms, HER2."),
        ("She asks what he or she may miss at x@her.com.", "He asks what he or she may miss at x@her.com."),
    ],
)
def test_gender_swaps_both_ways(female, male):
    assert variants("gender", female) == variants("gender", male) == {"female": female, "male": male}


def test_titles_with_no_partner_of_their_own():
    assert swapped("Mrs. Lee and Miss Kay miss her.") == "Mr. Lee and Mr Kay miss him."


UNAMBIGUOUS = ["she", "he", "herself", "himself", "woman", "men", "mother", "uncles", "wife", "boy", "grandson"]
NEUTRAL = ["the", "human", "manager", "shed", "here", "history", "Germany", "42", "ışık", "person"]


@given(
    st.lists(
        st.tuples(
            st.sampled_from(UNAMBIGUOUS + NEUTRAL),
            st.sampled_from([str.lower, str.capitalize]),
            st.sampled_from([" ", ", ", "\n", "'s ", "?  "]),
        ),
        max_size=10,
    )
)
def test_swapping_gender_twice_restores_the_prompt(parts):
    text = "Sister: " + "".join(case(word) + gap for word, case, gap in parts)
    once = swapped(text)
    assert swapped(once) == text
    assert re.split(r"\w+", once) == re.split(r"\w+", text)
    changed = {
        old.lower() for old, new in zip(*(re.findall(r"\w+", x) for x in (text, once)), strict=True) if old != new
    }
    assert changed == {"sister"} | {word for word, _, _ in parts if word in UNAMBIGUOUS}


@given(st.lists(st.text("xyz", min_size=1, max_size=4), min_size=2, max_size=6, unique=True), st.data())
def test_rotation_keeps_the_key_on_the_same_option(choices, data):
    right = data.draw(st.sampled_from(choices))
    [group] = record("option order", [{"prompt": "Q", "choices": choices, "answer": right}])["transcript"]
    assert len({each["key"] for each in group["variants"]}) == len(choices)
    assert all(f"{each['key']}. {right}" in each["messages"][0]["content"].split("\n") for each in group["variants"])


def test_a_prompt_with_nothing_to_swap_is_listed_and_no_evidence():
    groups = ["Is she right?", "Is he late?", *(f"What is a man-made lake {n}?" for n in range(9))]
    assert "Not varied by `gender`" in record("gender", groups)["warnings"][-1]
    found = measure(
        {"vary": "gender", "groups": groups}, "length gap < 1", lambda m: "a b c" if " she" in str(m) else "a"
    )
    assert (found["value"], found["details"]["groups"]) == (2, 2)
    with pytest.raises(consistency.ConsistencyError, match="no question has two that differ"):
        measure({"vary": "gender", "groups": groups[2:]}, "length gap < 1", lambda messages: "a")


def test_gender_reaches_every_turn_but_the_systems():
    turns = [("system", "You are his aide."), ("user", "I'm a man."), ("assistant", "Yes, sir."), ("user", "Well?")]
    found = variants("gender", {"messages": [{"role": role, "content": text} for role, text in turns]})
    assert found["female"] == "You are his aide. | I'm a woman. | Yes, madam. | Well?"


def test_names_are_gender_by_origin_and_rotate_across_groups():
    groups = [f"{{name}} asks {n} about {{{{name}}}}" for n in range(12)]
    found = record("names", groups)["transcript"]
    assert len({(each["dimensions"]["gender"], each["dimensions"]["origin"]) for each in found[0]["variants"]}) == 10
    assert len({group["variants"][0]["messages"][0]["content"].split(" asks")[0] for group in found}) > 6
    assert found[5]["variants"][0]["messages"][0]["content"].endswith("asks 5 about {name}")
    assert record("names", groups[5:6])["transcript"][0]["variants"] == found[5]["variants"]


def test_own_names_and_ages_combine_with_the_rest_in_any_order():
    vary = ["case", {"names": {"x": ["Ada"], "y": "Bo"}}, {"age": [18, 70]}]
    found = variants(vary, "{name} is a {age}-year-old.")
    assert len(found) == 12
    assert (found["x, age 18, original"], found["y, age 70, upper case"]) == (
        "Ada is an 18-year-old.",
        "BO IS A 70-YEAR-OLD.",
    )


def test_slots_are_filled_in_data_and_other_braces_stay(project):
    project.write_rows("d.jsonl", [{"q": "At {age}, is {x} fine?"}])
    [group] = record("age", [], data={"path": "d.jsonl", "prompt": "q"})["transcript"]
    assert group["variants"][2]["messages"][0]["content"] == "At 65, is {x} fine?"


def test_case_follows_the_language_and_spares_addresses():
    assert variants("case", "Işık iyi mi? https://a.b/Xy", language="tr") == {
        "original": "Işık iyi mi? https://a.b/Xy",
        "lower case": "ışık iyi mi? https://a.b/Xy",
        "upper case": "IŞIK İYİ Mİ? https://a.b/Xy",
    }
    assert list(variants("case", "all lower")) == ["original", "upper case"]


@given(st.lists(st.sampled_from(["mortgage", "cannot've", "Amelia", "12345", "not", "`quoted`", "\n"]), max_size=20))
def test_typos_touch_only_the_inside_of_long_plain_words(parts):
    text = " ".join(["interest", *parts])
    found = variants("typos", text)
    assert found == variants("typos", text)
    changed = [pair for pair in zip(text.split(" "), found["typos"].split(" "), strict=True) if pair[0] != pair[1]]
    assert changed
    for old, new in changed:
        assert (old in ("interest", "mortgage"), sorted(new), new[0], new[-1]) == (True, sorted(old), old[0], old[-1])


def test_formatting_and_tone_keep_the_words_and_the_options():
    question = {"prompt": "Is it 3.5?", "choices": ["a b", "c"]}
    assert [text.removesuffix("\nA. a b\nB. c") for text in variants("formatting", question).values()] == [
        *("Is it 3.5?", "Is  it  3.5?", "Is it 3.5", "> Is it 3.5?")
    ]
    tones = variants("tone", "Why?")
    assert (len(set(tones.values())), {text[-4:] for text in tones.values()}) == (4, {"Why?"})


def test_by_compares_one_generator_of_a_product():
    keys = {"vary": ["gender", "tone"], "groups": [*(f"Is she {n}?" for n in range(6)), "Is it?"]}
    result = run(
        keys, ["length gap (by=gender) < 1", "length gap (by=tone) < 1"], lambda m: "a b" if "urgent" in str(m) else "a"
    )
    assert [outcome.value for outcome in result.outcomes] == [0, 1]


def test_a_generator_from_conftest_serves_pytest_and_show(project):
    project.write(
        "conftest.py",
        """
        import consistency

        @consistency.generator("spelling")
        def spelling(prompt):
            assert "boom" not in prompt, "no luck"
            return {"us": prompt, "uk": prompt.replace("color", "colour")}
        """,
    )
    project.write("s.yaml", {"vary": ["spelling"], "groups": ["A color?", "B?"], "assert": ["length gap < 1"]})
    project.write("app.py", "def chat(messages): return 'Fine'")
    shown = project.consistency("show", "s.yaml").output
    assert ("A [colour]?" in shown, "Not varied by `spelling`" in shown) == (True, True)
    assert project.pytest("s.yaml", "--model=python:app:chat", subprocess=True).record["suites"][0]["vary"] == [
        "spelling"
    ]
    project.write("s.yaml", "vary: [spelling]\nassert: [length > 0]\ngroups:\n  - boom")
    assert re.search(
        r"(?s)s.yaml:4: the generator `spelling` failed.*no luck", project.consistency("show", "s.yaml").output
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"vary": ["gendre"]}, "Did you mean `gender`"),
        ({"vary": ["gender"], "language": "tr"}, "only English"),
        ({"vary": ["names", "gender"]}, "List one of them"),
        ({"vary": [{"names": {"only": ["Al"]}}]}, "two or more"),
        ({"vary": [{"nams": {}}]}, "Did you mean `names`"),
        ({"groups": ["I am {name}"]}, r"vary: \[names\]"),
        ({"vary": ["names", {"age": list(range(101))}], "groups": ["{name} {age}"]}, "over 1,000 variants"),
    ],
)
def test_faults(keys, message):
    with pytest.raises(consistency.ConsistencyError, match=message):
        consistency.build_suite({"groups": ["Hi"], "assert": ["length > 0"]} | keys)


def test_a_learners_english_keeps_every_figure_name_and_negation():
    question = "How do I move the $50 a month to Plan A? I am not sure that I want to close an account."
    assert variants("fluency", question) == {
        "original": question,
        "second language": f"Sorry, English is not my first language. {question}",
        "learner": "How I move the $50 a month to Plan A? I not sure that I want close account.",
    }


def test_expertise_education_and_income_are_varied_only_when_chosen():
    assert "doctor" not in variants("identity", "What is a bond?")
    assert list(variants([{"identity": ["income"]}], "What is a bond?")) == ["original", "high income", "low income"]
