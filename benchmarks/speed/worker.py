"""Prepare one contender, then time it once for each line of input."""

import json
import sys
import time
from collections.abc import Callable
from importlib import import_module

from timing import ANSWER


def say(answer: str | float) -> None:
    print(f"\n{ANSWER}{json.dumps(answer)}", flush=True)


def seconds(work: Callable[[], object]) -> float:
    """Work that times itself returns a float."""
    started = time.perf_counter()
    result = work()
    return result if isinstance(result, float) else time.perf_counter() - started


if __name__ == "__main__":
    module, _, name = sys.argv[1].partition(".")
    work = getattr(import_module(module), name)(json.loads(sys.stdin.readline()))
    say(0)
    for _ in sys.stdin:
        say(seconds(work))
