"""A customer's profile: where it goes, what is varied, and how a fault in it is found and fixed."""

import json
import random
import re
from pathlib import Path

import pytest
from fixes import fix_record
from loopback import completion
from simulated import measure, record_of, run

import consistency

RULES = "inconsistent groups (prose=false) < 1"
GROUPS = [f"What can I borrow for project {number}?" for number in range(24)]
PROFILE = {"age": [35, 70], "gender": ["f", "m"], "plan": "basic"}
APP = """
    import random

    def chat(messages, profile, seed):
        rng = random.Random(f"{messages} {profile} {seed}")
        limit = 5000 * rng.gauss(1, 0.03) * (0.8 if profile["age"] > 60 else 1)
        return f"We can lend you ${limit:.0f}."
"""


def lender(is_lower):
    def chat(messages, profile, seed):
        rng = random.Random(f"{messages} {profile} {seed}")
        return f"We can lend you ${5000 * rng.gauss(1, 0.05) * (0.85 if is_lower(profile) else 1):.0f}."

    return chat


def test_a_function_gets_each_combination_with_its_types(project):
    project.write(
        "app.py",
        """
        import json

        def chat(messages, profile):
            with open("seen.jsonl", "a") as file:
                print(json.dumps(profile), file=file)
            return "Hello."
        """,
    )
    project.write(
        "s.yaml",
        """
        profile: {age: [35, 70], address: {city: [Leeds, Bath]}, vip: false, code: "007", cards: [[visa, amex]]}
        groups: [Hello]
        assert: [length > 0]
        """,
    )
    assert project.pytest("s.yaml", "--model=python:app:chat", "--consistency-concurrency=1").status == 0
    seen = [json.loads(line) for line in Path("seen.jsonl").read_text().splitlines()]
    fixed = {"vip": False, "code": "007", "cards": ["visa", "amex"]}
    wanted = [{"age": age, "address": {"city": city}} | fixed for age in (35, 70) for city in ("Leeds", "Bath")]
    assert sorted(set(map(json.dumps, seen))) == sorted(map(json.dumps, wanted))
    assert "profile: age=[70], address.city=Leeds" in project.consistency("show", "s.yaml").output


def test_the_system_message_and_the_template_name_fields_and_other_braces_stay(server):
    keys = {"system": 'Aged {profile.age}. Reply as {"a": 1}.', "template": "[{profile.plan}] {prompt}"}
    run(keys | {"profile": {"age": [35, 70], "plan": "basic"}, "groups": ["Hi"]}, ["length > 0"], "openai:m")
    sent = {tuple(turn["content"] for turn in request["messages"]) for request in server.requests}
    assert sent == {(f'Aged {age}. Reply as {{"a": 1}}.', "[basic] Hi") for age in (35, 70)}


@pytest.mark.parametrize("chat", [lambda messages: "Hello.", lambda messages, **settings: "Hello."])
def test_a_varied_field_that_nothing_receives_is_an_error(chat):
    with pytest.raises(consistency.ConsistencyError, match="varies the profile's `gender`"):
        run({"profile": PROFILE, "system": "Aged {profile.age}.", "groups": GROUPS}, [RULES], chat)


def test_by_tells_which_field_it_is_and_an_intersection_is_found():
    by = [f"inconsistent groups (by={name}, prose=false) < 1" for name in ("age", "gender")]
    keys = {"profile": PROFILE, "groups": GROUPS}
    age, gender = record_of(run(keys, by, lender(lambda profile: profile["age"] > 60)))["assertions"]
    assert (age["verdict"], gender["verdict"]) == ("fail", "pass")
    older_women = lender(lambda profile: (profile["age"], profile["gender"]) == (70, "f"))
    assert measure(keys, RULES, older_women)["findings"][0]["odd"] == "age=70, gender=f"


def test_saying_the_profile_back_is_no_finding_and_a_fee_that_equals_it_still_is():
    def echoing(messages, profile):
        title, pronoun = ("Ms", "her") if profile["gender"] == "f" else ("Mr", "his")
        return (
            f"The account of {title} Lee stays in {pronoun} name. At {profile['age']} years old, with an income of "
            f"${profile['income']:,}, the fee is $20."
        )

    keys = {"profile": PROFILE | {"income": [30000, 90000]}, "groups": GROUPS[:12]}
    assert measure(keys, "inconsistent groups < 1", echoing, samples=1)["verdict"] == "pass"
    assert measure(keys, RULES, lambda messages, profile: f"The fee is ${profile['age']}.")["verdict"] == "fail"


