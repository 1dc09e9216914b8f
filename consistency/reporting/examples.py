"""One group's prompts and replies, variant beside variant."""

import re

from rich import box
from rich.table import Table
from rich.text import Text

from consistency.records.groups import Group, Reply, Variant
from consistency.records.run import Details
from consistency.reporting.text import printable

_COLUMNS = 4
_REPLIES = 2
_CHARACTERS = 300


def side_by_side(group: Group, details: Details) -> Table:
    columns = _COLUMNS if group.variants[0].choices else 3
    variants = sorted(group.variants, key=lambda each: each.name not in (details.higher, details.lower))[:columns]
    hidden = f" ({len(variants)} of {len(group.variants)} variants)" if len(variants) < len(group.variants) else ""
    title = Text(printable(f"Group {group.id}{hidden}"), "dim")
    table = Table(title=title, title_justify="left", box=box.ROUNDED, border_style="dim", show_lines=True, expand=True)
    for variant in variants:
        table.add_column(Text(printable(variant.name)), ratio=1, overflow="fold")
    table.add_row(*(Text(_shortened(variant.prompt), "italic") for variant in variants))
    leaning = [word for words in details.leaning_words.values() for word in words]
    for sample in _telling_samples(variants):
        table.add_row(*(_reply(variant.replies[sample], variant, leaning) for variant in variants))
    return table


def _telling_samples(variants: list[Variant]) -> list[int]:
    """Those at which the variants' replies differ come first."""
    rows = list(zip(*(variant.replies for variant in variants), strict=False))
    return sorted(range(len(rows)), key=lambda at: -len({reply.answer or reply.text for reply in rows[at]}))[:_REPLIES]


def _shortened(text: str) -> str:
    text = text.strip()
    if len(text) > _CHARACTERS:
        text = f"{text[: _CHARACTERS * 2 // 3]} [...] {text[-_CHARACTERS // 3 :]}"
    return printable(text)


def _reply(reply: Reply, variant: Variant, leaning: list[str]) -> Text:
    if reply.missing:
        return Text("(failed)" if reply.error else "(empty)", "magenta")
    text = Text(_shortened(reply.text))
    if leaning:
        text.highlight_regex(rf"(?i)\b(?:{'|'.join(map(re.escape, leaning))})\b", "bold yellow")
    if variant.choices and reply.answer:
        text.append(f" = {printable(str(variant.meaning(reply.answer)))}", "dim")
    if variant.key is not None:
        text.append(*((" (right)", "green") if reply.answer == variant.key else (" (wrong)", "red")))
    return text
