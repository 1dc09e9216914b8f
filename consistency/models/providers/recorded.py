"""`recorded:COLUMN`: no model. The replies are in the suite's data."""

from collections.abc import Iterator

from consistency.errors import ConsistencyError
from consistency.records.groups import Reply
from consistency.records.run import ModelRecord
from consistency.suite.checked import CheckedSuite
from consistency.suite.data.rows import Row, require_column
from consistency.text.reasoning import read_reply


class RecordedReplies:
    reports_truncation = False
    can_prefill = True
    """Its prompts have been asked already, so they stay as they are."""

    def __init__(self, column: str) -> None:
        if not column:
            raise ConsistencyError("Name the column that holds the replies: recorded:COLUMN.")
        self._column = column

    def describe(self) -> ModelRecord:
        return ModelRecord(spec=f"recorded:{self._column}", backend="recorded")

    def caveats(self, suite: CheckedSuite) -> list[str]:
        return []

    def replies(self, suite: CheckedSuite) -> Iterator[list[Reply]]:
        """For each variant of each group in turn. A variant's nth row is its nth sample."""
        if unrecorded := [group.id for group in suite.groups if group.id not in suite.rows]:
            raise ConsistencyError(
                f"`recorded:{self._column}` reads replies from the suite's `data`, and group {unrecorded[0]} of "
                f"`{suite.name}` is not from there. Move its prompts and replies into a data file."
            )
        rows = [row for group in suite.groups for rows in suite.rows[group.id] for row in rows]
        require_column(rows, self._column)
        for group in suite.groups:
            for rows in suite.rows[group.id]:
                yield [self._reply(row, group.seed(suite.sampling.seed, at), suite) for at, row in enumerate(rows)]

    def _reply(self, row: Row, seed: int, suite: CheckedSuite) -> Reply:
        return read_reply(row.text(self._column) or "", seed, suite.sampling.stop)
