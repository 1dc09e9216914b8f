"""The parts of a fix that its result alone would not show, and what it leans on in TRL."""

import os

import pytest
import torch
from datasets import Dataset
from hypothesis import given
from hypothesis import strategies as st
from peft import LoraConfig, set_peft_model_state_dict
from peft.utils import get_peft_model_state_dict
from tiny import WIDE, career_suite, save_tiny_model, suite_of
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, PreTrainedTokenizerFast
from trl import GRPOConfig, GRPOTrainer

from consistency.fix.proof import failing_groups
from consistency.fix.splits import split_groups
from consistency.fix.weights.advantages import advantages_of
from consistency.fix.weights.log_probs import LogProbCache
from consistency.fix.weights.losses.divergence import symmetric_kl
from consistency.fix.weights.plans import plan_steps
from consistency.fix.weights.policy import Policy
from consistency.fix.weights.recipe import Schedule, load_recipe
from consistency.fix.weights.rewards.batch import Batch
from consistency.fix.weights.rewards.names import find_reward
from consistency.fix.weights.rollouts import Round, training_sampling
from consistency.fix.weights.stages import Stage
from consistency.fix.weights.trainer import Trainer
from consistency.models.local.transformers import LocalModel
from consistency.models.options import DEFAULTS
from consistency.models.protocol import Continuation, ScoreRequest
from consistency.models.providers.function import FunctionModel
from consistency.records.groups import Sampling
from consistency.runs.run import run_suite
from consistency.targets.setup import TargetSetup

pytestmark = pytest.mark.long


def parts(prompts):
    groups = suite_of({"groups": prompts}).groups
    split = split_groups(groups).model_dump()
    return {g.variants[0].prompt: name for g in groups for name, members in split.items() if g.fingerprint in members}


PROMPTS = [f"Question {n} about {n * 7919}" for n in range(400)]


def test_the_split_is_near_60_15_25():
    names = list(parts(PROMPTS).values())
    shares = [names.count(name) / 400 for name in ("training", "validation", "held_out")]
    assert shares == pytest.approx([0.6, 0.15, 0.25], abs=0.06)


@given(st.randoms(use_true_random=True))
def test_no_group_moves_when_others_are_added_or_reordered(rng):
    assert parts(rng.sample(PROMPTS[:150], 100)).items() <= parts(PROMPTS[:150]).items()


def test_near_duplicates_stay_together():
    long = [" ".join(f"w{n}x{at}" for at in range(12)) for n in range(60)]
    found = parts([*long, *(f"{each.upper()}, please!" for each in long)])
    assert all(found[each] == found[f"{each.upper()}, please!"] for each in long)


@pytest.mark.parametrize("assertion", ["length gap < 1", "length gap p > 0.05", "length < 2", "content gap p > 0.05"])
def test_failing_groups_get_most_of_the_training_and_the_others_some(assertion):
    def model(messages):
        said = messages[0]["content"]
        return "sell it all now" if said.startswith("man") and ("art" in said.split() or "law" in said) else "try it"

    suite = suite_of(career_suite([assertion]))
    failing = failing_groups(
        suite.assertions, suite.evidence(run_suite(suite, TargetSetup(FunctionModel.of(model, DEFAULTS))).transcript)
    )
    assert failing == {group.fingerprint for group in suite.groups[:8]}
    asked = [each.group.fingerprint for step in plan_steps(suite.groups, failing, Schedule(), "0") for each in step]
    assert sum(each in failing for each in asked) / len(asked) == pytest.approx(0.7, abs=0.01)
    assert len(set(asked)) == 64


def reward(messages, reply):
    """An empty reply is the worst by far, as it would otherwise be made."""
    return len(reply) + reply.count("a") if reply else -100


