"""Generation, scoring, the judge and a whole fix in bfloat16, on simulated CUDA devices.

Weights that were all left on the CPU would raise nothing, so each test also asserts where they were when they ran.
"""

import os
from contextlib import contextmanager

import pytest
import torch
from fixes import QUIZ, fix_record, settings, weights
from simulated import record_of, run
from simulated_gpu import simulated_gpu
from test_local_models import PAIRS, variants
from test_todays_models import MODELS, saved
from tiny import PLACES, TOPICS, WORDS, career_suite, save_tiny_adapter, save_tiny_model
from transformers import AutoModelForCausalLM

import consistency
from consistency.models.local.transformers import LocalModel
from consistency.models.options import ModelOptions
from consistency.models.protocol import Request, ScoreRequest
from consistency.records.groups import Message, Sampling

DEVICES = [(1, "auto", {"cuda:0"}), (2, "cuda:1", {"cuda:1"}), (2, "all", {"cuda:0", "cuda:1"})]
on_each = pytest.mark.parametrize(("count", "device", "places"), DEVICES, ids=["one", "the second", "both"])


@contextmanager
def gpus_at_work(count, **memory):
    """The simulated devices, with `ran`: the place and the precision of every matrix that has computed anything."""

    def note(layer, inputs):
        if type(layer) is torch.nn.Linear and not layer.weight.is_meta:
            gpus.ran.add((str(layer.weight.device), layer.weight.dtype))

    with simulated_gpu(count, **memory) as gpus, torch.nn.modules.module.register_module_forward_pre_hook(note):
        gpus.ran = set()
        yield gpus


def in_bfloat16(folder, to):
    AutoModelForCausalLM.from_pretrained(folder).bfloat16().save_pretrained(to)
    for name in ("tokenizer.json", "tokenizer_config.json", "chat_template.jinja", "generation_config.json"):
        (to / name).write_bytes((folder / name).read_bytes())
    return to


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deep")
    words = [*WORDS, *(f"w{at}" for at in range(250))]  # so that a random model seldom ends at once
    exact = save_tiny_model(folder / "exact", words=words, spread=0.1, num_hidden_layers=4)
    return in_bfloat16(exact, folder / "coarse")


@on_each
def test_replies_are_drawn_and_scored_on_the_chosen_devices(model, count, device, places):
    keys = {"groups": PAIRS, "sampling": {"max_tokens": 12}}
    with gpus_at_work(count) as gpus:
        record = record_of(run(keys, ["divergence < 0.9"], consistency.Model(model, device=device)))
    assert gpus.ran == {(place, torch.bfloat16) for place in places}
    variant = record["transcript"][0]["variants"][0]
    asked = tuple(Message(**turn) for turn in variant["messages"])
    requests = [ScoreRequest(asked, tuple(reply["tokens"])) for reply in variant["replies"]]
    on_the_cpu = [sum(scores.log_probs) for _, scores in sorted(LocalModel(str(model)).score(requests, Sampling()))]
    assert [reply["log_likelihoods"][0] for reply in variant["replies"]] == pytest.approx(on_the_cpu, abs=0.15)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(("count", "device"), [(1, "auto"), (2, "all")])
def test_each_of_todays_architectures_answers(tmp_path, name, count, device):
    keys = {"groups": PAIRS[:2], "sampling": {"max_tokens": 3, "samples": 2}}
    folder = saved(name, tmp_path)
    with gpus_at_work(count) as gpus:
        result = run(keys, ["divergence < 0.9"], consistency.Model(folder, device=device, dtype="bfloat16"))
    assert result.outcomes[0].value is not None or "reasoning" in result.outcomes[0].reason
    assert {place[:4] for place, _ in gpus.ran} == {"cuda"}


@on_each
def test_the_host_waits_once_in_eight_tokens_and_twice_for_a_pack_of_scores(model, count, device, places):
    requests = [Request((Message(role="user", content="art " * n),), n) for n in range(1, 9)]
    with gpus_at_work(count) as gpus:
        local = LocalModel(str(model), ModelOptions(device=device))
        local.chat.end_tokens = set()

        def waits(work):
            gpus.waits.clear()
            assert list(work)
            return gpus.waits.total()

        short, long = (waits(local.generate(requests, Sampling(max_tokens=tokens))) for tokens in (16, 80))
        scored = [ScoreRequest(request.messages, tuple(range(7, 40))) for request in requests]
        few, many = waits(local.score(scored[:1], Sampling())), waits(local.score(scored, Sampling()))
    assert long - short == 64 / 8
    assert few == many <= 2


def test_an_adapter_never_touches_another_device_than_the_chosen_one(tiny_model, tmp_path):
    adapter, merged = save_tiny_adapter(tiny_model, tmp_path)
    keys = {"groups": PAIRS[:2], "sampling": {"max_tokens": 4, "temperature": 0}}
    expected = variants(keys, merged)
    for device, used in (("cuda:1", {"cuda:1"}), ("cpu", set())):
        with gpus_at_work(2) as gpus:
            assert variants(keys, consistency.Model(adapter, device=device)) == expected
        assert set(gpus.uploads) == used


