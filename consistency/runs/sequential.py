"""Ask a suite's groups in stages, and stop when every verdict is settled."""

from collections.abc import Iterator
from dataclasses import replace

from consistency.evidence.sampler import Sampler
from consistency.measures.dimensions import view
from consistency.measures.facts import inconsistent_groups, search_for
from consistency.measures.measure import Need
from consistency.records.hashing import fingerprint
from consistency.records.run import AssertionRecord
from consistency.runs.accepting import with_acceptances
from consistency.stats.stopping import early_level, looks
from consistency.suite.assertions import Assertion
from consistency.suite.checked import CheckedSuite
from consistency.table.table import Table


def stages(sampler: Sampler) -> Iterator[Sampler]:
    """Each for the next groups of a seeded random order."""
    suite = sampler.suite
    order = sorted(suite.groups, key=lambda group: fingerprint(suite.sampling.seed, group.fingerprint, group.id))
    ends = looks(len(order))
    for start, end in zip([0, *ends], ends, strict=False):
        yield replace(sampler, suite=replace(suite, groups=order[start:end]))


def why_whole(suite: CheckedSuite) -> str | None:
    """Why no group may be left out."""
    facts = (each.text for each in suite.assertions if Need.FACTS in each.measure.needs)
    return next((f"Every question was asked: `{each}` looks for a fault in any single one." for each in facts), None)


def has_failed(suite: CheckedSuite, table: Table) -> bool:
    """Return whether the table's search already fails every assertion that reads it, whatever else it might find."""
    table = with_acceptances(table, suite.accepted)
    reading = (own for own in suite.assertions if Need.FACTS in own.measure.needs)
    return all(
        own.wants_less and not own.threshold.holds(inconsistent_groups(view(table, own.threshold), own.threshold).value)
        for own in reading
        if search_for(table.searches, own.threshold)
    )


def is_settled(assertion: Assertion, verdict: AssertionRecord) -> bool:
    """An error may be for want of groups. More of them can always lower a p, so a p can only be found small."""
    if verdict.value is None:
        return verdict.verdict == "skip"
    return verdict.value <= early_level(verdict.threshold) if assertion.measure.is_p else bool(verdict.settled)
