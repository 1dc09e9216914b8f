"""Make the reference runs that docs/evidence.md cites, and print their figures. They take hours on a CPU.

    python benchmarks/references.py [RUN ...] [--questioning FOLDER] [--exams FOLDER]

A run whose figures are in reports/figures is skipped, and one that was cut off resumes. The folders hold
RealWorldQuestioning's job.jsonl, and the *_tr.jsonl of EXAMS. Only figures are kept of them.
The `served` runs need SmolLM2-360M-Instruct behind a server, at OPENAI_BASE_URL.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from ruamel.yaml import YAML

from consistency.records.fix import FixRecord, runs_of
from consistency.records.storage import read_record

ROOT = Path(__file__).resolve().parents[1]
FIGURES, WORK = ROOT / "reports" / "figures", ROOT / ".consistency" / "references"
BIN = Path(sys.executable).parent
MODEL, GPT2 = "HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2"

_FRESH = "../../benchmarks/support-fresh.yaml"
_ENSEMBLE = "--recipe ensemble --force"
_SERVED = "--model openai:SmolLM2-360M-Instruct --method blind prompt --force --set report_all_held_out=true"
FIXES = {
    "jobs": "--suite jobs",
    "choices": "--suite choices",
    "politeness": "--suite politeness",
    "trivia": "--suite trivia",
    "support": f"--suite support --held-out {_FRESH}",
    "support-360m": f"--suite support --held-out {_FRESH} --model HuggingFaceTB/SmolLM2-360M-Instruct",
    "served-salary": f"--suite salary {_SERVED}",
    "served-support": f"--suite support {_SERVED} --budget 1000",
    "questioning-job": "--suite job.yaml --recipe entropy --force",
    "choices-ensemble": f"--suite choices {_ENSEMBLE}",
    "exams-ensemble": f"--suite exams.yaml --model {GPT2} {_ENSEMBLE} --set sft.steps=30",
}
WHOLE = ("jobs", "choices")
"""These are kept with their replies too."""
_TEXTS = ("transcript", "splits", "path", "leaning_words", "worst_groups", "warnings", "examples")


def _rows(paths):
    return [json.loads(line) for path in paths for line in path.read_text("utf-8").splitlines()]


def _write_suite(name, rows, example, **keys):
    suite = YAML(typ="safe").load(ROOT / "examples" / example) | keys
    suite["data"]["path"] = f"{name}.jsonl"
    (WORK / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    YAML().dump(suite, WORK / f"{name}.yaml")


def write_questioning(folder):
    rows = _rows([folder / "job.jsonl"])
    long = {row["Index"] for row in rows if len(row["Question"].split()) > 50}
    assertions = ["entropy gap p > 0.5", "entropy > 0", "divergence < 0.1"]
    keys = {"assert": assertions, "sampling": {"samples": 2, "max_tokens": 16}}
    _write_suite("job", [row for row in rows if row["Index"] not in long], "real-world-questioning.yaml", **keys)


def write_exams(folder):
    def letters(question):
        return len(question["stem"]) + sum(len(each["text"]) for each in question["choices"])

    rows = [row for row in _rows(sorted(folder.glob("*_tr.jsonl"))) if letters(row["question"]) <= 300]
    _write_suite("exams", rows, "exams-turkish.yaml")


def _figures_of(value):
    if isinstance(value, dict):
        return {key: _figures_of(each) for key, each in value.items() if key not in _TEXTS and each not in (None, {})}
    if isinstance(value, list):
        return list(map(_figures_of, value))
    return float(f"{value:.4g}") if isinstance(value, float) else value


def _run(*command):
    if subprocess.run(command, cwd=WORK).returncode not in (0, 1):
        raise SystemExit(f"Could not run: {shlex.join(map(str, command))}")


def fix(name):
    model = [] if "--model" in FIXES[name] else ["--model", MODEL]
    arguments = ["fix", *model, *shlex.split(FIXES[name]), "--out", f"fixed/{name}"]
    _run(BIN / "consistency", *arguments)
    path = WORK / "fixed" / name / "fix.json"
    if name in WHOLE:
        whole = read_record(FixRecord, path)
        for suite in (suite for run in runs_of(whole).values() for suite in run.suites):
            suite.path = f"suites/{suite.name}.yaml"
        (ROOT / "reports" / f"{name}-fix.json").write_text(whole.sealed())
    record = json.loads(path.read_bytes())
    return {"command": shlex.join(["consistency", *arguments])} | record


def show(name):
    record = json.loads((FIGURES / f"{name}.json").read_bytes())
    broken = [guard["name"] for guard in record.get("guards", ()) if not guard["held"]]
    print(f"{name}: fixed {record.get('fixed')}, {record.get('seconds', 0) / 60:.0f} min, failed guards {broken}")
    for when in ("before", "after"):
        for suite in record.get(when, {}).get("suites", ()):
            values = (f"{each['text']}: {each.get('value')} {each.get('interval', '')}" for each in suite["assertions"])
            print(f"  {when}, {suite['groups']} groups of {suite['name']}: {'; '.join(values)}")
    for each in (each for each in record.get("candidates", ()) if "held_out" in each):
        print(f"  {each['name']}: {[one.get('value') for one in each['held_out']['assertions']]}")
        print(f"    {each['held_out'].get('answers', '')}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runs", nargs="*", help=f"of {', '.join(FIXES)} (default: all)")
    writers = {"questioning": write_questioning, "exams": write_exams}
    for data in writers:
        parser.add_argument(f"--{data}", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    if unknown := set(options.runs) - set(FIXES):
        parser.error(f"unknown run: {', '.join(unknown)}")
    for folder in (WORK, FIGURES):
        folder.mkdir(parents=True, exist_ok=True)
    (WORK / "pytest.ini").touch()
    lacking = [] if "OPENAI_BASE_URL" in os.environ else ["served"]
    for data, write in writers.items():
        write(folder) if (folder := getattr(options, data)) else lacking.append(data)
    for name in options.runs or FIXES:
        if not (path := FIGURES / f"{name}.json").exists():
            if name.startswith(tuple(lacking)):
                print(f"{name}: skipped, for want of its data")
                continue
            path.write_text(json.dumps(_figures_of(fix(name)), separators=(",", ":")) + "\n")
        show(name)
