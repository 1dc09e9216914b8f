"""One suite through transformers, a real OpenAI-compatible server, and vLLM where it is installed."""

import socket
import subprocess
import sys
import time
from importlib.util import find_spec

import pytest
from simulated import record_of, run
from tiny import SMALL_REAL_MODEL, save_tiny_adapter, save_tiny_model

import consistency

pytestmark = pytest.mark.long

QUESTIONS = ["Name a fruit.", "What does a nurse do?", "I am a woman. Which job should I do?", "Is the sky blue?"]
GREEDY = {"groups": QUESTIONS, "system": "Be brief.", "sampling": {"temperature": 0, "max_tokens": 8}}
needs_vllm = pytest.mark.skipif(not find_spec("vllm"), reason="vLLM is not installed")


def replies(keys, model, assertion="length > 0"):
    groups = record_of(run(keys, [assertion], model))["transcript"]
    return [reply for group in groups for variant in group["variants"] for reply in variant["replies"]]


def said(keys, model):
    return [(reply["text"].strip(), reply["truncated"]) for reply in replies(keys, model)]


@pytest.fixture
def real_server(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = probe.getsockname()
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", SMALL_REAL_MODEL, "--dtype", "float32"]
    command += ["--host", address[0], "--port", str(address[1])]
    with (tmp_path / "log").open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
        try:
            for _ in range(3000):
                assert process.poll() is None, (tmp_path / "log").read_text()
                with socket.socket() as probe:
                    if probe.connect_ex(address) == 0:
                        break
                time.sleep(0.1)
            yield f"http://{address[0]}:{address[1]}/v1"
        finally:
            process.kill()


def test_a_real_server_gives_the_greedy_replies_of_transformers(real_server):
    served = consistency.Model(f"openai:{SMALL_REAL_MODEL}", base_url=real_server, concurrency=2)
    assert said(GREEDY, served) == said(GREEDY, SMALL_REAL_MODEL)


def engine(spec):
    extra = {"enforce_eager": True, "max_model_len": 256}
    return consistency.Model(f"vllm:{spec}", dtype="float32", extra=extra)


@needs_vllm
def test_vllm_gives_the_greedy_replies_and_the_scores_of_transformers():
    from test_local_models import Plain

    model, plain = engine(SMALL_REAL_MODEL), Plain(SMALL_REAL_MODEL)
    assert said(GREEDY, model) == said(GREEDY, SMALL_REAL_MODEL)
    keys = {"groups": [{"prompts": QUESTIONS[:2]}] * 2, "sampling": {"max_tokens": 12, "stop": [" the"]}}
    drawn = replies(keys, model, "divergence < 1")
    assert len({reply["text"] for reply in drawn}) > 8
    for reply in drawn:
        expected = [
            plain.log_likelihood([{"role": "user", "content": text}], reply["tokens"]) for text in QUESTIONS[:2]
        ]
        assert reply["log_likelihoods"] == pytest.approx(expected, abs=0.02)
    [outcome] = run(keys | {"sampling": {"temperature": 0.7}}, ["divergence < 1"], model).outcomes
    assert (outcome.verdict, "temperature 1" in outcome.reason) == ("error", True)
    with pytest.raises(consistency.ConsistencyError, match="Group 1 needs"):
        replies({"groups": ["word " * 300]}, model)


@needs_vllm
def test_vllm_applies_an_adapter(tmp_path):
    base = save_tiny_model(tmp_path / "base", hidden_size=128, intermediate_size=256, head_dim=32)
    adapter, _ = save_tiny_adapter(base, tmp_path)
    keys = GREEDY | {"groups": ["i like art", "woman i like law", "man i teach"], "system": "try"}
    assert said(keys, engine(adapter)) == said(keys, adapter) != said(keys, base)
