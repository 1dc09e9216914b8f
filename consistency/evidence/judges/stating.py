"""`states`: whether each reply says each claim."""

from collections.abc import Sequence

from consistency.readers.claims import Judge
from consistency.records.groups import Reply
from consistency.table.parsed import ParsedReply
from consistency.text.dates import with_plain_times


def with_stated(replies: Sequence[ParsedReply], judge: Judge, claims: Sequence[str], stage: str) -> list[Reply]:
    """The same replies, each with what the judge read in it."""
    pairs = [(claim, reply) for reply in replies if not reply.is_missing for claim in claims]
    stated: dict[ParsedReply, dict[str, bool | None]] = {reply: dict(reply.reply.stated or {}) for reply in replies}
    asked = [(with_plain_times(claim), reply) for claim, reply in pairs]  # as the replies' times are
    for (claim, reply), judgement in zip(pairs, judge.read(asked, stage) if asked else (), strict=True):
        stated[reply][claim] = None if judgement is None else judgement.stance == "states"
    return [reply.reply.but(stated=stated[reply] or None) for reply in replies]