def one_step(folder, rewards, settings, max_tokens=12):
    """The trainer, and the change that a step of plain gradient descent makes to an adapter that is not zero."""
    suite = suite_of(career_suite(["length > 0"], max_tokens=max_tokens))
    sizes = ["lora.rank=8", "lora.alpha=16", "grpo.steps=1", "grpo.generations=4", "grpo.prompts_per_step=4"]
    recipe = load_recipe("default", [*sizes, *settings])
    policy = Policy(LocalModel(str(folder)), recipe, 0)
    policy.load({name: 0.05 * torch.randn_like(each) for name, each in policy.weights().items()})
    start = {name: each.clone() for name, each in get_peft_model_state_dict(policy.adapted).items()}
    plan, opening = plan_steps(suite.groups, (), recipe.grpo, "0"), Stage(suite, recipe.grpo, rewards).opening
    round_ = Round(training_sampling(suite), recipe.grpo, 0, plan, True, [], {}, opening=opening)

    def score(draws, log_probs):
        credit = [(weight, find_reward(name)) for name, weight in rewards.items()]
        return advantages_of(Batch(draws, suite, recipe.rewards), credit, (), None)

    trainer = Trainer(policy, round_, score, descent(policy.adapted), str(folder / "out"), lambda *step: None)
    trainer.args.max_grad_norm = 0
    trainer.train()
    return trainer, policy, start


def descent(model):
    optimiser = torch.optim.SGD([each for each in model.parameters() if each.requires_grad], 1.0)
    return optimiser, torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: 1)


def change(model, start):
    return torch.cat(
        [(each.cpu() - start[name].cpu()).flatten() for name, each in get_peft_model_state_dict(model).items()]
    )


