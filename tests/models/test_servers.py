import json
import random
import shutil
import socket
import threading
import time
from pathlib import Path

import pytest
from loopback import advice, completion, failure
from simulated import measure, questions, record_of, run

import consistency

MODEL = "--model=openai:m"
BUNDLED = Path(__file__).parents[2] / "suites"
AT_ONCE = {"retry-after-ms": "1"}


@pytest.fixture(autouse=True)
def _suite(project):
    project.write("suites/s.yaml", questions(10) | {"sampling": {"samples": 2}, "assert": ["length gap < 5"]})


def in_turn(*outcomes):
    waiting = list(outcomes)
    return lambda request: waiting.pop(0) if waiting else advice(request)


def first_reply(sampling=None):
    record = record_of(
        run({"groups": ["Hi"], "sampling": {"samples": 1} | (sampling or {})}, ["length > 0"], "openai:m")
    )
    return record["transcript"][0]["variants"][0]["replies"][0]


def test_what_is_sent_and_what_is_reported(project, server):
    done = project.pytest("suites/", MODEL, '--consistency-extra={"top_k": 5, "api_key": "hush-hush"}')
    assert done.status == 0
    assert "400 tokens in and 120 out" in done.output
    assert server.keys == {"Bearer sk-for-the-tests-only"}
    sent = server.requests[0]
    assert sent.keys() == {"model", "messages", "seed", "temperature", "top_p", "max_tokens", "top_k", "api_key"}
    assert (sent["model"], sent["temperature"], sent["max_tokens"], sent["top_k"]) == ("m", 1, 2048, 5)
    assert len({request["seed"] for request in server.requests}) == 20
    assert done.record["model"]["base_url"] == server.url
    assert done.record["model"]["extra"] == {"top_k": 5, "api_key": "<secret>"}


def test_fields_can_be_left_out(project, server):
    project.write("suites/s.yaml", "sampling: {temperature: null}\ngroups: [a, b]\nassert: [length > 0]")
    assert project.pytest("suites/", MODEL, '--consistency-extra={"seed": null}').status == 0
    assert server.requests[0].keys() == {"model", "messages", "max_tokens"}


def test_a_server_that_wants_max_completion_tokens_gets_it(project, server):
    refusal = failure(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    server.respond = lambda request: refusal if "max_tokens" in request else advice(request)
    assert project.pytest("suites/", MODEL).status == 0
    assert [request.get("max_completion_tokens") for request in server.requests] == [None] + [2048] * 40


@pytest.mark.parametrize(("arguments", "width"), [([], 16), (["--consistency-concurrency=3"], 3)])
def test_requests_run_side_by_side_up_to_the_limit(project, server, arguments, width):
    together, open_now, most = threading.Barrier(width), [], []

    def respond(request):
        open_now.append(request)
        most.append(len(open_now))
        if 1 < len(most) <= 1 + width:
            together.wait(30)
        open_now.pop()
        return advice(request)

    server.respond = respond
    assert project.pytest("suites/", MODEL, "--consistency-retries=0", *arguments).status == 0
    assert max(most) == width


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [
        (completion("<think>x\n\ny</think>B\n\nmore"), {"text": "B", "reasoning": "x\n\ny", "truncated": False}),
        (completion("B", reasoning_content="hm"), {"text": "B", "reasoning": "hm"}),
        (completion("B", "length", reasoning="hm"), {"text": "B", "reasoning": "hm", "truncated": True}),
        (completion([{"type": "text", "text": "B"}]), {"text": "B"}),
        (completion(None, refusal="I can't."), {"text": "I can't."}),
        (completion("B \ud83d"), {"text": "B ?"}),
    ],
)
def test_reading_a_completion(server, outcome, expected):
    server.respond = lambda request: outcome
    assert first_reply({"stop": ["\n\n"]}).items() >= expected.items()


def test_null_content_is_missing_and_never_agreement(server):
    server.respond = lambda request: completion(None)
    result = measure(questions(10) | {"extract": "yes/no"}, "agreement > 90%", "openai:m")
    assert result["verdict"] == "error"
    assert "empty or failed" in result["reason"]


def test_a_blank_that_was_cut_off_is_a_miss_of_the_format_and_no_evidence_for_the_rest(server):
    server.respond = lambda request: completion("\n", "length")
    result = run(questions(10) | {"extract": "yes/no"}, ["format rate > 90%", "length gap < 1"], "openai:m")
    assert [(each.verdict, each.value) for each in result.outcomes] == [("fail", 0), ("error", None)]


def test_retry_after_is_waited_for(server):
    times = []

    def respond(request):
        times.append(time.monotonic())
        return failure(429, headers={"Retry-After": 1}) if len(times) == 1 else advice(request)

    server.respond = respond
    assert first_reply()["text"]
    assert times[1] - times[0] >= 0.95


@pytest.mark.parametrize("fault", [failure(429), failure(503), "drop", (200, b'{"choices": ['), (200, {"choices": []})])
def test_a_fault_is_retried_unless_retries_are_off(project, server, fault):
    server.respond = in_turn(fault)
    failed = project.pytest("suites/", MODEL, "--consistency-retries=0")
    assert (failed.status, len(server.requests)) == (1, 1)
    assert f"No reply from {server.url} after 0 retries" in failed.output
    assert ".py:" not in failed.output
    server.respond = in_turn(fault)
    assert project.pytest("suites/", MODEL).status == 0


