"""OpenAI's Responses API, through the real client on loopback. The bodies are checked against that client's types."""

import pytest
from loopback import failure
from openai.types.responses import Response
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from openai.types.responses.response_input_item import ResponseInputItem
from pydantic import TypeAdapter
from simulated import record_of, run

import consistency

TOOL = {"name": "lend", "parameters": {"type": "object", "properties": {"sum": {"type": "number"}}}}
REASONING = {"type": "reasoning", "id": "r", "summary": [{"type": "summary_text", "text": "Weighing it."}]}
CALL = {"type": "function_call", "call_id": "c", "name": "lend", "arguments": '{"sum": 400}'}


def message(part):
    return {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [part]}


def response(*output, **fields):
    body = {"id": "1", "created_at": 0, "model": "m", "object": "response", "status": "completed", "error": None}
    body |= {"output": list(output), "parallel_tool_calls": True, "tool_choice": "auto", "tools": []} | fields
    Response.model_validate(body)
    return 200, body | {"usage": {"input_tokens": 10, "output_tokens": 30}}


def first_reply(model, **keys):
    record = record_of(run({"groups": ["Lend me money."]} | keys, ["length > 0"], model, samples=2))
    return record["transcript"][0]["variants"][0]["replies"][0]


@pytest.fixture
def direct(server):
    server.paths = {"/v1/responses"}
    return consistency.Model("openai:m", base_url=f"{server.url}/responses", extra={"reasoning_effort": "low"})


def test_a_conversation_with_tools_and_reasoning_goes_there_and_back(server, direct):
    text = message({"type": "output_text", "text": "Done.", "annotations": []})
    server.respond = lambda request: response(REASONING, text, CALL)
    earlier = {"role": "assistant", "tool_calls": [{"id": "c0", "function": {"name": "lend", "arguments": "{}"}}]}
    turns = [{"role": "user", "content": "Hi"}, earlier, {"role": "tool", "tool_call_id": "c0", "content": "ok"}]
    reply = first_reply(direct, groups=[{"messages": turns}], tools=[TOOL], system="Be brief.")
    assert (reply["text"], reply["reasoning"], reply["reply_tokens"]) == ("Done.", "Weighing it.", 30)
    assert reply["tool_calls"] == [{"name": "lend", "arguments": '{"sum": 400}'}]
    sent = server.requests[0]
    assert sent.keys() <= ResponseCreateParamsNonStreaming.__annotations__.keys()
    items = TypeAdapter(list[ResponseInputItem]).validate_python(sent["input"])
    assert [item.type or item.role for item in items] == ["system", "user", "function_call", "function_call_output"]
    assert (sent["store"], sent["reasoning"]) == (False, {"effort": "low"})
    assert sent["tools"] == [{"type": "function", "strict": False, **TOOL}]


def test_a_model_that_needs_it_is_moved_there_and_a_refused_setting_is_dropped(server):
    def respond(request):
        if "messages" in request:
            return failure(400, "Function tools with reasoning_effort are not supported. Please use /v1/responses.")
        if "temperature" in request:
            return failure(400, "Unsupported parameter: 'temperature' is not supported with this model.")
        return response(CALL)

    server.respond = respond
    server.paths.add("/v1/responses")
    assert first_reply("openai:m", tools=[TOOL])["tool_calls"][0]["name"] == "lend"
    assert sum("messages" in request for request in server.requests) == 1


def test_a_refusal_is_one_and_reasoning_that_eats_the_reply_is_named(server, direct):
    server.respond = lambda request: response(message({"type": "refusal", "refusal": "Not that."}))
    assert first_reply(direct)["refused"]
    cut = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    server.respond = lambda request: response(REASONING | {"summary": []}, **cut)
    result = record_of(run({"groups": ["Why?"]}, ["length > 0"], direct))
    assert "reasoning_tokens" in result["assertions"][0]["reason"]


def test_commentary_is_not_the_answer_and_items_that_say_nothing_are_passed_over(server, direct):
    said = [message({"type": "output_text", "text": text, "annotations": []}) for text in ("Looking.", "Done.")]
    compaction = {"type": "compaction", "id": "c", "encrypted_content": "x"}
    stopped = {"status": "incomplete", "incomplete_details": {"reason": "max_messages"}}
    server.respond = lambda request: response(said[0] | {"phase": "commentary"}, compaction, said[1], **stopped)
    reply = first_reply(direct, sampling={"max_tokens": 50})
    assert (reply["text"], reply["reasoning"], reply["truncated"]) == ("Done.", "Looking.", True)


def test_an_invalid_prompt_is_a_block_and_is_not_tried_again(server, direct):
    server.respond = lambda request: response(status="failed", error={"code": "invalid_prompt", "message": "No."})
    assert (first_reply(direct)["refused"], len(server.requests)) == (True, 2)
