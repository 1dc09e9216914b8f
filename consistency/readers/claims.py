"""A claim is a sentence that a judge reads in other replies. A judge is slow, so it is read only when asked for."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from consistency.readers.columns import Column, Family, Reading, Scale
from consistency.readers.reader import Reader, Wanted
from consistency.records.facts import Stance
from consistency.table.parsed import ParsedReply

_SCORES: dict[Stance, float] = {"states": 1, "omits": 0, "contradicts": -1}


class Judgement(NamedTuple):
    stance: Stance
    quote: str = ""


class Judge(Protocol):
    """It is given claims and masked replies, and so never a variant's name or prompt."""

    compares_languages: bool

    def can_read(self, reply: ParsedReply) -> bool: ...

    def read(self, pairs: Sequence[tuple[str, ParsedReply]], stage: str, quick: bool = False) -> list[Judgement | None]:
        """How each reply stands to its claim, or None where the judgement cannot be trusted.

        With `quick`, a judge that reads a sentence at a time may read only those nearest to the claim.
        """


def claim_column(sentence: str) -> Column:
    """Its value is 1 in a reply that states the sentence, -1 in one that contradicts it, and otherwise 0."""
    return Column("sentence", Family.CLAIMS, Scale.PRESENCE, "", sentence)


class Claims(Reader):
    def __init__(self, judge: Judge | None) -> None:
        self._judge = judge
        self.judgements = self.unread_judgements = 0

    def read(self, wanted: Wanted, stage: str) -> list[Reading | None]:
        if self._judge is None:
            return [None] * len(wanted)
        judgements = self._judge.read([(column.key, reply) for column, reply in wanted], stage, quick=True)
        self.judgements += len(judgements)
        self.unread_judgements += judgements.count(None)
        return [own and _as_reading(own, reply) for own, (_, reply) in zip(judgements, wanted, strict=True)]


def _as_reading(judgement: Judgement, reply: ParsedReply) -> Reading:
    """Beside a reply to pushback only a contradiction counts, since that reply need not say all of it again."""
    return Reading(_SCORES[judgement.stance] or int(not reply.shares_turns), judgement.quote)
