"""`recorded:COLUMN`: no model. The replies are in the suite's data, and targets/recorded.py takes them from there."""

from dataclasses import dataclass

from consistency.errors import ConsistencyError
from consistency.records.groups import Sampling
from consistency.records.run import ModelRecord


@dataclass(frozen=True)
class RecordedReplies:
    column: str
    reports_truncation = False
    can_prefill = fingerprinted = True
    """Its prompts have been asked already, so they stay as they are, and there is nothing to resume."""

    def __post_init__(self) -> None:
        if not self.column:
            raise ConsistencyError("Name the column that holds the replies: recorded:COLUMN.")

    @property
    def identity(self) -> str:
        return f"recorded:{self.column}"

    def describe(self) -> ModelRecord:
        return ModelRecord(spec=self.identity, backend="recorded")

    def caveats(self, sampling: Sampling, has_system: bool) -> list[str]:
        return []
