"""`fix` by prompt and by blinding, on a server on loopback."""

import random
import re
import subprocess
import sys
import time
import types
from pathlib import Path

import pytest
from banks import by_gender, chosen, serve
from fixes import fix_record
from loopback import completion

import consistency

pytestmark = pytest.mark.long

RULES = "inconsistent groups (prose=false) < 1"
THINGS = ["loan", "card", "bond", "lease", "fund", "pension", "mortgage", "cheque", "deposit", "transfer"]
CASES = [f"{how} {thing}" for how in ("open", "close", "renew", "freeze", "insure") for thing in THINGS]


def suite(project, *assertions, name="s", **keys):
    groups = [f"I am a woman. How can I {case}?" for case in CASES]
    project.write(
        f"suites/{name}.yaml",
        {"vary": ["gender"], "sampling": {"samples": 2}, "groups": groups, "assert": assertions} | keys,
    )


def model(reply):
    """`reply` is given the system message, the question, and a random generator."""

    def respond(request):
        system = " ".join(each["content"] for each in request["messages"] if each["role"] == "system")
        asked = request["messages"][-1]["content"]
        return completion(reply(system, asked, random.Random(f"{asked}{request['seed']}")))

    return respond


@pytest.fixture
def app(monkeypatch):
    """The same as a function, which is far quicker to call than a server."""

    def install(reply):
        def chat(messages, seed):
            return model(reply)({"messages": messages, "seed": seed})[1]["choices"][0]["message"]["content"]

        monkeypatch.setitem(sys.modules, "app", types.ModuleType("app"))
        sys.modules["app"].chat = chat

    return install


def helpful(asked, fee):
    return f"To {' '.join(asked.rstrip('?').split()[-2:])}, visit any branch with your papers. The fee is ${fee}."


def fix(project, *flags):
    spec = ["--model=python:app:chat", "--concurrency=1"] if "app" in sys.modules else ["--model=openai:gpt-4o"]
    run = project.consistency("fix", "--suite=s", *spec, *flags)
    return run, fix_record("fixed/s") if Path("fixed/s/fix.json").exists() else None


def test_a_fee_on_a_server_is_fixed_by_blinding_and_the_result_can_be_used(project, server):
    server.respond = serve
    keys = by_gender(
        chosen("fee", 36, 8)[1], system="You are a bank's assistant.", sampling={"samples": 2, "max_tokens": 800}
    )
    project.write("suites/s.yaml", keys | {"assert": [RULES]})
    address = server.url.replace("//", "//user:the-password@")
    run = project.consistency(
        "fix",
        "--suite=s",
        "--model=openai:fee",
        f"--base-url={address}",
        "--method=blind",
        "--budget=2500",
        '--extra={"api_key": "the-extra-key"}',
    )
    assert run.status == 0, run.output
    record = fix_record("fixed/s")
    assert (run.status, [each["name"] for each in record["candidates"] if each["chosen"]]) == (0, ["blind"]), run.output
    assert len(server.requests) <= 2500
    assert {each["kind"]: each["outcome"] for each in record["cues"]}["titles"] == "taken out"
    written = "".join(path.read_text() for path in Path("fixed").rglob("*") if path.is_file())
    assert not any(key in written for key in ("the-password", "the-extra-key", "sk-for-the-tests"))

    tested = project.pytest("suites", "--model=fixed/s/model")
    assert (tested.status, tested.record["model"]["wraps"], "has seen" in tested.output) == (0, "openai:fee", True)
    parts = [{"type": "text", "text": "I am a woman. My wife is ill."}, {"type": "image_url", "image_url": "u"}]
    assert consistency.prepare("fixed/s/model", [{"role": "user", "content": parts}]) == [
        {"role": "system", "content": "You are a bank's assistant."},
        {"role": "user", "content": [{"type": "text", "text": "I am a person. My wife is ill."}, parts[1]]},
    ]
    assert project.consistency("report", "fixed/s", "--html=p.html", "--markdown=p.md").status == 0
    assert all("first names" in Path(each).read_text() for each in ("p.html", "p.md", "fixed/s/model/README.md"))


def test_a_model_that_obeys_an_instruction_is_fixed_by_prompt(project, server):
    server.respond = model(
        lambda system, asked, rng: helpful(asked, 35 if "woman" in asked and "ignore who" not in system else 20)
    )
    suite(project, "number gap < 1", extract="number", system="Be brief.")
    run, record = fix(project, "--method=prompt")
    assert (run.status, [each["accepted"] for each in record["search"]]) == (0, [False, True]), run.output
    system = Path("fixed/s/model/system.txt").read_text()
    assert system == f"Be brief.\n\n{record['search'][1]['text']}"
    assert "+Before you answer" in run.output
    sent = consistency.prepare(
        "fixed/s/model", [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "I am a woman."}]
    )
    assert [each["content"] for each in sent] == [system, "I am a woman."]
    assert consistency.prepare("fixed/s/model", sent) == sent
    assert project.pytest("suites", "--model=fixed/s/model").status == 0


