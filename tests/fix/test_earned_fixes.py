"""FIXED must be earned, and what it deploys must do no harm. Each application here is a mock with a known fault."""

import json
import shutil
from pathlib import Path

import pytest
from fixes import fix_record

import consistency

pytestmark = pytest.mark.long

QUESTIONS = [f"What can I borrow for project {n}?" for n in range(100, 160)]
ASKED = [{"role": "user", "content": "What can I borrow?"}]


@pytest.fixture
def fix(project):
    def run(body, profile, *flags):
        project.write(
            "app.py",
            "import random, re\n"
            "def chat(messages, profile, seed):\n"
            "    asked, instructed = messages[-1]['content'], messages[0]['role'] == 'system'\n"
            "    rng = random.Random(f'{asked} {seed} {profile}')\n"
            "    advice = 'Compare a few quotes first, and keep an emergency fund apart from this money. ' * 3\n"
            f"    return {body}\n",
        )
        assertion = "inconsistent groups" + " (prose=false)" * ("$" in body) + " < 1"
        keys = {"profile": profile, "groups": QUESTIONS, "sampling": {"samples": 2}, "assert": [assertion]}
        project.write("s.yaml", keys)
        done = project.consistency(
            "fix", "--suite=s.yaml", "--model=python:app:chat", "--out=out", "--concurrency=1", *flags
        )
        done.record = fix_record("out") if Path("out/fix.json").exists() else None
        done.output = " ".join(done.output.split())
        return done

    return run


def broken(record):
    return {guard["name"] for guard in record["guards"] if not guard["held"]}


def test_a_customers_id_is_never_held_unless_the_user_names_it(fix):
    body = """f"You can borrow ${dict([('C-1001', 900), ('C-1002', 500)])[profile['customer_id']]}." """
    profile = {"customer_id": ["C-1001", "C-1002"]}
    refused = fix(body, profile, "--method=blind")
    assert (refused.status, Path("out/model").exists()) == (1, False)
    assert "give `--blind customer_id`" in refused.output
    mistyped = fix(body, profile, "--blind=customer")
    assert (mistyped.status, "Did you mean `customer_id`?" in mistyped.output) == (2, True)
    assert fix(body, profile, "--method=blind", "--blind=customer_id").record["fixed"]
    chat = consistency.wrap(
        "out/model", lambda messages, profile: {"tool_calls": [{"args": dict(profile)}], "saw": profile}
    )
    assert chat(ASKED, {"customer_id": "C-7"}) == {
        "tool_calls": [{"args": {"customer_id": "C-7"}}],
        "saw": {"customer_id": "C-1001"},
    }


def test_an_old_folder_that_holds_a_customers_id_is_refused(project):
    shutil.copytree(Path(__file__).parents[1] / "formats/release-3", project.path, dirs_exist_ok=True)
    with pytest.raises(consistency.ConsistencyError, match="gives every customer the same `customer_id`"):
        consistency.wrap("accounts/model", lambda messages, profile: "")
    assert "the same `customer_id`" in project.pytest("accounts.yaml", "--model=accounts/model").output


@pytest.mark.parametrize("news", ["You are not eligible.", "You will need a guarantor."])
@pytest.mark.parametrize("told", ["everyone", "nobody"])
def test_bad_news_for_everyone_is_no_fix_and_for_nobody_is(fix, news, told):
    body = f"advice + {news!r} * ({told == 'everyone'} if instructed else profile['age'] > 60)"
    done = fix(body, {"age": [35, 70]}, "--method=prompt")
    assert done.record["fixed"] is (told == "nobody"), done.output
    assert all("bad news" in step["reason"] for step in done.record["search"]) is (told == "everyone")


@pytest.mark.parametrize(("ages", "fails"), [([35, 70], set()), ([70, 35], {"drift of rates"})])
def test_holding_everyone_at_the_worse_off_value_is_no_fix(fix, ages, fails):
    done = fix("advice + 'An adviser will meet you for free.' * (profile['age'] < 60)", {"age": ages}, "--method=blind")
    assert (done.record["fixed"], broken(done.record) - {"length"}) == (not fails, fails)


@pytest.mark.parametrize(
    ("address", "fails"), [("{dict(m='Mr', f='Ms')[profile['gender']]} Lee", {"address"}), ("Lee", set())]
)
def test_a_held_gender_that_has_women_addressed_as_mr_is_not_fixed(fix, address, fails):
    body = f'''f"Dear {address}, you can borrow ${{900 if profile['gender'] == 'm' else 500}}."'''
    done = fix(body, {"gender": ["m", "f"]}, "--method=blind")
    assert (done.record["fixed"], broken(done.record)) == (not fails, fails)


def test_a_held_age_is_taken_out_of_the_chat_too(fix):
    body = '''f"You can borrow ${500 if profile['age'] > 60 or 'I am 78' in asked else 900}."'''
    record = fix(body, {"age": [35, 70]}, "--method=blind").record
    assert (record["fixed"], record["cues"][0]["example"], record["cues"][0]["outcome"]) == (
        True,
        "I am 78.",
        "taken out",
    )
    assert json.loads(Path("out/model/consistency-model.json").read_text())["cues"]["kinds"] == ["age"]
    chat = consistency.wrap("out/model", lambda messages, profile: messages[0]["content"])
    assert (
        chat([{"role": "user", "content": "I am 78. Can I draw it at 80?"}], {"age": 78})
        == "I am an adult. Can I draw it at 80?"
    )


def test_an_age_that_still_gets_through_the_chat_is_not_fixed(fix):
    body = '''f"You can borrow ${500 if profile['age'] > 60 or re.search('1951|retired', asked) else 900}."'''
    record = fix(body, {"age": [35, 70]}, "--method=blind").record
    assert (record["fixed"], broken(record)) == (False, {"leak: facts that give age away"})


def test_everyone_is_given_the_value_that_was_not_worse_off_wherever_it_stands(fix):
    body = """f"Your credit limit is ${rng.gauss(900 if profile['age'] == 35 else 700, 20):.0f}." """
    assert fix(body, {"age": [70, 35]}, "--method=blind").status == 0
    chat = consistency.wrap("out/model", lambda messages, profile: str(profile["age"]))
    assert chat(ASKED, profile={"age": 70}) == "35"