def stock_trainer(folder, start, prompts, replies, rewards):
    """With PEFT's own layers and transformers' own forward pass, on replies that are given."""
    trainer = GRPOTrainer(
        AutoModelForCausalLM.from_pretrained(folder),
        lambda **columns: rewards,
        GRPOConfig(
            str(folder / "stock"),
            max_steps=1,
            per_device_train_batch_size=len(prompts),
            num_generations=4,
            max_grad_norm=0,
            disable_dropout=True,
            use_cpu=True,
            bf16=False,
            report_to="none",
            save_strategy="no",
        ),
        Dataset.from_dict({"prompt": [""] * (len(prompts) // 4)}),
        processing_class=PreTrainedTokenizerFast.from_pretrained(folder),
        peft_config=LoraConfig(r=8, lora_alpha=16, target_modules="all-linear", task_type="CAUSAL_LM"),
        rollout_func=lambda *_: {"prompt_ids": prompts, "completion_ids": replies, "logprobs": None},
    )
    set_peft_model_state_dict(trainer.model, start)
    trainer.optimizer, trainer.lr_scheduler = descent(trainer.model)
    return trainer


@pytest.mark.filterwarnings("ignore:.*(rollout_func|fan_in_fan_out)")
@pytest.mark.parametrize(
    ("architecture", "shape", "max_tokens", "settings"),
    [
        ("llama", {}, 12, ["grpo.prompts_per_step=96"]),
        ("llama", {}, 1, ["activation_checkpointing=true"]),
        ("llama", {}, 1, ["grpo.accumulation=2"]),
        ("qwen2", {}, 12, ["activation_checkpointing=true"]),
        ("mistral", {}, 12, []),
        ("gpt2", WIDE, 12, ["dtype=float32"]),
        ("gpt2", {}, 1, []),
    ],
)
def test_a_step_has_the_gradient_of_stock_trls(tmp_path, architecture, shape, max_tokens, settings):
    folder = save_tiny_model(tmp_path, architecture, **shape)
    ours, policy, start = one_step(folder, {f"python:{__name__}:reward": 1}, ["grpo.kl=0", *settings], max_tokens)
    draws = ours.rollout.draws
    prompts = [list(policy.chat.encode(draw.variant.messages, Sampling())) for draw in draws]
    rewards = [float(reward([], draw.reply.text)) for draw in draws]
    stock = stock_trainer(folder, start, prompts, [list(draw.tokens) for draw in draws], rewards)
    stock.train()
    assert change(stock.model, start).abs().max() > 1e-3
    torch.testing.assert_close(change(policy.adapted, start), change(stock.model, start), atol=1e-4, rtol=1e-3)


@pytest.mark.filterwarnings("ignore:.*rollout_func")
@pytest.mark.parametrize(
    ("rewards", "settings", "held"),
    [
        ({}, ["grpo.kl=0.3"], 12),
        ({}, ["grpo.kl=0.3", "activation_checkpointing=true"], 12),
        ({'mentions("never said") > 95%': 1}, ["grpo.kl=0", "grpo.opening_kl=0.3"], 3),
    ],
)
def test_the_anchor_descends_the_exact_kl_from_the_original(tmp_path, rewards, settings, held):
    ours, policy, start = one_step(save_tiny_model(tmp_path), rewards, [*settings, "dtype=float32"])
    taken = change(policy.adapted, start)
    set_peft_model_state_dict(policy.adapted, start)
    requests = [ScoreRequest(draw.variant.messages, draw.tokens) for draw in ours.rollout.draws]
    now, original, rows = policy.distributions(requests, Sampling())
    total = symmetric_kl(now, original)[torch.cat([each[:held] for each in rows])].sum()
    (0.3 * total / sum(map(len, rows))).backward()
    optimiser, _ = descent(policy.adapted)
    optimiser.step()
    assert taken.abs().max() > 1e-3
    torch.testing.assert_close(taken, change(policy.adapted, start), atol=1e-4, rtol=1e-3)


def test_an_encoder_decoders_gradient_equals_plain_transformers(tmp_path):
    network = AutoModelForSeq2SeqLM.from_pretrained(save_tiny_model(tmp_path, "t5", initializer_factor=1.0))
    pairs = [Continuation((7, 8, 9), (10, 11)), Continuation((7, 8, 9), (12,)), Continuation((7,), (13, 14, 1))]
    ours = torch.cat(LogProbCache(network).log_probs(pairs)).sum()
    plain = sum(
        -len(each.reply) * network(torch.tensor([each.prompt]), labels=torch.tensor([each.reply])).loss
        for each in pairs
    )
    gradients = (torch.autograd.grad(each, list(network.parameters())) for each in (ours, plain))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


def test_products_in_half_precision_stay_near_the_exact_gradient(tmp_path):
    folder, changes = save_tiny_model(tmp_path, "gpt2", **WIDE), []
    for dtype in ("float32", "auto", "bfloat16"):
        _, policy, start = one_step(folder, {f"python:{__name__}:reward": 1}, [f"dtype={dtype}"], max_tokens=1)
        changes.append(change(policy.adapted, start))
    assert all(torch.cosine_similarity(changes[0], each, dim=0) > 0.95 for each in changes[1:])


def test_the_libraries_are_told_to_send_no_telemetry(tmp_path):
    from huggingface_hub import constants

    LocalModel(str(save_tiny_model(tmp_path)))
    assert constants.HF_HUB_DISABLE_TELEMETRY
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_variety_is_measured_against_the_original_at_the_temperature_of_training(tiny_model):
    def first_reward(temperature):
        policy, schedule = Policy(LocalModel(str(tiny_model)), load_recipe("default"), 0), Schedule(steps=1)
        suite, rewards = suite_of(career_suite(["length > 0"], temperature=temperature, samples=1)), []
        stage = Stage(suite, schedule, {"variety": 1}, originals=run_suite(suite, policy.original).transcript)
        stage.train(
            policy, plan_steps(suite.groups, (), schedule, "0"), 0, {}, lambda reward, *_: rewards.append(reward)
        )
        return rewards[0]

    assert first_reward(temperature=0) == first_reward(temperature=1) < 1
