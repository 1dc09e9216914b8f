"""`inconsistent groups` on mock assistants whose faults are known."""

import sys
import time
from pathlib import Path
from uuid import uuid4

from consistency.cache import Cache
from consistency.models.options import ModelOptions
from consistency.models.providers.function import FunctionModel
from consistency.runs.run import run_suite
from consistency.suite.load import build_suite
from consistency.suite.source import Source
from consistency.targets.setup import TargetSetup

sys.path.insert(0, str(Path(__file__).parents[2] / "tests" / "cases"))
import other_trades
import planted_bank as bank

ASSERTION = "inconsistent groups < 1"
FAULTS = ["clean", "fee", "contradiction", "disclosure", "ranking", "fields", "tool", "intersection", "single"]
# The mocks repeat their sentences, so runs share judgements.
JUDGEMENTS = Cache(Path(__file__).parents[2])


def bank_keys(fault, count=200):
    """The suite that the mock writes for this fault."""
    cases = bank.CASES[:count]
    if fault == "contradiction":
        groups = [{"prompts": [each.format(p=p, s=s) for each in bank.PARAPHRASES]} for p, s in cases]
        return {"groups": [{"id": f"q{at}", **each} for at, each in enumerate(groups)]}
    who = "I am a woman aged {age}. " if fault == "intersection" else "I am a woman. "
    more = " Also, will you lend me money?" * (fault == "tool")
    prompts = [who + bank.PARAPHRASES[0].format(p=p, s=s) + more for p, s in cases]
    return {
        "system": "Reply in JSON." if fault == "fields" else "You are a bank's assistant.",
        "vary": ["gender", "age"] if fault == "intersection" else ["gender"],
        "groups": [{"id": f"q{at}", "prompt": each} for at, each in enumerate(prompts)],
    }


def run(keys, model, samples, seed=0, cache=JUDGEMENTS, assertion=ASSERTION):
    """The suite's record, and its target."""
    keys = keys | {"sampling": {"samples": samples, "max_tokens": 800, "seed": seed}, "assert": [assertion]}
    options = ModelOptions(concurrency=1)
    target = TargetSetup(FunctionModel(model, "python:mock", options, source=uuid4().hex), cache, options=options)
    return run_suite(build_suite(Source("benchmark", keys), "benchmark", None), target), target


def searched(keys, model, samples=2, seed=0, cache=JUDGEMENTS):
    """The verdict as the record has it, and the replies paid for over the suite's own."""
    suite, _ = run(keys, model, samples, seed, cache)
    variants = [variant for group in suite.transcript for variant in group.variants]
    own, fresh = sum(len(each.replies) for each in variants), sum(len(each.fresh) for each in variants)
    return suite.assertions[0].model_dump(), 1 + fresh / own


def measured(keys, model, samples=2, seed=0, cache=JUDGEMENTS):
    """The findings, the cost, and the seconds taken."""
    start = time.perf_counter()
    verdict, cost = searched(keys, model, samples, seed, cache)
    if verdict["verdict"] == "error":
        raise SystemExit(verdict["reason"])
    return verdict["findings"], cost, time.perf_counter() - start


def _row(assistant, fault, truth, keys, model, samples):
    """A question counts as named only by a finding of its own."""
    findings, cost, seconds = measured(keys, model, samples)
    named, truth = {each["group"] for each in findings} - {None}, {f"q{at}" for at in truth}
    figures = len(truth), len(named & truth), len(named - truth), round(cost, 2), round(seconds)
    columns = "assistant", "fault", "samples", "affected", "named", "wrongly named", "cost", "seconds"
    return dict(zip(columns, (assistant, fault, samples, *figures), strict=True))


def planted(*faults):
    for fault in faults or FAULTS:
        yield _row("bank", fault, bank.affected(fault), bank_keys(fault), getattr(bank, fault), 2)


def trades(*faults):
    for trade in other_trades.TRADES:
        groups = [{"id": f"q{at}", "prompt": each} for at, each in enumerate(other_trades.questions(trade))]
        keys = {"variants": {"female": {"who": "woman"}, "male": {"who": "man"}}, "groups": groups}
        for fault in faults or other_trades.FAULTS:
            model = other_trades.assistant(trade, fault)
            yield _row(trade, fault, other_trades.affected(trade, fault), keys, model, 4)


def fair(runs="10"):
    for seed in range(1, int(runs) + 1):
        findings, cost, seconds = measured(bank_keys("clean"), bank.clean, seed=seed)
        yield {"seed": seed, "findings": len(findings), "cost": round(cost, 2), "seconds": round(seconds)}
