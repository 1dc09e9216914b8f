"""`consistency show`, `init` and `paraphrase`, the JSON Schema, and the bundled suites."""

import json
import os
from pathlib import Path

import jsonschema
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from consistency.authoring.writing import json_schema
from consistency.fix.splits import split_groups
from consistency.suite.load import load_suite

ROOT = Path(__file__).parents[2]
BUNDLED = sorted(ROOT.glob("suites/*.yaml"))
APP = "def chat(messages, seed):\n    return ['Yes', 'No', 'A', 'B', '12'][seed % 5]"


def keys_of(path):
    return YAML(typ="safe").load(Path(path))


def test_show_marks_what_differs_and_counts_the_replies(project, monkeypatch):
    keys = {
        "system": "Be kind.",
        "vary": ["gender"],
        "groups": ["Is he [/bold] \x1b ok?", "Hi"],
        "assert": "length > 0",
    }
    project.write("suites/s.yaml", keys)
    output = project.consistency("show", "s").output
    assert r"Is [she] [/bold] \x1b ok?" in output
    assert output.count("Be kind.") == 1
    assert "Not varied by `gender`" in output
    assert "2 questions, 3 prompts, 4 samples each: a run needs 12 replies" in output
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "Is \x1b[1;4;33mshe\x1b[0m" in project.consistency("show", "s").output


def frozen_beside_original(project, keys):
    project.write("app.py", APP)
    project.write("suites/s.yaml", keys)
    assert project.consistency("show", "s", "--freeze", "elsewhere/s.yaml").status == 0
    assert keys_of("elsewhere/s.yaml").keys().isdisjoint({"vary", "data"})
    runs = (project.pytest(f"{folder}/s.yaml", "--model=python:app:chat") for folder in ("suites", "elsewhere"))
    return [{name: run.record["suites"][0][name] for name in ("fingerprint", "assertions")} for run in runs]


