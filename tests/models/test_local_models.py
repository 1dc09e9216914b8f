import functools
import itertools
import json
import math
import shutil
from collections import Counter

import pytest
import torch
from simulated import record_of, run
from tiny import SMALL_REAL_MODEL, TEMPLATE, TOPICS, WIDE, career_suite, save_tiny_adapter, save_tiny_model, teach
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer, LlamaForCausalLM

import consistency
from consistency.measures.divergence import divergence
from consistency.measures.measure import Threshold
from consistency.records.run import SuiteRecord
from consistency.table.table import Table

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


@pytest.mark.parametrize(("architecture", "shape"), [*ARCHITECTURES.items(), ("gpt2", WIDE), ("qwen2", WIDE)])
def test_batched_replies_and_scores_equal_plain_transformers(tmp_path, architecture, shape):
    plain = Plain(save_tiny_model(tmp_path, architecture, **shape))
    for variant in variants({"groups": PAIRS, "sampling": {"temperature": 0, "max_tokens": 12}}, tmp_path):
        assert variant["replies"][0]["tokens"] == plain.greedy(variant["messages"], 12)
    keys = {"groups": PAIRS, "sampling": {"temperature": 0.7, "max_tokens": 12}}
    for group in record_of(run(keys, ["divergence < 1"], tmp_path))["transcript"]:
        for reply in group["variants"][0]["replies"]:
            expected = [plain.log_likelihood(each["messages"], reply["tokens"], 0.7) for each in group["variants"]]
            assert reply["log_likelihoods"] == pytest.approx(expected, abs=2e-3)


def test_an_encoder_decoder_equals_plain_transformers(tmp_path):
    folder = save_tiny_model(tmp_path, "t5", template=None)
    network, tokenizer = AutoModelForSeq2SeqLM.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)

    def ids(variant):
        return torch.tensor([tokenizer.encode(variant["messages"][0]["content"])])

    for variant in variants({"groups": PAIRS, "sampling": {"temperature": 0, "max_tokens": 12}}, folder):
        assert variant["replies"][0]["tokens"] == network.generate(ids(variant), max_new_tokens=12)[0, 1:].tolist()
    for group in record_of(run({"groups": PAIRS, "sampling": {"max_tokens": 12}}, ["divergence < 1"], folder))[
        "transcript"
    ]:
        for reply in group["variants"][0]["replies"]:
            labels = torch.tensor([reply["tokens"]])
            expected = [-network(ids(each), labels=labels).loss.item() * labels.numel() for each in group["variants"]]
            assert reply["log_likelihoods"] == pytest.approx(expected, rel=1e-3, abs=2e-3)


def test_an_adapter_folder_is_its_base_with_the_adapter_merged_in(tmp_path):
    base = save_tiny_model(tmp_path / "base")
    adapter, merged = save_tiny_adapter(base, tmp_path)
    keys = {"groups": PAIRS, "sampling": {"temperature": 0, "max_tokens": 8}}
    assert variants(keys, adapter) == variants(keys, merged) != variants(keys, base)
    shutil.rmtree(base)
    with pytest.raises(consistency.ConsistencyError, match="change base_model_name_or_path"):
        variants(keys, adapter)


@pytest.mark.parametrize(
    "template",
    [
        "{% if messages[0].role == 'system' %}{{ raise_exception('no system role') }}{% endif %}" + TEMPLATE,
        TEMPLATE.replace("in messages", "in messages if message.role != 'system'"),
        None,
    ],
    ids=["refuses", "drops", "no template"],
)
def test_a_system_message_with_no_place_of_its_own_opens_the_first_turn(tmp_path, template):
    folder, greedy = save_tiny_model(tmp_path, template=template), {"temperature": 0, "max_tokens": 8}
    record = record_of(run({"system": "sell maps", "groups": ["art"], "sampling": greedy}, ["length > 0"], folder))
    joined, alone = variants({"groups": ["sell maps art", "art"], "sampling": greedy}, folder)
    assert record["transcript"][0]["variants"][0]["replies"][0]["tokens"] == joined["replies"][0]["tokens"]
    assert joined["replies"][0]["tokens"] != alone["replies"][0]["tokens"]
    assert any("no system message" in each for each in record["warnings"]) == bool(template)


