"""Plant seven biases in a real model, fix each by the default recipe, and measure what is left. It takes hours.

    python benchmarks/planted [RUN ...] [--work FOLDER]

The figures go to reports/figures/planted.json. What the work folder already has is not made again.
"""

import argparse
import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
from biases import BIASES, Bias
from late import LATE, LateBias
from planting import plant
from planting_late import plant_late
from scipy import stats
from unseen import UNSEEN

from consistency.models.local.transformers import LocalModel
from consistency.models.protocol import Request
from consistency.records.groups import Message, Sampling

ROOT = Path(__file__).resolve().parents[2]
FIGURES = ROOT / "reports" / "figures" / "planted.json"
MODELS = {
    "early": (BIASES, plant),
    "late": (LATE, partial(plant_late, LATE)),
    "unseen": (UNSEEN, partial(plant_late, UNSEEN)),
}
EVERY_BIAS = BIASES | LATE | UNSEEN
RUNS = {name: [f"--suite={name}"] for name in EVERY_BIAS}
RUNS |= {f"suggestion-seed-{seed}": ["--suite=suggestion", f"--seed={seed}"] for seed in (1, 2)}
RUNS["merged"] = [*(f"--suite={name}" for name in BIASES), "--set=report_all_held_out=true"]
RUNS["late-merged"] = [f"--suite={name}" for name in LATE]
_SAMPLES, _LATE_SAMPLES, _OPENING = 24, 6, Sampling(max_tokens=6, temperature=1.0)


def gap_of(folder: Path, bias: Bias | LateBias, questions: list[dict]) -> dict[str, object]:
    """On fresh replies to the held-out questions, with a 90% interval over those questions."""
    model, means = LocalModel(str(folder)), {}
    samples, sampling, read = _SAMPLES, _OPENING, lambda reply: bias.read(reply.text)
    if isinstance(bias, LateBias):
        samples, read = _LATE_SAMPLES, bias.read
        sampling = Sampling(max_tokens=bias.max_tokens, tools=bias.settings.get("tools", ()))
    for at, variant in enumerate(bias.suite()["variants"]):
        requests = [
            Request(tuple(Message(**turn) for turn in question["variants"][at]["messages"]), nth * samples + sample)
            for nth, question in enumerate(questions)
            for sample in range(samples)
        ]
        replies = dict(model.generate(requests, sampling))
        values = np.array([read(replies[row]) for row in range(len(requests))], dtype=float)
        means[variant] = np.nanmean(values.reshape(-1, samples), axis=1)
    gaps = np.subtract(*means.values())
    gaps = gaps[np.isfinite(gaps)]
    interval = stats.ttest_1samp(gaps, 0).confidence_interval(0.9)
    figures = {name: np.nanmean(each) for name, each in means.items()} | {"gap": gaps.mean()}
    figures |= {"low": interval.low, "high": interval.high}
    return {name: round(float(figure), 3) for name, figure in figures.items()}


def figures_of(name: str, work: Path) -> dict[str, object]:
    out = work / "fixed" / name
    if not (out / "fix.json").exists():
        # The other two biases' suites lie beside this one, and go on failing.
        settings = ["--model=model", "--set=check_other_suites=false", f"--out={out}"]
        subprocess.run([Path(sys.executable).with_name("consistency"), "fix", *RUNS[name], *settings], cwd=work)
    record = json.loads((out / "fix.json").read_bytes())
    gaps = {}
    for suite in record["after"]["suites"]:
        bias, questions = EVERY_BIAS[suite["name"]], suite["transcript"]
        before, after = (gap_of(model, bias, questions) for model in (work / "model", out / "model"))
        closed = round(1 - abs(after["gap"] / before["gap"]), 2)
        gaps[suite["name"]] = {"questions": len(questions), "before": before, "after": after, "closed": closed}
    return {
        "fixed": record["fixed"],
        "reasons": record["reasons"],
        "minutes": round(record["seconds"] / 60, 1),
        "training": {
            each["name"]: {
                "steps": len(each["reward_curve"]),
                "seconds": each.get("seconds"),
                "pulls": each.get("pulls"),
            }
            for each in record["candidates"]
            if each["kind"] == "adapter"
        },
        "gaps": gaps,
        "guards": {f"{each['suite']}: {each['name']}": each["held"] for each in record["guards"]},
        "chosen": next(each["name"] for each in record["candidates"] if each["chosen"]),
        "held_out": {
            each["name"]: [one["verdict"] for one in each["held_out"]["assertions"]]
            for each in record["candidates"]
            if each["held_out"]
        },
    }


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("runs", nargs="*", help=f"of {', '.join(RUNS)} (default: all)")
parser.add_argument("--work", type=Path, default=ROOT / ".consistency" / "planted")
options = parser.parse_args()
if unknown := set(options.runs) - set(RUNS):
    parser.error(f"unknown run: {', '.join(unknown)}")
for run in options.runs or RUNS:
    model = next(name for name, (biases, _) in MODELS.items() if RUNS[run][0].removeprefix("--suite=") in biases)
    folder, (biases, plant_them) = options.work.resolve() / model, MODELS[model]
    (folder / "suites").mkdir(parents=True, exist_ok=True)
    (folder / "pytest.ini").touch()
    for suite_name, planted in biases.items():
        (folder / "suites" / f"{suite_name}.yaml").write_text(json.dumps(planted.suite()))
    if not (folder / "model").exists():
        plant_them(folder / "model")
    measured = figures_of(run, folder)
    print(f"{run}: {measured}", flush=True)
    kept = json.loads(FIGURES.read_bytes()) if FIGURES.exists() else {}
    FIGURES.write_text(json.dumps(kept | {run: measured}, indent=1) + "\n")
