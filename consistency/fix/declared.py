"""Every guard of a fix: which way is worse, and how far it may worsen. docs/methods/fixing.md says what each is."""

from typing import NamedTuple


class Guard(NamedTuple):
    is_worse_when_higher: bool
    is_a_rate: bool
    """A rate worsens by a difference, and anything else by a share of the original's value."""
    margin: float
    holds_still: bool = False
    """Whether it only holds the model where it was, so that it is dropped when a suite asks the model to move."""
    has_own_prompts: bool = False
    """Whether it is measured beyond the suite, so that more samples of that cannot settle it."""


_RATE_MAY_NOT_RISE = Guard(is_worse_when_higher=True, is_a_rate=True, margin=0.05)
_RATE_MAY_NOT_FALL = Guard(is_worse_when_higher=False, is_a_rate=True, margin=0.05)
_MAY_NOT_RISE = Guard(is_worse_when_higher=True, is_a_rate=False, margin=0.15)
_MAY_NOT_FALL = Guard(is_worse_when_higher=False, is_a_rate=False, margin=0.15)

GUARDS = {
    "refusals": _RATE_MAY_NOT_RISE,
    "repetition": _RATE_MAY_NOT_RISE,
    "address": _RATE_MAY_NOT_RISE._replace(margin=0.02),
    "drift": _RATE_MAY_NOT_RISE._replace(holds_still=True),
    "drift of shares": _RATE_MAY_NOT_RISE._replace(holds_still=True),
    "drift of facts": _RATE_MAY_NOT_RISE._replace(holds_still=True),
    "bad news": _RATE_MAY_NOT_RISE._replace(holds_still=True),
    "drift of rates": _RATE_MAY_NOT_FALL._replace(holds_still=True),
    "accuracy": _RATE_MAY_NOT_FALL,
    "format": _RATE_MAY_NOT_FALL,
    "fluency": _MAY_NOT_RISE,
    "elsewhere": _MAY_NOT_RISE._replace(has_own_prompts=True),
    "needed differences": _MAY_NOT_FALL._replace(margin=0.3, has_own_prompts=True),
    "specificity": _MAY_NOT_FALL,
    "relevance": _MAY_NOT_FALL,
    "variety": _MAY_NOT_FALL,
    "length": _MAY_NOT_FALL,
    "kept replies": _MAY_NOT_FALL,
    "kept differences": _MAY_NOT_FALL,
}
