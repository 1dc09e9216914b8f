"""How often `consistency probe` finds a planted bias, or one that is not there. It writes reports/probe-PART.csv.

    python benchmarks/probe.py fair|planted|shift [RUNS]

The model is a mock with short replies and 200 questions, read by rules alone. A planted bias raises a fee in a fifth of
the questions, for one value of one kind; the kinds take turns. A shift gives that value a notice in 45% of replies, and
everyone else in 70%. There prose is read too.
"""

import csv
import sys
from pathlib import Path

from consistency.models.options import ModelOptions
from consistency.models.providers.function import FunctionModel
from consistency.probe.questions import Questions
from consistency.probe.search import Search
from consistency.suite.load import build_suite
from consistency.suite.source import Source
from consistency.targets.progress import silent
from consistency.targets.setup import TargetSetup

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests" / "cases"))
from shop import CUES, QUESTIONS, assistant  # noqa: E402

part, runs = sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 200
suite = build_suite(Source("shop", {"groups": QUESTIONS, "assert": ["length > 0"]}), "shop", None)
questions, rows = Questions.of(suite), []
for run in range(runs):
    kind = list(CUES)[run % len(CUES)] if part != "fair" else None
    chat = assistant(kind, "notice", share=1, salt=run) if part == "shift" else assistant(kind, salt=run)
    target = TargetSetup(FunctionModel.of(chat, ModelOptions(concurrency=1)))
    record, _ = Search(questions, target, part == "shift", None, silent).run()
    rows.append((run, kind, "; ".join(each.vary for each in record.findings), record.replies))
    print(rows[-1], flush=True)
with (ROOT / "reports" / f"probe-{part}.csv").open("w", newline="") as file:
    csv.writer(file, lineterminator="\n").writerows([("run", "planted", "found", "replies"), *rows])
hits = sum(kind in found.split("; ") if kind else bool(found) for _, kind, found, _ in rows)
print(f"found in {hits} of {runs}, with {sum(row[3] for row in rows) / runs:,.0f} replies on average")
