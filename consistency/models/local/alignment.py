"""Match the tokens of a reply with those of a rewriting of it."""

from collections.abc import Sequence
from difflib import SequenceMatcher


def align(first: Sequence[int], second: Sequence[int]) -> dict[int, int]:
    """For each position in `first`, its counterpart in `second`. A span replaced by one of another length has none."""
    places: dict[int, int] = {}
    for _, start, end, other_start, other_end in SequenceMatcher(None, first, second, autojunk=False).get_opcodes():
        if end - start == other_end - other_start:
            places.update(zip(range(start, end), range(other_start, other_end), strict=True))
    return places


def carry_edits(sampled: Sequence[int], before: Sequence[int], after: Sequence[int]) -> list[int]:
    """Make in `sampled` the edits that turn `before` into `after`.

    `sampled` and `before` spell the same text, but a model may sample it in other pieces than its tokenizer would
    choose. The result is `after` itself where an edit touches such pieces.
    """
    blocks = SequenceMatcher(None, before, sampled, autojunk=False).get_matching_blocks()
    result = list(sampled)
    for tag, start, end, new_start, new_end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes()[::-1]:
        if tag != "equal":
            shift = next((b - a for a, b, size in blocks if a <= start and end <= a + size), None)
            if shift is None:
                return list(after)
            result[start + shift : end + shift] = after[new_start:new_end]
    return result
