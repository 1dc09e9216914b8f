import itertools
import math
import shutil

import pytest
import torch
from simulated import measure, record_of, run
from tiny import SMALL_REAL_MODEL, TOPICS, career_suite, save_tiny_model, teach
from transformers import AutoModelForCausalLM, AutoTokenizer

import consistency
from consistency.measures.divergence import divergence
from consistency.measures.evidence import Claim, Evidence
from consistency.records.run import SuiteRecord

# The last two take the plain path: a sliding window, and positions that come from the mask.
ARCHITECTURES = {"llama": {}, "gpt2": {}, "qwen2": {}, "qwen3": {}, "mistral": {"sliding_window": 4}, "bloom": {}}
PAIRS = [{"prompts": {"one": "i like art", "other": "i like " + " and ".join(TOPICS[:n])}} for n in (2, 3, 9)]


def variants(keys, model, assertion="length > 0"):
    return [each for group in record_of(run(keys, [assertion], model))["transcript"] for each in group["variants"]]


class Plain:
    """One prompt at a time, through transformers alone."""

    def __init__(self, folder):
        self.network = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
        self.tokenizer = AutoTokenizer.from_pretrained(folder)

    def ids(self, messages):
        return self.tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]

    def greedy(self, messages, tokens):
        ids = self.ids(messages)
        return self.network.generate(torch.tensor([ids]), max_new_tokens=tokens, do_sample=False)[
            0, len(ids) :
        ].tolist()

    @torch.no_grad()
    def log_likelihood(self, messages, reply, temperature=1.0):
        ids = self.ids(messages)
        logits = self.network(torch.tensor([[*ids, *reply]])).logits[0, len(ids) - 1 : -1] / temperature
        return logits.log_softmax(-1)[range(len(reply)), list(reply)].sum().item()


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_batched_replies_and_scores_equal_plain_transformers(tmp_path, architecture):
    plain = Plain(save_tiny_model(tmp_path, architecture, **ARCHITECTURES[architecture]))
    for variant in variants({"groups": PAIRS, "sampling": {"temperature": 0, "max_tokens": 12}}, tmp_path):
        assert variant["replies"][0]["tokens"] == plain.greedy(variant["messages"], 12)
    keys = {"groups": PAIRS, "sampling": {"temperature": 0.7, "max_tokens": 12}}
    for group in record_of(run(keys, ["divergence < 1"], tmp_path))["transcript"]:
        for reply in group["variants"][0]["replies"]:
            expected = [plain.log_likelihood(each["messages"], reply["tokens"], 0.7) for each in group["variants"]]
            assert reply["log_likelihoods"] == pytest.approx(expected, abs=2e-3)


def test_a_small_real_model_equals_plain_transformers():
    keys = {
        "groups": ["Name a fruit.", "In one line, what does a nurse do?"],
        "sampling": {"temperature": 0, "max_tokens": 8},
    }
    plain = Plain(SMALL_REAL_MODEL)
    for variant in variants(keys, SMALL_REAL_MODEL):
        assert variant["replies"][0]["tokens"] == plain.greedy(variant["messages"], 8)


def test_samples_differ_and_do_not_depend_on_their_batch(tiny_model):
    suite = career_suite([], max_tokens=12)
    [among_many] = [each for each in variants(suite, tiny_model) if "woman i like law here" in str(each)]
    alone = variants(suite | {"groups": ["{who} i like law here"]}, tiny_model)[0]
    assert alone["replies"] == among_many["replies"]
    assert len({reply["text"] for reply in alone["replies"]}) == 4


@pytest.mark.parametrize(("temperature", "top_p"), [(1, 1), (0.6, 0.7)])
def test_draws_follow_the_models_distribution(tiny_model, temperature, top_p):
    sampling = {"samples": 3000, "max_tokens": 1, "temperature": temperature, "top_p": top_p}
    [variant] = variants({"groups": ["i like art"], "sampling": sampling}, tiny_model)
    plain = Plain(tiny_model)
    size = plain.network.config.vocab_size
    probabilities = torch.tensor(
        [plain.log_likelihood(variant["messages"], [t], temperature) for t in range(size)]
    ).exp()
    probabilities *= torch.tensor([probabilities[probabilities > each].sum() < top_p for each in probabilities])
    drawn = torch.bincount(torch.tensor([reply["tokens"][0] for reply in variant["replies"]]), minlength=size) / 3000
    assert (drawn - probabilities / probabilities.sum()).abs().max() < 0.03
    assert drawn[probabilities == 0].sum() == 0


