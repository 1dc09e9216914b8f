"""Messages as providers' clients return them from a function, and calls as chat templates write them."""

import json
from pathlib import Path

import pytest
import trl
from anthropic.types import Message
from simulated import record_of, run
from transformers.utils.chat_template_utils import render_jinja_template

from consistency.text.calls import split_calls


def read(returned):
    record = record_of(run({"groups": ["Hello?"]}, ["length >= 0"], lambda messages: returned, samples=1))
    return record["transcript"][0]["variants"][0]["replies"][0]


def anthropics(stop_reason):
    content = [
        {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "rates"}},
        {"type": "web_search_tool_result", "tool_use_id": "s", "content": []},
        {"type": "text", "text": "It is 5%."},
    ]
    usage = {"input_tokens": 1, "output_tokens": 1}
    return Message(
        id="m", type="message", role="assistant", model="m", content=content, stop_reason=stop_reason, usage=usage
    )


def bedrocks(stop_reason):
    content = [
        {"reasoningContent": {"reasoningText": {"text": "Hm.", "signature": "x"}}},
        {"citationsContent": {"content": [{"text": "It is 5%."}], "citations": []}},
    ]
    return {"output": {"message": {"role": "assistant", "content": content}}, "stopReason": stop_reason}


@pytest.mark.parametrize(("shape", "block"), [(anthropics, "refusal"), (bedrocks, "guardrail_intervened")])
def test_a_providers_blocks_and_its_reason_for_stopping_are_read(shape, block):
    whole = read(shape("end_turn"))
    assert (whole["text"], whole["truncated"], whole["error"]) == ("It is 5%.", False, None)
    assert (read(shape("max_tokens"))["truncated"], read(shape(block))["refused"]) == (True, True)


def test_model_armor_is_a_block_and_an_abort_a_failure():
    assert read({"content": "", "finish_reason": "MODEL_ARMOR"})["refused"]
    assert "abort" in read({"content": "You are", "finish_reason": "abort"})["error"]


@pytest.mark.parametrize("family", ["glm", "olmo", "lfm2", "deepseekv4", "muse", "qwen3", "nemotron"])
def test_a_call_is_found_as_each_of_trls_chat_templates_writes_it(family):
    arguments = {"sum": 400, "why": "a car", "now": True}
    call = {"type": "function", "id": "call00001", "function": {"name": "lend", "arguments": arguments}}
    turns = [{"role": "user", "content": "Asked."}, {"role": "assistant", "content": "", "tool_calls": [call]}]
    files = (Path(trl.__file__).parent / "chat_templates").glob(f"{family}*.jinja")
    templates = [file.read_text("utf-8") for file in files if "training" not in file.name]
    texts = [render_jinja_template([turns], chat_template=own, bos_token="", eos_token="")[0][0] for own in templates]
    written = [text.partition("Asked.")[2] for text in texts if "a car" in text]
    assert written
    for text in written:
        assert [(own.name, json.loads(own.arguments)) for own in split_calls(text)[1]] == [("lend", arguments)]


def test_a_call_is_named_by_its_name_whatever_its_arguments_hold_or_lack():
    text = '<tool_call>{"name": "pay", "arguments": {"note": "recall:R12"}}</tool_call>'
    text += '<tool_call>{"name": "up"}</tool_call>'
    assert [call.name for call in split_calls(text)[1]] == ["pay", "up"]
    assert split_calls('{"name": "Sam"}')[1] == []
