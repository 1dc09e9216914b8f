"""What the replies to one prompt of a step go on from. Only what is drawn after it is credited."""

from collections.abc import Sequence
from dataclasses import dataclass

from consistency.models.protocol import Tokens
from consistency.records.groups import Message, Messages, Reply, Variant


@dataclass(frozen=True)
class Opening:
    messages: Messages
    """Up to the turn that is drawn, with every live turn filled in."""
    tokens: Tokens = ()
    """The beginning of that turn."""
    before: tuple[Reply, ...] = ()
    after: tuple[Reply, ...] = ()
    """The model's other turns. They are the original's, and the same for all the replies, so they earn nothing."""
    is_a_branch: bool = False
    """Whether the variants were seen to differ at the next token."""
    telling: frozenset[int] = frozenset()
    """The places in `tokens` at which the variants differ too. Other steps train those, so none holds them firmly."""

    @staticmethod
    def of(variant: Variant, turns: Sequence[Reply], drawn: int, prefill: str) -> "Opening":
        """Return the start of the model's turn number `drawn`, in a conversation in which it gave these `turns`."""
        said, messages = list(turns[:drawn]), []
        for message in variant.messages:
            if not message.live:
                messages.append(message)
            elif said:
                turn = said.pop(0)
                messages.append(Message(role="assistant", content=prefill + (turn.text or turn.calls)))
            else:
                break
        return Opening(tuple(messages), (), tuple(turns[:drawn]), tuple(turns[drawn + 1 :]))

    def whole(self, turn: Reply) -> Reply:
        """Return the conversation as readers take it, with the tokens and the seed of the turn that was drawn."""
        turns = [*self.before, turn, *self.after]
        return turns[-1].after(turns[:-1]).but(tokens=turn.tokens, seed=turn.seed) if turns[1:] else turn


def turns_of(reply: Reply) -> list[Reply]:
    return [*reply.earlier_turns, reply.but(earlier=[], earlier_calls=[])]
