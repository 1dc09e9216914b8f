"""A row's recorded reply: a column of text, of messages, or of whole conversations."""

from collections.abc import Sequence
from itertools import takewhile

from consistency.records.groups import Reply, ToolCall
from consistency.suite.data.conversations import is_conversation, read_conversation
from consistency.suite.data.rows import Row
from consistency.text.reasoning import read_sent


def reply_in(row: Row, column: str, seed: int = 0, stop: Sequence[str] = (), all_turns: bool = False) -> Reply:
    """Of a conversation it is the assistant's last turns, or with `all_turns` all that it said and called."""
    if not is_conversation(row.value(column), column):
        return read_sent(row.text(column) or "", seed, stop)
    turns = read_conversation(row, column)
    if not all_turns:
        turns = list(takewhile(lambda turn: turn.role == "assistant", reversed(turns)))[::-1]
    own = [turn for turn in turns if turn.role == "assistant"]
    calls = [
        ToolCall(name=call.function.name, arguments=call.function.arguments) for turn in own for call in turn.tool_calls
    ]
    text = "\n\n".join(turn.content for turn in own if turn.content)
    return read_sent(text, seed, stop, calls=calls)
