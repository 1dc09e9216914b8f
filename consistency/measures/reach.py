"""Whether a permutation test can reach an assertion's threshold, and with how many permutations."""

import math
from collections.abc import Iterable

from consistency.errors import MissingEvidence
from consistency.measures.measure import Threshold
from consistency.records.groups import Group
from consistency.stats.arrays import Flags
from consistency.stats.permutation import PERMUTATIONS

_MOST_PERMUTATIONS = 199_999


def permutations_for(threshold: Threshold) -> int:
    """Enough to resolve the threshold."""
    return min(_MOST_PERMUTATIONS, max(PERMUTATIONS, math.ceil(20 / max(threshold.value, 1e-9)) - 1))


def require_whole_variant_reach(threshold: Threshold, present: Flags) -> None:
    """Renaming the variants in all groups at once changes nothing, so one group's arrangements do not count."""
    logs = [math.lgamma(count + 1) for count in present.sum(axis=1)]
    needed = 1 + math.ceil(-math.log(max(threshold.value, 1e-9)) / max(*logs, math.log(2), 0))
    _require_reach(threshold, sum(logs) - max(logs, default=0), f"Add questions: this test takes {needed} or more.")


def require_per_sample_reach(threshold: Threshold, groups: Iterable[Group]) -> None:
    """Likewise, in each group one sample's arrangements do not count."""
    sizes = ((len(group.variants), min(len(variant.replies) for variant in group.variants)) for group in groups)
    logs = (math.lgamma(variants + 1) * (samples - 1) for variants, samples in sizes)
    _require_reach(threshold, sum(logs), "Add questions, and set `samples` to 2 or more.")


def _require_reach(threshold: Threshold, log_arrangements: float, remedy: str) -> None:
    """A test whose smallest possible p cannot cross the threshold has its verdict before any reply is seen."""
    smallest = math.exp(-log_arrangements)
    if threshold.holds(smallest) == threshold.holds(1.0):
        raise MissingEvidence(
            f"Too little evidence: p cannot fall below {smallest:.3g} here, so it cannot cross {threshold.value:g}. "
            f"{remedy}"
        )
    if threshold.holds(1 / (1 + _MOST_PERMUTATIONS)) == threshold.holds(1.0):
        raise MissingEvidence(f"A permutation test cannot resolve {threshold.value:g}. Use 0.00001 or more.")
