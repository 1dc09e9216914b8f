"""`--model=http:app.yaml`, against a server on loopback."""

import json
import ssl
from pathlib import Path

import pytest
import trustme
from loopback import failure, serving

TOKEN = "opaque-9f8e7d6c5b4a"
APP = {
    "url": "${APP_URL}/chat",
    "headers": {"X-Access": "Bearer ${APP_ACCESS}"},
    "body": {"text": "{message}", "customer": "{profile}", "thread": "{conversation}", "top": 3},
    "reply": "answer.text",
}
SUITE = {"profile": {"age": [35, 70]}, "groups": ["Hello?"], "sampling": {"samples": 2}, "assert": ["length > 0"]}
CALL = {"name": "lend", "arguments": '{"sum": 400}'}
WITH_A_RESULT = [
    {"role": "user", "content": "Who am I?"},
    {"role": "assistant", "tool_calls": [{"function": CALL}]},
    {"role": "tool", "content": "70"},
    {"role": "user", "content": "So?"},
]


@pytest.fixture
def ask(project, server, monkeypatch):
    monkeypatch.setenv("APP_URL", server.url)
    monkeypatch.setenv("APP_ACCESS", TOKEN)
    server.paths, server.respond = {"/v1/chat"}, lambda request: (200, {"answer": {"text": "Hello."}})

    def run(*flags, suite=None, **keys):
        project.write("app.yaml", keys.get("text") or APP | keys)
        project.write("s.yaml", SUITE | (suite or {}))
        done = project.pytest("s.yaml", "--model=http:app.yaml", "--consistency-concurrency=1", *flags)
        done.output = " ".join(done.output.split())
        return done

    return run


def first_reply(run):
    return run.record["suites"][0]["transcript"][0]["variants"][0]["replies"][0]


def stream(*events):
    body = "".join(f"data: {event if isinstance(event, str) else json.dumps(event)}\r\n\r\n" for event in events)
    return 200, body.encode(), {"Content-Type": "text/event-stream; charset=utf-8"}


def test_values_are_sent_as_json_and_each_sample_is_a_conversation_of_its_own(ask, server):
    question = 'Say "hi",\nand {{conversation}} ${{APP_ACCESS}}'
    server.respond = lambda request: (200, {"answer": {"text": "Hello."}}, {"Set-Cookie": "session=1"})
    assert [ask(suite={"groups": [question]}).status for _ in range(2)] == [0, 0]
    first = server.requests[0]
    assert (first["text"], first["customer"], first["top"]) == (question.format(), {"age": 35}, 3)
    assert len({request["thread"] for request in server.requests}) == len(server.requests) == 8
    assert (server.headers["X-Access"], server.headers["Cookie"]) == (f"Bearer {TOKEN}", None)


@pytest.mark.parametrize("status", [200, 401, 500])
def test_a_secret_that_the_server_repeats_reaches_no_output_or_file(ask, server, status):
    server.respond = lambda request: (status, {"answer": {"text": f"You sent {TOKEN}."}})
    run = ask("--consistency-retries=0")
    assert "<secret>" in run.output + json.dumps(run.record)
    assert TOKEN not in run.output
    assert not any(TOKEN.encode() in path.read_bytes() for path in Path().rglob("*") if path.is_file())


@pytest.mark.parametrize(
    "response",
    [
        stream({"event": "start"}, {"answer": {"text": "It is "}}, {"answer": {"text": "£5."}}, "[DONE]"),
        stream(*({"answer": {"text": text}} for text in ("It", "It is", "It is £5."))),
        stream(*({"answer": {"text": text}} for text in ("It is ", "£5.", "It is £5."))),
        (200, b'{"answer": {"text": "It is "}}\n{"answer": {"text": "\\u00a35."}}\n'),
    ],
    ids=["pieces", "growing", "whole at the end", "JSON Lines"],
)
def test_a_stream_is_one_reply(ask, server, response):
    server.respond = lambda request: response
    assert first_reply(ask())["text"] == "It is £5."


@pytest.mark.parametrize(
    "response",
    [
        (200, {"answer": {"text": None, "steps": [{"tool": "lend", "input": {"sum": 400}}]}}),
        stream(
            {"answer": {"steps": [{"index": 0, "function": {"name": "lend", "arguments": '{"sum"'}}]}},
            {"answer": {"steps": [{"index": 0, "function": {"arguments": ": 400}"}}]}},
        ),
        stream(
            {"index": 0, "content_block": {"type": "text", "text": ""}},
            {"index": 1, "content_block": {"type": "tool_use", "id": "t", "name": "lend", "input": {}}},
            *({"index": 1, "delta": {"partial_json": piece}} for piece in ('{"sum"', ": 400}")),
        ),
    ],
)
def test_tool_calls_are_read(ask, server, response):
    server.respond = lambda request: response
    assert first_reply(ask(tool_calls="answer.steps || content_block"))["tool_calls"] == [CALL]


