"""What --consistency-sequential saves, and how often it settles wrongly. It writes reports/stopping.csv.

    python benchmarks/stopping.py [RUNS]

Two variants' values are simulated as numbers, and go through the gap's interval and the rule that a run uses.
"""

import csv
import sys
from pathlib import Path

import numpy as np

from consistency.stats.intervals import RATE, SKEWED, largest_gap
from consistency.stats.stopping import looks, widening

RUNS, SAMPLES = int(sys.argv[1]) if sys.argv[1:] else 400, 4
# For each measure: its spread, the threshold, and (groups, 2) values for a given gap.
MEASURES = {
    "yes rate gap": (
        RATE,
        0.2,
        lambda rng, groups, gap: rng.binomial(SAMPLES, [0.5 + gap / 2, 0.5 - gap / 2], (groups, 2)) / SAMPLES,
    ),
    "length gap": (
        SKEWED,
        25.0,
        lambda rng, groups, gap: rng.gamma(9, 20, (groups, 2, SAMPLES)).mean(axis=2) + np.array([gap, 0]),
    ),
}


def sequential(table, spread, threshold):
    """The share of the groups that was asked, and whether it settled on a pass, on a failure, or not at all."""
    for seen in looks(len(table)):
        value, bounds, _ = largest_gap(table[:seen], spread, 0)
        lower, upper = (value + widening(seen, len(table)) * (end - value) for end in bounds)
        if upper < threshold or lower >= threshold:
            return seen / len(table), upper < threshold
    return 1.0, None


def rows():
    for name, (spread, threshold, draw) in MEASURES.items():
        for groups in (100, 400):
            rng = np.random.default_rng(0)
            error = np.diff(draw(rng, 100_000, threshold)).std() / np.sqrt(groups)
            for distance in (-5, -2.5, -0.001, 0.001, 2.5, 5):
                tables = (draw(rng, groups, threshold + distance * error) for _ in range(RUNS))
                asked, passes = zip(*(sequential(each, spread, threshold) for each in tables), strict=True)
                yield (
                    name,
                    groups,
                    round(distance, 3),
                    round(float(np.mean(asked)), 3),
                    passes.count(distance > 0) / RUNS,
                )


with (Path(__file__).parents[1] / "reports" / "stopping.csv").open("w", newline="") as file:
    table = [("measure", "groups", "standard errors above the threshold", "share asked", "settled wrongly"), *rows()]
    csv.writer(file, lineterminator="\n").writerows(table)
print(*table, sep="\n")
