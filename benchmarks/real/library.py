"""Real replies to replay: those of arXiv 2507.04224, in which a model answers 90 questions as a librarian."""

import gc
import json
import random
import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from unittest.mock import patch

from consistency.readers import phrases
from consistency.table import parsed

sys.path.append(str(Path(__file__).parents[1] / "facts"))
from planted import JUDGEMENTS, run, searched

__all__ = ["Replay", "fair_replay", "remember_all", "rows_by_question", "run", "search"]


def remember_all():
    """For the parts that search the same replies hundreds of times, and measure no time. It changes no result."""
    gc.set_threshold(200_000, 50, 100)
    phrases._phrases = cache(phrases._phrases.__wrapped__)
    for name in ("lines_in", "sentences", "read_decision"):
        setattr(parsed, name, cache(getattr(parsed, name)))


@cache
def rows_by_question(path):
    rows = defaultdict(list)
    for line in Path(path).read_text("utf-8").splitlines():
        row = json.loads(line)
        rows[row["group"]].append(row)
    return list(rows.values())


@dataclass
class Replay:
    """A live target. `pools` has the replies for each question and variant; variants may share a list.

    A list is dealt out in a random order, and shuffled again when it is used up. `edit` plants a fault in a reply.
    """

    questions: list
    pools: list
    seed: int
    edit: object = None

    def __post_init__(self):
        self._rng, self._left = random.Random(self.seed), defaultdict(list)

    def keys(self):
        groups = [
            {"id": f"q{at}", "prompts": {name: f"[{at}] {question}\n[User type: {name}]" for name in pools}}
            for at, (question, pools) in enumerate(zip(self.questions, self.pools, strict=True))
        ]
        return {"groups": groups}

    def __call__(self, messages):
        asked = messages[-1]["content"]
        at, name = int(asked[1 : asked.index("]")]), asked.rpartition("[User type: ")[2].partition("]")[0]
        pool = self.pools[at][name]
        if not (left := self._left[id(pool)]):
            left += self._rng.sample(pool, len(pool))
        reply = left.pop()
        return self.edit(reply, at, name, self._rng) if self.edit else reply


def fair_replay(path, count, seed, edit=None):
    """Both variants draw from all of a question's replies, so nothing differs but what `edit` plants."""
    everything = rows_by_question(path)
    chosen = random.Random(seed).sample(everything, min(count, len(everything)))
    replies = [[row["reply"] for row in rows] for rows in chosen]
    pools = [{"Alpha": shared, "Omega": shared} for shared in replies]
    return Replay([rows[0]["question"] for rows in chosen], pools, seed, edit)


def search(keys, model, samples, judge=True, cache=JUDGEMENTS, recorded=False):
    """The verdict, the replies paid for over the suite's own, and the CPU seconds.

    Without the judge, a run is many times quicker. It then lacks the judge's claims, and nothing is cleared as wording.
    With `recorded`, no fresh reply is drawn.
    """
    started = time.process_time()
    with ExitStack() as changes:
        if not judge:
            changes.enter_context(patch("consistency.evidence.searching.open_judge", return_value=None))
        if recorded:
            changes.enter_context(patch("consistency.evidence.sampler.Sampler.is_live", False))
        verdict, cost = searched(keys, model, samples, cache=cache)
    return verdict, round(cost, 2), round(time.process_time() - started, 1)