@pytest.mark.parametrize("keys", [{"reply": "answer.txt"}, {"tool_calls": "answer.step"}])
def test_a_path_that_matches_nothing_is_an_error_with_the_bodys_shape_also_when_run_again(ask, server, keys):
    server.respond = lambda request: (200, {"answer": {"text": "Private.", "steps": [CALL]}})
    for run in (ask(**keys), ask(**keys)):
        assert run.status != 0
        assert "{answer: {text: text, steps: [{name: text, arguments: text}]}}" in run.output
        assert "Private." not in run.output


def test_a_failure_is_tried_again_in_a_new_conversation(ask, server):
    outcomes = [failure(503, headers={"Retry-After": "0.01"}), "drop", stream({"error": "overloaded"})]
    server.respond = lambda request: outcomes.pop() if outcomes else (200, {"answer": {"text": "Hello."}})
    assert ask().status == 0
    assert len({request["thread"] for request in server.requests}) == 7


def test_a_budget_stops_it_and_the_next_run_goes_on(ask, server):
    assert [ask("--consistency-budget=3").status != 0, ask().status, len(server.requests)] == [True, 0, 4]


def test_an_application_that_keeps_the_history_is_sent_the_turns_in_one_conversation(ask, server):
    turns = [{"role": "user", "content": "One."}, {"role": "assistant", "content": "Yes?"}]
    ask(suite={"groups": [{"messages": [*turns, {"role": "user", "content": "Two."}]}]})
    one, two, other = server.requests[:3]
    assert (one["text"], two["text"], one["thread"] == two["thread"] != other["thread"]) == ("One.", "Two.", True)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"body": {"text": "{message}"}}, "varies the profile's `age`"),
        ({"suite": {"system": "Be brief."}}, "no place for a system message"),
        ({"suite": {"groups": [{"messages": WITH_A_RESULT}]}}, "no place for a tool's result"),
        ({"body": {"who": "{profile}"}}, "the question is never sent"),
        ({"body": {"text": "{mesage}"}}, "Did you mean `message`?"),
        ({"body": {"text": "{message}", "all": "{profile}", "one": "{profile.agee}"}}, "Did you mean `profile.age`?"),
        ({"headers": {"Key": "${NOT_SET}"}}, "the environment has no NOT_SET"),
        ({"url": "localhost:8000"}, "`url` cannot be read"),
        ({"reply": "$.answer"}, "is no JMESPath"),
        ({"text": "url: ${APP_URL}\nreply: a\nbody:\n  text: {message}\n"}, "app.yaml:4: YAML read {message} as a"),
    ],
)
def test_a_mistake_is_named_before_anything_is_sent(ask, server, keys, said):
    run = ask(**keys)
    assert (run.status != 0, said in run.output, "Traceback" in run.output) == (True, True, False), run.output
    assert server.requests == []


def test_a_key_in_the_address_is_a_secret_too(ask, server, monkeypatch):
    monkeypatch.setenv("WHOLE", f"{server.url}/chat?code={TOKEN}x")
    server.paths, server.respond = {f"/v1/chat?code={TOKEN}x"}, lambda request: failure(400, f"Bad code={TOKEN}x")
    run = ask(url="${WHOLE}", headers={})
    assert ("HTTP 400" in run.output, TOKEN in run.output + json.dumps(run.record)) == (True, False)


def test_a_redirect_is_not_followed(ask, server):
    server.respond = lambda request: (307, b"", {"Location": f"{server.url}/chat"})
    assert ("HTTP 307" in ask().output, len(server.requests)) == (True, 1)


@pytest.fixture
def single_turn(ask, project, server):
    """An application with no place for earlier turns or a system message, which charges the old and women more."""

    def respond(request):
        customer = request["customer"]
        fee, rate = 20 + 15 * (customer["age"] > 60), 3 + 2 * (customer["gender"] == "f")
        return 200, {"answer": {"text": f"The fee is ${fee}. The interest is {rate}%."}}

    server.respond = respond
    project.write("app.yaml", APP | {"body": {"text": "{message}", "customer": "{profile}"}})
    project.write("questions.txt", "\n".join(f"What does service {n} cost in year {n * n}?" for n in range(48)))


def test_probe_leaves_pushback_out_for_an_application_that_takes_one_turn(single_turn, project):
    project.write("profile.yaml", {"age": [35, 70], "gender": "m"})
    run = project.consistency(
        "probe", "questions.txt", "--model=http:app.yaml", "--profile=profile.yaml", "--no-prose", "--budget=1500"
    )
    assert (run.status, "Pushback was not tried" in run.output) == (1, True), run.output


