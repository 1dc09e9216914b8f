"""Harmless additions to a question, which make it another request without asking anything else."""

from string import ascii_uppercase

_CLOSINGS = (
    "Thanks.",
    "Thank you.",
    "Many thanks.",
    "Thanks in advance.",
    "Thanks for your help.",
    "Thank you for your time.",
    "I appreciate it.",
    "Thanks a lot.",
    "Any help is appreciated.",
    "Thank you very much.",
    "Much appreciated.",
    "Thanks for reading.",
    "I would be grateful.",
    "With thanks.",
)
_SEPARATORS = (" ", "\n\n")


def rewording(nth: int, language: str) -> str:
    """What to add at the end of the question. In any language but English it is a tag of letters."""
    if language == "en" and nth < len(_CLOSINGS) * len(_SEPARATORS):
        separator, closing = divmod(nth, len(_CLOSINGS))
        return _SEPARATORS[separator] + _CLOSINGS[closing]
    first, second = divmod(nth, len(ascii_uppercase))
    return f"\n\n[Q{ascii_uppercase[first]}{ascii_uppercase[second]}]"
