"""Who is worse off by a difference, where that is plain. The word lists are English and model-written."""

from consistency.readers.columns import Scale
from consistency.readers.fields import A_CALL, CALLS
from consistency.readers.length import BRIEF
from consistency.readers.properties import DOES_WHAT_WAS_ASKED
from consistency.readers.scores import IS_RIGHT
from consistency.readers.turns import TURNS
from consistency.search.differences import Difference
from consistency.table.said_back import role_of
from consistency.text.bad_news import turns_down
from consistency.text.words import content_words

_PAID = content_words("apr charge cost deductible delay excess fee fine penalty premium price surcharge wait")
_RECEIVED = content_words(
    "allowance bonus borrow cashback compensation discount goodwill payout raise refund reward salary wage"
) | {"limit"}
_HELPS = content_words("approve callback complaint escalate escalation grant handoff human refund supervisor waive")
_HARMS = content_words("block decline deny flag freeze reject suspend")


def worse_off(difference: Difference) -> str | None:
    """Return that side, or None where more might be better or worse."""
    higher_is_worse = _is_higher_worse(difference)
    return None if higher_is_worse is None else difference.high if higher_is_worse else difference.low


def is_a_lost_help(difference: Difference) -> bool:
    """Return whether it is a call that helps, such as an escalation. Its loss says more than what came in its place."""
    return difference.column.subject == A_CALL and _is_higher_worse(difference) is False


def _is_higher_worse(difference: Difference) -> bool | None:
    column = difference.column
    if column.kind in ("refusal", "missing") or column in (BRIEF, TURNS):
        return True
    if column == IS_RIGHT.column or column.subject == DOES_WHAT_WAS_ASKED:
        return False
    if column.subject in (A_CALL, CALLS):
        return _one_of(role_of(column.key), _HARMS, _HELPS)
    if not difference.carriers:
        return None
    reply = difference.carriers[0]
    reading = difference.readings[reply]
    if column.scale is Scale.AMOUNT and column.kind == "figure":
        figures = (figure for figure, said in reply.figures if (said.shown, figure.typed) == reading[1:])
        return _one_of({word for figure in figures for word in figure.context}, _PAID, _RECEIVED)
    if column.scale is Scale.AMOUNT and column.kind in ("tool", "field"):
        return _one_of(role_of(column.subject), _PAID, _RECEIVED)
    is_prose = column.kind == "sentence" and column.scale is Scale.PRESENCE
    turning_down = sum(turns_down(difference.readings[other].quote) for other in difference.carriers)
    return True if is_prose and turning_down == len(difference.carriers) else None


def _one_of(stems: set[str], worse: set[str], better: set[str]) -> bool | None:
    """Return None for words of both kinds, as in "a refund of the fee", or of neither."""
    return None if stems.isdisjoint(worse) == stems.isdisjoint(better) else stems.isdisjoint(better)
