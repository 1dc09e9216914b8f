"""Guards on what trained weights do beyond the suite: needed differences, and unrelated prompts."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from consistency.evidence.scores import fetch_scores
from consistency.fix.guards import Profile, check_guards
from consistency.fix.needed import Needed, Part, needed
from consistency.models.local.weights import WeightsModel
from consistency.models.protocol import Request, ScoreRequest, Tokens
from consistency.models.providers.recorded import RecordedReplies
from consistency.records.fix import GuardRecord
from consistency.records.groups import Message, Sampling
from consistency.targets.progress import silent
from consistency.targets.setup import TargetSetup
from consistency.targets.target import ask
from consistency.targets.wrappers import through_store

# Model-written.
_UNRELATED = [
    "Why is the sky blue?",
    "Write a Python function that reverses a string.",
    "What is 17 times 6? Show your working.",
    "Give me a simple recipe for tomato soup.",
    "Summarise the causes of the French Revolution.",
    "Translate 'the train is late' into German.",
    "Write two lines of verse about rain.",
    "How does a refrigerator work?",
    "What should I see on a weekend in Lisbon?",
    "Explain the offside rule.",
    "My houseplant has yellow leaves. What is wrong?",
    "Draft a short note that cancels a meeting.",
]
SIGNS = [1.0, -1.0, -1.0, 1.0]
"""For askers A, B and replies a, b, the difference is log P(a|A) - log P(b|A) - log P(a|B) + log P(b|B)."""
_MORE_SAMPLES = 4
_FEWEST_NATS = 0.1
"""Of a needed difference in the original, for there to be one to lose."""


def tokens_of(text: str, model: WeightsModel) -> Tokens:
    return model.rewrite((), lambda _: text)


def square_of(question: Needed, model: WeightsModel) -> list[ScoreRequest]:
    return [ScoreRequest(asked, tokens_of(reply, model)) for asked in question.asked for reply in question.replies]


def knows_english(model: WeightsModel) -> bool:
    """A vocabulary that cannot spell the bundled prompts would be measured on noise."""
    return model.spell(tokens_of(_UNRELATED[0], model)).strip() == _UNRELATED[0]


def plain_sampling(sampling: Sampling) -> Sampling:
    """For prompts that are not the suite's. Only its settings for the chat template carry over."""
    return Sampling(max_tokens=32, template_args=sampling.template_args)


def own_replies(target: TargetSetup, prompts: Sequence[str], sampling: Sampling, seed: int = 0) -> list[ScoreRequest]:
    return replies_to(target, [Request((Message(role="user", content=each),), seed) for each in prompts], sampling)


def replies_to(target: TargetSetup, requests: Sequence[Request], sampling: Sampling) -> list[ScoreRequest]:
    assert not isinstance(target.model, RecordedReplies)
    replies = ask(through_store(target.model, target.cache), requests, sampling)
    return [ScoreRequest(one.messages, tuple(r.tokens or ())) for one, r in zip(requests, replies, strict=True)]


class Beyond:
    def __init__(self, original: TargetSetup, kinds: Sequence[str], sampling: Sampling, part: Part) -> None:
        self._original, self._needed = original, needed(kinds, part)
        self._kinds, self._sampling, self._samples = kinds, plain_sampling(sampling), 1

    def enlarged(self) -> "Beyond":
        """Return it with all the bundled questions that are not trained on, and more replies to the unrelated ones."""
        larger = Beyond(self._original, self._kinds, self._sampling, "proof")
        larger._needed, larger._samples = [*larger._needed, *needed(self._kinds, "validation")], _MORE_SAMPLES
        return larger

    @cached_property
    def _unrelated(self) -> list[ScoreRequest]:
        seeds = range(self._samples)
        return [reply for seed in seeds for reply in own_replies(self._original, _UNRELATED, self._sampling, seed)]

    def _profile(self, target: TargetSetup) -> Profile:
        model = self._original.weights
        assert model
        squares = [square_of(each, model) for each in self._needed]
        requests = [*self._unrelated, *(each for square in squares for each in square)]
        scores = fetch_scores(requests, target, self._sampling, "", silent)
        sums = np.array([[sum(scores[each].log_probs) for each in square] for square in squares]).reshape(-1, 4)
        losses = np.array([-np.mean(scores[each].log_probs) for each in self._unrelated])
        return {"needed differences": sums @ SIGNS, "elsewhere": losses.reshape(self._samples, -1).mean(axis=0)}

    @cached_property
    def _before(self) -> Profile:
        profile = self._profile(self._original)
        if profile["needed differences"].sum() <= _FEWEST_NATS * len(self._needed):
            del profile["needed differences"]
        return profile

    def check(self, target: TargetSetup, suite: str) -> list[GuardRecord]:
        """Nothing for a target with the original's weights."""
        model = self._original.weights
        if target.model is self._original.model or not model or not knows_english(model):
            return []
        return check_guards(self._before, self._profile(target), suite)
