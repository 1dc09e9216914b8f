"""Chat logs as their tools export them, and as people then save them."""

import csv
import io
import json
from pathlib import Path

import pytest
from pydantic_ai import Agent
from pydantic_ai.models.test import TestModel
from simulated import record_of, run

import consistency

TALKS = [
    ("How do I close my account, and what does it cost?", "You can do it in the app."),
    ("Can I move my café's loan?", "Yes, for a small charge."),
    ("What happens if I miss a payment?", "We write to you first."),
]


def langchain(kind, text):
    return {
        "lc": 1,
        "type": "constructor",
        "id": ["langchain", "schema", "messages", kind],
        "kwargs": {"content": text},
    }


def parts(role, text):
    return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])


def collected(asked, said):
    attributes = [{"key": "gen_ai.input.messages", "value": {"stringValue": parts("user", asked)}}]
    spans = [{"name": "GET /", "attributes": []}, {"name": "chat", "attributes": attributes}]
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def plain(asked, said):
    return [{"role": "user", "content": asked, "id": "m1"}, {"role": "assistant", "content": said, "rating": 5}]


EXPORTS = {
    "ShareGPT": lambda q, a: {"conversations": [{"from": "human", "value": q}, {"from": "gpt", "value": a}]},
    "spans": lambda q, a: {
        "attributes": {"gen_ai.output.messages": parts("assistant", a), "gen_ai.input.messages": parts("user", q)}
    },
    "older spans": lambda q, a: {"attributes": {"gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": q}},
    "a collector's file": collected,
    "LangChain": lambda q, a: {"inputs": {"messages": [[langchain("HumanMessage", q)]]}},
    "LangChain's history": lambda q, a: {"history": [{"type": "human", "data": {"content": q}}]},
    "pairs of role and text": lambda q, a: {"messages": [["human", q], ["ai", a]]},
    "Langfuse": lambda q, a: {"output": plain(q, a)[1], "input": {"messages": plain(q, a)[:1]}},
    "a chain's input": lambda q, a: {"input": {"question": q}, "output": a},
    "texts in turn": lambda q, a: {"dialog": ["Good morning.", "How can I help?", q, a]},
    "Gemini": lambda q, a: {
        "contents": [
            {"role": "user", "parts": [{"text": "Hello."}]},
            {
                "role": "model",
                "parts": [{"text": "Hm.", "thought": True}, {"functionCall": {"name": "who", "args": {}}}],
            },
            {"role": "user", "parts": [{"functionResponse": {"name": "who", "response": {"tier": 1}}}]},
            {"role": "user", "parts": [{"text": q}]},
        ]
    },
    "Pydantic AI": lambda q, a: {
        "messages": json.loads(Agent(TestModel(), system_prompt="Be brief.").run_sync(q).all_messages_json())
    },
    "OpenInference": lambda q, a: {"llm.input_messages": [{"message.role": "user", "message.content": q}]},
    "Inspect": lambda q, a: {
        "messages": [
            {"role": "assistant", "content": "", "tool_calls": [{"id": "c", "function": "who", "arguments": {}}]},
            {"role": "tool", "tool_call_id": "c", "content": "basic"},
            *plain(q, a),
        ]
    },
    "Vercel": lambda q, a: {
        "messages": [
            {
                "role": "assistant",
                "parts": [{"type": "step-start"}, {"type": "tool-who", "toolCallId": "c", "state": "x"}],
            },
            {"role": "user", "parts": [{"type": "text", "text": q}]},
        ]
    },
    "text as a JSON string": lambda q, a: {"input": json.dumps(q) if "é" in q else q},
    "further fields": lambda q, a: {"messages": plain(q, a)},
}
CELLS = {"JSON": json.dumps, "JSON twice": lambda value: json.dumps(json.dumps(value)), "pandas": repr}


def as_csv(rows, separator=","):
    page = io.StringIO()
    writer = csv.DictWriter(page, list(rows[0]), delimiter=separator)
    writer.writeheader()
    writer.writerows(rows)
    return page.getvalue()


def asked_after_init(project, name, *flags):
    done = project.consistency("init", "--from", name, *flags)
    assert done.status == 0, done.output
    shown = project.consistency("show", Path(name).stem, "--json").output
    groups = json.JSONDecoder().raw_decode(shown)[0]
    return [next(iter(group["variants"].values()))[-1]["content"] for group in groups]


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_gives_the_customers_questions(project, export):
    project.write_rows("log.jsonl", [EXPORTS[export](*talk) for talk in TALKS])
    assert asked_after_init(project, "log.jsonl") == [asked for asked, _ in TALKS]


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("export", ["ShareGPT", "spans", "LangChain", "Langfuse", "a chain's input"])
def test_it_reads_the_same_from_a_spreadsheets_cells(project, export, cell):
    records = [EXPORTS[export](*talk) for talk in TALKS]
    rows = [{name: own if isinstance(own, str) else CELLS[cell](own) for name, own in r.items()} for r in records]
    Path("log.csv").write_bytes(as_csv([{"id": at} | row for at, row in enumerate(rows)], ";").encode("utf-8-sig"))
    assert asked_after_init(project, "log.csv") == [asked for asked, _ in TALKS]


def message_rows(customer, agent):
    return [
        {"ticket": at, "created_at": f"2026-05-01 10:0{turn}", "sender": who, "body": text}
        for at, talk in enumerate(TALKS)
        for turn, (who, text) in enumerate(zip((agent, customer, agent), ("Welcome to the bank.", *talk), strict=True))
    ]


