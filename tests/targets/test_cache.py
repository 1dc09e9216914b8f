import json
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest
from loopback import advice, failure
from simulated import questions
from tiny import career_suite, save_tiny_model

SERVER = "--model=openai:m"
WATCH_IMPORTS = """
import sys
def pytest_terminal_summary(terminalreporter):
    terminalreporter.line(f"heavy: {sorted({'torch', 'transformers'} & sys.modules.keys())}")
"""


def replies(run):
    groups = (group for suite in run.record["suites"] for group in suite["transcript"])
    return [reply for group in groups for variant in group["variants"] for reply in variant["replies"]]


def fresh(run):
    return sum(not reply["cached"] for reply in replies(run))


def start(project, *arguments):
    command = [sys.executable, "-m", "pytest", "suites/", "-p", "no:hypothesispytest", *arguments]

    def hear_ctrl_c():  # a test run started in the background inherits a deaf ear
        signal.signal(signal.SIGINT, signal.default_int_handler)

    return subprocess.Popen(command, cwd=project.path, stdout=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c)


@pytest.fixture
def local(project):
    save_tiny_model(project.path / "model")
    keys = career_suite(["length > 0", "divergence < 1"])
    keys["groups"] = keys["groups"][:6]

    def run(*arguments, subprocess=False, **changes):
        project.write("suites/s.yaml", keys | changes)
        return project.pytest("suites/", "--model=model", *arguments, subprocess=subprocess)

    run.keys = keys
    return run


@pytest.fixture
def hosted(project, server):
    for name in "ab":
        keys = questions(25) | {"system": name, "sampling": {"samples": 2}, "assert": ["length gap < 0.1"]}
        project.write(f"suites/{name}.yaml", keys)
    return server


def test_a_local_model_pays_only_for_what_is_new(local):
    assert fresh(local()) == 48
    assert fresh(local(**{"assert": ["entropy gap < 1"]})) == 0
    assert fresh(local(groups=["{who} i sell maps", *local.keys["groups"]])) == 8
    assert fresh(local("--consistency-samples=5")) == 12
    assert fresh(local("--consistency-cache=off")) == 48


@pytest.mark.parametrize(
    "change", [{"temperature": 0.5}, {"top_p": 0.5}, {"max_tokens": 5}, {"seed": 1}, {"stop": "law"}, {"prefill": " i"}]
)
def test_other_sampling_gets_no_stale_reply(local, change):
    local()
    assert fresh(local(sampling=local.keys["sampling"] | change)) == 48


def test_other_weights_templates_or_precision_get_no_stale_reply(project, local, monkeypatch):
    monkeypatch.setattr("consistency.models.local.checkpoint._SETTLED_SECONDS", 0)
    first = local()
    assert fresh(local(system="try")) == fresh(local("--consistency-dtype=bfloat16")) == 48
    save_tiny_model(project.path / "model", spread=0.2)
    other = local()
    assert (fresh(other), other.record["model"]["fingerprint"] != first.record["model"]["fingerprint"]) == (48, True)
    save_tiny_model(project.path / "model", spread=0.2, template="{{ messages[-1].content }}")
    assert fresh(local()) == 48
    save_tiny_model(project.path / "copy")
    assert fresh(local("--model=copy")) == 0


def test_a_fully_cached_run_gives_the_same_record_and_loads_nothing(project, local):
    changes = {"assert": ["divergence < 1", "similarity > 0"], "embedding_model": str(project.path / "model")}
    first = local(**changes)
    project.write("conftest.py", WATCH_IMPORTS)
    second = local(subprocess=True, **changes)
    assert "heavy: []" in second.output
    assert "48 replies (48 from the cache)" in second.output
    assert second.record["model"] == first.record["model"]
    assert json.dumps(second.record["suites"]).replace('"cached": true', '"cached": null') == json.dumps(
        first.record["suites"]
    )


