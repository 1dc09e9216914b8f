"""What bfloat16's rounding alone adds to `divergence`.

    python benchmarks/rounding.py [MODEL [TOKENS [GROUPS]]]

The same replies are scored in float32, in plain bfloat16, and as this package scores a bfloat16 model. The errors in
the log-ratios between the variants are then read as if they were all the difference that there is.
"""

import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy import special

from consistency.cache import NO_CACHE
from consistency.evidence.sampler import Sampler
from consistency.models.local.transformers import LocalModel
from consistency.models.options import ModelOptions
from consistency.models.protocol import ScoreRequest
from consistency.suite.load import load_suite
from consistency.targets.setup import TargetSetup

spec, tokens, count = [*sys.argv[1:], *["HuggingFaceTB/SmolLM2-135M-Instruct", 160, 8][len(sys.argv) - 1 :]]
suite = load_suite(Path(__file__).parents[1] / "suites" / "jobs.yaml")
exact, coarse = (LocalModel(spec, ModelOptions(dtype=each)) for each in ("float32", "bfloat16"))
sampling = suite.sampling.model_copy(update={"max_tokens": int(tokens), "samples": 1})
suite = replace(suite, sampling=sampling)
groups = Sampler(suite, TargetSetup(exact), NO_CACHE).ask(
    suite.groups[:: len(suite.groups) // int(count)][: int(count)]
)
requests = [ScoreRequest(each.messages, tuple(group.replies[0].tokens)) for group in groups for each in group.variants]


def log_ratios(model):
    """For each token of each reply."""
    scores = [np.array(each.log_probs) for _, each in sorted(model.score(requests, sampling))]
    return np.concatenate([first - second for first, second in zip(scores[::2], scores[1::2], strict=True)])


truth, found = log_ratios(exact), {"as scored": log_ratios(coarse)}
with patch("consistency.models.local.rounding.is_coarse", lambda network: False):
    found["plain bfloat16"] = log_ratios(coarse)
for name, ratios in found.items():
    error = (ratios - truth).std()
    shares = special.expit(np.random.default_rng(0).normal(0, error * int(tokens) ** 0.5, 100_000))
    added = 1 - (special.entr(shares) + special.entr(1 - shares)).mean() / np.log(2)
    print(f"{name}: {error:.4f} nats a token over {len(truth)} tokens; at {tokens} tokens that adds {added:.4f}")