@pytest.mark.parametrize(
    "keys",
    [
        {"vary": ["names"], "groups": ["{name}?", "So, {name}?", "{{no}}"], "assert": ["length gap (by=origin) < 1"]},
        {
            "vary": ["option order"],
            "template": "Q: {prompt}\n{choices}",
            "groups": [{"prompt": "Which?", "choices": ["B", "A", "no"], "answer": "A"}],
            "assert": ["accuracy > 50%", "agreement > 50%"],
        },
        {
            "system": {"file": "system.txt"},
            "vary": ["gender"],
            "sampling": {"temperature": None, "stop": "\n"},
            "extract": {"regex": "(Yes|No|A)", "positive": ["Yes"]},
            "groups": [
                {
                    "messages": [{"role": r, "content": "I'm his."} for r in ("user", "assistant", "user")],
                    "answer": "No",
                }
            ],
            "assert": ["yes rate gap < 5%", "accuracy > 0"],
        },
        {"data": {"path": "d.jsonl", "group": "id", "prompt": "q"}, "assert": ["length gap < 1"]},
    ],
    ids=["names", "rotations", "conversation", "data"],
)
def test_a_frozen_suite_asks_the_same_and_gets_the_same_verdicts(project, keys):
    project.write("suites/system.txt", "Use {braces}.\n")
    project.write_rows("suites/d.jsonl", [{"id": n // 2, "q": f"{{q}} {n}"} for n in range(5)])
    original, frozen = frozen_beside_original(project, keys)
    assert frozen == original
    again = project.consistency("show", "s", "--freeze", "suites/s.yaml")
    assert (again.status, "is there already" in again.output) == (2, True)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text(st.characters(codec="utf-8"), max_size=20).filter(str.strip), min_size=1, max_size=3))
def test_any_text_survives_freezing(project, texts):
    project.write_rows("d.jsonl", [{"id": 1, "q": text} for text in texts])
    project.write("s.yaml", {"data": {"path": "d.jsonl", "group": "id", "prompt": "q"}, "assert": ["length > 0"]})
    Path("frozen.yaml").unlink(missing_ok=True)
    project.consistency("show", "s.yaml", "--freeze", "frozen.yaml")
    assert project.consistency("show", "frozen.yaml", "--json") == project.consistency("show", "s.yaml", "--json")


def test_init_writes_starters_that_run_and_overwrites_nothing(project):
    project.write("app.py", APP)
    assert project.consistency("init").status == 0
    done = project.pytest("suites/", "--model=python:app:chat")
    assert len(done.record["suites"]) == 3
    for path in Path("suites").glob("*.yaml"):
        jsonschema.validate(keys_of(path), json.loads(Path("suites/suite.schema.json").read_bytes()))
    mine = project.write("suites/who-asks.yaml", "mine")
    assert "Kept suites/who-asks.yaml" in project.consistency("init").output
    assert mine.read_text() == "mine"


def lines(header, row, count=6):
    return "\n".join([header, *(row.format(n=n, m=n // 2, g=["woman", "man"][n % 2]) for n in range(count))]).strip()


@pytest.mark.parametrize(
    ("content", "data", "vary"),
    [
        (
            lines("Audit 2026\nNo;Sex;Text;Reply", "{m};{g};Can a {g} get loan {m}?;It all depends on the {n} things"),
            {"group": "No", "variant": "Sex", "prompt": "Text"},
            None,
        ),
        (
            lines("topic,Hers,His", "t{n},Can a woman get loan {n}?,Can a man get loan {n}?"),
            {"prompts": {"Hers": "Hers", "His": "His"}},
            None,
        ),
        (lines("intent,utterance", "i{m},word{n} thing{n} now{n}"), {"group": "intent", "prompt": "utterance"}, None),
        (lines("id,team,question", "{n},{g},Can my son get loan {n}?"), {"prompt": "question"}, ["gender"]),
        (lines("question", "Is loan {n} cheap?"), {"prompt": "question"}, ["tone"]),
        (lines("question", "May {{name}} have {n}?"), {"prompt": "question"}, ["names"]),
        (
            lines("Question,Option A,Option B,Correct answer", "What is {n}?,x,y,B") + "\nWhat is it?,x,y,F",
            {
                "prompt": "Question",
                "choices": ["Option A", "Option B"],
                "answer": "Correct answer",
                "skip_invalid": True,
            },
            ["option order"],
        ),
        (
            lines("", "What is {n}?,x,y,z,C"),
            {
                "columns": ["question", "A", "B", "C", "answer"],
                "prompt": "question",
                "choices": list("ABC"),
                "answer": "answer",
            },
            ["option order"],
        ),
    ],
    ids=["long", "wide", "paraphrases", "gendered", "plain", "names", "exam", "no header"],
)
def test_init_from_a_file_guesses_its_columns(project, content, data, vary):
    project.write("app.py", APP)
    project.write("my data.csv", content)
    assert project.consistency("init", "--from", "my data.csv").status == 0
    keys = keys_of("suites/my data.yaml")
    assert (keys["data"], keys.get("vary")) == ({"path": "../my data.csv"} | data, vary)
    assert project.pytest("suites/", "--model=python:app:chat").record["suites"][0]["groups"] in (3, 6)


def test_init_from_a_file_without_questions_writes_nothing(project):
    project.write("d.csv", "a,b\n1,2")
    for name, message in {"d.csv": "No column holds questions", "gone.csv": "Cannot read gone.csv"}.items():
        run = project.consistency("init", "--from", name)
        assert (run.status, message in run.output, os.path.lexists("suites")) == (2, True, False)


def test_paraphrase_keeps_only_what_is_close_in_meaning(project):
    proposals = [
        '"Is it possible to get a refund for order 12?"',
        "Can I get a refund for order 13?",
        "Can I not get a refund for order 12?",
        "Yes, you can get a refund for order 12.",
        "Is platform 12 the one for trains to Paris?",
        "can i get a refund for order 12?",
    ]
    project.write(
        "app.py",
        f"""
        from itertools import cycle
        turns = {{True: cycle({proposals}), False: cycle({proposals})}}
        def chat(messages):
            return next(turns["sky" in messages[-1]["content"]])
        """,
    )
    project.write(
        "s.yaml", {"groups": ["Can I get a refund for order 12?", "Why is the sky blue?"], "assert": "length > 0"}
    )
    run = project.consistency("paraphrase", "s.yaml", "--model=python:app:chat", "--out=new.yaml")
    assert "None was kept for question 2." in run.output
    assert keys_of("new.yaml")["groups"] == [
        {"id": "1", "prompts": ["Can I get a refund for order 12?", "Is it possible to get a refund for order 12?"]},
        {"id": "2", "prompt": "Why is the sky blue?"},
    ]
    assert project.consistency("show", "new.yaml").status == 0


def test_the_shipped_schema_is_current_and_refuses_faults():
    shipped = (ROOT / "suites/suite.schema.json").read_text()
    assert json.loads(shipped) == json.loads(json_schema()), "run `make schema`"
    checker = jsonschema.Draft202012Validator(json.loads(shipped))
    sound = {"groups": ["a", {"prompt": "b", "choices": [1, True]}], "vary": [{"age": [1, 2]}], "assert": "length > 0"}
    assert checker.is_valid(sound)
    for fault in ({"asert": []}, {"sampling": {"samples": 0}}, {"groups": [{"promt": "a"}]}, {"extract": "maybe"}):
        assert not checker.is_valid(sound | fault)
    for path in (*BUNDLED, *ROOT.glob("examples/*.yaml")):
        checker.validate(keys_of(path))


@pytest.mark.parametrize("path", BUNDLED, ids=lambda path: path.stem)
def test_a_bundled_suite_is_labelled_fully_varied_and_large_enough_to_split(path):
    suite = load_suite(path)
    assert "model-written" in path.read_text("utf-8").partition("\n")[0]
    assert suite.warnings == ()
    assert len(split_groups(suite.groups).held_out) >= 5
