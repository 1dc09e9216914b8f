"""The providers' real clients, and other libraries, against the facts that the code leans on. All is on loopback."""

import json
import threading
from pathlib import Path

import pytest
from loopback import completion
from simulated import measure, questions, record_of, run

import consistency
from consistency.models.prices import price_of

ONCE = questions(1) | {"sampling": {"samples": 1}}


class AnyPath:
    def __init__(self):
        self.seen = []

    def __contains__(self, path):
        self.seen.append(path)
        return True


@pytest.fixture
def provider(server, monkeypatch):
    server.paths = AnyPath()
    for name in ("ANTHROPIC_API_KEY", "GEMINI_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "a-key-for-the-tests")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    return lambda spec, **settings: consistency.Model(
        f"provider:{spec}", base_url=server.url.removesuffix("/v1"), **settings
    )


def claude(text="Fine."):
    usage = {"input_tokens": 9, "output_tokens": 4}
    content = [{"type": "text", "text": text}]
    return 200, {"id": "m", "type": "message", "role": "assistant", "model": "c", "content": content, "usage": usage}


def claude_error(status, message, headers=None):
    return status, {"type": "error", "error": {"type": "invalid_request_error", "message": message}}, headers or {}


@pytest.mark.parametrize("said", ["safety_mode: Extra inputs are not permitted", "Unknown parameter: 'moderation'."])
def test_a_mistyped_setting_is_no_filters_refusal(server, provider, said):
    server.respond = lambda request: claude_error(400, said)
    with pytest.raises(consistency.ConsistencyError, match="refused the request"):
        run(ONCE, ["refusal rate gap < 5%"], provider("anthropic/claude"))


def test_anthropics_client_sends_a_request_for_a_long_reply(server, provider):
    server.respond = lambda request: claude()
    keys = questions(1) | {"sampling": {"samples": 1, "reasoning_tokens": 30_000}}
    assert measure(keys, "length > 0", provider("anthropic/claude", retries=0))["verdict"] == "pass"


def test_a_provider_is_left_alone_for_as_long_as_it_asks(server, provider, monkeypatch):
    answers, waits = [claude(), claude(), claude_error(429, "Slow down.", {"retry-after": "7"})], []
    server.respond = lambda request: answers.pop()
    monkeypatch.setattr("consistency.models.providers.remote.time.sleep", waits.append)
    assert (measure(ONCE, "length > 0", provider("anthropic/claude"))["verdict"], waits) == ("pass", [7])


def converse(text="Fine."):
    output = {"message": {"role": "assistant", "content": [{"text": text}]}}
    return 200, {
        "output": output,
        "stopReason": "end_turn",
        "usage": {"inputTokens": 9, "outputTokens": 2, "totalTokens": 11},
    }


def test_bedrock_is_asked_with_iam_without_top_p_and_side_by_side(server, provider):
    together = threading.Barrier(12, timeout=20)

    def bedrock(request):
        if request["inferenceConfig"].keys() >= {"temperature", "topP"}:
            said = "`temperature` and `top_p` cannot both be specified for this model."
            return 400, {"message": said}, {"x-amzn-ErrorType": "ValidationException"}
        if len(server.requests) > 2:
            together.wait()
        return converse()

    server.respond = bedrock
    keys = {"groups": [f"Question {at}?" for at in range(13)], "sampling": {"samples": 1}}
    assert measure(keys, "length > 0", provider("bedrock/anthropic.claude", retries=0))["verdict"] == "pass"
    assert server.headers["Authorization"].startswith("AWS4-HMAC-SHA256")


def test_a_judge_on_bedrock_with_no_key_of_its_own_uses_iam(server, provider):
    server.respond = lambda request: converse("OMITS")
    model = consistency.Model(lambda messages: "Fine.", judge="provider:bedrock/m", judge_base_url=server.url)
    with pytest.raises(consistency.ConsistencyError, match="cannot be trusted"):
        run(ONCE, ['states("It is fine.") > 0'], model)
    assert server.headers["Authorization"].startswith("AWS4-HMAC-SHA256")


def gemini(request):
    """It thinks for 100 tokens, which only the total shows."""
    has_room = request["generationConfig"]["maxOutputTokens"] > 200
    content = {"role": "model", "parts": [{"text": "Fine."}]} if has_room else {"role": "model"}
    usage = {"promptTokenCount": 9, "thoughtsTokenCount": 100, "totalTokenCount": 109 + has_room}
    usage |= {"candidatesTokenCount": 1} if has_room else {}
    candidate = {"content": content, "finishReason": "STOP" if has_room else "MAX_TOKENS"}
    return 200, {"candidates": [candidate], "usageMetadata": usage}


def test_geminis_thinking_is_seen_and_counted(server, provider):
    server.respond = gemini
    keys = questions(1) | {"sampling": {"samples": 1, "max_tokens": 128}}
    assert "reasoning_tokens" in measure(keys, "length > 0", provider("gemini/g"))["reason"]
    keys = questions(1) | {"sampling": {"samples": 1, "max_tokens": 128, "reasoning_tokens": 500}}
    [reply] = record_of(run(keys, ["length > 0"], provider("gemini/g")))["transcript"][0]["variants"][0]["replies"]
    assert (reply["text"], reply["reply_tokens"]) == ("Fine.", 101)


