"""Time contenders in turn, each in a process of its own."""

import json
import os
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from environments import QUIET

Timer = Callable[[], float]
ANSWER = "benchmark: "
"""Starts a worker's own lines, among whatever its libraries print."""


def medians(timers: Mapping[str, Timer], runs: int) -> dict[str, float]:
    """Runs alternate, so that a machine that slows down does so for all."""
    times: dict[str, list[float]] = {name: [] for name in timers}
    for _ in range(runs):
        for name, timer in timers.items():
            times[name].append(timer())
    for name, seconds in times.items():
        print(f"  {name}: {', '.join(f'{each:.3g}' for each in seconds)} s", flush=True)
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def command(arguments: Sequence[object], folder: Path, statuses: Sequence[int] = (0,), **variables: str) -> Timer:
    def timer() -> float:
        started = time.perf_counter()
        done = subprocess.run(
            list(map(str, arguments)), cwd=folder, env=os.environ | QUIET | variables, capture_output=True, text=True
        )
        if done.returncode not in statuses:
            raise SystemExit(f"{arguments[0]} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        return time.perf_counter() - started

    return timer


@contextmanager
def _worker(python: Path | str, contender: str, job: Mapping[str, object]) -> Iterator[Timer]:
    """It loads once, and is suspended between its runs, since an idle engine may poll."""
    arguments = [str(python), str(Path(__file__).with_name("worker.py")), contender]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(arguments, env=os.environ | QUIET, text=True, start_new_session=True, **pipes) as process:

        def ask(line: str) -> float:
            os.killpg(process.pid, signal.SIGCONT)
            print(line, file=process.stdin, flush=True)
            said = []
            for output in process.stdout:
                if ANSWER in output:
                    if not isinstance(answer := json.loads(output.partition(ANSWER)[2]), str):
                        os.killpg(process.pid, signal.SIGSTOP)
                        return answer
                    print(f"  {contender}: {answer}", flush=True)
                said.append(output)
            raise SystemExit(f"{contender} failed:\n{''.join(said[-30:])}")

        try:
            ask(json.dumps(job))
            yield lambda: ask("run")
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def race(
    contenders: Mapping[str, str], job: Mapping[str, object], runs: int, pythons: Mapping[str, Path] | None = None
) -> dict[str, float]:
    """`contenders` are MODULE.FUNCTION by name. They run in this environment unless `pythons` has another."""
    with ExitStack() as stack:
        timers = {
            name: stack.enter_context(_worker((pythons or {}).get(name, sys.executable), contender, job))
            for name, contender in contenders.items()
        }
        return medians(timers, runs)