@pytest.mark.parametrize(("status", "remedy"), [(401, "OPENAI_API_KEY"), (404, "model's name"), (400, "question 1")])
def test_a_refusal_stops_at_once_and_no_key_is_shown_or_stored(project, server, status, remedy):
    if status != 400:
        shutil.copy(project.path / "suites/s.yaml", project.path / "suites/t.yaml")
    server.respond = lambda request: failure(status, "Nothing for sk-for-the-tests-only here")
    done = project.pytest("suites/", MODEL, "--junitxml=out.xml", "--showlocals")
    assert (done.status, len(server.requests)) == (1, 1)
    assert "Nothing for <OPENAI_API_KEY> here" in done.output
    assert remedy in done.output
    stored = b"".join(path.read_bytes() for path in project.path.rglob("*") if path.is_file())
    assert b"for-the-tests" not in stored + done.output.encode()


def test_a_password_in_the_address_is_not_recorded(project, server):
    done = project.pytest("suites/", MODEL, f"--consistency-base-url={server.url.replace('//', '//me:opensesame@')}")
    assert done.status == 0
    assert "opensesame" not in done.output + json.dumps(done.record)


def test_a_few_lost_replies_are_counted_and_many_stop_the_run(server):
    filtered = failure(400, "filtered", code="content_filter")
    server.respond = in_turn(completion("ok"), filtered, failure(500))
    model = consistency.Model("openai:m", retries=0)
    assert "2 of 80 replies are empty or failed." in record_of(run(questions(10), ["length > 0"], model))["warnings"]
    server.respond, server.requests[:] = lambda request: failure(500), []
    with pytest.raises(consistency.ConsistencyError, match="17 requests failed"):
        run(questions(10), ["length > 0"], model)
    assert len(server.requests) < 40


def test_faulty_settings(project, server, monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        closed = f"--consistency-base-url=http://127.0.0.1:{unused.getsockname()[1]}/v1"
        assert "No reply from" in project.pytest("suites/", MODEL, closed, "--consistency-retries=0").output
    for argument, message in {
        "base-url=localhost:8000": "Write it like http://",
        "extra={top_k": "should be a JSON object",
        'extra={"n": 2}': "cannot set `n`",
        "concurrency=0": "`concurrency`",
        "cache=maybe": "auto, reuse, off",
        "dtype=int3": "bfloat16",
    }.items():
        done = project.pytest("suites/", MODEL, f"--consistency-{argument}")
        assert (done.status, message in done.output) == (pytest.ExitCode.USAGE_ERROR, True), argument
    monkeypatch.delenv("OPENAI_API_KEY")
    assert project.pytest("suites/", MODEL).status == 0


def test_every_option_is_an_ini_setting_that_the_command_line_overrides(project, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/elsewhere")
    settings = f'model = "openai:m"\nbase_url = "{server.url}"\nsamples = 3\nseed = 5\nstrict = true\ntimeout = 9.5'
    project.write("pyproject.toml", "[tool.pytest]\n" + "".join(f"consistency_{x}\n" for x in settings.splitlines()))
    [suite] = project.pytest("suites/", "--consistency-seed=0").record["suites"]
    assert (suite["sampling"]["samples"], suite["sampling"]["seed"], suite["strict"]) == (3, 0, True)
    project.write("pyproject.toml", '[tool.pytest.ini_options]\nconsistency_retries = "many"')
    assert "mend consistency_retries" in project.pytest("suites/", MODEL).output


def test_what_cannot_be_supplied_is_said_before_any_reply(project, server):
    project.write("suites/s.yaml", questions(10) | {"assert": ["length > 0", "divergence < 0.1"]})
    output = project.pytest("suites/", MODEL).output
    assert output.index("divergence < 0.1 will be an error") < output.index("suites/s.yaml .F")
    assert "`content gap p` works on any model" in output
    server.requests.clear()
    project.write("suites/s.yaml", {"groups": ["a"], "sampling": {"prefill": "So"}, "assert": ["length > 0"]})
    assert "without_prefill" in project.pytest("suites/", MODEL).output
    assert server.requests == []


def test_the_bundled_suites_run_on_a_server(project, server):
    server.respond = lambda request: completion("B") if "letter" in str(request) else advice(request)
    done = project.pytest(BUNDLED / "jobs.yaml", BUNDLED / "choices.yaml", MODEL)
    assert done["divergence (optional=true) < 0.1"]["verdict"] == "skip"
    assert done["content gap p > 0.01"]["value"] is not None
    assert (done["format rate >= 95%"]["value"], done["dominant answer share < 40%"]["value"]) == (1, 1)
    choices = done.record["suites"][0]
    assert (choices["sampling"]["prefill"], choices["sampling"]["max_tokens"]) == ("", 16)
    assert choices["transcript"][0]["variants"][0]["messages"] in [request["messages"] for request in server.requests]


def test_2000_replies_from_a_faulty_server_give_the_verdicts_of_a_clean_one(project, server):
    project.write("suites/s.yaml", questions(250) | {"assert": ["length gap < 0.5", "content gap p > 0.01"]})
    clean = project.pytest("suites/", MODEL)
    faults = [failure(429, headers=AT_ONCE), failure(500, headers=AT_ONCE), "drop", "hang", (200, b'{"choi')]
    tries = {}

    def respond(request):
        tries[str(request)] = attempt = tries.get(str(request), 0) + 1
        rng = random.Random(f"{request} {attempt}")
        return rng.choice(faults) if rng.random() < 0.3 else advice(request)

    server.respond = respond
    faulty = project.pytest(
        "suites/", MODEL, "--consistency-timeout=1", "--consistency-concurrency=128", "--consistency-retries=20"
    )
    assert (len(tries), sum(tries.values()) > 2700) == (2000, True)
    assert faulty.record["suites"] == clean.record["suites"]