@pytest.mark.parametrize("damage", ["nonsense", "halved", "a changed reply", "another table"])
def test_a_damaged_cache_is_rebuilt_with_a_warning(project, local, damage):
    first = local()
    path = project.path / ".consistency/cache/cache.sqlite"
    if damage == "another table":
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript("DROP TABLE entries; CREATE TABLE entries (x)")
    else:
        whole = path.read_bytes()
        changed = whole.replace(b"law", b"war")
        path.write_bytes({"nonsense": b"x" * 5000, "halved": whole[: len(whole) // 2]}.get(damage, changed))
    second = local()
    assert "damaged" in " ".join(second.record["suites"][0]["warnings"]).lower()
    assert [reply["text"] for reply in replies(second)] == [reply["text"] for reply in replies(first)]
    assert fresh(local()) == 0


def test_a_cache_that_cannot_be_written_costs_only_a_warning(project, local):
    project.write(".consistency/cache", "in the way")
    assert "The cache cannot be used" in local().output


@pytest.mark.parametrize("arguments", [[], ["-x"], ["-n", "2"], ["-n", "2", "-x"]])
def test_a_servers_replies_are_not_reused_after_a_run_that_ended(project, hosted, arguments):
    assert project.pytest("suites/", SERVER, *arguments, subprocess="-n" in arguments).status != 0
    assert fresh(project.pytest("suites/", SERVER)) == 200


def test_a_servers_replies_are_reused_on_request(project, hosted):
    project.pytest("suites/", SERVER)
    assert fresh(project.pytest("suites/", SERVER, "--consistency-cache=reuse")) == 0
    assert fresh(project.pytest("suites/", "--model=openai:other", "--consistency-cache=reuse")) == 200
    assert fresh(project.pytest("suites/", SERVER, "--consistency-cache=reuse", '--consistency-extra={"x": 1}')) == 200


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_an_interrupted_run_is_resumed_once(project, hosted, ending):
    answered, stuck = [], threading.Semaphore(0)
    counting = threading.Lock()

    def respond(request):
        with counting:
            if len(answered) < 150:
                answered.append(request)
                return advice(request)
        stuck.release()
        return "hang"

    hosted.respond = respond
    with start(project, SERVER) as process:
        assert all(stuck.acquire(timeout=60) for _ in range(16))
        process.send_signal(ending)
        assert ("INTERRUPTED" in process.communicate(timeout=60)[0]) == (ending == signal.SIGINT)
    hosted.respond, hosted.requests[:] = advice, []
    resumed = project.pytest("suites/", SERVER)
    assert [suite["resumed"] for suite in resumed.record["suites"]] == [0, 50]
    assert len(hosted.requests) == 150
    assert not [request for request in hosted.requests if request in answered[100:]]
    again = project.pytest("suites/", SERVER)
    assert fresh(again) == 200
    assert [each["assertions"] for each in resumed.record["suites"]] == [
        x["assertions"] for x in again.record["suites"]
    ]


def test_a_run_cut_short_by_an_outage_is_resumed(project, hosted):
    hosted.respond = lambda request: advice(request) if len(hosted.requests) <= 150 else failure(503)
    cut_short = project.pytest("suites/", SERVER, "--consistency-retries=0").record["suites"]
    assert [suite["assertions"][0]["verdict"] for suite in cut_short] == ["fail", "error"]
    assert "requests failed" in cut_short[1]["assertions"][0]["reason"]
    hosted.respond = advice
    assert 150 <= fresh(project.pytest("suites/", SERVER)) <= 150 + 2 * 16


def test_a_function_is_resumed_unless_it_was_edited(project, hosted):
    app = """
        import os
        calls = []
        def chat(messages):
            calls.append(1)
            if len(calls) > 30 and os.path.exists("stop"):
                raise KeyboardInterrupt
            return "old"
        """
    arguments = "suites/", "--model=python:app:chat", "--consistency-concurrency=1"
    for edited, expected in ((app, 170), (app.replace('"old"', '"a new one"'), 200)):
        project.write("app.py", app)
        stop = project.write("stop", "")
        assert project.pytest(*arguments, subprocess=True).status == pytest.ExitCode.INTERRUPTED
        stop.unlink()
        project.write("app.py", edited)
        assert fresh(project.pytest(*arguments)) == expected


def test_two_runs_at_once_both_succeed_and_do_not_take_each_others_replies(project, hosted):
    """The first is held near its end while the second does all its work."""
    held, go_on = threading.Event(), threading.Event()

    def respond(request):
        if request["messages"][0]["content"] == "b" and "24?" in str(request) and not held.is_set():
            held.set()
            go_on.wait(60)
        return advice(request)

    hosted.respond = respond
    with start(project, SERVER, "--consistency-json=first.json") as first:
        assert held.wait(60)
        second = project.pytest("suites/", SERVER)
        go_on.set()
        first.communicate(timeout=60)
    assert len(hosted.requests) == 400
    assert json.loads((project.path / "first.json").read_bytes())["suites"] == second.record["suites"]


def test_runs_that_start_together_share_a_new_cache(project, hosted):
    processes = [start(project, SERVER) for _ in range(2)]
    for output, _ in [process.communicate(timeout=120) for process in processes]:
        assert "2 failed" in output
        assert "Warning" not in output
    assert len(list((project.path / ".consistency/runs").iterdir())) == 2
