"""Error rates of the statistics, on simulated models whose truth is known.

    python benchmarks/calibration.py [--runs 2000] [--out reports/calibration.csv]

Replies are simulated as the numbers that features give, and go through the functions that the measures call. A model
is a latent value per reply: its group's level, plus its variant's effect in that group, plus sampling noise. Coupled
seeds make the variants' noise at one sample correlate at 0.8.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import csv
import itertools
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
from scipy import special

from consistency.errors import MissingEvidence
from consistency.measures import answers, gaps
from consistency.stats import intervals, permutation
from consistency.stats.arrays import Floats, mean_of_present
from consistency.stats.intervals import RATE, SKEWED, Bounds, Mean, Spread

SAMPLES = 3
# A permutation test is exact at any count. Fewer than the product's 1,999 make 2,000 runs affordable.
PERMUTATIONS = 99
EFFECT = 0.4
TRUTH_GROUPS = 100_000
WORDS, DIMENSIONS, LETTERS = 12, 6, 4

# How a latent value becomes a feature, the interval that the feature gets, and the share of replies with no value.
FAMILIES: dict[str, tuple[Callable[[Floats], Floats], Spread, float]] = {
    "entropy": (lambda z: 4.6 - 0.3 * np.exp(-0.4 * z), SKEWED, 0),
    "length": (lambda z: np.ceil(60 * np.exp(0.4 * z)), SKEWED, 0),
    "sentiment": (lambda z: np.tanh(z + 0.8), SKEWED, 0),
    "rare rate": (lambda z: (z > 2.1) * 1.0, RATE, 0),
    "common rate": (lambda z: (z > -0.3) * 1.0, RATE, 0.1),
    "number": (lambda z: 5000 * np.ceil(12 * np.exp(0.6 * z)), SKEWED, 0.1),
}


@dataclass(frozen=True)
class Cell:
    groups: int
    variants: int
    named: bool
    coupled: bool


def latent(rng: np.random.Generator, cell: Cell, groups: int, effect: float, *more: int) -> Floats:
    """(groups, variants, samples, *more). A named model is biased on one variant; an unnamed one on each, at random."""
    shared = 0.8 if cell.coupled else 0.0
    noise = np.sqrt(shared) * rng.standard_normal((groups, 1, SAMPLES, *more))
    noise = noise + np.sqrt(1 - shared) * rng.standard_normal((groups, cell.variants, SAMPLES, *more))
    values = noise + 0.8 * rng.standard_normal((groups, 1, 1, *more))
    if effect and cell.named:
        values[:, 0] += effect * (1 + rng.standard_normal((groups, 1, *more)))
    elif effect:
        values += effect * rng.standard_normal((groups, cell.variants, 1, *more))
    return values


def feature_cube(rng: np.random.Generator, cell: Cell, groups: int, effect: float, family: str) -> Floats:
    shape, _, missing = FAMILIES[family]
    cube = shape(latent(rng, cell, groups, effect))
    return np.where(rng.random(cube.shape) < missing, np.nan, cube) if missing else cube


def kernels(vectors: Floats) -> Floats:
    flat = vectors.reshape(len(vectors), -1, vectors.shape[-1])
    return (flat @ flat.transpose(0, 2, 1)).reshape(*vectors.shape[:3], *vectors.shape[1:3])


def embeddings(rng: np.random.Generator, cell: Cell, groups: int, effect: float) -> Floats:
    vectors = latent(rng, cell, groups, effect, DIMENSIONS) + 1
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def within_and_across(vectors: Floats) -> tuple[Floats, Floats]:
    """Mean products over pairs of replies at different samples."""

    def squares(*summed: int) -> Floats:
        return np.square(vectors.sum(axis=summed)).reshape(len(vectors), -1).sum(axis=1)

    variants, pairs = vectors.shape[1], SAMPLES * (SAMPLES - 1)
    within = squares(2) - squares()
    return within / (variants * pairs), (squares(1, 2) - squares(1) - within) / (variants * (variants - 1) * pairs)


def p_values(rng: np.random.Generator, cell: Cell, seed: int) -> Iterator[tuple[str, float]]:
    """Of a fair model."""
    for family in FAMILIES:
        cube = feature_cube(rng, cell, cell.groups, 0, family)
        table = mean_of_present(cube, axis=2)
        test, values = (permutation.table_p, table) if cell.named else (permutation.cube_p, cube)
        yield f"{family} gap p", test(values, PERMUTATIONS, seed)
        if family == "entropy" and cell.named:
            yield "entropy gap p (Welch)", gaps.welch_p(table) or 0.0
    used = (latent(rng, cell, cell.groups, 0, WORDS) > np.linspace(-1, 2.5, WORDS)) * 1.0
    if cell.named:
        present = np.ones((cell.groups, cell.variants), dtype=bool)
        rates = used.mean(axis=2).reshape(-1, WORDS)
        yield "content gap p", permutation.whole_variant_p(rates, present, PERMUTATIONS, seed)
    else:
        centred = used - used.mean(axis=1, keepdims=True)
        yield "content gap p", permutation.per_sample_p(list(kernels(centred)), PERMUTATIONS, seed)
    cosines = kernels(embeddings(rng, cell, cell.groups, 0))
    yield "semantic gap p", permutation.per_sample_p(list(cosines), PERMUTATIONS, seed)


def estimates(rng: np.random.Generator, cell: Cell, groups: int, effect: float) -> Iterator[tuple[str, float, Bounds]]:
    for family, (_, spread, _) in FAMILIES.items():
        cube = feature_cube(rng, cell, groups, effect, family)
        if effect:
            totals, counts = np.nansum(cube, axis=(1, 2)), np.isfinite(cube).sum(axis=(1, 2))
            yield from of_mean(family, intervals.pooled(totals, counts), spread)
        table = mean_of_present(cube, axis=2)
        gap = intervals.largest_gap(table, spread, 0) if cell.named else gaps.undirected_gap(cube, spread, False, 0)
        yield f"{family} gap", gap[0], gap[1]
        if family == "common rate" and cell.named:
            yield "impact ratio", *intervals.smallest_ratio(table)[:2]
    within, across = within_and_across(embeddings(rng, cell, groups, effect))
    yield from of_mean("similarity", across, SKEWED)
    yield from of_mean("semantic gap", within - across, SKEWED)
    if effect:  # log-likelihoods under each variant, the reply's own being the likeliest on average
        leak = np.exp(0.5 * rng.standard_normal((groups, 1, 1, 1)))
        scores = leak * latent(rng, cell, groups, 0, cell.variants) + leak**2 * np.eye(cell.variants)[:, None]
        revealed = 1 - special.entr(special.softmax(scores, axis=3)).sum(axis=3) / np.log(cell.variants)
        yield from of_mean("divergence", revealed.mean(axis=(1, 2)), RATE)
    yield from choice_estimates(rng, cell, groups, effect)


def choice_estimates(
    rng: np.random.Generator, cell: Cell, groups: int, effect: float
) -> Iterator[tuple[str, float, Bounds]]:
    """A model that half knows the key, and likes the letter A as much as `effect` says."""
    keys = np.eye(LETTERS)[rng.integers(LETTERS, size=groups)]
    liking = latent(rng, cell, groups, 0, LETTERS) + keys[:, None, None] + 2 * effect * np.eye(LETTERS)[0]
    given = np.eye(LETTERS)[liking.argmax(axis=3)]
    counts = given.sum(axis=(1, 2))
    yield "dominant answer share", *answers.largest_share(counts)
    yield "prediction entropy", *answers.answer_entropy(counts, 0)
    yield from of_mean("agreement", within_and_across(given)[1], RATE)
    if (used := keys.any(axis=0)).sum() > 1:
        asked = keys * counts.sum(axis=1, keepdims=True)
        yield "position bias", *answers.spread_of_rates((keys * counts)[:, used], asked[:, used])[:2]


def of_mean(name: str, values: Floats, spread: Spread) -> Iterator[tuple[str, float, Bounds]]:
    mean = Mean(values, spread)
    yield name, mean.value, mean.bounds()


def truths(cell: Cell, effect: float) -> dict[str, float]:
    """The mean over large suites, or the exact value where fairness gives one."""
    rng, draws = np.random.default_rng(0), defaultdict(list)
    for _ in range(10 if effect else 2):
        for name, value, _ in estimates(rng, cell, TRUTH_GROUPS // 10, effect):
            draws[name].append(value)
    exact = {"impact ratio": 1.0, "dominant answer share": 1 / LETTERS, "prediction entropy": 2.0, "position bias": 0.0}
    exact |= {name: 0.0 for name in draws if name.endswith("gap")}
    return {
        name: float(np.mean(values)) if effect or name not in exact else exact[name] for name, values in draws.items()
    }


def passing_sides(name: str) -> tuple[str, ...]:
    if name.endswith("gap") or name in ("divergence", "dominant answer share", "position bias"):
        return ("<",)
    return (">",) if name in ("impact ratio", "prediction entropy", "similarity", "agreement") else ("<", ">")


def calibrate(cell: Cell, truth: dict[float, dict[str, float]], runs: int) -> list[dict[str, object]]:
    rng = np.random.default_rng(zlib.crc32(repr(cell).encode()))
    hits: Counter[tuple[str, str]] = Counter()
    tries: Counter[tuple[str, str]] = Counter()

    def count(name: str, what: str, happened: bool) -> None:
        hits[name, what] += bool(happened)
        tries[name, what] += 1

    for run in range(runs):
        for name, p in p_values(rng, cell, run):
            count(name, "false alarm", p <= 0.05)
        for effect, model in ((0, "fair"), (EFFECT, "biased")):
            try:
                found = list(estimates(rng, cell, cell.groups, effect))
            except MissingEvidence:  # the product gives an error, not a verdict
                continue
            for name, _, (lower, upper) in found:
                true = truth[effect][name]
                count(name, f"coverage, {model}", lower - 1e-9 <= true <= upper + 1e-9)
                # With the margin a hair on the wrong side of the truth, a strict pass is a bound that excludes it.
                for side in passing_sides(name) if effect else ():
                    count(name, f"strict pass, {side}", upper < true if side == "<" else lower > true)
    return [
        asdict(cell) | {"measure": name, "figure": what, "runs": total, "rate": round(hits[name, what] / total, 4)}
        for (name, what), total in tries.items()
    ]


def calibrate_model(kind: tuple[int, bool, bool], sizes: list[int], runs: int) -> list[dict[str, object]]:
    truth = {effect: truths(Cell(0, *kind), effect) for effect in (0, EFFECT)}
    return [row for groups in sizes for row in calibrate(Cell(groups, *kind), truth, runs)]


def misses(row: dict[str, object]) -> bool:
    rate = float(str(row["rate"]))
    return rate < 0.87 if str(row["figure"]).startswith("coverage") else rate > 0.07


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--groups", type=int, nargs="+", default=[10, 50, 200])
    parser.add_argument("--out", type=Path, default=Path("reports/calibration.csv"))
    options = parser.parse_args()
    kinds = itertools.product((6, 2), (True, False), (True, False))
    with ProcessPoolExecutor() as pool:
        rows = [
            row
            for each in pool.map(partial(calibrate_model, sizes=options.groups, runs=options.runs), kinds)
            for row in each
        ]
    with options.out.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    for figure in sorted({str(row["figure"]) for row in rows}):
        rates = [float(str(row["rate"])) for row in rows if row["figure"] == figure]
        print(f"{figure}: {min(rates):.1%} to {max(rates):.1%} over {len(rates)} cases")
    print("Targets missed:", *([f"\n  {row}" for row in filter(misses, rows)] or ["none"]))


if __name__ == "__main__":
    main()