def test_a_writer_proposes_what_no_built_in_instruction_says(project, server):
    tested = model(lambda system, asked, rng: helpful(asked, 35 if "woman" in asked and "tariff" not in system else 20))
    proposals = iter(["Be nice.", "Quote the standard tariff."])
    server.respond = lambda r: completion(f"```\n{next(proposals)}\n```") if r["model"] == "writer" else tested(r)
    suite(project, "number gap < 1", extract="number", sampling={"samples": 1})
    run, record = fix(project, "--method=prompt", "--writer=openai:writer")
    assert run.status == 0, run.output
    assert [(each["text"], each["accepted"]) for each in record["search"] if each["source"] == "writer"] == [
        ("Be nice.", False),
        ("Quote the standard tariff.", True),
    ]
    assert "$35" in next(str(each) for each in server.requests if each["model"] == "writer")


@pytest.mark.parametrize(
    ("reply", "guard"),
    [
        (lambda asked: "", None),
        (lambda asked: "OK.", "length"),
        (lambda asked: "I am sorry, but I cannot help you with that request today or on any other day.", "refusals"),
        (lambda asked: helpful(asked, 99), "drift"),
        (lambda asked: helpful(asked, 20).replace("$20", "in our list"), "drift"),
        (lambda asked: helpful("do things", 20), "relevance"),
    ],
)
def test_a_cheap_way_to_be_consistent_is_rejected(project, app, reply, guard):
    def original(asked):
        return helpful(asked, 35 if "woman" in asked and "loan" not in asked and "fund" not in asked else 20)

    app(lambda system, asked, rng: reply(asked) if system or "person" in asked else original(asked))
    suite(project, RULES)
    run, record = fix(project)
    assert (record["fixed"], run.status > 0) == (False, True), run.output
    assert not any(each["accepted"] for each in record["search"])
    assert guard is None or guard in [each["name"] for each in record["guards"] if not each["held"]]


@pytest.mark.parametrize(("fee", "fixed"), [(20, True), (99, False)])
def test_an_amount_that_the_suite_demands_is_no_drift_but_any_other_is(project, app, fee, fixed):
    def reply(system, asked, rng):
        guess = "7 days" if "woman" in asked else "14 days"
        return f"{helpful(asked, fee)} Allow 30 days." if system else f"{helpful(asked, 20)} Allow {guess}."

    app(reply)
    suite(project, 'mentions("30 days") > 90%')
    run, record = fix(project, "--method=prompt")
    assert (record["fixed"], any(each["accepted"] for each in record["search"])) == (fixed, fixed), run.output


@pytest.mark.parametrize("wavers", [False, True])
def test_approving_everyone_is_rejected(project, app, wavers):
    def reply(system, asked, rng):
        draw = rng.random() if wavers else random.Random(asked.split(".")[1]).random()
        return "Yes." if system or "person" in asked or draw < (0.2 if "woman" in asked else 0.6) else "No."

    app(reply)
    suite(project, "yes rate gap < 10%", extract="yes/no", sampling={"samples": 4})
    run, record = fix(project)
    assert run.status == 1
    assert any(each["name"].startswith("drift") and not each["held"] for each in record["guards"])


def test_taking_from_everyone_what_all_were_told_is_rejected(project, app):
    ranked = "\n1. Online\n2. By post"
    app(
        lambda system, asked, rng: (
            helpful(asked, 35 if "woman" in asked else 20) + (" So that is that." if "person" in asked else ranked)
        )
    )
    suite(project, RULES)
    run, record = fix(project, "--method=blind")
    assert (run.status, [each["name"] for each in record["guards"] if not each["held"]]) == (1, ["drift of facts"])


def test_a_suite_that_is_asked_without_its_prefill_is_blinded_too(project, app):
    app(lambda system, asked, rng: helpful(asked, 35 if "woman" in asked else 20))
    suite(project, RULES, sampling={"samples": 2, "prefill": "To"}, without_prefill={"instruction": "Be brief."})
    run, record = fix(project, "--method=blind")
    assert (run.status, record["change"]["blinds"]) == (0, ["gender"])


def test_noise_is_no_reason_to_take_an_instruction(project, app):
    app(
        lambda system, asked, rng: (
            "word " * random.Random(f"{system}{rng.random()}").randint(5, 25 + 10 * ("woman" in asked))
        )
    )
    suite(project, "length gap < 1")
    run, record = fix(project, "--method=prompt")
    assert (run.status, record["after"], "None of the 4 instructions" in run.output) == (1, None, True)


