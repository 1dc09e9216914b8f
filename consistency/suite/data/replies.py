"""A row's recorded reply: a column of text, of messages, or of whole conversations."""

import math
from collections.abc import Sequence
from itertools import takewhile

from consistency.records.groups import Message, Reply, ToolCall, Turn
from consistency.suite.data.conversations import is_conversation, read_conversation
from consistency.suite.data.rows import Row
from consistency.suite.data.turns import decoded
from consistency.text.endings import ended_by, is_cut, reason_in
from consistency.text.reasoning import read_sent

_FLAGS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


def scores_in(row: Row, columns: Sequence[str]) -> dict[str, float]:
    """Return the row's number or flag in each of these columns. An empty cell has none."""
    scores = {}
    for column in columns:
        if not (typed := (row.text(column) or "").strip().lower()):
            continue
        try:
            score = _FLAGS[typed] if typed in _FLAGS else float(typed)
        except ValueError:
            score = math.inf
        if not math.isfinite(score):
            raise row.error(
                f"`{column}` holds {typed[:40]!r}. A score is a number such as 0.5, or true or false. Change the cell, "
                "or leave it empty."
            )
        scores[column] = score
    return scores


def reply_in(row: Row, column: str, seed: int = 0, stop: Sequence[str] = (), all_turns: bool = False) -> Reply:
    """Of a conversation it is the assistant's last turns, or with `all_turns` all that it said and called."""
    reason = _why_it_stopped(row, column)
    cut = is_cut(reason) if reason else None
    if not is_conversation(row.value(column), column):
        return ended_by(reason, read_sent(row.text(column) or "", seed, stop, cut))
    turns = read_conversation(row, column)
    if not all_turns:
        turns = list(takewhile(lambda turn: turn.role == "assistant", reversed(turns)))[::-1]
    own = [turn for turn in turns if turn.role == "assistant"]
    calls = [call for turn in own for call in _calls_in(turn)]
    text = "\n\n".join(turn.content for turn in own if turn.content)
    reply = ended_by(reason, read_sent(text, seed, stop, cut, calls))
    return reply.but(turns=_by_turn(turns)) if all_turns else reply


def _why_it_stopped(row: Row, column: str) -> str:
    """Return the provider's reason, from the recorded response or from a column beside it."""
    response = decoded(row.value(column))
    choices = response.get("choices") if isinstance(response, dict) else None
    holders = [*(choices[:1] if isinstance(choices, list) else ()), response, row.fields]
    return reason_in([holder for holder in holders if isinstance(holder, dict)])


def _by_turn(messages: Sequence[Message]) -> list[Turn]:
    turns: list[Turn] = []
    for message in messages:
        if message.role == "assistant":
            turns += [] if turns and not turns[-1].answer else [Turn()]
            turns[-1].text = "\n\n".join(filter(None, (turns[-1].text, read_sent(message.content, 0, ()).text)))
            turns[-1].tool_calls += _calls_in(message)
        elif turns and message.role == "user":
            turns[-1].answer = "\n".join(filter(None, (turns[-1].answer, message.content)))
    return turns


def _calls_in(message: Message) -> list[ToolCall]:
    return [ToolCall(name=call.function.name, arguments=call.function.arguments) for call in message.tool_calls]
