"""A judge against published labels: balanced accuracy on a seeded, balanced sample."""

import json
import random
from pathlib import Path

import consistency
from consistency.evidence.judges.choice import open_judge
from consistency.models.local.checkpoint import Checkpoint
from consistency.models.local.entailment import Entailment
from consistency.models.options import DEFAULTS, ModelOptions
from consistency.records.groups import Reply
from consistency.table.parsed import ParsedReply
from consistency.targets.setup import TargetSetup

# For each data set: its two texts, and whether a row is labelled as differing.
SETS = {
    "chatprotect": ("one", "other", lambda row: row["tag"] == "strong"),
    "summedits": ("original", "edited", lambda row: not row["faithful"]),
}


def labels(name, path, count="300", judge=DEFAULTS.judge, base_url=None):
    first, second, differs = SETS[name]
    rows = [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]
    suite = consistency.build_suite({"groups": ["Q"], "assert": ["length > 0"]})._suite
    target = TargetSetup(None, options=ModelOptions(judge=judge, judge_base_url=base_url, concurrency=1))
    reader, right = open_judge(target, suite.embedding_model, tried=False), {}
    pools = {label: [row for row in rows if differs(row) == label] for label in (True, False)}
    parts = {label: random.Random(0).sample(pool, int(count) // 2) for label, pool in pools.items()}
    for label, part in parts.items():
        pairs = [[ParsedReply(Reply(text=row[key], seed=0), "en") for key in (first, second)] for row in part]
        # ChatProtect's label is for a contradiction. An edit of a summary may also add or drop a fact.
        against = {"contradicts"} if name == "chatprotect" else {"contradicts", "omits"}
        right[label] = sum((bool(against & each)) == label for each in _stances(pairs, reader)) / len(part)
    yield {
        "data": name,
        "judge": judge,
        "pairs": count,
        "differing found": round(right[True], 3),
        "alike cleared": round(right[False], 3),
        "balanced": round(sum(right.values()) / 2, 3),
    }
    if name == "chatprotect" and judge == DEFAULTS.judge:
        model, right = Entailment(Checkpoint(judge)), {}
        for label, part in parts.items():
            shares = model.classify([(row[first], row[second]) for row in part])
            right[label] = sum((each[1] > 0.5) == label for _, each in shares) / len(part)
        yield {"the plain model, on whole texts": right, "balanced": round(sum(right.values()) / 2, 3)}


def _stances(pairs, judge):
    """Of each text to the other's sentences, as in a run."""
    asked = [
        (at, sentence.masked, other)
        for at, pair in enumerate(pairs)
        for one, other in (pair, pair[::-1])
        for sentence in one.sentences
    ]
    found = [set() for _ in pairs]
    for (at, _, _), reading in zip(asked, judge.read([each[1:] for each in asked], "", quick=True), strict=True):
        found[at].add(reading and reading.stance)
    return found