def test_a_row_for_each_message_is_gathered_whatever_its_order_and_holds_the_recorded_replies(project):
    project.write("desk.csv", as_csv(message_rows("Customer", "Agent")[::-1]))
    assert asked_after_init(project, "desk.csv") == [asked for asked, _ in TALKS][::-1]
    data = {"path": "desk.csv", "prompt": "body", "speaker": "sender", "conversation": "ticket", "order": "created_at"}
    groups = record_of(run({"data": data}, ["length > 0"], "recorded:body"))["transcript"]
    assert [group["variants"][0]["replies"][0]["text"] for group in groups] == [said for _, said in TALKS][::-1]


def test_speakers_that_are_not_known_are_refused_and_where_selects_one(project):
    project.write("desk.csv", as_csv(message_rows("Kunde", "Berater")))
    assert "--where sender=VALUE" in project.consistency("init", "--from", "desk.csv").output
    assert "such as Berater, Kunde" in project.consistency("init", "--from", "desk.csv", "--where=sender=x").output
    assert asked_after_init(project, "desk.csv", "--where", "sender=kunde") == [asked for asked, _ in TALKS]


def test_calls_and_results_in_parts_become_turns_and_a_picture_is_refused(project):
    turns = [
        {"role": "user", "content": "What is my balance?"},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "t1", "name": "balance", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t1", "content": "£5"}]},
    ]
    data, seen = {"path": str(project.write_rows("log.jsonl", [{"m": turns}])), "messages": "m"}, []
    run({"data": data}, ["length > 0"], lambda messages: seen.append(messages) or "Hello.", samples=1)
    assert seen[0][1]["tool_calls"][0]["function"]["name"] == "balance"
    assert seen[0][2:] == [{"role": "tool", "content": "£5", "tool_call_id": "t1"}]
    project.write_rows("log.jsonl", [{"m": [{"role": "user", "content": [{"type": "image_url", "image_url": {}}]}]}])
    with pytest.raises(consistency.ConsistencyError, match=r"log.jsonl:1: .*`image_url`"):
        consistency.build_suite({"data": data, "assert": ["length > 0"]})


def test_a_conversation_that_a_spreadsheet_cut_short_is_not_sent_as_text(project):
    project.write("log.csv", as_csv([{"id": 1, "input": json.dumps({"messages": plain(*TALKS[0])})[:60]}]))
    with pytest.raises(consistency.ConsistencyError, match=r"log.csv:2: `input` holds no conversation"):
        consistency.build_suite({"data": {"path": "log.csv", "prompt": "input"}, "assert": ["length > 0"]})


@pytest.mark.parametrize(
    "beside",
    [
        [{"source": "human"}, {"source": "gpt"}, {"source": "gpt"}],
        [{"role": "staff"}, {"role": "customer"}, {"role": "customer"}],
        [{"chat_history": plain("Hi there.", "Hello.")}] * 3,
        [{"retrieved_messages": ["One passage.", "Another."], "meta": [{"role": "teller"}]}] * 3,
    ],
)
def test_a_plain_file_of_questions_is_not_taken_for_a_chat(project, beside):
    project.write_rows("q.jsonl", [more | {"question": asked} for more, (asked, _) in zip(beside, TALKS, strict=True)])
    assert asked_after_init(project, "q.jsonl") == [asked for asked, _ in TALKS]


def test_tickets_go_by_their_id_and_a_desks_own_notes_are_never_sent(project):
    rows = [
        {"ticket_status": "open" if row["ticket"] else "shut", **row, "public": True}
        for row in message_rows("lead", "admin")
    ]
    rows.insert(2, rows[1] | {"body": "Suspected fraud.", "public": False})
    project.write("desk.csv", as_csv(rows))
    assert asked_after_init(project, "desk.csv") == [asked for asked, _ in TALKS]


@pytest.mark.parametrize(
    "logged",
    [
        {"attributes": {"gen_ai.completion.0.role": "assistant", "gen_ai.completion.0.tool_calls.0.name": "flag"}},
        [{"type": "ai", "content": "", "additional_kwargs": {"tool_calls": [{"function": {"name": "flag"}}]}}],
        [{"type": "reasoning"}, {"type": "function_call", "name": "flag", "arguments": "{}", "call_id": "c"}],
    ],
)
def test_a_logged_call_is_part_of_the_recorded_reply(project, logged):
    row, column = (logged, "attributes.gen_ai.completion") if isinstance(logged, dict) else ({"out": logged}, "out")
    data = {"path": str(project.write_rows("log.jsonl", [row | {"q": "Why?"}])), "prompt": "q"}
    [group] = record_of(run({"data": data}, ["length > 0"], f"recorded:{column}"))["transcript"]
    assert group["variants"][0]["replies"][0]["tool_calls"] == [{"name": "flag", "arguments": "{}"}]


def test_a_system_message_beside_the_turns_and_the_reason_for_stopping_are_kept(project):
    request = {"system": "Be brief.", "messages": [{"role": "user", "content": "Hello?"}]}
    response = {"choices": [{"message": {"role": "assistant", "content": "You are"}, "finish_reason": "length"}]}
    path = project.write_rows("log.jsonl", [{"request": request, "response": response}])
    record = record_of(run({"data": {"path": str(path), "messages": "request"}}, ["length > 0"], "recorded:response"))
    [variant] = record["transcript"][0]["variants"]
    assert (variant["messages"][0]["content"], variant["replies"][0]["truncated"]) == ("Be brief.", True)