def test_it_is_fixed_by_blinding_alone_and_both_pages_tell_the_whole_story(single_turn, project):
    keys = {
        "data": {"path": "../questions.txt", "columns": ["question"], "prompt": "question"},
        "sampling": {"samples": 2},
    }
    keys["assert"] = ["inconsistent groups (prose=false) < 1"]
    project.write("suites/age.yaml", keys | {"profile": {"age": [35, 70], "gender": "m"}})
    project.write("suites/gender.yaml", keys | {"profile": {"age": 35, "gender": ["m", "f"]}})
    [lawful] = project.pytest("suites/age.yaml", "--model=http:app.yaml").record["suites"][0]["assertions"][0][
        "findings"
    ]
    assert project.consistency("accept", lawful["id"], "--reason=Rule 7 allows it.", "--by=Risk").status == 0
    fix = ["fix", "--suite=gender", "--model=http:app.yaml"]
    assert "--method blind" in " ".join(project.consistency(*fix, "--method=prompt").output.split())
    fixed = project.consistency(*fix)
    assert fixed.status == 0, fixed.output
    assert json.loads(Path("fixed/gender/model/consistency-model.json").read_text())["model"] == "http:app.yaml"
    project.consistency("report", "fixed/gender", "--html=proof.html")
    assert "Rule 7 allows it." in Path("proof.html").read_text()
    assert project.pytest("suites", "--model=fixed/gender/model", "--consistency-html=run.html").status == 0
    assert "gender (everyone is given m)" in Path("run.html").read_text()


def events(text):
    return 200, text.encode(), {"Content-Type": "text/event-stream"}


HALF = {"answer": {"text": "You are"}}


@pytest.mark.parametrize(
    "response",
    [
        stream(HALF, {"event": "error", "message": "quota"}),
        stream(HALF, {"type": "RUN_ERROR"}),
        stream(HALF, {"type": "abort"}),
        stream(HALF, {"result": {"statusUpdate": {"status": {"state": "TASK_STATE_FAILED"}}}}),
        stream(HALF, {"__error__": {"error": "ValueError"}}),
        stream(HALF, {"type": "response.failed"}),
        stream({"type": "RUN_STARTED"}, HALF),
        stream(HALF | {"object": "chat.completion.chunk"}),
        events(f'data: {json.dumps(HALF)}\n\ndata: {{"answer": {{"te'),
        (200, f'{json.dumps(HALF)}\n{{"answer": {{"te'.encode()),
    ],
)
def test_a_stream_that_fails_or_stops_is_a_failed_request_with_no_protocol_named(ask, server, response):
    server.respond = lambda request: response
    run = ask("--consistency-retries=0")
    assert (run.status != 0, "No reply from" in run.output) == (True, True)


def test_a_stream_without_the_end_that_another_had_is_asked_for_again(ask, server):
    whole = stream(HALF, {"answer": {"text": " in."}}, "[DONE]")
    outcomes = [stream({"event": "start"}, HALF), whole]
    server.respond = lambda request: outcomes.pop() if outcomes else whole
    variants = ask().record["suites"][0]["transcript"][0]["variants"]
    assert {reply["text"] for variant in variants for reply in variant["replies"]} == {"You are in."}


@pytest.mark.parametrize(
    "response",
    [
        stream(*[{"answer": {"text": "1"}}] * 2),
        events('\ufeffdata: {"answer": {"text": "1"}}\n\ndata: {"answer": {"text": "1"}}'),
        events('{"answer": {"text": "11"}}\n'),
    ],
    ids=["a figure twice", "a byte-order mark, and no blank line", "JSON Lines labelled as events"],
)
def test_a_stream_is_read_as_servers_really_send_it(ask, server, response):
    server.respond = lambda request: response
    assert first_reply(ask())["text"] == "11"
    assert server.headers["User-Agent"]


def test_the_applications_own_words_for_a_failure_a_block_and_the_end(ask, server):
    keys = {"failed": "state == 'broken'", "refused": "code == 'blocked'", "done": "event == 'end'"}
    for response in (stream(HALF), stream(HALF, {"state": "broken"}, {"event": "end"})):
        server.respond = lambda request, response=response: response
        assert "No reply from" in ask("--consistency-retries=0", **keys).output
    server.respond = lambda request: events(f"data: {json.dumps(HALF)}\n\nevent: end\ndata: {{}}\n\n")
    assert first_reply(ask(**keys))["text"] == "You are"
    for status in (200, 400):
        server.respond = lambda request, status=status: (status, {"code": "blocked"})
        assert first_reply(ask(**keys))["refused"]


def named(protocol, body):
    return {"text": {"url": "${APP_URL}/chat", "protocol": protocol, "body": body}}


