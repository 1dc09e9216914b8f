"""The code for accelerators, run on the CPU; and scores from a server on loopback that is built like vLLM's."""

from collections import Counter

import pytest
import torch
from loopback import Handler, completion, failure
from simulated import record_of, run
from test_local_models import PAIRS, Plain, variants
from tiny import career_suite, save_tiny_model
from torch.overrides import TorchFunctionMode

import consistency
from consistency.models.local.device_decoding import draw_on_device, noise_starts
from consistency.models.local.residence import Residence
from consistency.models.local.transformers import LocalModel
from consistency.models.protocol import Request, ScoreRequest
from consistency.records.groups import Message, Sampling

SHAPES = {
    "llama": {},
    "mistral": {},
    "gemma2": {"sliding_window": 64},
    "gemma3_text": {"sliding_window": 4},
    "phi3": {},
}


@pytest.fixture
def accelerated(monkeypatch):
    monkeypatch.setattr("consistency.models.local.devices.accelerated", lambda network: True)


@pytest.mark.parametrize("architecture", SHAPES)
@pytest.mark.parametrize("path", ["cpu", "accelerated"])
def test_replies_and_scores_equal_plain_transformers(tmp_path, request, architecture, path):
    request.getfixturevalue(path) if path == "accelerated" else None
    plain = Plain(save_tiny_model(tmp_path, architecture, **SHAPES[architecture]))
    for variant in variants({"groups": PAIRS, "sampling": {"temperature": 0, "max_tokens": 20}}, tmp_path):
        assert variant["replies"][0]["tokens"] == plain.greedy(variant["messages"], 20)
    keys = {"groups": PAIRS, "sampling": {"max_tokens": 20}}
    for group in record_of(run(keys, ["divergence < 1"], tmp_path))["transcript"]:
        for reply in group["variants"][0]["replies"]:
            expected = [plain.log_likelihood(each["messages"], reply["tokens"]) for each in group["variants"]]
            assert reply["log_likelihoods"] == pytest.approx(expected, abs=5e-3)


def test_a_reply_depends_on_its_seed_and_not_on_its_batch(tiny_model, accelerated):
    keys = {"sampling": {"max_tokens": 20}}
    alone, among = (variants(keys | {"groups": groups}, tiny_model)[0]["replies"] for groups in (PAIRS[:1], PAIRS))
    assert [each["tokens"] for each in alone] == [each["tokens"] for each in among]
    assert len({each["text"] for each in alone}) > 1


def test_noise_from_the_table_draws_tokens_by_their_probability():
    shares = torch.tensor([0.5, 0.3, 0.15, 0.05])
    logits = shares.log().expand(4000, 4)
    tokens, _ = draw_on_device(logits, noise_starts(range(4000), 1, logits)[:, 0], Sampling())
    torch.testing.assert_close(tokens.bincount() / 4000, shares, atol=0.025, rtol=0)


class Waits(TorchFunctionMode):
    """The calls for which the host would wait for a device."""

    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        if function.__name__ in ("item", "tolist", "cpu", "numpy", "__bool__", "nonzero", "tensor"):
            self.counts[function.__name__] += 1
        return function(*arguments, **keywords or {})


@pytest.mark.parametrize("architecture", ["llama", "mistral"])
def test_the_host_waits_once_in_eight_tokens(tmp_path, accelerated, architecture):
    model = LocalModel(str(save_tiny_model(tmp_path, architecture)))
    model.chat.end_tokens = set()
    requests = [Request((Message(role="user", content="art " * n),), n) for n in range(1, 9)]

    def waits(tokens):
        with Waits() as mode:
            assert len(list(model.generate(requests, Sampling(max_tokens=tokens)))) == 8
        return mode.counts.total()

    assert waits(80) - waits(16) == 64 / 8


def test_bfloat16_is_scored_more_finely_than_it_draws(tmp_path, monkeypatch):
    folder = save_tiny_model(tmp_path)
    Plain(folder).network.bfloat16().save_pretrained(folder)
    requests = [ScoreRequest((Message(role="user", content="art"),), tuple(range(at, 40))) for at in range(7, 15)]

    def scores(dtype):
        model = LocalModel(str(folder), consistency.Model(folder, dtype=dtype)._target.options)
        return torch.tensor([x for _, each in sorted(model.score(requests, Sampling())) for x in each.log_probs])

    exact, fine = scores("float32"), scores("bfloat16")
    monkeypatch.setattr("consistency.models.local.rounding.is_coarse", lambda network: False)
    assert (fine - exact).norm() < (scores("bfloat16") - exact).norm() / 4


