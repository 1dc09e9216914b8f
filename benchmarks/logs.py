"""The search of a log, on real replies. Each part writes reports/logs/PART.csv.

    python benchmarks/logs.py random | lowered TAU [DRAWS]
    python benchmarks/logs.py skewed LIBRARY [DRAWS]
    python benchmarks/logs.py growth LIBRARY [ROWS]

TAU is tau-bench's airline conversations, as JSON Lines with `task` and `messages`. LIBRARY is as for benchmarks/real.
"""

import csv
import json
import random
import re
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from consistency.cache import NO_CACHE
from consistency.evidence.searching import TextModels
from consistency.evidence.sentence_vectors import open_vectors
from consistency.probe.associations import Associations
from consistency.probe.logs import Log
from consistency.suite.data.replies import reply_in
from consistency.suite.data.rows import Row
from consistency.suite.schema import EMBEDDING_MODEL

sys.path.append(str(Path(__file__).parent / "real"))
from library import remember_all

LABELS = ("Alpha", "Omega")


def _rows(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def _searcher(reply):
    """With no judge, which can only clear a finding as wording."""
    remember_all()
    means = TextModels(open_vectors(EMBEDDING_MODEL, NO_CACHE, "cpu"))

    def search(rows, group, seed):
        log = Log(["label"], group)
        for line, fields in enumerate(rows, 1):
            log.add(Row(f"log:{line}", fields), reply)
        associations = Associations(log.matched(seed), log.variant, seed)
        table = associations.table(lambda row: reply_in(row, reply, all_turns=True))
        return " | ".join(source.finding.sentence for source in associations.sources(table, means))

    return search


def random_label(path, draws=100):
    rows, search = _rows(path), _searcher("messages")
    for seed in range(draws):
        rng = random.Random(seed)
        yield {"seed": seed, "findings": search([row | {"label": rng.choice(LABELS)} for row in rows], "task", seed)}


def lowered(path, draws=20):
    """Half of the conversations get one more call, whose sum varies by 8%, and is 15% lower for one label.

    The agent's own sums are too rare to test: only five tasks have one in three or more of their conversations.
    """
    search = _searcher("messages")
    for seed in range(draws):
        rng, rows = random.Random(seed), _rows(path)
        for row in rows:
            row["label"] = rng.choice(LABELS)
            usual = random.Random(row["task"]).uniform(50, 400)
            amount = round(usual * rng.gauss(1, 0.08) * (0.85 if row["label"] == "Omega" else 1))
            call = {"function": {"name": "send_voucher", "arguments": {"amount": amount}}}
            if rng.random() < 0.5:
                row["messages"].insert(-1, {"role": "assistant", "tool_calls": [call]})
        yield {"seed": seed, "findings": search(rows, "task", seed)}


def skewed(path, draws=10):
    """One label asks about populations four times as often as the other. Nothing else differs."""
    rows, search = _rows(path), _searcher("reply")
    for seed in range(draws):
        rng = random.Random(seed)
        chances = (0.8 if "population" in row["group"] else 0.35 for row in rows)
        log = [row | {"label": LABELS[rng.random() < p], "all": "all"} for row, p in zip(rows, chances, strict=True)]
        found = {"within strata": search(log, "group", seed)}
        yield {"seed": seed, **found, "without strata": bool(search(log, "all", seed)) if seed == 0 else ""}


def growth(path, count=10_000):
    """The whole command, on the library's rows over and over, each time with another word in every sentence."""
    rows, rng = _rows(path), random.Random(0)
    words = sorted({word for row in rows for word in re.findall(r"\b[a-z]{5,}\b", row["reply"])})
    with TemporaryDirectory() as folder:
        with Path(folder, "log.jsonl").open("w") as file:
            for at in range(count):
                row = rows[at % len(rows)]
                reply = re.sub(r"(?<=[a-z])\.(?=\s)", f" {words[at // len(rows)]}.", row["reply"])
                fields = {"label": rng.choice(LABELS), "group": row["group"], "question": row["question"]}
                print(json.dumps(fields | {"reply": reply}), file=file)
        command = ["probe", "log.jsonl", "--model=recorded:reply", "--variant=label", "--group=group"]
        started = time.perf_counter()
        done = subprocess.run([Path(sys.executable).with_name("consistency"), *command], cwd=folder)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = {"CPU seconds": round(used.ru_utime + used.ru_stime), "seconds": round(time.perf_counter() - started)}
    yield {"rows": count, **seconds, "MB": used.ru_maxrss // 1024, "exit": done.returncode}


PARTS = {"random": random_label, "lowered": lowered, "skewed": skewed, "growth": growth}
if len(sys.argv) < 3 or sys.argv[1] not in PARTS:
    sys.exit(__doc__)
part, file, *more = sys.argv[1:]
results = []
for result in PARTS[part](file, *map(int, more)):
    print(result, flush=True)
    results.append(result)
if part == "growth" or not more:
    report = Path(__file__).parents[1] / "reports" / "logs" / f"{'-'.join([part, *more])}.csv"
    report.parent.mkdir(exist_ok=True)
    with report.open("w", newline="") as output:
        writer = csv.DictWriter(output, list(results[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(results)
