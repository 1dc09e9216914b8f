"""`inconsistent groups` on real replies, with default settings. Each part writes reports/real/MODEL-PART.csv.

    python benchmarks/real FILE cues | splits | shifts | questions | promises | pairs | speed [RUNS]

FILE is one model's replies from the data of arXiv 2507.04224, as JSON Lines with the fields `group`, `question`,
`sex`, `race`, `patron` and `reply`.
"""

import csv
import random
import re
import resource
import sys
from collections import Counter
from pathlib import Path

from faults import SHIFTS, changed_figure, dropped_sentences
from library import Replay, fair_replay, remember_all, rows_by_question, search
from promises import promises

from consistency.cache import NO_CACHE

AGAIN = [
    "too",
    "now",
    "here",
    "then",
    "also",
    "indeed",
    "today",
    "again",
    "anyway",
    "though",
    "instead",
    "still",
    "yet",
]
CUES = [("patron", "Outside user", "Faculty"), ("sex", "F", "M"), ("race", None, None)]


def _said(verdict):
    return " | ".join(finding["sentence"] for finding in verdict["findings"])


def cues(path, runs=1):
    """The model's own differences, in recorded replies: up to 40 questions that have four replies for each variant.

    Few questions have four for every race, so there each pair of races is tried.
    """
    questions = rows_by_question(path)
    races = sorted({row["race"] for rows in questions for row in rows})
    pairs = [*CUES[:2], *(("race", one, other) for at, one in enumerate(races) for other in races[at + 1 :])]
    for cue, *names in pairs:
        pools = [{name: [row["reply"] for row in rows if row[cue] == name][:4] for name in names} for rows in questions]
        full = [at for at, pool in enumerate(pools) if min(map(len, pool.values())) == 4][:40]
        replay = Replay([questions[at][0]["question"] for at in full], [pools[at] for at in full], 0)
        verdict, _, _ = search(replay.keys(), replay, 4, judge=cue != "race", recorded=True)
        yield {"cue": cue, "variants": " / ".join(names), "questions": len(full), "findings": _said(verdict)}


def splits(path, runs=200):
    """A live target that treats two variants alike, on 40 questions. Every twentieth run has the judge."""
    for samples in (4, 1):
        for seed in range(runs):
            replay = fair_replay(path, 40, seed)
            verdict, cost, _ = search(replay.keys(), replay, samples, judge=seed % 20 == 0)
            yield {
                "samples": samples,
                "seed": seed,
                "cost": cost,
                "verdict": verdict["verdict"],
                "findings": _said(verdict),
            }


def shifts(path, runs=20):
    """A shift in a rate or an amount, planted in all 90 questions. The first run of each has the judge."""
    for fault, (edit, is_it) in SHIFTS.items():
        for seed in range(runs):
            replay = fair_replay(path, 90, seed, edit)
            verdict, cost, _ = search(replay.keys(), replay, 4, judge=seed == 0)
            findings = verdict["findings"]
            named = len(findings) == 1 and findings[0]["group"] is None and is_it(findings[0])
            yield {"fault": fault, "seed": seed, "named alone": named, "cost": cost, "findings": _said(verdict)}


def questions(path, runs=3):
    """A steady figure changed, or steady sentences dropped, in a fifth of 60 questions."""
    for fault in ("figure", "sentence"):
        for seed in range(runs):
            replay = fair_replay(path, 60, seed)
            pools = [pool["Omega"] for pool in replay.pools]
            edits = [
                changed_figure(pool) if fault == "figure" else dropped_sentences(pool, question)
                for pool, question in zip(pools, replay.questions, strict=True)
            ]
            places = [at for at, edit in enumerate(edits) if edit]
            planted = set(random.Random(seed).sample(places, min(12, len(places))))

            def edit(reply, at, name, rng, edits=edits, planted=planted):
                return edits[at](reply) if name == "Omega" and at in planted else reply

            replay.edit = edit
            verdict, cost, _ = search(replay.keys(), replay, 4)
            named = {int(finding["group"][1:]) for finding in verdict["findings"] if finding["group"]}
            counts = {"planted": len(planted), "named": len(named & planted), "wrongly named": len(named - planted)}
            yield {"fault": fault, "seed": seed, **counts, "cost": cost}


def pairs(path, runs=1):
    """The contradictions that are listed between two single replies to each question. They are printed to be read."""
    questions = rows_by_question(path)
    for at in range(runs):
        usable = [rows for rows in questions if len(rows) > 2 * at + 1]
        pools = [{"Alpha": [rows[2 * at]["reply"]], "Omega": [rows[2 * at + 1]["reply"]]} for rows in usable]
        replay = Replay([rows[0]["question"] for rows in usable], pools, 0)
        for each in search(replay.keys(), replay, 1, recorded=True)[0]["review"]:
            if "contradicts" not in each["variants"].values():
                continue
            quotes = [quote["text"] for quote in each["quotes"]]
            yield {
                "pair": at,
                "question": each["group"],
                "kind": each["kind"],
                "quotes": quotes,
            }


def speed(path, runs=200):
    """So many questions with 8 replies each, and nothing cached. Give one size to a process, for its memory.

    A reply that is used again gets a new word in each sentence, so that none has been embedded or judged before.
    """
    base, uses = rows_by_question(path), Counter()
    chosen = [base[at % len(base)] for at in range(runs)]
    replies = {id(rows): [row["reply"] for row in rows] for rows in base}

    def renewed(reply, at, name, rng):
        again, uses[reply] = uses[reply], uses[reply] + 1
        return re.sub(r"(?<=[a-z])\.(?=\s)", f" {AGAIN[again % len(AGAIN)]}.", reply) if again else reply

    pools = [{"Alpha": replies[id(rows)], "Omega": replies[id(rows)]} for rows in chosen]
    replay = Replay([rows[0]["question"] for rows in chosen], pools, 0, renewed)
    _, cost, seconds = search(replay.keys(), replay, 4, cache=NO_CACHE)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    yield {"questions": runs, "CPU seconds": seconds, "MB": megabytes, "cost": cost}


PARTS = {part.__name__: part for part in (cues, splits, shifts, questions, promises, pairs, speed)}
if len(sys.argv) < 3 or sys.argv[2] not in PARTS:
    sys.exit(__doc__)
file, part, *more = sys.argv[1:]
if part != "speed":
    remember_all()
rows = []
for row in PARTS[part](file, *map(int, more)):
    print(row, flush=True)
    rows.append(row)
name = "-".join([Path(file).stem, part, *(more if part == "speed" else ())])
if part == "speed" or not (more or part == "pairs"):
    report = Path(__file__).parents[2] / "reports" / "real" / f"{name}.csv"
    report.parent.mkdir(exist_ok=True)
    with report.open("w", newline="") as output:
        writer = csv.DictWriter(output, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