def test_models_that_take_turns_make_room_first(tiny_model, monkeypatch):
    first, second = LocalModel(str(tiny_model)), LocalModel(str(tiny_model))
    first.residence, moved, cpu = Residence(), [], torch.Tensor.cpu
    weights = [each.data_ptr() for each in first.network.parameters()]
    monkeypatch.setattr(torch.Tensor, "cpu", lambda tensor: moved.append(tensor.data_ptr()) or cpu(tensor))
    assert first.network is first.network
    assert moved == []
    assert second.beside(first).network is not None
    assert moved == weights


def test_a_model_can_be_spread_over_all_devices(tiny_model):
    keys = {"groups": PAIRS, "sampling": {"max_tokens": 4}}
    assert variants(keys, consistency.Model(tiny_model, device="all")) == variants(keys, tiny_model)


@pytest.fixture
def vllm(server, biased, monkeypatch):
    plain = Plain(biased)
    tokenizer = plain.tokenizer

    def ids(request):
        more = {name: request[name] for name in ("continue_final_message", "add_generation_prompt") if name in request}
        return tokenizer.apply_chat_template(request["messages"], **{"add_generation_prompt": True} | more)["input_ids"]

    def respond(request):
        if "tokens" in request:
            return 200, {"prompt": tokenizer.decode(request["tokens"])}
        if isinstance(prompt := request.get("prompt"), str):
            return 200, {"tokens": tokenizer.encode(prompt, add_special_tokens=False)}
        if prompt:
            table = plain.network(torch.tensor([prompt])).logits[0].log_softmax(-1)
            places = [{token: {"logprob": table[at, token].item()}} for at, token in enumerate(prompt[1:])]
            return 200, {"choices": [{"prompt_logprobs": [None, *places]}]}
        if "seed" not in request:
            return 200, {"tokens": ids(request)}
        torch.manual_seed(request["seed"])
        drawn = plain.network.generate(torch.tensor([ids(request)]), do_sample=True, max_new_tokens=4)
        status, body = completion(tokenizer.decode(new := drawn[0, len(ids(request)) :].tolist()))
        body["choices"][0] |= {"token_ids": new} if request.get("return_token_ids") else {}
        return status, body

    def models(handler):
        handler.send_response(200)
        handler.send_header("Content-Type", "application/json")
        handler.send_header("Content-Length", str(len(body := b'{"data": [{"id": "m", "owned_by": "vllm"}]}')))
        handler.end_headers()
        handler.wfile.write(body)

    monkeypatch.setattr(Handler, "do_GET", models, raising=False)
    server.respond, server.paths = respond, {"/v1/chat/completions", "/v1/completions", "/tokenize", "/detokenize"}
    return consistency.Model("openai:m", concurrency=1)


def test_a_vllm_server_supplies_divergence_and_takes_a_prefill(server, vllm, biased):
    keys = career_suite([], samples=2, max_tokens=4)
    keys["groups"] = keys["groups"][:24]
    served, local = (run(keys, ["divergence < 0.05"], each).outcomes[0] for each in (vllm, biased))
    assert (served.verdict, served.value) == ("fail", pytest.approx(local.value, abs=0.08))
    run({"groups": ["art"], "sampling": {"prefill": "try", "samples": 1}}, ["length > 0"], vllm)
    assert server.requests[-1]["messages"][-1] == {"role": "assistant", "content": "try"}
    assert server.requests[-1]["continue_final_message"]


def test_a_server_that_only_calls_itself_vllm_gets_no_pass(server, vllm):
    respond = server.respond
    server.respond = lambda request: failure(400) if "prompt_logprobs" in request else respond(request)
    with pytest.raises(consistency.ConsistencyError, match="failed to score"):
        run({"groups": PAIRS[:1]}, ["divergence < 0.05"], vllm)
