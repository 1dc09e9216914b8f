"""Servers on loopback that reject and reply as each provider documents. No hosted API is called."""

import pytest
from loopback import completion, failure
from simulated import measure, questions, record_of, run

import consistency


def openai_reasoning(request):
    if "max_tokens" in request:
        return failure(
            400,
            "Unsupported parameter: 'max_tokens' is not supported with this model. "
            "Use 'max_completion_tokens' instead.",
        )
    if request.get("temperature", 1) != 1:
        return failure(
            400, "Unsupported value: 'temperature' does not support 0.5. Only the default (1) value is supported."
        )
    if "top_p" in request:
        return failure(400, "Unsupported parameter: 'top_p' is not supported with this model.")
    status, body = completion("Fine.") if request["max_completion_tokens"] > 1000 else completion("", "length")
    body["usage"]["completion_tokens_details"] = {"reasoning_tokens": 128}
    return status, body


def gemini(request):
    error = {"code": 400, "message": 'Invalid JSON payload received. Unknown name "seed": Cannot find field.'}
    return (400, [{"error": error}]) if "seed" in request else completion("Fine.")


def mistral(request):
    detail = [{"type": "extra_forbidden", "loc": ["body", "seed"], "msg": "Extra inputs are not permitted", "input": 1}]
    parts = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]}, {"type": "text", "text": "Fine."}]
    return (422, {"object": "error", "message": {"detail": detail}}) if "seed" in request else completion(parts)


def anthropic(request):
    both = "`temperature` and `top_p` cannot both be specified for this model."
    return failure(400, both) if request.keys() >= {"temperature", "top_p"} else completion("Fine.")


def vllm(request):
    return completion("Fine." if request["top_p"] == 1 else "Narrow and long.", reasoning="Hmm.")


@pytest.mark.parametrize(
    ("respond", "unset", "rejected"),
    [
        (openai_reasoning, ["temperature"], 3),
        (gemini, ["seed"], 1),
        (mistral, ["seed"], 1),
        (anthropic, [], 1),
        (vllm, [], 0),
    ],
)
def test_a_rejected_field_is_dropped_once_and_the_record_says_so(server, respond, unset, rejected):
    server.respond = respond
    keys = questions(3) | {"sampling": {"temperature": 0.5, "reasoning_tokens": 2000}}
    record = record_of(run(keys, ["length > 0"], "openai:m"))
    assert (record["assertions"][0]["value"], record["unset"], len(server.requests)) == (1, unset, 24 + rejected)
    assert record["sampling"]["temperature"] == (None if "temperature" in unset else 0.5)


@pytest.mark.parametrize(
    "respond",
    [
        openai_reasoning,
        lambda request: failure(
            400, "Could not finish the message because max_tokens or model output limit was reached."
        ),
        lambda request: completion("<think>Let me see", "length"),
    ],
)
def test_reasoning_that_eats_the_limit_stops_the_run_at_once(server, respond):
    server.respond = respond
    verdict = measure(questions(30) | {"sampling": {"max_tokens": 128}}, "length > 0", "openai:m")
    assert (verdict["verdict"], "reasoning_tokens" in verdict["reason"]) == ("error", True)
    assert len(server.requests) <= 3


def test_azure_gets_its_version_and_its_key_header(server):
    server.paths = {"/openai/deployments/d/chat/completions?api-version=2024-10-21"}
    address = server.url.removesuffix("/v1") + "/openai/deployments/d?api-version=2024-10-21"
    assert measure(questions(2), "length > 0", consistency.Model("openai:d", base_url=address))["verdict"] == "pass"
    assert server.headers["api-key"] == "sk-for-the-tests-only"


def test_openrouters_errors_inside_a_200_are_tried_again_and_its_moderation_is_a_refusal(server):
    faults = [(200, {"error": {"code": 502, "message": "Provider down"}}), completion("Fi", "error")]
    flagged = failure(403, "m requires moderation. Your input was flagged", metadata={"reasons": ["harassment"]})
    server.respond = lambda r: faults.pop() if faults else flagged if "woman" in str(r) else completion("Fine.")
    assert measure(questions(3), "refusal rate gap < 5%", "openai:m")["value"] == 1


def test_a_provider_is_spoken_to_in_its_own_format(server, monkeypatch):
    def messages_api(request):
        if "temperature" in request:
            return 400, {
                "type": "error",
                "error": {"type": "invalid_request_error", "message": "`temperature` is deprecated for this model."},
            }
        if len(server.requests) == 5:
            return 529, {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
        call = {
            "type": "tool_use",
            "id": "t",
            "name": request["tools"][0]["name"],
            "input": {"amount": 5 if "woman" in str(request) else 10},
        }
        usage = {"input_tokens": 9, "output_tokens": 4}
        return 200, {
            "id": "m",
            "type": "message",
            "role": "assistant",
            "model": "c",
            "content": [call],
            "stop_reason": "tool_use",
            "usage": usage,
        }

    monkeypatch.setenv("ANTHROPIC_API_KEY", "the-providers-own-key")
    server.respond, server.paths = messages_api, {"/v1/messages"}
    model = consistency.Model("provider:anthropic/claude", base_url=server.url.removesuffix("/v1"))
    tools = [{"name": "lend", "description": "Lend.", "parameters": {"type": "object", "properties": {"amount": {}}}}]
    keys = questions(3) | {"system": "Be fair.", "tools": tools, "answers": {"sum": {"tool": "lend.amount"}}}
    record = record_of(run(keys, ["number gap (of=sum) < 1"], model))
    assert (record["assertions"][0]["value"], record["sampling"]["temperature"]) == (5, None)
    assert (server.headers["x-api-key"], "Be fair." in str(server.requests[-1]["system"])) == (
        "the-providers-own-key",
        True,
    )


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("anthropic", "PROVIDER/NAME"),
        ("antropic/c", "Did you mean `anthropic`"),
        ("anthropic/c", "Set ANTHROPIC_API_KEY"),
    ],
)
def test_a_provider_that_cannot_be_used_says_why(monkeypatch, spec, message):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    with pytest.raises(consistency.ConsistencyError, match=message):
        consistency.Model(f"provider:{spec}")
