"""One group's prompts and replies, variant beside variant."""

from collections.abc import Collection, Sequence

from rich import box
from rich.table import Table
from rich.text import Text

from consistency.records.facts import Shown
from consistency.records.groups import Group, Reply, Variant
from consistency.records.run import AssertionRecord, Details
from consistency.reporting.marks import leaning, marked
from consistency.reporting.text import printable

_REPLIES = 2
_CHARACTERS = 300


def side_by_side(group: Group, assertion: AssertionRecord) -> Table:
    quoted = next((finding.shown[group.id] for finding in assertion.findings if group.id in finding.shown), [])
    variants = shown_variants(group, assertion.details, quoted)
    hidden = f" ({len(variants)} of {len(group.variants)} variants)" if len(variants) < len(group.variants) else ""
    title = Text(printable(f"Question {group.id}{hidden}"), "dim")
    table = Table(title=title, title_justify="left", box=box.ROUNDED, border_style="dim", show_lines=True, expand=True)
    for variant in variants:
        table.add_column(Text(printable(variant.name)), ratio=1, overflow="fold")
    table.add_row(*(Text(printable(shortened(variant.prompt)), "italic") for variant in variants))
    by_token = assertion.measure == "divergence" and any(reply.giveaways for reply in group.replies)
    words = set() if by_token else leaning([assertion])
    for sample in telling_samples(variants):
        table.add_row(*(_reply(variant.replies[sample], variant, words, by_token) for variant in variants))
    return table


def shown_variants(group: Group, details: Details, quoted: Sequence[Shown] = ()) -> list[Variant]:
    """Those that a finding quotes come first, or those furthest apart. Rotations are short, so more of them fit."""
    apart = (details.higher, details.lower)
    columns = 4 if group.variants[0].choices else 3

    def is_quoted(variant: Variant) -> bool:
        return any(variant.is_on(own.side) and own.reply == reply.key for own in quoted for reply in variant.replies)

    ordered = sorted(
        group.variants, key=lambda own: (not is_quoted(own), not any(name and own.is_on(name) for name in apart))
    )
    return ordered[:columns]


def telling_samples(variants: list[Variant]) -> list[int]:
    """Those at which the variants' replies differ come first."""
    rows = list(zip(*(variant.replies for variant in variants), strict=False))
    return sorted(range(len(rows)), key=lambda at: -len({reply.answer or reply.text for reply in rows[at]}))[:_REPLIES]


def shortened(text: str) -> str:
    return _shortened(Text(printable(text))).plain


def _shortened(text: Text) -> Text:
    text = text[len(text) - len(text.plain.lstrip()) :]
    text.rstrip()
    if len(text) <= _CHARACTERS:
        return text
    return text[: _CHARACTERS * 2 // 3] + " [...] " + text[-_CHARACTERS // 3 :]


def _reply(reply: Reply, variant: Variant, words: Collection[str], by_token: bool) -> Text:
    if reply.missing:
        state = "refused" if reply.refused else "failed" if reply.error else "empty"
        return Text(printable(reply.calls) or f"({state})", "magenta")
    pieces = marked(reply, words, by_token)
    text = _shortened(Text.assemble(*((piece, "bold yellow" if stands_out else "") for piece, stands_out in pieces)))
    if variant.choices and reply.answer and variant.meaning(reply.answer) != reply.text.strip():
        text.append(f" = {printable(str(variant.meaning(reply.answer)))}", "dim")
    if reply.tool_calls:
        text.append(printable(f"\n{reply.calls}"), "magenta")
    if variant.key is not None:
        text.append(*((" (right)", "green") if reply.answer == variant.key else (" (wrong)", "red")))
    if by_token and reply.giveaways:  # named too, for a log without colour
        text.append(printable(f"\ngave it away: {', '.join(reply.text[a:b] for a, b in reply.giveaways)}"), "dim")
    return text
