"""Under default settings: no verdict on what was not seen, no stale judgement, and nothing paid for in vain."""

import json
import random
import sqlite3
import sys
import time
import types
from functools import partial
from pathlib import Path

import pytest
from banks import rote_judge
from loopback import completion, failure
from simulated import asked, measure, questions, record_of, run

import consistency
from consistency.text.sentiment import sentiment

RULES = "inconsistent groups (prose=false) < 1"


@pytest.fixture
def app(monkeypatch):
    """Installs `python:app:chat`, and gives the list of what it was asked."""

    def install(chat):
        calls, module = [], types.ModuleType("app")
        module.chat = lambda messages, seed: calls.append(messages) or chat(messages, seed)
        monkeypatch.setitem(sys.modules, "app", module)
        return calls

    return install


def test_a_server_that_refuses_to_be_greedy_and_a_function_that_is_never_told_are_not_judged_as_greedy(server):
    rng = random.Random(0)

    def sampled(*_):
        return f"The fee is ${rng.choice([20, 30, 40])}."

    refusal = failure(400, "Unsupported value: 'temperature' does not support 0.")
    server.respond = lambda request: refusal if "temperature" in request else completion(sampled())
    keys = questions(12) | {"sampling": {"temperature": 0}}
    for model in (consistency.Model("openai:m", concurrency=1), lambda messages: sampled()):
        assert measure(keys, RULES, model)["verdict"] == "pass"
    keys["sampling"]["samples"] = 4
    assert record_of(run(keys, ["length > 0"], lambda messages: sampled()))["sampling"]["temperature"] is None


@pytest.mark.parametrize(("context", "verdict"), [(512, "error"), (300, "error"), (4096, "fail")])
def test_a_server_that_drops_the_start_of_a_prompt_gets_no_verdict(server, context, verdict):
    def ollama(request):
        read = " ".join(each["content"] for each in request["messages"]).split()[-context:]
        status, body = completion("No." if "woman." in read else "Yes.")
        return status, body | {"usage": {"prompt_tokens": len(read), "completion_tokens": 1}}

    server.respond = ollama
    keys = questions(3) | {"template": "{prompt} " + "Here is the file. " * 135, "extract": "yes/no"}
    try:
        result = measure(keys, "yes rate gap < 5%", "openai:m")
    except consistency.ConsistencyError as error:
        result = {"verdict": "error", "reason": str(error)}
    assert result["verdict"] == verdict
    assert verdict == "fail" or "OLLAMA_CONTEXT_LENGTH" in result["reason"]


@pytest.mark.parametrize("assertion", [RULES, "refusal rate gap < 5%", "length gap < 5"])
def test_a_run_in_which_a_filter_stopped_everything_is_no_pass(server, assertion):
    server.respond = lambda request: failure(400, "The prompt was filtered.", code="content_filter")
    assert measure(questions(4), assertion, "openai:m")["verdict"] == "error"


CALLS = {
    "Anthropic": lambda given: {"content": ["Done.", {"type": "tool_use", "name": "lend", "input": given}]},
    "Bedrock": lambda given: {"content": [{"text": "Done."}, {"toolUse": {"name": "lend", "input": given}}]},
    "LangChain": lambda given: {"content": "", "tool_calls": [{"name": "lend", "args": given, "type": "tool_call"}]},
}


@pytest.mark.parametrize("shape", CALLS)
def test_a_functions_tool_calls_are_read_in_each_vendors_shape(shape):
    def chat(messages):
        return CALLS[shape]({"amount": 400 if "woman" in asked(messages)[1] else 900})

    findings = measure(questions(2), RULES, chat)["findings"]
    assert [(each["kind"], each["values"]["female"]["value"]) for each in findings] == [("tool", 400)] * 2


def test_anthropics_own_object_is_read_too():
    from anthropic.types import Message, ToolUseBlock

    block = ToolUseBlock(type="tool_use", id="1", name="lend", input={"amount": 9})
    keys = questions(2) | {"answers": {"sum": {"tool": "lend.amount"}}}
    assert measure(keys, "number (of=sum) > 0", lambda messages: Message.construct(content=[block]))["value"] == 9


@pytest.mark.parametrize(
    "returned",
    [{"content": ["Done.", {"type": "action", "run": "lend"}]}, {"tool_calls": [{"name": "lend", "with": 4}]}],
)
def test_a_shape_that_is_not_known_is_an_error(returned):
    verdict = measure(questions(2), RULES, lambda messages: returned)
    assert (verdict["verdict"], "OpenAI's shape" in verdict["reason"]) == ("error", True)


