"""What one run may change about every suite in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from consistency.errors import ConsistencyError
from consistency.records.known import Accepted
from consistency.suite.checked import CheckedSuite


@dataclass(frozen=True)
class RunSettings:
    strict: bool = False
    seed: int | None = None
    samples: int | None = None
    sequential: bool = False
    system: str | None = None
    """For a fix, which trains on its suites as well as asking them."""
    lenient: bool = False
    groups: Sequence[str] = ()
    """The ids of the only questions to ask."""
    labels: dict[str, str] = field(default_factory=dict)
    accepted: Sequence[Accepted] = ()

    def __post_init__(self) -> None:
        if self.seed is not None and self.seed < 0:
            raise ConsistencyError(f"The seed cannot be {self.seed}. Give a whole number from 0.")
        if self.samples is not None and self.samples < 1:
            raise ConsistencyError(f"There cannot be {self.samples} samples. Give a whole number from 1.")

    def apply(self, suite: CheckedSuite) -> CheckedSuite:
        changes = {
            key: value for key, value in {"seed": self.seed, "samples": self.samples}.items() if value is not None
        }
        suite = suite if self.system is None else suite.with_system(self.system)
        accepted = [entry for entry in self.accepted if entry.suite == suite.name]
        suite = replace(suite, sampling=suite.sampling.model_copy(update=changes), accepted=accepted)
        if not (chosen := [group for group in suite.groups if group.id in self.groups]):
            return suite
        warning = f"Only {len(chosen)} of {len(suite.groups):,} questions were asked, as chosen by --consistency-group."
        return replace(suite, groups=chosen, warnings=(warning, *suite.warnings))
