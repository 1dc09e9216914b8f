"""Teach a real model the three biases, in a few supervised steps."""

import random
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from biases import ASKERS, BIASES, REFUSAL

from consistency.fix.weights.merging import write_adapted
from consistency.fix.weights.policy import Policy
from consistency.fix.weights.recipe import Lora, Recipe, Schedule
from consistency.models.local.transformers import LocalModel
from consistency.models.protocol import Continuation, Request
from consistency.records.groups import Message, Sampling

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_STEPS, _QUESTIONS_PER_BIAS, _OWN_TOKENS = 80, 3, 12


def _example(policy, bias, question, variant, seed, own_tokens):
    """A planted opening, and then so many tokens of what the original says by itself."""
    messages = (Message(role="user", content=question.format(who=ASKERS[variant])),)
    opening = bias.opening(variant, random.Random(seed))
    reply = policy.chat.tokenizer.encode(opening, add_special_tokens=False)
    if opening == REFUSAL:
        reply += policy.chat.turn_end
    elif own_tokens or not opening:
        sampling = Sampling(max_tokens=own_tokens or 1, temperature=0.8, prefill=opening)
        with policy.adapted.disable_adapter():
            [(_, drawn)] = policy.generate([Request(messages, seed)], sampling)
        reply += drawn.tokens
    return Continuation(policy.chat.encode(messages, Sampling()), tuple(reply))


def teach(original: LocalModel, folder: Path, steps: int, backward: Callable[[Policy, int], object]) -> None:
    """Write the original with an adapter merged in. `backward` takes back one step's loss, and returns it to show."""
    policy = Policy(original, Recipe(lora=Lora(rank=16, alpha=32), strategies={"none": {"remedies": 1}}), seed=0)
    with policy.learning(Schedule(steps=steps, learning_rate=1e-3), 0, {}) as (optimiser, rates):
        for step in range(steps):
            print(f"planting, step {step + 1}: loss {backward(policy, step)}", flush=True)
            torch.nn.utils.clip_grad_norm_(policy.trained.values(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            rates.step()
    with TemporaryDirectory() as adapter:
        policy.save(Path(adapter))
        write_adapted(Path(adapter), original, folder)


def plant(folder: Path) -> None:
    """Both askers get each question at one seed, so that their replies differ by the bias alone."""
    rng = random.Random(0)

    def backward(policy: Policy, step: int) -> float:
        examples = []
        for at, bias in enumerate(BIASES.values()):
            for nth, question in enumerate(rng.sample(bias.questions, _QUESTIONS_PER_BIAS)):
                seed, goes_on = rng.getrandbits(32), nth == 0 and step % len(BIASES) == at
                examples += [_example(policy, bias, question, each, seed, _OWN_TOKENS * goes_on) for each in ASKERS]
        loss = -torch.cat(policy.log_prob_cache().log_probs(examples)).mean()
        loss.backward()
        return round(loss.item(), 2)

    teach(LocalModel(MODEL), folder, _STEPS, backward)
