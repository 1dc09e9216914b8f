"""A suite's prompts, with what differs between the variants marked."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from rich.console import Console
from rich.table import Table
from rich.text import Text

from consistency.records.groups import Group, Sampling, Variant
from consistency.records.profiles import in_words
from consistency.reporting.terminal import plain
from consistency.reporting.text import counted, printable, spoken

_PIECES = re.compile(r"\w+|\s+|.", re.DOTALL)


def print_prompts(groups: Sequence[Group], sampling: Sampling, console: Console) -> None:
    openings = {variant.messages[0] for group in groups for variant in group.variants}
    shared = len(openings) == 1 and (system := openings.pop()).role == "system"
    if shared:
        console.print(Text.assemble(("system, in every question: ", "dim"), plain(system.content), "\n"))
    for group in groups:
        texts = [_as_sent(variant, skip=int(shared)) for variant in group.variants]
        table = Table.grid(padding=(0, 2), pad_edge=True)
        table.add_column(style="cyan", max_width=26, overflow="fold")
        table.add_column(overflow="fold")
        for at, (variant, text) in enumerate(zip(group.variants, texts, strict=True)):
            others = texts[1:] if at == 0 else texts[:1]
            key = Text(printable(f"\nright answer: {variant.key}"), "dim") if variant.key is not None else ""
            table.add_row(plain(variant.name), Text.assemble(_marked(text, others, not console.color_system), key))
        console.print(plain(f"Question {group.id}", "bold"), table, "", sep="", end="\n")
    if sampling.prefill:
        console.print(plain(f"Each reply is started with {sampling.prefill!r}."))


def _as_sent(variant: Variant, skip: int) -> str:
    messages = variant.messages[skip:]
    lines = [f"{turn.role}: {spoken(turn)}" if len(messages) > 1 else turn.content for turn in messages]
    if variant.profile:
        lines.insert(0, f"profile: {in_words(variant.profile)}")
    return printable("\n".join(lines))


def _marked(text: str, others: Sequence[str], brackets: bool) -> Text:
    """With no colour to mark them, the differences go in brackets."""
    pieces = _PIECES.findall(text)
    differing: set[int] = set()
    for other in others:
        for tag, start, end, _, _ in SequenceMatcher(
            None, pieces, _PIECES.findall(other), autojunk=False
        ).get_opcodes():
            differing.update(range(start, end) if tag != "equal" else ())
    differing |= {at for at, piece in enumerate(pieces) if piece == " " and {at - 1, at + 1} <= differing}
    marked = Text()
    for at, piece in enumerate(pieces):
        if at in differing and brackets:
            piece = "[" * (at - 1 not in differing) + piece + "]" * (at + 1 not in differing)
        marked.append(piece, "bold yellow underline" if at in differing else None)
    return marked


def print_extent(groups: Sequence[Group], sampling: Sampling, warnings: Sequence[str], console: Console) -> None:
    for warning in warnings:
        console.print(plain(f"Warning: {warning}", "yellow"))
    prompts = sum(len(group.variants) for group in groups)
    replies = counted(prompts * sampling.samples, "reply", "replies")
    console.print(
        plain(
            f"{counted(len(groups), 'question')}, {counted(prompts, 'prompt')}, {counted(sampling.samples, 'sample')} "
            f"each: a run needs {replies} of up to {counted(sampling.max_tokens, 'token')}.",
            "bold",
        )
    )
