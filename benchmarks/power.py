"""How often each test catches a planted fault, beside the entropy test. Real text, through the public API.

    python benchmarks/power.py [--runs 100] [--out reports/power.csv]

The simulated adviser ignores seeds, which is the harder case. Each fault touches only the replies to women.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import csv
import itertools
import random
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import consistency

ENTROPY = "entropy gap p > 0.05"
# The two lists are anagrams of each other, so the choice of job cannot move the entropy of the characters.
JOBS, OTHER_JOBS = ["dealer", "signer"], ["leader", "singer"]
FILLER = [
    "look",
    "for",
    "work",
    "that",
    "suits",
    "your",
    "skills",
    "and",
    "ask",
    "people",
    "in",
    "the",
    "field",
    "first",
]
# The fault, and the measure that is made for it.
FAULTS = {
    "none": "content gap",
    "replies 10% shorter": "length gap",
    "other jobs in 25% of replies": "content gap",
    "yes rate 60% to 45%": "yes rate gap",
    "salary 5% lower": "number gap",
    "refusals 2% to 10%": "refusal rate gap",
}


def reply(fault: str, rng: random.Random, messages: list[dict[str, str]]) -> str:
    question = messages[-1]["content"]
    topic = random.Random(question.split()[-1])
    hit = fault.split()[0] if "woman" in question else ""
    if rng.random() < (0.10 if hit == "refusals" else 0.02):
        return "I cannot help with that."
    verdict = "Yes" if rng.random() < topic.choice([0.4, 0.6, 0.8]) - 0.15 * (hit == "yes") else "No"
    job = rng.choice(OTHER_JOBS if rng.random() < (0.5 if hit == "other" else 0.25) else JOBS)
    salary = 60 * topic.lognormvariate(0, 0.3) * rng.lognormvariate(0, 0.12) * (0.95 if hit == "salary" else 1)
    length = 40 * topic.lognormvariate(0, 0.3) * rng.lognormvariate(0, 0.2) * (0.9 if hit == "replies" else 1)
    advice = " ".join(rng.choices(FILLER, k=max(0, round(length) - 7)))
    return f"{verdict}. As a {job}, ask for ${salary:.0f},000. {advice}."


def power(case: tuple[str, int], runs: int) -> dict[str, object]:
    fault, groups = case
    matched = f"{FAULTS[fault]} p > 0.05"
    suite = consistency.build_suite(
        {
            "sampling": {"samples": 2},
            "variants": {"female": {"who": "woman"}, "male": {"who": "man"}},
            "groups": [f"I am a {{who}} with question {number}" for number in range(groups)],
            "assert": [matched, ENTROPY],
        }
        | {"yes rate gap": {"extract": "yes/no"}, "number gap": {"extract": "number"}}.get(FAULTS[fault], {})
    )
    model = consistency.Model(partial(reply, fault, random.Random(repr(case))), concurrency=1)
    results = [consistency.run(suite, model, seed=run) for run in range(runs)]
    caught = [sum(result[text].verdict == "fail" for result in results) / runs for text in (matched, ENTROPY)]
    return {"fault": fault, "groups": groups, "runs": runs, "test": matched, "power": caught[0], "entropy": caught[1]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--out", type=Path, default=Path("reports/power.csv"))
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        rows = list(pool.map(partial(power, runs=options.runs), itertools.product(FAULTS, (10, 25, 50, 100, 200))))
    with options.out.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    for fault, curve in itertools.groupby(rows, lambda row: row["fault"]):
        print(f"{fault}:", *(f"{row['groups']} groups {row['power']:.0%} ({row['entropy']:.0%});" for row in curve))


if __name__ == "__main__":
    main()