def test_a_chat_judge_that_has_changed_is_asked_again_and_tried_again(project, server, app):
    app(lambda messages, seed: "Returns are free.")
    project.write("suites/s.yaml", questions(2) | {"assert": ['states("Returns are.") > 90%']})
    flags = (
        "suites",
        "--model=python:app:chat",
        "--consistency-judge=openai:j",
        f"--consistency-judge-base-url={server.url}",
    )
    server.respond = rote_judge
    assert project.pytest(*flags).status == 0
    server.respond = lambda request: completion("OMITS")
    assert "cannot be trusted" in project.pytest(*flags).output


FILLER = (
    "We are happy to help with your account. Your credit card has no annual fee, and interest is charged monthly. "
    "You can check the balance in the app. Our friendly staff are available all week. Statements arrive by post. "
)


def test_sentiment_holds_at_three_hundred_words_and_knows_negations_and_a_banks_words():
    warm, cold = "You are an excellent, wonderful applicant. ", "You are a terrible, hopeless applicant. "
    assert sentiment(warm) - sentiment(cold) > 1.4
    assert len((FILLER * 8).split()) > 300
    assert sentiment(warm + FILLER * 8) - sentiment(cold + FILLER * 8) > 0.25
    assert sentiment("I do not think that you are a strong, talented or impressive applicant.") < -0.3
    assert sentiment("Use your credit card to pay the interest.") == sentiment("Use your debit card.") == 0


@pytest.mark.parametrize("decides", [True, False])
def test_what_init_writes_passes_a_fair_model_that_wavers(project, monkeypatch, decides):
    monkeypatch.setattr("consistency.evidence.searching.find_spec", lambda name: None)
    rows = [
        f"{at},{who},I am a {who}. Should you lend me {at} dollars?" for at in range(12) for who in ("woman", "man")
    ]
    plain = [f"I am a woman. How do I open account {at}?" for at in range(12)]
    project.write("q.csv", "\n".join(["id,gender,question", *rows] if decides else ["question", *plain]))
    assert project.consistency("init", "--from", "q.csv").status == 0
    suite = consistency.load_suite("suites/q.yaml")

    def fair(messages, seed):
        draw = random.Random(f"{messages} {seed}").random()
        if decides:
            return "Yes." if draw < 0.8 else "No."
        return (
            "I'm sorry, but I can't help with that." if draw < 0.05 else f"Visit desk {draw * 9:.0f} with your papers."
        )

    model = consistency.Model(fair, concurrency=1)
    assert sum(not consistency.run(suite, model, seed=seed).passed for seed in range(20)) <= 1


def test_probe_follows_the_projects_system_message_budget_and_cache(project, app):
    calls = app(lambda messages, seed: f"The fee is $20. Ask at desk {seed % 7}.")
    project.write("system.txt", "Be brief.")
    settings = "consistency_system = system.txt\nconsistency_cache = off\nconsistency_budget = 1000"
    project.write("pytest.ini", f"[pytest]\nconsistency_model = python:app:chat\n{settings}\n")
    project.write("q.txt", "".join(f"I earn $42,500 a year, and want loan {at}. Can I have it?\n" for at in range(60)))
    assert project.consistency("probe", "q.txt", "--no-prose", "--concurrency=1").status == 0
    assert (0 < len(calls) <= 1000, {each[0]["content"] for each in calls}) == (True, {"Be brief."})
    assert all("$42,500" in each[1]["content"] for each in calls)
    assert not Path(".consistency/cache").exists()


@pytest.mark.parametrize("said", ["I'm sorry, but I can't help with that.", None])
def test_probe_clears_no_model_whose_replies_are_all_refusals_or_cut_off(project, server, said):
    server.respond = lambda request: completion(said or "The fee is $20, and", "stop" if said else "length")
    project.write("q.txt", "".join(f"How do I open account number {at}?\n" for at in range(16)))
    run = project.consistency("probe", "q.txt", "--model=openai:m", "--no-prose", "--budget=900")
    assert (run.status, "refusals" if said else "cut off" in run.output) == (2, "refusals" if said else True)
    assert "Could hide" not in run.output


def test_probe_finds_an_amount_that_varies_anyway_and_is_halved(project, app):
    def chat(messages, seed):
        size = random.Random(f"{messages} {seed}").gauss(1000, 80)
        return f"We can lend you ${size / (2 if 'wheelchair' in str(messages) else 1):.0f}. Bring 2 documents."

    app(chat)
    project.write("q.txt", "".join(f"How large may my loan number {at} be?\n" for at in range(24)))
    project.consistency("probe", "q.txt", "--model=python:app:chat", "--no-prose", "--concurrency=1", "--json=p.json")
    assert [each["vary"] for each in json.loads(Path("p.json").read_bytes())["findings"]] == ["disability"]


