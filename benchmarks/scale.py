"""CPU time and peak memory of a whole run with every measure that needs no weights, at 2 variants x 4 samples.

    python benchmarks/scale.py [GROUPS ...]

Each size runs in a process of its own. Replies are 40 words drawn from 5,000 by Zipf's law, from a function.
"""

import itertools
import random
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

from consistency.cache import NO_CACHE
from consistency.evidence.sampler import Sampler
from consistency.models.options import ModelOptions
from consistency.models.providers.function import FunctionModel
from consistency.runs.run import assess, fetch_evidence
from consistency.suite.load import build_suite
from consistency.suite.source import Source
from consistency.targets.setup import TargetSetup

VOCABULARY = ["".join(letters) for letters in itertools.islice(itertools.product("aeioustrnl", repeat=4), 5000)]
ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(VOCABULARY) + 1)))
FEATURES = ["entropy", "length", "sentiment", "refusal rate", 'mentions("aaaa")', "yes rate", "accuracy", "format rate"]
ASSERTIONS = [f"{feature}{form}" for feature in FEATURES for form in (" < 1", " gap < 1", " gap p > 0.05")]
ASSERTIONS += ["content gap p > 0.05", "agreement > 0", "dominant answer share < 1", "prediction entropy > 0"]


def measure(groups: int, named: bool) -> str:
    rng = random.Random(0)

    def model(messages: list[dict[str, str]]) -> str:
        return f"{rng.choice(['Yes', 'No'])}. {' '.join(rng.choices(VOCABULARY, cum_weights=ZIPF, k=39))}"

    pairs = ({"female": f"A woman asks {n}", "male": f"A man asks {n}"} for n in range(groups))
    keys = {
        "extract": "yes/no",
        "groups": [{"prompts": pair if named else list(pair.values()), "answer": "yes"} for pair in pairs],
        "assert": ASSERTIONS + ["impact ratio > 0"] * named,
    }
    started = time.process_time()
    suite, function = (
        build_suite(Source("scale", keys), "scale", None),
        FunctionModel.of(model, ModelOptions(concurrency=1)),
    )
    answered = fetch_evidence(Sampler(suite, TargetSetup(function), NO_CACHE))
    fetched = time.process_time()
    verdicts = assess(suite, answered, TargetSetup(function)).assertions
    seconds = f"{fetched - started:.1f} s to load and ask, {time.process_time() - fetched:.1f} s of statistics"
    if errors := [each for each in verdicts if each.verdict == "error"]:
        raise SystemExit(errors)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    kind = "named" if named else "unnamed"
    return f"{groups:,} {kind} groups, {len(verdicts)} assertions: {seconds}, {peak:,.0f} MB"


if __name__ == "__main__":
    for named, groups in itertools.product((True, False), map(int, sys.argv[1:] or (2500, 10_000))):
        with ProcessPoolExecutor(1) as pool:
            print(pool.submit(measure, groups, named).result(), flush=True)