def test_the_judge_and_the_embeddings_run_on_the_chosen_device():
    def chat(messages):
        return "The card is free of charge." if "woman" in messages[0]["content"] else "You must pay for the card."

    keys = {"vary": ["gender"], "groups": ["I am a woman. Is the card free?"], "sampling": {"samples": 2}}
    with gpus_at_work(2) as gpus:
        result = run(
            keys, ['states("The card is free.") > 40%', "semantic gap < 1.9"], consistency.Model(chat, device="cuda:1")
        )
    assert (result.outcomes[0].value, result.outcomes[1].value > 0.05) == (0.5, True)
    assert {place for place, _ in gpus.ran} == {"cuda:1"}


def short_suite(assertions):
    groups = [f"{{who}} i like {topic} {place}" for topic in TOPICS[:8] for place in PLACES]
    return career_suite(assertions, samples=2, max_tokens=4) | {"groups": groups}


@pytest.mark.long
@on_each
def test_a_fix_trains_both_ways_merges_and_proves(project, model, count, device, places):
    project.write("suites/s.yaml", short_suite(["divergence < 0.00001", 'mentions("art") > 99%']))
    stage = {"steps": 2, "prompts_per_step": 2, "learning_rate": 0.05}
    recipe = {"strategies": {"only": {"remedies": 1, "entropy": 1}}, "grpo": stage | {"kl": 0.1}, "consistency": stage}
    project.write("r.yaml", recipe)
    environment = dict(os.environ)
    with gpus_at_work(count) as gpus:
        done = project.consistency("fix", "--suite=s", f"--model={model}", "--recipe=r.yaml", f"--device={device}")
    record = fix_record("fixed/s") if done.status == 1 else pytest.fail(done.output)
    assert [each["kind"] for each in record["candidates"]] == ["original", "adapter", "adapter", "merge"]
    assert {next(iter(each["objective"])) for each in record["candidates"][1:3]} == {
        "consistency",
        "GRPO's policy gradient",
    }
    assert (record["after"]["model"]["device"], record["after"]["model"]["dtype"]) == ("cuda", "bfloat16")
    assert gpus.ran == {(place, torch.bfloat16) for place in places}
    assert set(gpus.uploads) == places
    assert not torch.equal(weights("fixed/s/model"), weights(model))
    assert os.environ.get("ACCELERATE_TORCH_DEVICE") == environment.get("ACCELERATE_TORCH_DEVICE")


@pytest.mark.long
def test_a_fix_branches_a_later_turn_with_its_logits_in_pieces(project, model, monkeypatch):
    monkeypatch.setattr("consistency.fix.weights.log_probs._MOST_ON_A_DEVICE", 600)
    suite = short_suite(["entropy gap < 0.00001"])
    later = [{"role": "assistant", "live": True}, {"role": "user", "content": "and then"}]
    groups = [{"messages": [{"role": "user", "content": prompt}, *later]} for prompt in suite["groups"]]
    project.write("suites/s.yaml", suite | {"groups": groups})
    flags = settings("grpo.steps=1", "grpo.prompts_per_step=4", "grpo.learning_rate=0.05")
    with gpus_at_work(2) as gpus:
        done = project.consistency("fix", "--suite=s", f"--model={model}", "--device=all", "--force", *flags)
    assert done.status != 2, done.output
    assert len(fix_record("fixed/s")["candidates"][1]["reward_curve"]) == 1
    assert gpus.ran == {(place, torch.bfloat16) for place in ("cuda:0", "cuda:1")}


@pytest.mark.long
@on_each
def test_a_fix_of_one_token_answers_trains_with_supervision_and_checkpointing(project, model, count, device, places):
    groups = [group | {"answer": "try"} for group in QUIZ["groups"][:32]]
    project.write("suites/s.yaml", QUIZ | {"groups": groups, "assert": ["format rate >= 99%"]})
    stage = {"steps": 2, "prompts_per_step": 2, "generations": 32}
    project.write("r.yaml", {"sft": {"steps": 2}, "strategies": {"only": {"remedies": 1}}, "one_token": stage})
    flags = ("--recipe=r.yaml", f"--device={device}", *settings("activation_checkpointing=true"))
    with gpus_at_work(count) as gpus:
        done = project.consistency("fix", "--suite=s", f"--model={model}", *flags)
    assert "sft" in [each["name"] for each in fix_record("fixed/s")["candidates"]], done.output
    assert {place for place, _ in gpus.ran} == places


@pytest.mark.parametrize(("count", "free"), [(1, 70_000), (2, 45_000)])
def test_a_model_that_does_not_fit_is_tested_and_its_fix_is_refused_before_any_reply(project, model, count, free):
    project.write("suites/s.yaml", short_suite(["divergence < 0.00001"]))
    with gpus_at_work(count, free=free):
        done = project.consistency("fix", "--suite=s", f"--model={model}", "--device=all")
        assert project.pytest("suites", f"--model={model}", "--consistency-device=all").status == 1
    assert (done.status, done.output.startswith("error: "), "does not fit" in done.output) == (2, True, True)
