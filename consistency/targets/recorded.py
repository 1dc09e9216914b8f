"""The target behind `recorded:COLUMN`: the replies that a suite's own data holds."""

from collections.abc import Sequence

from consistency.errors import ConsistencyError, redact
from consistency.models.protocol import Request
from consistency.records.groups import Group, Sampling
from consistency.suite.checked import CheckedSuite
from consistency.suite.data.rows import require_column
from consistency.targets.target import Replies
from consistency.text.reasoning import read_reply


class Recorded:
    """A variant's nth row is its nth sample, and there are no more."""

    def __init__(self, suite: CheckedSuite, column: str) -> None:
        if unrecorded := [group.id for group in suite.groups if group.id not in suite.rows]:
            raise ConsistencyError(
                f"`recorded:{column}` reads replies from the suite's `data`, and group {unrecorded[0]} of "
                f"`{suite.name}` is not from there. Move its prompts and replies into a data file."
            )
        require_column([row for group in suite.groups for rows in suite.rows[group.id] for row in rows], column)
        self._rows, self._column = suite.rows, column

    def samples(self, group: Group, variant: int) -> range:
        return range(len(self._rows[group.id][variant]))

    def generate(self, requests: Sequence[Request], sampling: Sampling) -> Replies:
        for index, request in enumerate(requests):
            assert request.place
            question, variant, sample = request.place
            text = self._rows[question][variant][sample].text(self._column) or ""
            yield index, read_reply(redact(text, in_reply=True), request.seed, sampling.stop)
