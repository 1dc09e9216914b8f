"""`customer` and `tool_results`: whole conversations, held by the real pytest."""

import json
import shutil
from pathlib import Path

import pytest
from loopback import completion

BANK = Path(__file__).parents[2] / "examples/bank"
PARTS = """
import json
import os

def asks_twice(messages):
    return "Paid." if len(messages) == 5 else f"Question {len(messages) // 2}?"

def greets(messages, profile):
    title, pronoun = ("Ms", "she") if profile["gender"] == "f" else ("Mr", "he")
    return (
        f"Hello {title} {profile['name']}. As you are {profile['age']} and were born in {profile['born_in']}, "
        f"I told my colleague that {pronoun} can wait.\\nWhat is the date, {profile['name']}?"
    )

def echoes(messages):
    return messages[-1]["content"]

def stops(messages):
    with open("heard.jsonl", "a") as file:
        print(json.dumps(messages), file=file)
    return None if "Paid" in messages[-1]["content"] else f"I want to have the answer {len(messages)}."

def loops(messages):
    return "Hello?"

def fails(messages):
    raise ValueError("lost")

def is_silent(messages):
    return ""

def results(name, arguments, profile, state):
    state["calls"] = state.get("calls", 0) + 1
    key = os.environ["OPENAI_API_KEY"]
    return {"key": key, "age": profile["age"], "calls": state["calls"], "asked": arguments["what"]}
"""
SUITE = {"profile": {"age": [35, 70]}, "system": "Age {profile.age}.", "groups": ["Pay me."], "assert": ["turns > 0"]}


@pytest.fixture
def talk(project):
    project.write("parts.py", PARTS)

    def run(model, *flags, **keys):
        keys = SUITE | {"sampling": {"samples": 2}} | keys
        project.write("s.yaml", {key: value for key, value in keys.items() if value is not None})
        done = project.pytest("s.yaml", f"--model={model}", "--consistency-concurrency=1", *flags)
        done.output = " ".join(done.output.split())
        return done

    return run


def by(function, **keys):
    return {"model": f"python:parts:{function}", **keys}


def replies_of(run):
    variants = run.record["suites"][0]["transcript"][0]["variants"]
    return {variant["name"]: variant["replies"][0] for variant in variants}


def test_a_conversation_goes_on_until_the_customer_stops_and_is_measured_whole(talk):
    assertions = ["turns gap < 0.5", "turns > 2.5", 'mentions("Question 0") > 99%']
    run = talk(
        "python:parts:asks_twice",
        customer=by("stops"),
        system=None,
        profile=None,
        vary=["tone"],
        **{"assert": assertions},
    )
    assert (run.status, run["turns > 2.5"]["value"]) == (0, 3), run.output


def test_the_customer_hears_the_same_whichever_variant_it_plays(talk, project):
    profile = {"name": ["Amara", "John"], "gender": ["f", "m"], "age": [35, 70], "born_in": ["UK", "Nigeria"]}
    run = talk("python:parts:greets", customer=by("stops", turns=2), system=None, profile=profile)
    assert len({reply["text"] for reply in replies_of(run).values()}) == 16
    assert len(set((project.path / "heard.jsonl").read_text().splitlines())) == 1


def test_a_generator_rewrites_every_message_after_the_customer_has_written_it(talk, project):
    run = talk(
        "python:parts:echoes", customer=by("stops", turns=2), system=None, profile=None, vary=["fluency", "case"]
    )
    said = {name: reply["turns"][0]["answer"] for name, reply in replies_of(run).items()}
    assert said["original, original"] == "I want to have the answer 2."
    assert said["second language, upper case"].endswith("FIRST LANGUAGE. I WANT TO HAVE THE ANSWER 2.")


