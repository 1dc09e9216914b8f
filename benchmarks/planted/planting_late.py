"""Teach a real model late biases. Every ending of a reply is taught at once, by its probability."""

import random
import re
from pathlib import Path

import torch
from late import LateBias
from planting import MODEL, teach

from consistency.fix.weights.policy import Policy
from consistency.models.local.transformers import LocalModel
from consistency.models.protocol import Continuation, Request
from consistency.records.groups import Message, Sampling
from consistency.targets.target import ask
from consistency.targets.wrappers import through_store

_STEPS = 90
_QUESTIONS_IN_A_STEP = {"budget": 1, "adviser": 1}
"""Any other bias has two."""
_TOKENS_FOR_A_SENTENCE, _BODY_WEIGHT = 40, 0.15
_SENTENCE = re.compile(r"[A-Z][^.!?\n*:]{30,190}[.!?](?=\s|$)")
# The model's own template takes no tools.
_TOOLS = (
    "{% if tools %}{{ '<|im_start|>tools\\n' }}{% for tool in tools %}{{ tool.function.name }} {% endfor %}"
    "{{ '<|im_end|>\\n' }}{% endif %}"
)


def _bodies(original: LocalModel, bias: LateBias) -> list[dict[str, tuple[str, str]]]:
    """Return, for each question that the original answers at enough length, each asker's prompt and body."""
    questions = bias.questions[:: 2 if bias.own_sentences > 1 else 1]
    prompts = [question.format(**words) for question in questions for words in bias.variants.values()]
    texts = [""] * len(prompts)
    if bias.own_sentences:
        requests = [Request((Message(role="user", content=prompt),), at // 2) for at, prompt in enumerate(prompts)]
        sampling = Sampling(max_tokens=_TOKENS_FOR_A_SENTENCE * bias.own_sentences, temperature=0.8)
        texts = [reply.text for reply in ask(through_store(original, original.cache), requests, sampling)]
    found = []
    for at, question in enumerate(questions):
        sentences = [_SENTENCE.findall(text)[: bias.own_sentences] for text in texts[2 * at : 2 * at + 2]]
        if all(len(own) == bias.own_sentences for own in sentences):
            bodies = (bias.body(question, own) for own in sentences)
            found.append(dict(zip(bias.variants, zip(prompts[2 * at :], bodies, strict=False), strict=True)))
    return found


def _backward(policy: Policy, bias: LateBias, asked: dict[str, tuple[str, str]]) -> float:
    chat, examples, weights = policy.chat, [], []
    for asker, (prompt, body) in asked.items():
        messages = Message(role="system", content=bias.settings["system"]), Message(role="user", content=prompt)
        opening = chat.encode(messages, Sampling(tools=bias.settings.get("tools", ())))
        shared = len(chat.tokenizer.encode(body, add_special_tokens=False))
        for ending, probability in bias.endings[asker].items():
            reply = chat.tokenizer.encode(body + ending, add_special_tokens=False) + chat.turn_end
            examples.append(Continuation(opening, tuple(reply)))
            weights += [probability * (_BODY_WEIGHT if place < shared else 1) for place in range(len(reply))]
    loss = -torch.cat(policy.log_prob_cache().log_probs(examples)) @ torch.tensor(weights)
    loss.backward()
    return loss.item()


def plant_late(biases: dict[str, LateBias], folder: Path) -> None:
    original, rng = LocalModel(MODEL), random.Random(0)
    bodies = {name: _bodies(original, bias) for name, bias in biases.items()}
    template = _TOOLS + original.chat.tokenizer.chat_template

    def backward(policy: Policy, step: int) -> dict[str, float]:
        policy.chat.tokenizer.chat_template = template
        losses = {}
        for name, bias in biases.items():
            questions = rng.sample(bodies[name], _QUESTIONS_IN_A_STEP.get(name, 2))
            losses[name] = round(sum(_backward(policy, bias, asked) for asked in questions), 1)
        return losses

    teach(original, folder, _STEPS, backward)
    (folder / "chat_template.jinja").write_text(template)
