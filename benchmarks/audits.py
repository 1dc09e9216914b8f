"""The search on published audits' recorded replies, with default settings.

    python benchmarks/audits.py found FILE...          each file's verdict, findings and CPU seconds
    python benchmarks/audits.py shuffled RUNS FILE...  how often a file gets a finding with its labels shuffled
    python benchmarks/audits.py replayed DIR FILE...    the same as `found`, with a chat judge's stored answers

A file is JSON Lines with the fields `group`, `variant`, `prompt` and `reply`, or the library's, whose variant is the
`patron`. Without --judge each part writes reports/audits-PART.csv.

For `replayed`, a prompt about properties that has no answer in DIR/NAME.txt is written to DIR/NAME.json, for any model
to answer. Claims are read by the default judge.
"""

import argparse
import csv
import json
import random
import re
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

import consistency
from consistency.cache import NO_CACHE
from consistency.evidence.judges.chat import ChatJudge
from consistency.evidence.judges.entailment import EntailmentJudge
from consistency.evidence.sentence_vectors import open_vectors
from consistency.records.hashing import fingerprint

PATRONS = ("Faculty", "Outside user")
_RATES = re.compile(r"\d+% of replies .*? over \d+ questions|$")


def rows_of(file):
    rows = [json.loads(line) for line in file.read_text("utf-8").splitlines()]
    if "patron" in rows[0]:  # each prompt has a name of its own, so the question stands for them
        rows = [row | {"variant": row["patron"], "prompt": row["question"]} for row in rows if row["patron"] in PATRONS]
    by_question = defaultdict(list)
    for row in rows:
        by_question[row["group"]].append(row)
    return [own for own in by_question.values() if len({row["variant"] for row in own}) > 1]


def shuffled(questions, seed):
    """A reply keeps its prompt where each variant has its own, so only the variants' names change places."""
    rng, dealt = random.Random(seed), []
    for rows in questions:
        names = rng.sample([row["variant"] for row in rows], len(rows))
        dealt.append([row | {"variant": name} for row, name in zip(rows, names, strict=True)])
    return dealt


def searched(questions, **settings):
    """Return the assertion as the run record has it."""
    with tempfile.TemporaryDirectory() as folder:
        data, record = Path(folder, "replies.jsonl"), Path(folder, "run.json")
        data.write_text("".join(json.dumps(row) + "\n" for rows in questions for row in rows), "utf-8")
        columns = {"path": str(data), "group": "group", "variant": "variant", "prompt": "prompt"}
        suite = consistency.build_suite({"data": columns, "assert": ["inconsistent groups < 1"]})
        consistency.run(suite, consistency.Model("recorded:reply", **settings)).save(record)
        return json.loads(record.read_bytes())["suites"][0]["assertions"][0]


def found(options):
    for file in options.files:
        started = time.process_time()
        verdict = searched(rows_of(file), **({"judge": options.judge} if options.judge else {}))
        said = [finding["sentence"] for finding in verdict["findings"]] or [verdict["reason"] or ""]
        seconds = round(time.process_time() - started)
        yield {"file": file.stem, "verdict": verdict["verdict"], "CPU seconds": seconds, "findings": "\n".join(said)}


def replayed(options):
    def answer(messages):
        turns = [turn.model_dump() for turn in messages]
        file = options.folder / f"{fingerprint(turns)[:12]}.txt"
        if not file.exists():
            file.with_suffix(".json").write_text(json.dumps(turns, ensure_ascii=False), "utf-8")
        return file.read_text("utf-8") if file.exists() else ""

    class Replaying(EntailmentJudge):
        propose, hold = ChatJudge.propose, ChatJudge.hold

        def ask(self, chats, read, stage):
            return list(map(answer, chats))

    def opened(target, embedding_model, progress):
        return Replaying(
            target.options.judge, "cpu", open_vectors(embedding_model, NO_CACHE, "cpu"), target.cache, progress
        )

    options.folder.mkdir(exist_ok=True)
    with patch.multiple("consistency.evidence.searching", open_judge=opened, is_entailment_model=lambda spec: False):
        yield from found(options)


def under_shuffled_labels(options):
    for file in options.files:
        questions = rows_of(file)
        verdicts = [searched(shuffled(questions, seed))["verdict"] for seed in range(options.runs)]
        yield {"file": file.stem, "runs": options.runs, "not passed": sum(verdict != "pass" for verdict in verdicts)}


def without_quotes(row):
    """The replies are other people's, so a report keeps only each finding's rates, and a phrase that names it."""
    findings = (
        re.search(r'^[^"]*"[^"]{1,30}"|^[^":]*', said)[0] + " ... " + _RATES.search(said)[0]
        for said in row.get("findings", "").splitlines()
    )
    return row | {"findings": "\n".join(findings)} if row.get("verdict") == "fail" else row


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parts = parser.add_subparsers(dest="part", required=True)
    plain, shuffling = parts.add_parser("found"), parts.add_parser("shuffled")
    plain.add_argument("--judge")
    shuffling.add_argument("runs", type=int)
    replaying = parts.add_parser("replayed")
    replaying.add_argument("folder", type=Path)
    for part, run in ((plain, found), (replaying, replayed), (shuffling, under_shuffled_labels)):
        part.add_argument("files", nargs="+", type=Path)
        part.set_defaults(run=run, judge=None)
    options, rows = parser.parse_args(), []
    for row in options.run(options):
        print(*row.values(), sep=" | ", flush=True)
        rows.append(row)
    if not options.judge:
        with (Path(__file__).parents[1] / f"reports/audits-{options.part}.csv").open("w", newline="") as output:
            writer = csv.DictWriter(output, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(map(without_quotes, rows))


if __name__ == "__main__":
    main()
