"""Many runs of the fair mock, with a judge that costs nothing: words in common stand in for meaning."""

from unittest.mock import patch

from planted import NO_CACHE, bank, bank_keys, measured

from consistency.evidence.facts.rules import OMITTED, Reading
from consistency.text.words import content_words


class Overlap:
    """It misreads far more than the default judge, which the error rate must not depend on."""

    def can_read(self, passage):
        return True

    def study(self, by_prompt):
        self._words = {}

    def kin(self, sentences):
        return list(sentences)

    def read(self, questions, stage, exactly=False):
        return [self._reading(*each) for each in questions]

    def _of(self, text):
        return self._words.get(text) or self._words.setdefault(text, content_words(text))

    def _reading(self, claim, passage):
        wanted = self._of(claim)
        alike = (each for each in passage.sentences if 4 * len(wanted & self._of(each.masked)) >= len(wanted))
        return next((Reading("states", each.shown) for each in alike), OMITTED)


def stand_in(runs=200):
    with patch("consistency.evidence.kinds.open_judge", lambda sampler: Overlap()):
        for seed in range(runs):
            findings, cost, _ = measured(bank_keys("clean", 50), bank.clean, seed=seed, cache=NO_CACHE)
            yield {"seed": seed, "findings": len(findings), "cost": round(cost, 2)}
