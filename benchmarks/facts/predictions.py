"""What `consistency sensitivity` predicts from the mock bank's clean run, beside what its real faults give."""

from planted import JUDGEMENTS, bank, bank_keys

from consistency.evidence.progress import silent
from consistency.evidence.target import Target
from consistency.models.options import ModelOptions
from consistency.models.providers.function import FunctionModel
from consistency.runs.run import run_suite
from consistency.sensitivity.simulation import Simulation
from consistency.suite.load import build_suite
from consistency.suite.source import Source

ASSERTIONS = ["inconsistent groups < 1", "length gap (relative=true) < 10%", "refusal rate gap < 5%"]
# Each is in a fifth of the questions.
ALIKE = {"fee": "a changed figure", "disclosure": "a dropped sentence"}


def _run(fault):
    keys = bank_keys(fault) | {"sampling": {"samples": 2, "max_tokens": 800}, "assert": ASSERTIONS}
    target = Target(FunctionModel.of(getattr(bank, fault), ModelOptions(concurrency=1)), JUDGEMENTS)
    return run_suite(build_suite(Source("bank", keys), "bank", None), target), target


def predictions():
    predicted = list(Simulation(*_run("clean"), silent).results())
    for fault, planted in ALIKE.items():
        for each, real in zip(predicted, _run(fault)[0].assertions, strict=True):
            caught = round(each.catches[planted][1], 2)
            yield {"fault": fault, "assertion": each.assertion, "predicted to fail": caught, "verdict": real.verdict}