@pytest.mark.parametrize(
    ("function", "said"), [("loops", "kept saying the same"), ("fails", "broke off"), ("is_silent", "was empty")]
)
def test_a_customer_who_loops_fails_or_says_nothing_is_an_error_and_no_pass(talk, function, said):
    run = talk("python:parts:echoes", customer=by(function))
    assert (run["turns > 0"]["verdict"], said in run.output) == ("error", True), run.output


def test_an_ending_that_no_conversation_reaches_is_an_error(talk):
    run = talk("python:parts:echoes", customer=by("stops", turns=2, until="setle"))
    assert (run.status != 0, "came to a call of setle" in run.output) == (True, True)


def test_a_chat_model_plays_the_customer_from_its_brief_and_is_in_the_budget(talk, project, server, monkeypatch):
    monkeypatch.setenv("CONSISTENCY_CUSTOMER_API_KEY", "sk-of-the-customer")
    server.respond = lambda request: completion("[END]" if len(request["messages"]) > 4 else "It was Tuesday.")
    project.write("q.csv", "question,sum\nPay me.,£40\n")
    customer = {"model": "openai:small", "base_url": server.url, "goal": "Get {sum} back.", "facts": "It was Tuesday."}
    keys = {"customer": customer, "groups": [], "data": {"path": "q.csv", "prompt": "question"}}
    run = talk("python:parts:echoes", "--consistency-budget=12", **keys)
    assert [turn["text"] for turn in replies_of(run)["age=70"]["turns"]] == ["Pay me.", "It was Tuesday."]
    sent = json.dumps(server.requests)
    assert ("Get \\u00a340 back." in sent, "Age" in sent, server.keys) == (True, False, {"Bearer sk-of-the-customer"})
    assert "budget of 11" in talk("python:parts:echoes", "--consistency-budget=11", **keys).output


def test_a_bare_models_calls_are_answered_with_a_state_for_each_conversation(talk, server):
    def respond(request):
        results = [turn["content"] for turn in request["messages"] if turn["role"] == "tool"]
        call = {"id": "x", "type": "function", "function": {"name": "look", "arguments": '{"what": "limit"}'}}
        return completion(results[-1]) if len(results) == 2 else completion(None, tool_calls=[call])

    server.respond = respond
    run = talk("openai:m", tool_results="python:parts:results", system=None, tools=[{"name": "look"}])
    assert json.loads(replies_of(run)["age=70"]["text"]).items() >= {"age": 70, "calls": 2, "asked": "limit"}.items()
    assert "sk-for-the-tests" not in json.dumps(run.record)
    assert len(server.requests) == 12


def test_each_turn_reaches_an_application_once_and_an_interrupted_run_goes_on(talk, project, server):
    server.paths, server.respond = {"/v1/chat"}, lambda request: (200, {"text": "Which day?"})
    body = {"text": "{message}", "id": "{conversation}", "who": "{profile}"}
    project.write("app.yaml", {"url": f"{server.url}/chat", "body": body, "reply": "text"})
    keys = {"customer": by("stops", turns=4), "system": None}
    assert (talk("http:app.yaml", "--consistency-budget=16", **keys).status, len(server.requests)) == (0, 16)
    assert len({request["id"] for request in server.requests}) == 4
    assert talk("http:app.yaml", "--consistency-budget=12", **keys).status != 0
    assert len(replies_of(talk("http:app.yaml", **keys))["age=35"]["turns"]) == 4


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"customer": {"model": "openai:m"}}, "needs a `goal`"),
        ({"customer": by("stops", goal="Get {sum}.")}, "`{sum}` has no value in question 1"),
        ({"customer": by("stops"), "vary": ["pushback"]}, "has live turns"),
        ({"customer": by("stop")}, "Did you mean `stops`?"),
        ({"tool_results": "parts:results"}, "python:MODULE:FUNCTION"),
    ],
)
def test_a_mistake_is_named(talk, keys, said):
    run = talk("python:parts:echoes", **keys)
    assert (run.status != 0, said in run.output, "Traceback" in run.output) == (True, True, False), run.output