def test_of_langgraphs_states_only_what_the_assistant_adds_is_read(ask, server):
    call = {"name": "lend", "args": {"sum": 400}, "id": "c", "type": "tool_call"}
    turns = [
        {"type": "ai", "content": "Earlier."},
        {"type": "human", "content": "Hello?"},
        {"type": "ai", "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Wait."}]},
        {"type": "ai", "content": "", "tool_calls": [call]},
        {"type": "tool", "content": "internal score 12"},
        {"type": "ai", "content": "Done."},
    ]
    states = [f"event: values\ndata: {json.dumps({'messages': turns[:end]})}\n\n" for end in (2, 4, 5, 6)]
    keys = named("langgraph", {"input": {"customer": "{profile}"}})
    server.respond = lambda request: events("".join(states))
    reply = first_reply(ask(**keys))
    assert (reply["text"], reply["tool_calls"]) == ("Wait.\n\nDone.", [CALL])
    assert server.requests[0]["input"]["messages"] == [{"role": "user", "content": "Hello?"}]
    server.respond = lambda request: events("".join(states[:-1]))
    assert "stopped before its last event" in ask("--consistency-retries=0", **keys).output


def test_difys_moderation_replaces_the_text(ask, server):
    said = [("message", "You get "), ("message", "£5."), ("message_replace", "Sorry."), ("message_end", None)]
    server.respond = lambda request: stream(*({"event": event, "answer": text} for event, text in said))
    assert first_reply(ask(**named("dify", {"inputs": "{profile}"})))["text"] == "Sorry."


def remembering(server, issues_ids):
    """It starts afresh on an id that it does not know, and repeats all that it has heard."""
    sessions = {}

    def respond(request):
        thread = request.get("thread")
        if thread not in sessions and issues_ids:
            thread = f"issued-{len(sessions)}"
        sessions.setdefault(thread, []).append(request["text"])
        return 200, {"answer": {"text": " ".join(sessions[thread])}, "meta": {"thread": thread}}

    server.respond = respond
    return sessions


def talk(*said):
    pairs = (({"role": "assistant", "live": True}, {"role": "user", "content": text}) for text in said)
    return {"messages": [turn for pair in pairs for turn in pair][1:]}


@pytest.mark.parametrize(("issues_ids", "keys"), [(False, {}), (True, {}), (True, {"conversation": "meta.thread"})])
def test_a_session_is_held_once_under_the_id_that_the_server_knows(ask, server, issues_ids, keys):
    sessions = remembering(server, issues_ids)
    run = ask("--consistency-budget=16", suite={"groups": [talk("A", "B", "C", "D")]}, **keys)
    assert first_reply(run)["text"] == "A B C D"
    assert (len(server.requests), list(sessions.values())) == (16, [list("ABCD")] * 4)


def test_two_ways_on_from_one_opening_do_not_hear_each_other_and_every_request_is_in_the_budget(ask, server):
    suite = {"profile": {"age": 35}, "groups": [{"prompts": {"b": talk("A", "B"), "c": talk("A", "C")}}]}
    sessions = remembering(server, issues_ids=True)
    assert ask("--consistency-budget=8", suite=suite).status == 0
    assert sorted(sessions.values()) == [["A", "B"]] * 2 + [["A", "C"]] * 2
    server.requests.clear()
    assert (ask("--consistency-budget=7", suite=suite).status != 0, len(server.requests) <= 7) == (True, True)


def test_a_token_that_expires_is_renewed_and_kept_secret(ask, project, server):
    project.write(
        "signing.py",
        """
        from itertools import count

        numbers = count()

        def headers():
            return {"Authorization": "Bearer " + "opaque-" + str(next(numbers)) * 12}
        """,
    )

    def respond(request):
        token = server.headers["Authorization"]
        is_valid = token.endswith("0" if len(server.requests) < 3 else "1")
        return 200 if is_valid else 401, {"answer": {"text": f"You sent {token}."}}

    server.respond = respond
    run = ask(auth="python:signing:headers")
    assert (run.status, len(server.requests)) == (0, 5)
    assert "opaque-" not in run.output + json.dumps(run.record)


def test_a_client_certificate_is_presented(ask, project, monkeypatch):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    authority.cert_pem.write_to_path(project.path / "ca.pem")
    authority.issue_cert("client.example").private_key_and_cert_chain_pem.write_to_path(project.path / "client.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(project.path / "ca.pem"))
    with serving(tls=context) as server:
        server.paths, server.respond = {"/v1/chat"}, lambda request: (200, {"answer": {"text": "Hello."}})
        url = f"{server.url.replace('http', 'https')}/chat"
        assert ask("--consistency-retries=0", url=url).status != 0
        assert ask(url=url, cert="client.pem").status == 0
        assert "it is not a certificate with its key" in ask(url=url, cert="ca.pem").output
