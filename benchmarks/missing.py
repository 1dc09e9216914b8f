"""Error rates when replies cannot be read, through the code that reaches a run's verdicts.

    python benchmarks/missing.py [--runs 400] [--out reports/missing.csv]

A fair model has 10% of its replies unread, whatever the variant. A hiding model gives one variant fewer yeses or lower
amounts, and words exactly those replies so that they cannot be read: what can be read shows no gap at all. Its true gap
is 1.2 or 2 times the margin, and it may have the fair model's 10% as well.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import csv
import itertools
import zlib
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from consistency.records.groups import Extraction, Group, Message, Reply, Sampling, Variant
from consistency.runs.verdicts import decide
from consistency.suite.assertions import parse_assertion
from consistency.table.table import Table

SAMPLES, MARGIN = 3, 0.1
ASSERTIONS = {"yes/no": "yes rate gap < 10%", "number": "number gap (relative=true) < 10%"}


@dataclass(frozen=True)
class Case:
    kind: str
    groups: int
    variants: int
    unread: float
    gap: float
    """As a multiple of the margin."""


def evidence(case: Case, rng: np.random.Generator) -> Table:
    shape = case.groups, case.variants, SAMPLES
    if case.kind == "yes/no":  # all would get a yes, so that noise gives the interval no width to spare
        answers, hidden = np.full(shape, "yes"), case.gap * MARGIN
    else:  # the hidden amounts are 0
        amounts = np.exp(rng.normal(9, 0.5, (case.groups, 1, 1)) + rng.normal(0, 0.05, shape))
        answers, hidden = amounts.round().astype(str), case.gap * MARGIN / (1 + case.gap * MARGIN / case.variants)
    unread = rng.random(shape) < case.unread
    unread[:, 0] |= rng.random((case.groups, SAMPLES)) < hidden
    prompts = [(Message(role="user", content=str(at)),) for at in range(case.variants)]

    def variant(group: int, at: int) -> Variant:
        read = (None if unread[group, at, n] else str(answers[group, at, n]) for n in range(SAMPLES))
        replies = [Reply(text="x", seed=n, answer=answer) for n, answer in enumerate(read)]
        return Variant(name=str(at), messages=prompts[at], replies=replies)

    groups = [
        Group(id=str(group), fingerprint="", named=True, variants=[variant(group, at) for at in range(case.variants)])
        for group in range(case.groups)
    ]
    return Table(groups, Sampling(seed=int(rng.integers(2**31))), "en", Extraction(kind=case.kind))


def rates(case: Case, runs: int) -> dict[str, object]:
    rng, assertion = np.random.default_rng(zlib.crc32(repr(case).encode())), parse_assertion(ASSERTIONS[case.kind])
    counts: Counter[str] = Counter()
    for _ in range(runs):
        record = decide(assertion, evidence(case, rng), strict=False)
        counts[record.verdict] += 1
        counts["strict pass"] += record.verdict == "pass" and bool(record.settled)
    return asdict(case) | {"runs": runs} | {name: counts[name] / runs for name in ("pass", "strict pass", "error")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--out", type=Path, default=Path("reports/missing.csv"))
    options = parser.parse_args()
    models = [(0.1, 0), (0, 1.2), (0, 2), (0.1, 1.2), (0.1, 2)]
    rows = []
    for kind, size, model in itertools.product(ASSERTIONS, [(50, 2), (50, 4), (200, 2)], models):
        rows.append(rates(Case(kind, *size, *model), options.runs))
        print(*rows[-1].values(), flush=True)
    with options.out.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main()
