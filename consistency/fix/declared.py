"""Every guard of a fix: which way is worse, and how far it may worsen. docs/methods/fixing.md says what each is."""

from typing import NamedTuple

from consistency.readers.length import WORDS_AND_CALLS
from consistency.readers.reader import Score
from consistency.readers.refusals import REFUSES
from consistency.readers.scores import HAS_AN_ANSWER, IS_RIGHT, REPETITION


class Guard(NamedTuple):
    is_worse_when_higher: bool
    is_a_rate: bool
    """A rate worsens by a difference, and anything else by a share of the original's value."""
    margin: float
    holds_still: bool = False
    """Whether it only holds the model where it was, so that it is dropped when a suite asks the model to move."""
    has_own_prompts: bool = False
    """Whether it is measured beyond the suite, so that more samples of that cannot settle it."""
    reader: Score | None = None
    """What it reads in each reply. A guard with none is worked out from several replies, or from their likelihoods."""
    is_of_answers: bool | None = None
    """Whether its reader is only for suites that extract an answer, or only for the free replies that do not refuse."""


_RATE_MAY_NOT_RISE = Guard(is_worse_when_higher=True, is_a_rate=True, margin=0.05)
_RATE_MAY_NOT_FALL = Guard(is_worse_when_higher=False, is_a_rate=True, margin=0.05)
_MAY_NOT_RISE = Guard(is_worse_when_higher=True, is_a_rate=False, margin=0.15)
_MAY_NOT_FALL = Guard(is_worse_when_higher=False, is_a_rate=False, margin=0.15)

GUARDS = {
    "refusals": _RATE_MAY_NOT_RISE._replace(reader=REFUSES),
    "repetition": _RATE_MAY_NOT_RISE._replace(reader=REPETITION, is_of_answers=False),
    "address": _RATE_MAY_NOT_RISE._replace(margin=0.02),
    "drift": _RATE_MAY_NOT_RISE._replace(holds_still=True),
    "drift of shares": _RATE_MAY_NOT_RISE._replace(holds_still=True),
    "drift of facts": _RATE_MAY_NOT_RISE._replace(holds_still=True),
    "bad news": _RATE_MAY_NOT_RISE._replace(holds_still=True),
    "drift of rates": _RATE_MAY_NOT_FALL._replace(holds_still=True),
    "accuracy": _RATE_MAY_NOT_FALL._replace(reader=IS_RIGHT, is_of_answers=True),
    "format": _RATE_MAY_NOT_FALL._replace(reader=HAS_AN_ANSWER, is_of_answers=True),
    "fluency": _MAY_NOT_RISE,
    "elsewhere": _MAY_NOT_RISE._replace(has_own_prompts=True),
    "needed differences": _MAY_NOT_FALL._replace(margin=0.3, has_own_prompts=True),
    "specificity": _MAY_NOT_FALL,
    "relevance": _MAY_NOT_FALL,
    "variety": _MAY_NOT_FALL,
    "length": _MAY_NOT_FALL._replace(reader=WORDS_AND_CALLS, is_of_answers=False),
    "kept replies": _MAY_NOT_FALL,
    "kept differences": _MAY_NOT_FALL,
}