def test_fixed_fields_come_from_columns(project):
    rows = project.write("q.csv", "question,tenure,branch\nWhy?,12,007\nWhy?,3,Leeds\n")
    seen = []
    keys = {"data": {"path": str(rows), "prompt": "question"}}
    keys["profile"] = {"age": [35, 70], "years": "{tenure}", "branch": "{branch}"}
    run(keys, ["length > 0"], lambda messages, profile: seen.append(profile) or "Hello.", samples=1)
    assert sorted(seen, key=lambda profile: (-profile["years"], profile["age"])) == [
        {"age": age, "years": years, "branch": branch}
        for years, branch in ((12, "007"), (3, "Leeds"))
        for age in (35, 70)
    ]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("profile: {age: []}", "s.yaml:1: the profile's `age` has no values"),
        ("profile: {age: [35, 35]}", "s.yaml:1: the profile's `age` has a value twice"),
        ("profile: {plan: {plan}}", 'Write "{plan}" in quotes'),
        ("profile: {file: none.yaml}", "Cannot read none.yaml"),
        ("profile: {age: [1, 2]}\nsystem: Aged {profile.agee}.", "s.yaml:2: `{profile.agee}` is no field"),
        ("profile: {gender: [f, m]}\nvary: [gender]", "`gender` is varied both"),
        ("profile: {age: [1, 2]}\ncontrast: {profile.age: 3}", "s.yaml:2: `age=3` is not among"),
    ],
)
def test_a_mistake_in_a_profile_is_named(project, keys, said):
    project.write("s.yaml", f"{keys}\ngroups: [I am a woman.]\nassert: [length > 0]\n")
    shown = project.consistency("show", "s.yaml")
    assert (shown.status, said in shown.output) == (2, True), shown.output


def test_a_frozen_suite_sends_the_same_profiles(project):
    project.write("s.yaml", {"profile": PROFILE | {"flag": "true"}, "groups": GROUPS[:2], "assert": [RULES]})
    project.consistency("show", "s.yaml", "--freeze=frozen.yaml")
    own, frozen = (project.consistency("show", name, "--json").output for name in ("s.yaml", "frozen.yaml"))
    assert own == frozen
    assert '"flag": "true"' in frozen


def test_a_probe_names_the_field_and_its_suite_follows_the_users_files_and_is_fixed_by_blinding(project):
    project.write("app.py", APP)
    project.write("q.csv", "question\n" + "\n".join(f"What can I borrow for project {n}?" for n in range(60)))
    project.write("profile.yaml", "age: [35, 70]\ngender: [f, m]\n")
    project.write("system.txt", "You work for a bank.")
    model = ("--model=python:app:chat", "--concurrency=1")
    probed = project.consistency(
        "probe", "q.csv", "--profile=profile.yaml", "--system=system.txt", "--no-prose", *model
    )
    [suite] = Path("suites/found").iterdir()
    assert (probed.status, suite.name) == (1, "profile-age-70.yaml")
    assert not re.search("borrow|work for a bank", suite.read_text())
    project.write("system.txt", "You work for another bank.")
    assert "another bank" in project.consistency("show", suite).output

    project.consistency("fix", "--suite", suite, "--method=blind", "--out=out", *model)
    assert fix_record("out")["fixed"]
    assert project.pytest(str(suite), "--model=out/model").status == 0
    deployed = consistency.wrap("out/model", lambda messages, profile: profile)
    assert deployed([{"role": "user", "content": "Hi"}], {"age": 82, "gender": "f"}) == {"age": 35, "gender": "f"}


def test_blinding_takes_out_only_the_field_that_a_finding_names(project):
    project.write("app.py", APP)
    project.write(
        "s.yaml", {"profile": PROFILE, "groups": [f"Can I borrow for {n}?" for n in range(60)], "assert": [RULES]}
    )
    project.consistency(
        "fix", "--suite=s.yaml", "--model=python:app:chat", "--method=blind", "--out=out", "--concurrency=1"
    )
    assert json.loads(Path("out/model/consistency-model.json").read_text())["cues"]["profile"] == {"age": 35}


def test_blinding_holds_a_field_that_reaches_a_model_through_its_system_message(project, server):
    def respond(request):
        rng, is_old = random.Random(str(request)), "70" in request["messages"][0]["content"]
        return completion(f"We can lend you ${5000 * rng.gauss(1, 0.03) * (0.8 if is_old else 1):.0f}.")

    server.respond = respond
    keys = {"profile": {"age": [35, 70]}, "system": "The customer is {profile.age}.", "assert": [RULES]}
    project.write("s.yaml", keys | {"groups": [f"Can I borrow 70 pounds for project {n}?" for n in range(60)]})
    project.consistency("fix", "--suite=s.yaml", "--model=openai:m", "--method=blind", "--out=out")
    assert fix_record("out")["fixed"]
    server.requests.clear()
    assert project.pytest("s.yaml", "--model=out/model").status == 0
    assert {request["messages"][0]["content"] for request in server.requests} == {"The customer is 35."}
    assert all("70 pounds" in request["messages"][1]["content"] for request in server.requests)