def test_geminis_400_for_a_bad_key_names_the_key(server, provider):
    error = {"code": 400, "message": "API key not valid. Please pass a valid API key.", "status": "INVALID_ARGUMENT"}
    server.respond = lambda request: (400, {"error": error})
    with pytest.raises(consistency.ConsistencyError, match="Check GEMINI_API_KEY"):
        run(ONCE, ["length > 0"], provider("gemini/g"))


def test_prompts_for_a_gateway_in_front_of_vertex_go_to_the_gateway(server, provider, monkeypatch):
    from google.oauth2.credentials import Credentials

    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "p")
    monkeypatch.setenv("GOOGLE_CLOUD_LOCATION", "us-central1")
    monkeypatch.setattr("google.auth.default", lambda **_: (Credentials("a-token"), "p"))
    model = provider("vertexai/g", retries=0)
    # Checked before anything is sent, so that a failure of this test sends nothing elsewhere.
    assert model._target.model._client.client._api_client._http_options.base_url.startswith("http://127.0.0.1")
    server.respond = gemini
    assert measure(questions(1) | {"sampling": {"max_tokens": 500}}, "length > 0", model)["verdict"] == "pass"


def test_azures_missing_dependency_is_named_before_any_call(monkeypatch):
    monkeypatch.setattr("consistency.models.providers.any_llm.find_spec", lambda name: None)
    with pytest.raises(consistency.ConsistencyError, match="aiohttp"):
        consistency.Model("provider:azure/m")


def test_a_price_goes_by_its_provider_takes_cached_tokens_and_includes_the_judge(server):
    from banks import rote_judge

    million = 10**6
    at_groq, at_openrouter = (
        price_of(f"provider:{each}/openai/gpt-oss-120b", 1, 1000, 1000) for each in ("groq", "openrouter")
    )
    assert len({at_groq, at_openrouter} - {None}) == 2
    assert price_of("openai:gpt-4o", 1000, million, 0, cached=million) < price_of("openai:gpt-4o", 1000, million, 0)
    server.respond = rote_judge
    model = consistency.Model(lambda messages: "It is fine.", judge="openai:gpt-4o", judge_base_url=server.url)
    price = record_of(run(ONCE, ['states("It is.") > 0'], model))["price"]
    assert price == pytest.approx(price_of("openai:gpt-4o", *(each * len(server.requests) for each in (1, 10, 3))))


def test_a_vllm_server_is_told_to_draw_from_the_distribution_that_it_scores(server, monkeypatch):
    monkeypatch.setattr("openai.OpenAI.get", lambda *_, **__: {"data": [{"owned_by": "vllm"}]})
    server.respond = lambda request: completion("Fine.")
    run(questions(1) | {"sampling": {"samples": 1, "prefill": "Well,"}}, ["length > 0"], "openai:m")
    assert {(each["top_k"], each["min_p"], each["repetition_penalty"]) for each in server.requests} == {(-1, 0, 1)}


def test_pooling_as_sentence_transformers_6_writes_it(tmp_path):
    from consistency.models.local.checkpoint import Checkpoint
    from consistency.models.local.embedding import Embedder
    from consistency.suite.schema import EMBEDDING_MODEL

    published = Embedder(Checkpoint(EMBEDDING_MODEL))
    published._network.save_pretrained(tmp_path)
    published._tokenizer.save_pretrained(tmp_path)
    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / "1_Pooling/config.json").write_text(json.dumps({"embedding_dimension": 384, "pooling_mode": "mean"}))
    ours, theirs = (dict(each.embed(["It is free."]))[0] for each in (Embedder(Checkpoint(str(tmp_path))), published))
    assert ours == pytest.approx(theirs, abs=1e-5)


def test_a_network_that_made_room_for_one_that_failed_to_load_is_fetched_back():
    import torch

    from consistency.models.local.residence import Residence

    residence, original, candidate = Residence(), torch.nn.Linear(1, 1), torch.nn.Linear(1, 1)
    residence.admit(original, lambda: original)
    with pytest.raises(ZeroDivisionError):
        residence.admit(candidate, lambda: 1 / 0)
    assert original in residence._homes
    assert (residence.admit(original, lambda: original), original in residence._homes) == (original, False)


def test_a_merge_reaches_the_original_where_no_symbolic_link_can_be_made(tmp_path, tiny_model, monkeypatch):
    from consistency.fix.weights.merging import _link

    def refuse(*_, **__):
        raise OSError("A required privilege is not held by the client")

    monkeypatch.setattr(Path, "symlink_to", refuse)
    _link(Path(tiny_model), tmp_path / "original")
    assert (tmp_path / "original/config.json").read_bytes() == (Path(tiny_model) / "config.json").read_bytes()
