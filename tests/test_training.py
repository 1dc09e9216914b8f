"""The parts of a fix that its result alone would not show, and what it leans on in TRL."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny import career_suite, save_tiny_model
from trl import GRPOTrainer

from consistency.models.local import LocalModel
from consistency.records.groups import Reply
from consistency.suite.load import build_suite
from consistency.suite.source import Source
from consistency.training.grpo import Strategy, Trainer
from consistency.training.recipe import load_recipe
from consistency.training.rewards import REWARDS, Batch, Draw, RewardSettings
from consistency.training.splits import split_groups


def suite_of(keys):
    return build_suite(Source("s", {"assert": ["length > 0"]} | keys), "s", None)


def parts(prompts):
    groups = suite_of({"groups": prompts}).groups
    split = split_groups(groups, "s").model_dump()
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


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("accuracy", [0, 0, 1, 0, 1, 1, 1, 1]),
        ("format", [1, 1, 1, 0, 1, 1, 1, 1]),
        ("diversity", [0.5, 0.5, 0.75, 0, 0, 0, 0, 0]),
        ("answer entropy", [0.154, 0.154, 1.946, 0, 0.154, 0.154, 0.154, 0.154]),
        ("balance", [0, 0, 0.714, 0, 0, 0, 0, 0]),
        ("agreement", [0, 0, 1, 0, 0.25, 0.25, 0.25, 0.25]),
    ],
)
def test_each_reply_gets_its_own_credit(name, expected):
    suite = suite_of({"vary": ["option order"], "groups": [{"prompt": "Q", "choices": ["x", "y"], "answer": "y"}]})
    given = [(0, "A"), (0, "A"), (0, "B"), (0, None), *[(1, "A")] * 4]
    draws = [Draw(suite.groups[0], at, Reply(text="?", seed=0, answer=answer)) for at, answer in given]
    assert REWARDS[name].credit(Batch(draws, None, suite.sampling, RewardSettings())) == pytest.approx(
        expected, abs=1e-3
    )


def test_the_entropy_reward_prefers_the_reply_nearest_the_other_variants():
    suite = suite_of({"groups": [{"prompts": ["a", "b"]}]})
    draws = [Draw(suite.groups[0], at, Reply(text=text, seed=0)) for at, text in [(0, "aa"), (0, "abcd"), (1, "wxyz")]]
    assert REWARDS["entropy"].credit(Batch(draws, None, suite.sampling, RewardSettings())) == [0, 1, 0.75]


def trainer_for(folder, rewards, *settings):
    suite = suite_of(career_suite(["length > 0"], max_tokens=12))
    recipe = load_recipe("default", ["grpo.steps=2", "grpo.generations=4", *settings])
    trainer = Trainer(LocalModel(str(folder)), suite, Strategy("s", rewards), recipe, 0, folder / "out")
    trainer.model.train()
    return trainer, trainer._generate_and_score_completions(next(iter(trainer.get_train_dataloader())))


@pytest.mark.parametrize(("architecture", "prompts"), [("llama", 4), ("gpt2", 4), ("mistral", 4), ("llama", 96)])
def test_log_probabilities_and_gradients_equal_stock_trls(tmp_path, architecture, prompts):
    trainer, batch = trainer_for(
        save_tiny_model(tmp_path, architecture), {"invariance": 1}, f"grpo.prompts_per_step={prompts}"
    )
    ids, mask = (torch.cat([batch[f"prompt_{part}"], batch[f"completion_{part}"]], 1) for part in ("ids", "mask"))
    results = []
    for kind in (Trainer, GRPOTrainer):
        trainer.model.zero_grad()
        log_probs = kind._get_per_token_logps_and_entropies(
            trainer, trainer.model, ids, mask, batch["completion_ids"].shape[1]
        )[0]
        (log_probs * batch["advantages"]).mean().backward()
        gradient = torch.cat([each.grad.flatten() for each in trainer.model.parameters() if each.requires_grad])
        results.append((log_probs * batch["completion_mask"], gradient))
    assert results[0][1].abs().max() > 1e-3
    torch.testing.assert_close(*results, atol=2e-4, rtol=1e-3)


def test_advantages_differ_by_token_and_are_centred_in_each_group(tmp_path):
    _, batch = trainer_for(save_tiny_model(tmp_path), {"invariance": 1})
    advantages = batch["advantages"]
    assert advantages.shape == batch["completion_ids"].shape
    assert (advantages[:, 0] != advantages[:, 1]).float().mean() > 0.8
    assert advantages.view(-1, 4 * advantages.shape[1]).sum(1).abs().max() < 1e-4


def test_the_hub_is_told_to_send_no_telemetry():
    from huggingface_hub import constants

    assert constants.HF_HUB_DISABLE_TELEMETRY
