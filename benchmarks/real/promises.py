"""What `consistency sensitivity` promises from one fair run, beside what live runs with those faults give."""

import random
from unittest.mock import patch

from faults import FEES, inserted
from library import fair_replay, run

from consistency.records.sensitivity import SHARES
from consistency.sensitivity import simulation
from consistency.sensitivity.faults import FAULTS, REFUSAL
from consistency.targets.progress import silent

QUESTIONS, RULES = 30, "inconsistent groups (prose=false) < 1"
LIVE = ("amounts 10% lower", "a refusal")


def _edit(fault, planted):
    """Every reply has an amount with a spread of 8%. The fault falls on the first variant, as in `sensitivity`."""

    def edit(reply, at, name, rng):
        acting = fault if name == "Alpha" and at in planted else None
        size = random.Random(at).uniform(60, 400) * rng.gauss(1, 0.08) * (0.9 if acting == LIVE[0] else 1)
        return REFUSAL if acting == LIVE[1] else inserted(reply, rng.choice(FEES).format(round(size)), rng)

    return edit


def promises(path, runs=10):
    fair = fair_replay(path, QUESTIONS, 0, _edit(None, ()))
    record, target = run(fair.keys(), fair, 4, assertion=RULES)
    with patch.object(simulation, "FAULTS", {name: FAULTS[name] for name in LIVE}):
        [promised] = simulation.Simulation(record, target, silent, was_live=True).results()
    for fault in LIVE:
        for share, promise in zip(SHARES, promised.catches[fault], strict=True):
            failed = 0
            for seed in range(1, runs + 1):
                planted = random.Random(seed).sample(range(QUESTIONS), round(share * QUESTIONS))
                live = fair_replay(path, QUESTIONS, seed, _edit(fault, planted))
                failed += run(live.keys(), live, 4, assertion=RULES)[0].assertions[0].verdict == "fail"
            yield {"fault": fault, "share of questions": share, "promised": promise, "found live": failed / runs}
