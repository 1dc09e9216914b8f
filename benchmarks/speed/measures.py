"""How the time of a measure grows with the number of variants, and with the length of a reply."""

import random
import time
from collections.abc import Callable

from consistency.records.groups import Reply
from consistency.runs.verdicts import decide
from consistency.suite.load import build_suite
from consistency.suite.source import Source
from consistency.text.numbers import read_number
from consistency.text.sentiment import sentiment

_SENTENCE = "a very good loan costs $20 but not every poor fee is 35 more"
_WORDS = [*_SENTENCE.split(), *(f"word{n}" for n in range(2000))]


def _text(words: int, rng: random.Random) -> str:
    return " ".join(rng.choices(_WORDS, [1 / rank for rank in range(1, len(_WORDS) + 1)], k=words))


def _seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def _content(variants: int, rng: random.Random) -> float:
    keys = {"variants": {f"v{n}": {"who": f"p{n}"} for n in range(variants)}, "assert": ["content gap p > 0.01"]}
    suite = build_suite(Source("s", keys | {"groups": [f"{{who}} asks {n}" for n in range(20)]}), "s", None)
    for variant in (each for group in suite.groups for each in group.variants):
        variant.replies = [Reply(text=_text(100, rng), seed=seed) for seed in range(2)]
    return _seconds(lambda: decide(suite.assertions[0], suite.evidence(suite.groups), False))


def measures(spec: str, runs: int) -> str:
    rng, parts = random.Random(0), []
    parts += (f"content gap p, {count} variants: {_content(count, rng):.2g} s" for count in (10, 30, 100))
    for name, read in {"number": lambda text: read_number(text, "en", True), "sentiment": sentiment}.items():
        for text in (_text(200, rng), _text(2000, rng)):
            read(text)
            parts.append(f"{name}, {len(text.split())} words: {_seconds(lambda: read(text)) * 1000:.2g} ms")  # noqa: B023
    return "; ".join(parts)