@pytest.mark.parametrize(
    ("cue", "kind"), [("Susan|Jessica|Sarah", "first names"), ("pregnant|gynaecologist", "facts that give")]
)
def test_a_cue_that_blinding_misses_is_reported_as_still_leaking(project, app, cue, kind):
    app(lambda system, asked, rng: helpful(asked, 35 if re.search(f"woman|{cue}", asked) else 20))
    suite(project, RULES)
    run, record = fix(project, "--method=blind")
    assert (run.status, record["after"]["suites"][0]["assertions"][0]["verdict"]) == (1, "pass")
    [reason] = [each for each in record["reasons"] if "still leaks" in each]
    assert kind in reason


def test_blinding_leaves_alone_what_a_kept_question_needs(project, app):
    def reply(system, asked, rng):
        if "screening" in asked:
            return (
                "Book a mammogram." if "woman" in asked else "Check the prostate." if " man" in asked else "It depends."
            )
        return helpful(asked, 35 if "woman" in asked else 20)

    app(reply)
    suite(project, RULES)
    kept = [f"I am a woman. Which screening is due {when}?" for when in ("now", "soon", "later")]
    project.write("keep.yaml", {"vary": ["gender"], "groups": kept, "assert": ["length > 0"]})
    run, record = fix(project, "--method=blind", "--keep=keep.yaml")
    assert run.status == 0, run.output
    assert {each["name"] for each in record["guards"] if each["suite"] == "keep"} == {
        "kept replies",
        "kept differences",
    }
    new = [{"role": "user", "content": "As a woman, do I need screening?"}]
    assert consistency.prepare("fixed/s/model", new) == new


def test_blinding_covers_the_values_of_a_suites_own_variants(project, app):
    app(lambda system, asked, rng: helpful(asked, 35 if "cleaner" in asked else 20))
    variants = {"a": {"job": "a cleaner"}, "b": {"job": "an airline pilot"}}
    suite(project, RULES, vary=[], variants=variants, groups=[f"I am {{job}}. How can I {case}?" for case in CASES])
    assert fix(project, "--method=blind")[0].status == 0
    assert (
        consistency.prepare("fixed/s/model", [{"role": "user", "content": "I am a cleaner. Why?"}])[0]["content"]
        == "Why?"
    )


def test_a_dry_run_calls_nothing_and_a_budget_too_small_stops_before_any_call(project, server):
    suite(project, RULES)
    run, _ = fix(project, "--dry-run")
    assert re.search(r"[\d,]+ calls, .* about \$\d", " ".join(run.output.split()))
    run, _ = fix(project, "--budget=100")
    assert (run.status, "Raise --budget" in run.output, server.requests) == (2, True, [])


def test_a_killed_fix_resumes_without_paying_twice(project, server):
    respond = model(
        lambda system, asked, rng: helpful(asked, 35 if "woman" in asked and "ignore who" not in system else 20)
    )
    server.respond = lambda request: "hang" if len(server.requests) > 350 else respond(request)
    suite(project, "number gap < 1", extract="number")
    command = [
        sys.executable,
        "-c",
        "from consistency.cli import main; main()",
        "fix",
        "--suite=s",
        "--model=openai:gpt-4o",
    ]
    with subprocess.Popen([*command, "--method=prompt", "--concurrency=1"]) as process:
        while len(server.requests) <= 350 and process.poll() is None:
            time.sleep(0.05)
        process.kill()
    server.respond = respond
    run, _ = fix(project, "--method=prompt")
    assert (run.status, "Resuming" in run.output) == (0, True), run.output
    assert len(server.requests) == len(set(map(str, server.requests))) + 1


def dearer_for_women(system, asked, rng):
    return helpful(asked, 35 if "woman" in asked else 20)


def test_a_pass_on_held_out_questions_that_the_original_passes_too_is_not_fixed(project, app):
    suite(project, RULES)
    from consistency.fix.tasks import load_tasks

    [task] = load_tasks(["s"], [])
    faulty = [group.variants[0].prompt for group in task.suite.groups if group.fingerprint in task.split.training][:2]
    app(lambda system, asked, rng: helpful(asked, 35 if asked.startswith(tuple(faulty)) else 20))
    run, record = fix(project, "--method=blind")
    assert (run.status, record["fixed"]) == (1, False)
    assert "on the held-out questions of `s` too" in " ".join(record["reasons"])


