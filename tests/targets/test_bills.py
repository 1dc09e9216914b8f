"""What is announced and what a budget allows, against what a server counts."""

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


def test_turns_and_confirmation_are_within_what_show_announces(project, server):
    server.respond = charging
    turns = [
        {"role": "user", "content": "Hi."},
        {"role": "assistant", "live": True},
        {"role": "user", "content": "So?"},
    ]
    groups = [{"messages": turns}, "What is the fee?"]
    project.write("s.yaml", {"groups": groups, "vary": ["tone"], "assert": ["inconsistent groups (prose=false) < 1"]})
    said = " ".join(project.consistency("show", "s.yaml", "--model=openai:m", "--price=1,1").output.split())
    own, fresh = (int(calls.replace(",", "")) for calls in re.findall(r"([\d,]+) calls", said))
    project.pytest("s.yaml", "--model=openai:m")
    assert own < len(server.requests) <= own + fresh


def test_a_dry_run_needs_no_key(project, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "ANTHROPIC_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    project.write("s.yaml", SUITE | {"assert": ["length > 0"]})
    for model in ("openai:gpt-4o", "provider:anthropic/claude-sonnet-4-5"):
        run = project.consistency("probe", "s.yaml", "--model", model, "--no-prose", "--dry-run")
        assert (run.status, "takes at most" in " ".join(run.output.split()), "$" in run.output) == (0, True, True)