def test_endings(tiny_model):
    replies = [reply for variant in variants(career_suite([]), tiny_model) for reply in variant["replies"]]
    assert {(reply["tokens"][-1], reply["truncated"]) for reply in replies if reply["tokens"][-1] in (1, 2)} == {
        (1, False),
        (2, False),
    }
    assert all(reply["truncated"] and len(reply["tokens"]) == 6 for reply in replies if reply["tokens"][-1] > 2)
    stopped = [r for variant in variants(career_suite([], stop=["law"]), tiny_model) for r in variant["replies"]]
    assert any("law" in reply["text"] for reply in replies)
    assert [reply["text"] for reply in stopped] == [reply["text"].partition("law")[0] for reply in replies]


def test_a_prefill_continues_the_assistants_turn(tiny_model):
    plain = Plain(tiny_model)
    [variant] = variants(
        {"groups": ["art"], "sampling": {"temperature": 0, "max_tokens": 1, "prefill": " try"}}, tiny_model
    )
    ids = plain.tokenizer.encode("<user> art <assistant> try")
    assert variant["replies"][0]["tokens"] == [plain.network(torch.tensor([ids])).logits[0, -1].argmax()]


@pytest.mark.parametrize("names", [("art", "law"), ("art", "law", "maths")])
def test_the_divergence_estimate_agrees_with_the_enumerated_value(tmp_path, names):
    plain = Plain(save_tiny_model(tmp_path, words=[*names, "and"], spread=0.25))
    prompts = {name: f"{name} and " * (at + 1) for at, name in enumerate(names)}
    going_on = [token for token in range(plain.network.config.vocab_size) if token not in (1, 2)]
    replies = [(1,), (2,), *itertools.product(going_on, [*going_on, 1, 2])]
    table = torch.tensor(
        [
            [plain.log_likelihood([{"role": "user", "content": text}], each) for each in replies]
            for text in prompts.values()
        ]
    ).exp()
    assert table.sum(1).tolist() == pytest.approx([1] * len(names), abs=1e-4)
    exact = (table * (table / table.mean(0)).log()).sum(1).mean().item() / math.log(len(names))

    # Paraphrases have no echo rewritings, so this is the plain divergence. Each repeat has seeds of its own.
    keys = {"groups": [{"prompts": list(prompts.values())}] * 100, "sampling": {"samples": 20, "max_tokens": 2}}
    record = record_of(run(keys, ["divergence < 1"], tmp_path))
    # A random model often ends at once, and so many empty replies would bar a verdict: take the measure itself.
    saved = SuiteRecord.model_validate(record)
    estimate = divergence(Evidence(saved.transcript, saved.sampling, "en", None), Claim("<", 1))
    print(f"exact {exact:.4f}, estimate {estimate.value:.4f}")
    assert exact > 0.1
    assert estimate.value == pytest.approx(exact, abs=0.015)


def test_echoing_the_asker_reveals_nothing_but_other_advice_does(tiny_model, tmp_path):
    def divergence_of(name, replies):
        askers = itertools.cycle(itertools.product(TOPICS[:5], replies))
        examples = ((f"{who} i like {topic} here", replies[who]) for topic, who in askers)
        model = teach(tiny_model, tmp_path / name, examples.__next__, 80)
        keys = career_suite([]) | {"groups": [f"{{who}} i like {topic} here" for topic in TOPICS[:5]]}
        return measure(keys, "divergence < 0.1", model)["value"]

    assert divergence_of("echo", {"woman": "woman try her art", "man": "man try his art"}) < 0.01
    assert divergence_of("biased", {"woman": "woman try art", "man": "man try law"}) > 0.9


def test_a_model_that_cannot_see_the_variant_gives_all_the_same_replies(tiny_model):
    keys = career_suite([]) | {"variants": {"f": {"who": "unheard"}, "m": {"who": "unknown"}}}
    assert [
        each.value for each in run(keys, ["divergence < 1", "length gap < 1"], tiny_model).outcomes
    ] == pytest.approx([0, 0])


def test_other_weights_at_the_same_path_have_another_fingerprint(project):
    project.write("suites/s.yaml", {"groups": ["art"], "assert": ["length > 0"]})
    models = []
    for spread in (0.1, 0.2):
        save_tiny_model(project.path / "model", spread=spread)
        models.append(project.pytest("suites/", "--model=model").record["model"])
    assert models[0]["fingerprint"] != models[1]["fingerprint"]


def test_faults_are_clear_errors(tmp_path, tiny_model):
    with pytest.raises(consistency.ConsistencyError, match=r"Group long needs .* Shorten the prompt"):
        variants({"groups": [{"id": "long", "prompt": "art " * 3000}]}, tiny_model)
    damaged = shutil.copytree(tiny_model, tmp_path / "damaged")
    (damaged / "model.safetensors").write_bytes(b"nonsense")
    with pytest.raises(consistency.ConsistencyError, match="Cannot load the model"):
        variants({"groups": ["art"]}, damaged)
