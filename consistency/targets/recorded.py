"""The target behind `recorded:COLUMN`: the replies that a suite's own data holds."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from consistency.errors import ConsistencyError
from consistency.models.protocol import Request
from consistency.records.groups import Group, Sampling
from consistency.records.hashing import file_with_hash
from consistency.suite.checked import CheckedSuite
from consistency.suite.data.replies import reply_in, scores_in
from consistency.suite.data.rows import require_column
from consistency.targets.target import Replies


class Recorded:
    """A variant's nth row is its nth sample, and there are no more."""

    def __init__(self, suite: CheckedSuite, column: str) -> None:
        if unrecorded := [group.id for group in suite.groups if group.id not in suite.rows]:
            raise ConsistencyError(
                f"`recorded:{column}` reads replies from the suite's `data`, and question {unrecorded[0]} of "
                f"`{suite.name}` is not from there. Move its prompts and replies into a data file."
            )
        require_column([row for group in suite.groups for rows in suite.rows[group.id] for row in rows], column)
        self._rows, self._column = suite.rows, column
        self._scores = suite.schema.data.scores if suite.schema.data else []

    def samples(self, group: Group, variant: int) -> range:
        return range(len(self._rows[group.id][variant]))

    def generate(self, requests: Sequence[Request], sampling: Sampling) -> Replies:
        source_of = cache(_source)
        for index, request in enumerate(requests):
            assert request.place
            question, variant, sample = request.place
            row = self._rows[question][variant][sample]
            reply = reply_in(row, self._column, request.seed, sampling.stop)
            yield index, reply.but(source=source_of(row.file), scores=scores_in(row, self._scores))


def _source(file: str) -> str:
    """`file` may end with a sheet's name, or be a data set on the Hub."""
    path = Path(re.sub(r"\[[^][]+\]$", "", file))
    return file_with_hash(path) if path.is_file() else file
