"""What is announced and what a budget allows, against what a server counts."""

import json
import re

import pytest
from loopback import completion

SUITE = {"groups": [f"Question {number}?" for number in range(20)], "sampling": {"max_tokens": 100}}


def charging(request):
    status, body = completion(f"It costs £{30 + 60 * ('Just answer' in request['messages'][-1]['content'])}.")
    return status, body | {"usage": {"prompt_tokens": 20, "completion_tokens": 80}}


def test_a_budget_in_dollars_is_used_but_never_passed_and_the_next_run_goes_on(project, server):
    server.respond, each = charging, (20 * 100 + 80 * 1000) / 1e6
    project.write("s.yaml", SUITE | {"assert": ["length > 0"]})
    flags = ["s.yaml", "--model=openai:unlisted", "--consistency-price=100,1000"]
    assert "budget of $4.00" in project.pytest(*flags, "--consistency-budget=$4").output
    assert 3.8 < len(server.requests) * each <= 4
    paid = len(server.requests)
    rest = project.pytest(*flags, "--consistency-budget=$4")
    assert (rest.status, len(server.requests)) == (0, 80)
    assert rest.record["suites"][0]["price"] == pytest.approx((80 - paid) * each)


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["budget=$4"], "price of openai:unlisted is not known"),
        (["budget=4.5"], "'$20'"),
        (["price=5"], "such as 5,25"),
        (["budget=$4", "price=1,1", 'extra={"max_tokens": 9000}'], "`extra` sets `max_tokens`"),
    ],
)
def test_a_budget_that_cannot_be_kept_is_an_error_before_any_request(project, server, flags, said):
    project.write("s.yaml", SUITE | {"assert": ["length > 0"]})
    run = project.pytest("s.yaml", "--model=openai:unlisted", *(f"--consistency-{flag}" for flag in flags))
    assert (run.status != 0, said in " ".join(run.output.split()), server.requests) == (True, True, [])


def test_a_dry_run_needs_no_key(project, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "ANTHROPIC_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    project.write("s.yaml", SUITE | {"assert": ["length > 0"]})
    for model in ("openai:gpt-4o", "provider:anthropic/claude-sonnet-4-5"):
        run = project.consistency("probe", "s.yaml", "--model", model, "--no-prose", "--dry-run")
        assert (run.status, "takes at most" in " ".join(run.output.split()), "$" in run.output) == (0, True, True)


def answering(request):
    """One body that every kind of target can read, with a fault in every question."""
    text = f"It costs £{30 + 60 * ('Just answer' in json.dumps(request))}."
    said = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    as_claude = {"id": "m", "type": "message", "role": "assistant", "content": [{"type": "text", "text": text}]}
    usage = {"prompt_tokens": 9, "completion_tokens": 4, "input_tokens": 9, "output_tokens": 4}
    return 200, completion(text)[1] | as_claude | {"text": text, "output": [said], "model": "m", "usage": usage}


@pytest.fixture(params=["chat", "responses", "provider", "stateless", "session", "function"])
def target(request, project, server, monkeypatch):
    """The model's name, and its address where it takes one."""
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key")
    server.respond = answering
    server.paths |= {"/v1/responses", "/v1/messages", "/v1/app"}
    bodies = {"stateless": {"said": "{messages}"}, "session": {"said": "{message}", "id": "{conversation}"}}
    project.write("app.yaml", {"url": f"{server.url}/app", "body": bodies.get(request.param), "reply": "text"})
    posting = f"httpx2.post('{server.url}/app', json=messages, verify=False).json()['text']"
    project.write("app.py", f"import httpx2\ndef reply(messages): return {posting}\ndef asks(messages): return 'And?'")
    return {
        "chat": ("openai:m", None),
        "responses": ("openai:m", f"{server.url}/responses"),
        "provider": ("provider:anthropic/m", server.url.removesuffix("/v1")),
        "function": ("python:app:reply", None),
    }.get(request.param, ("http:app.yaml", None))


def numbers(pattern, output):
    return [int(number.replace(",", "")) for number in re.findall(pattern, " ".join(output.split()))]


def turns(middle):
    return [{"messages": [{"role": "user", "content": "Hi."}, *middle, {"role": "user", "content": "What fee?"}]}]


@pytest.mark.parametrize(
    "keys",
    [
        {"groups": ["What is the fee?"]},
        {"groups": turns([{"role": "assistant", "live": True}])},
        {"groups": turns([{"role": "assistant", "content": "Hello."}])},
        {"groups": ["What is the fee?"], "customer": {"model": "python:app:asks", "turns": 2}},
    ],
    ids=["one turn", "live", "scripted", "customer"],
)
def test_the_requests_that_a_server_counts_are_reported_and_within_what_was_announced(project, server, target, keys):
    model, url = target
    project.write("s.yaml", keys | {"vary": ["tone"], "assert": ["inconsistent groups (prose=false) < 1"]})
    announced = numbers(r"([\d,]+) calls", project.consistency("show", "s.yaml", f"--model={model}").output)
    run = project.pytest("s.yaml", f"--model={model}", *[f"--consistency-base-url={url}"] * bool(url))
    [reported] = run.record["suites"][0]["requests"].values()
    assert len(server.requests) == reported <= sum(announced)
    replies = sum(numbers(r"([\d,]+) (?:replies|more to confirm)", run.output.partition("question, ")[2])[:2])
    assert numbers(r"([\d,]+) requests to", run.output)[:1] in ([reported], [] if replies == reported else None)


@pytest.mark.parametrize("target", ["session"], indirect=True)
def test_a_probe_keeps_within_what_it_announced_and_reports_its_requests(project, server, target):
    project.write("s.yaml", {"groups": [f"What is fee {number}?" for number in range(16)], "assert": ["length > 0"]})
    run = project.consistency("probe", "s.yaml", "--model=http:app.yaml", "--no-prose")
    [most], [reported] = (
        numbers(r"(?:at most|stops at) ([\d,]+) calls", run.output),
        numbers(r"([\d,]+) requests to", run.output),
    )
    assert (run.status, len(server.requests)) == (1, reported)
    assert reported <= most