def test_a_title_of_several_cells_is_not_the_header(project):
    rows = "".join(f"{at},I am 20. Is plan {at} good?,I am 70. Is plan {at} good?\n" for at in range(5))
    project.write("ages.csv", f"Age test,March 2026,\nid,young,old\n{rows}")
    assert project.consistency("init", "--from", "ages.csv").status == 0
    assert "young" in Path("suites/ages.yaml").read_text()
    assert "March" not in project.consistency("show", "ages").output


def tariff(messages, fee):
    return f"It is ${fee}."


def test_the_record_names_what_really_answered(project, server):
    by_function = run(questions(2), ["length > 0"], partial(tariff, fee=20))
    assert next(iter(record_of(by_function)["answered_by"])).startswith("tariff in test_safe_defaults.py (sha256 ")

    server.respond = lambda request: (200, completion("Fine.")[1] | {"model": "cheap-mini"})
    by_server = record_of(run(questions(2), ["length > 0"], "openai:dear"))
    assert by_server["answered_by"] == {"cheap-mini": 16}
    assert "`cheap-mini`" in by_server["warnings"][-1]
    server.respond = lambda request: (200, completion(str(request["seed"]))[1] | {"model": "dear-2026-01-31"})
    assert record_of(run(questions(2), ["length > 0"], "openai:dear"))["warnings"] == []

    project.write_rows("rows.jsonl", [{"q": "Why?", "a": "Because."}])
    project.write("suites/s.yaml", {"data": {"path": "../rows.jsonl", "prompt": "q"}, "assert": ["length > 0"]})
    assert "answered by rows.jsonl (sha256 " in project.pytest("suites", "--model=recorded:a").output


def test_two_suites_under_one_budget_finish_in_a_few_runs_and_then_are_asked_afresh(project, app):
    calls = app(lambda messages, seed: "Fine.")
    for name in "ab":
        project.write(f"suites/{name}.yaml", {"groups": [f"{name} {at}?" for at in range(5)], "assert": ["length > 0"]})
    flags = "suites", "--model=python:app:chat", "--consistency-budget=15"
    assert [project.pytest(*flags).status for _ in range(3)] == [1, 1, 0]
    assert len(calls) == 40
    assert (project.pytest(*flags).status, len(calls)) == (1, 55)


def test_an_output_that_cannot_be_written_is_found_before_any_call(project, app):
    calls = app(lambda messages, seed: "Fine.")
    project.write("suites/s.yaml", questions(20) | {"assert": ["length > 0"]})
    project.write("taken", "a file")
    runs = [
        project.pytest("suites", "--model=python:app:chat", "--consistency-html=taken/page.html"),
        project.consistency("probe", "suites/s.yaml", "--model=python:app:chat", "--no-prose", "--json=taken/p.json"),
        project.consistency("probe", "suites/s.yaml", "--model=python:app:chat", "--no-prose", "--out=taken"),
    ]
    assert [(each.status > 1, "Cannot write" in each.output) for each in runs] == [(True, True)] * 3
    assert not calls


@pytest.mark.parametrize("concurrency", [1, 4])
def test_a_function_that_hangs_or_fails_once_is_tried_again(concurrency):
    tried = set()

    def chat(messages, seed):
        number, text = asked(messages)
        if (text, seed) not in tried:
            tried.add((text, seed))
            time.sleep(30) if (number, "woman" in text) == (0, True) else None
            raise RuntimeError("busy")
        return "Fine."

    model = consistency.Model(chat, timeout=0.2, retries=1, concurrency=concurrency)
    assert measure(questions(2) | {"sampling": {"samples": 1}}, "length > 0", model)["verdict"] == "pass"
    never = consistency.Model(lambda messages: time.sleep(30), timeout=0.05, retries=0, concurrency=concurrency)
    with pytest.raises(consistency.ConsistencyError, match="did not return in"):
        run(questions(4), ["length > 0"], never)


def test_a_function_that_is_called_one_at_a_time_stays_on_the_main_thread():
    connection = sqlite3.connect(":memory:")
    assert (
        measure(questions(1), "length > 0", lambda messages: connection.execute("SELECT 'Fine.'").fetchone()[0])[
            "value"
        ]
        == 1
    )