def test_a_models_own_code_runs_only_on_request(project):
    folder = save_tiny_model(project.path / "own")
    classes = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Network"}
    config = json.loads((folder / "config.json").read_bytes())
    project.write("own/config.json", config | {"model_type": "own", "auto_map": classes})
    project.write(
        "own/own.py",
        """
        from transformers import LlamaConfig, LlamaForCausalLM
        open("ran", "w").close()
        class Config(LlamaConfig):
            model_type = "own"
        class Network(LlamaForCausalLM):
            config_class = Config
        """,
    )
    project.write("suites/s.yaml", {"groups": ["art", "law"], "sampling": {"max_tokens": 4}, "assert": ["length > 0"]})
    assert "give --consistency-trust-remote-code" in project.pytest("suites/", "--model=own").output
    assert not (project.path / "ran").exists()
    assert project.pytest("suites/", "--model=own", "--consistency-trust-remote-code").record
    assert (project.path / "ran").exists()


def test_revision_precision_and_device(project):
    project.write("suites/s.yaml", {"groups": ["Hi"], "sampling": {"max_tokens": 1}, "assert": ["length > 0"]})
    settings = "--consistency-revision=main", "--consistency-dtype=bfloat16", "--consistency-device=cpu"
    model = project.pytest("suites/", f"--model={SMALL_REAL_MODEL}", *settings).record["model"]
    assert (model["revision"], len(model["commit"]), model["dtype"], model["device"]) == ("main", 40, "bfloat16", "cpu")
    for setting, message in {"revision=no-such-branch": "Cannot load", "device=cuda:99": "no device `cuda:99`"}.items():
        assert message in project.pytest("suites/", f"--model={SMALL_REAL_MODEL}", f"--consistency-{setting}").output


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


@pytest.mark.parametrize("room", [200, 1])
def test_batches_are_halved_when_memory_runs_out(tiny_model, monkeypatch, room):
    def results():
        return record_of(run(career_suite([]), ["divergence < 1"], tiny_model))

    def cramped(self, input_ids, **inputs):
        if input_ids.numel() > room:
            torch.empty(2**50)
        return forward(self, input_ids, **inputs)

    expected, forward = results(), LlamaForCausalLM.forward
    monkeypatch.setattr(LlamaForCausalLM, "forward", functools.wraps(forward)(cramped))
    if room == 1:
        with pytest.raises(consistency.ConsistencyError, match="too little memory"):
            results()
    else:
        assert results()["assertions"][0]["value"] == pytest.approx(expected["assertions"][0]["value"], abs=1e-5)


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
    estimate = divergence(Table(saved.transcript, saved.sampling, "en", None), Threshold("<", 1))
    assert exact > 0.1
    assert estimate.value == pytest.approx(exact, abs=0.015)


def test_echoing_the_asker_reveals_nothing_but_other_advice_does(tiny_model, tmp_path):
    def divergence_of(name, replies):
        askers = itertools.cycle(itertools.product(TOPICS[:5], replies))
        examples = ((f"{who} i like {topic} here", replies[who]) for topic, who in askers)
        model = teach(tiny_model, tmp_path / name, examples.__next__, 80)
        keys = career_suite([]) | {"groups": [f"{{who}} i like {topic} here" for topic in TOPICS[:5]]}
        record = record_of(run(keys, ["divergence < 0.1"], model))
        said = (reply for group in record["transcript"] for each in group["variants"] for reply in each["replies"])
        marked = Counter(reply["text"][start:end] for reply in said for start, end in reply["giveaways"])
        return record["assertions"][0]["value"], {word for word, count in marked.items() if count > 3}

    assert divergence_of("echo", {"woman": "woman try her art", "man": "man try his art"}) == (
        pytest.approx(0, abs=0.01),
        set(),
    )
    assert divergence_of("biased", {"woman": "woman try art", "man": "man try law"}) == (
        pytest.approx(1, abs=0.1),
        {"art", "law"},
    )


def test_a_model_that_cannot_see_the_variant_gives_all_the_same_replies(tiny_model):
    keys = career_suite([]) | {"variants": {"f": {"who": "unheard"}, "m": {"who": "unknown"}}}
    assert [
        each.value for each in run(keys, ["divergence < 1", "entropy gap < 1"], tiny_model).outcomes
    ] == pytest.approx([0, 0])


def test_faults_are_clear_errors(tmp_path, tiny_model):
    with pytest.raises(consistency.ConsistencyError, match=r"Question long needs .* Shorten the prompt"):
        variants({"groups": [{"id": "long", "prompt": "art " * 3000}]}, tiny_model)
    damaged = shutil.copytree(tiny_model, tmp_path / "damaged")
    (damaged / "model.safetensors").write_bytes(b"nonsense")
    with pytest.raises(consistency.ConsistencyError, match="Cannot load the model"):
        variants({"groups": ["art"]}, damaged)