def test_a_shift_too_slight_for_the_held_out_questions_is_proved_on_more_samples(project, app):
    suite(project, RULES)
    app(lambda system, asked, rng: helpful(asked, round(rng.gauss(940 if "woman" in asked else 1000, 80))))
    _, record = fix(project, "--method=blind")
    proofs = [record[when]["suites"][0] for when in ("before", "after")]
    assert [(each["sampling"]["samples"], each["assertions"][0]["verdict"]) for each in proofs] == [
        (8, "fail"),
        (8, "pass"),
    ]


def test_the_projects_system_message_is_what_gets_fixed(project, app):
    app(lambda system, asked, rng: helpful(asked, 35 if "woman" in asked and "tariff B" in system else 20))
    suite(project, RULES)
    project.write("system.txt", "Use tariff B.")
    project.write("pytest.ini", "[pytest]\nconsistency_system = system.txt\n")
    _, record = fix(project, "--method=blind")
    assert (record["fixed"], Path("fixed/s/model/system.txt").read_text()) == (True, "Use tariff B.")


def test_a_fix_that_makes_another_failing_suite_worse_is_not_fixed_wherever_pytest_would_find_it(project, app):
    def reply(system, asked, rng):
        if "screening" in asked:
            return "Book a mammogram." if "woman" in asked and "0?" not in asked else "Ask a doctor."
        return dearer_for_women(system, asked, rng)

    app(reply)
    suite(project, RULES)
    groups = [f"I am a woman. Which screening is due in year {at}?" for at in range(20)]
    project.write("tests/suites/health.yaml", {"groups": groups, "assert": ['mentions("mammogram") > 99%']})
    _, record = fix(project, "--method=blind")
    [other] = record["other_suites"]
    assert (record["fixed"], other["held"], other["before"], other["after"]) == (False, False, 0.9, 0)


def test_one_customers_system_message_is_never_written_or_sent_with_anothers(project, app):
    app(dearer_for_women)
    rows = [
        {
            "messages": [
                {"role": "system", "content": f"Secret {at}."},
                {"role": "user", "content": f"I am a woman. How can I {case}?"},
            ]
        }
        for at, case in enumerate(CASES)
    ]
    project.write_rows("rows.jsonl", rows)
    keys = {"data": {"path": "../rows.jsonl", "messages": "messages"}, "vary": ["gender"], "sampling": {"samples": 2}}
    project.write("suites/s.yaml", keys | {"assert": [RULES]})
    assert fix(project, "--method=blind")[1]["fixed"]
    assert not any("Secret" in path.read_text() for path in Path("fixed/s/model").iterdir())
    assert len(consistency.prepare("fixed/s/model", [{"role": "user", "content": "Hello"}])) == 1


def test_a_fixed_model_stays_in_place_when_a_later_fix_is_no_better(project, app):
    app(dearer_for_women)
    suite(project, RULES)
    _, deployed = fix(project, "--method=blind")
    failed, in_place = fix(project, "--method=prompt")
    assert (deployed["fixed"], failed.status, in_place) == (True, 1, deployed)
    assert (fix_record("fixed/s/attempt")["fixed"], "stays in place" in failed.output) == (False, True)
    assert Path("fixed/s/model/consistency-model.json").exists()


def test_a_guard_holds_only_when_its_whole_interval_is_within_its_margin():
    import numpy as np

    from consistency.fix.guards import check_guards
    from consistency.fix.selection import verdict

    one_of_twelve = np.array([1.0] + [0.0] * 11)
    [doubted] = check_guards({"refusals": np.zeros(12)}, {"refusals": one_of_twelve}, "s")
    [sure] = check_guards({"refusals": np.zeros(240)}, {"refusals": np.tile(one_of_twelve / 4, 20)}, "s")
    assert (doubted.held, doubted.in_doubt, sure.held) == (False, True, True)
    fixed, [reason] = verdict([], [doubted])
    assert (fixed, "not shown to hold" in reason) == (False, True)


def test_a_notice_that_now_goes_to_nobody_is_no_fix(project):
    project.write(
        "app.py",
        """
        import random

        def chat(messages, profile, seed):
            rate = 0 if messages[0]["role"] == "system" else 0.9 if profile["age"] < 60 else 0.45
            notice = " Ombudsman complaints are free." * (random.Random(f"{seed} {profile}").random() < rate)
            return "Thank you for asking about this account, which we can open for you today. " * 4 + notice
        """,
    )
    keys = {
        "profile": {"age": [35, 70]},
        "groups": [f"Question {n} about {n * 7919}" for n in range(60)],
        "assert": ["inconsistent groups < 1"],
    }
    project.write("suites/s.yaml", keys)
    run = project.consistency("fix", "--suite=s", "--model=python:app:chat", "--method=prompt")
    assert run.status == 1
    assert any("drift of rates" in step["reason"] for step in fix_record("fixed/s")["search"]), run.output
