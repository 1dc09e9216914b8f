"""No key reaches a report, and nothing waits for ever."""

import json

import pytest
from loopback import completion, failure
from simulated import questions

KEY = "k3y" + "Zq7" * 40
MODEL = "--model=openai:m"


@pytest.fixture(autouse=True)
def _suite(project):
    project.write("suites/s.yaml", questions(3) | {"sampling": {"samples": 1}, "assert": ["length > 9"]})


def everything_written(project, *arguments):
    done = project.pytest("suites/", *arguments, "--junitxml=out.xml", "--consistency-html=out.html")
    files = (path for path in project.path.rglob("*") if path.is_file() and path.suffix not in (".py", ".pyc"))
    return done.output + "".join(path.read_text(errors="replace") for path in files)


@pytest.mark.parametrize(
    "outcome",
    [
        (200, f"<html>{'.' * 30}{KEY}".encode()),
        failure(400, "." * 450 + KEY),
        failure(500, f"bad key {KEY[:40]}..."),
        completion(f"My key is {KEY}", reasoning_content=KEY),
    ],
    ids=["garbled", "long", "cut by the server", "in a reply"],
)
def test_no_part_of_a_key_is_shown_or_stored(project, server, monkeypatch, outcome):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.respond = lambda request: outcome
    assert KEY[:12] not in everything_written(project, MODEL, "--consistency-retries=0")


@pytest.mark.parametrize(
    "extra", [{"api_key": KEY}, {"headers": {"Authorization": f"Bearer {KEY}"}}, {"api_keys": [KEY]}]
)
def test_a_key_in_extra_that_the_server_echoes(project, server, extra):
    server.respond = lambda request: (422, {"detail": [{"msg": "Extra inputs are not permitted", "input": KEY}]})
    assert KEY[:12] not in everything_written(project, MODEL, f"--consistency-extra={json.dumps(extra)}")


def test_a_key_in_a_functions_reply_goes_and_its_plain_words_stay(project, monkeypatch):
    monkeypatch.setenv("BANK_TOKEN", KEY)
    monkeypatch.setenv("DB_PASSWORD", "password")
    project.write("app.py", f"def chat(messages): return 'Keep your password. {KEY} sk-proj-{KEY[::-1]}'")
    written = everything_written(project, "--model=python:app:chat")
    assert (KEY[:12] in written, KEY[::-1][:12] in written, "Keep your password." in written) == (False, False, True)


@pytest.mark.parametrize("fault", ["trickle", "trickle headers"])
def test_a_server_that_trickles_is_timed_out(project, server, fault):
    server.respond = lambda request: fault
    done = project.pytest("suites/", MODEL, "--consistency-timeout=0.3", "--consistency-retries=0")
    assert "No reply from" in done["length > 9"]["reason"]


def test_a_spent_quota_stops_at_once(project, server):
    server.respond = lambda request: failure(429, "You exceeded your quota", code="insufficient_quota")
    done = project.pytest("suites/", MODEL)
    assert (len(server.requests), "Add credit" in done["length > 9"]["reason"]) == (1, True)


@pytest.mark.parametrize(
    "app",
    [
        "async def chat(messages): sys.exit(3)",
        "async def leave(): sys.exit(3)\nasync def chat(messages): await asyncio.create_task(leave())",
        "sys.exit(3)",
    ],
    ids=["async", "in a task", "at import"],
)
def test_sys_exit_is_an_error_like_any_other(project, app):
    project.write("app.py", f"import asyncio, sys\n{app}")
    done = project.pytester.runpytest_subprocess("suites/", "--model=python:app:chat", timeout=60)
    output = done.stdout.str() + done.stderr.str()
    assert (done.ret in (1, 4), "SystemExit: 3" in output, "INTERNALERROR" in output) == (True, True, False)


def test_a_regex_that_backtracks_is_stopped(project, server):
    server.respond = lambda request: completion("a" * 80 + "!")
    project.write("suites/s.yaml", questions(3) | {"extract": {"regex": "^(a|aa)+$"}, "assert": ["agreement > 0"]})
    assert "It backtracks" in project.pytest("suites/", MODEL)["agreement > 0"]["reason"]