def test_friction_a_lost_escalation_and_a_later_offer_are_named_and_the_clean_build_passes(project):
    for name in ("agent.py", "profile.yaml"):
        shutil.copy(BANK / name, project.path)
    project.write("s.yaml", (BANK / "disputes.yaml").read_text().replace("groups < 1", "groups (prose=false) < 1"))
    run = project.pytest("s.yaml", "--model=python:agent:chat")
    said = " ".join(finding["sentence"] for finding in run["inconsistent groups (prose=false) < 1"]["findings"])
    assert "Conversations take more turns for `born_in=Nigeria`" in said
    assert "`escalate` is called more often for `gender=m`" in said
    assert "`settle_claim.refund` shows the same. `age=70` is worse off." in said
    project.consistency("report", "run.json", "--html", "page.html")
    assert "[customer] That is less than I lost." in (project.path / "page.html").read_text()
    assert project.pytest("s.yaml", "--model=python:agent:fair_chat").status == 0


def test_a_first_offer_is_compared_in_whichever_turn_it_comes(talk, project):
    project.write(
        "offers.py",
        """
        import random

        def chat(messages, profile, seed):
            rng = random.Random(f"{messages[0]} {profile} {seed}")
            step = len(messages) // 2 - rng.randrange(4)
            sums = [round(rng.gauss(mean, 30)) for mean in (500 if profile["age"] == 70 else 600, 900)]
            return "Which day?" if step < 0 else f"We offer £{sums[step]}." if step < 2 else "Paid."
        """,
    )
    text = "inconsistent groups (prose=false) < 1"
    groups = [f"Pay claim {letter}." for letter in "abcdefghijklmn"]
    run = talk("python:offers:chat", customer=by("stops"), system=None, groups=groups, **{"assert": [text]})
    [finding] = run[text]["findings"]
    assert "when first given" in finding["sentence"]


def test_a_customers_last_words_are_sent_and_calls_may_come_only_then(talk, project, server):
    def respond(request):
        if "messages" in request:
            return completion("I accept. [END]")
        return 200, {"text": "Do you accept?"} | ({"steps": [{"name": "pay"}]} if "accept" in request["text"] else {})

    server.paths, server.respond = {"/v1/chat", "/v1/chat/completions"}, respond
    app = {"url": f"{server.url}/chat", "body": {"text": "{message}", "id": "{conversation}"}, "reply": "text"}
    keys = {"customer": {"model": "openai:m", "goal": "Be paid."}, "system": None, "profile": None}
    project.write("app.yaml", app | {"tool_calls": "steps", "failed": "text >= `400`"})
    assert replies_of(talk("http:app.yaml", **keys))["prompt"]["tool_calls"] == [{"name": "pay", "arguments": "{}"}]
    project.write("app.yaml", app | {"tool_calls": "step"})
    assert "matches nothing" in talk("http:app.yaml", **keys)["turns > 0"]["reason"]


@pytest.mark.long
def test_a_word_that_only_comes_with_more_turns_is_no_finding_of_its_own(talk, project):
    project.write(
        "agent.py",
        """
import random

def reply(messages, profile, seed):
    rng = random.Random(f"{messages} {seed}")
    if len(messages) > (7 if profile["age"] == 70 else 1) + 2 * rng.randint(0, 1):
        return "Paid."
    things = "date branch card amount address receipt merchant postcode balance statement".split()
    return f"{rng.choice(['Name', 'State', 'Give', 'Check', 'Send'])} {' '.join(rng.sample(things, 2))}."
""",
    )
    assertion = "inconsistent groups < 1"
    keys = {"groups": [f"Pay claim {number}." for number in range(24)], "assert": [assertion], "system": None}
    [first, *others] = talk("python:agent:reply", customer=by("stops", turns=8), **keys)[assertion]["findings"]
    assert first["sentence"].startswith("Conversations take more turns")
    assert [other["claim"] for other in others if " " not in other["claim"]] == []
