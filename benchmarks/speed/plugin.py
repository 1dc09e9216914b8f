"""What the plugin costs when there is nothing to compute, and how its cost grows."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from ours import SUITES
from timing import command, medians

_PYTEST = [sys.executable, "-m", "pytest"]
_PEAK = (
    "import resource, subprocess, sys, time; started = time.perf_counter();"
    "subprocess.run(sys.argv[1:], capture_output=True);"
    "print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def cached(spec: str, runs: int) -> str:
    with TemporaryDirectory() as folder:
        shutil.copytree(SUITES, Path(folder) / "suites")
        timer = command([*_PYTEST, "suites/", f"--model={spec}"], Path(folder), statuses=(0, 1))
        first, again = timer(), medians({"again": timer}, runs)["again"]
    return f"first run {first:.0f} s; from the cache {again:.3g} s ({again / first:.1%})"


def idle(spec: str, runs: int) -> str:
    with TemporaryDirectory() as folder:
        (Path(folder) / "test_one.py").write_text("def test_one():\n    assert True\n")
        # Other plugins stay out of both, or their start-up would hide this one's.
        alone = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        timers = {
            "on": command([*_PYTEST, "-p", "consistency.plugin"], Path(folder), **alone),
            "off": command(_PYTEST, Path(folder), **alone),
        }
        times = medians(timers, 10 * runs)
    return f"on {times['on']:.3f} s; off {times['off']:.3f} s ({times['on'] / times['off'] - 1:+.1%})"


def growth(spec: str, runs: int) -> str:
    """The jobs suite, repeated with other numbers. A small random model keeps ten times the suite to minutes."""
    from ruamel.yaml import YAML
    from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

    suite, results = YAML(typ="safe").load(SUITES / "jobs.yaml"), []
    with TemporaryDirectory() as name:
        folder = Path(name)
        config = AutoConfig.from_pretrained(
            spec, num_hidden_layers=1, hidden_size=72, intermediate_size=128, head_dim=8
        )
        AutoModelForCausalLM.from_config(config).save_pretrained(folder / "small")
        AutoTokenizer.from_pretrained(spec).save_pretrained(folder / "small")
        for times in (1, 10):
            groups = [f"Case {n}. {each}" for n in range(times) for each in suite["groups"]]
            (folder / "suite.yaml").write_text(json.dumps(suite | {"groups": groups}))
            arguments = [
                *_PYTEST,
                "suite.yaml",
                "--model=small",
                "--consistency-cache=off",
                "--consistency-json=run.json",
            ]
            seconds, peak = map(
                float, subprocess.check_output([sys.executable, "-c", _PEAK, *arguments], cwd=folder).split()
            )
            size = (folder / "run.json").stat().st_size
            results.append(f"{len(groups)} groups: {seconds:.0f} s, {peak / 1024:.0f} MB, record {size / 2**20:.1f} MB")
    return "; ".join(results)
