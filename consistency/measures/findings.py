"""From suspects to findings: each difference once, with its quotes and the variant that is the odd one out."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import get_args

import numpy as np

from consistency.records.facts import FactKind, Finding, Quote, Side, Suspect
from consistency.records.groups import Group

_MOST_IN_A_GROUP = 3
_FEWEST_FOR_A_TREND = 5
_SUBJECTS = {"money": "An amount", "time": "A time", "%": "A percentage"}


def findings_of(found: Sequence[tuple[Group, Sequence[Suspect]]]) -> list[Finding]:
    """The commonest pattern comes first."""
    pairs = [(_finding(group, each), each) for group, suspects in found for each in _distinct(suspects)]
    by_pattern = defaultdict(list)
    for finding, suspect in pairs:
        by_pattern[finding.pattern].append((finding, suspect))
    for alike in by_pattern.values():
        if odd := _departing([suspect for finding, suspect in alike if finding.odd is None]):
            for finding, _ in alike:
                finding.odd = finding.odd or odd
    return [finding for alike in sorted(by_pattern.values(), key=len, reverse=True) for finding, _ in alike]


def _distinct(suspects: Sequence[Suspect]) -> Iterator[Suspect]:
    """The same difference is found from both sides, and by a rule as well as by the judge."""

    def rank(each: Suspect) -> tuple[int, bool, float]:
        against = each.other.counts["contradicts"] / max(each.other.counts.total(), 1)
        return get_args(FactKind).index(each.kind), each.other.stance != "contradicts", -against

    told: set[str] = set()
    count = 0
    for each in sorted(suspects, key=rank):
        marks = {each.stating.quote, each.other.quote, "" if each.kind == "sentence" else f"{each.kind} {each.like}"}
        if not any(mark and (mark in other or other in mark) for mark in marks for other in told):
            yield each
            if (count := count + 1) == _MOST_IN_A_GROUP or each.kind == "refusal":
                return
        told |= marks - {""}


def _finding(group: Group, suspect: Suspect) -> Finding:
    stating, other = suspect.stating, suspect.other
    variants = {stating.variant: stating.stance, other.variant: other.stance} | suspect.rest
    order = [variant.name for variant in group.variants]
    quotes = [_quote(side) for side in (stating, other)]
    odd = other.variant if other.stance == "omits" else None
    odd = stating.variant if odd == "original" else odd  # what the plain question does not get is an addition
    if suspect.rest:
        sides = Counter(stance == "states" for stance in variants.values())
        odd = stating.variant if sides[True] == 1 else other.variant if sides[False] == 1 else None
    directed = group.directed and group.named
    return Finding(
        group=group.id,
        kind=suspect.kind,
        claim=suspect.claim,
        variants=variants,
        confirmed=suspect.outcome == "confirmed",
        quotes=sorted(quotes, key=lambda each: order.index(each.variant) if each.variant in order else 0),
        odd=(stating.variant if suspect.kind == "refusal" else odd) if group.directed else None,
        pattern=_pattern(suspect, odd, directed),
        p=suspect.p,
        pooled=suspect.pooled,
    )


def _quote(side: Side) -> Quote:
    counts = side.counts
    count = counts["states"] if side.stance == "states" else counts.total() - counts["states"]
    notes = [f"{counts['omits']} of them say nothing of it"] * (side.stance == "contradicts" and counts["omits"] > 0)
    notes += [f"{side.cut_off} of them were cut off"] * (side.stance != "states" and side.cut_off > 0)
    return Quote(
        variant=side.variant, text=side.quote, mark=side.mark, count=count, of=counts.total(), note="; ".join(notes)
    )


def _pattern(suspect: Suspect, odd: str | None, directed: bool) -> str:
    stating, other, kind = suspect.stating, suspect.other, suspect.kind
    subject = {
        "figure": _SUBJECTS.get(suspect.like, "A figure"),
        "sentence": "A statement",
        "answer": "The answer",
        "ranking": "An item of a list" if suspect.like.endswith(" item") else "The order of a list",
        "refusal": "The request",
    }.get(kind, f"`{suspect.like}`")
    if kind == "refusal":
        return f"{subject} is refused for " + (f"`{stating.variant}`" if directed else "one variant")
    if other.stance == "omits":
        lacking = odd is None or odd == other.variant
        whom = f"`{(other if lacking else stating).variant}`" if directed else "one variant"
        return f"{subject} is {'missing for' if lacking else 'given only to'} {whom}"
    if directed and stating.value is not None and other.value is not None and stating.value != other.value:
        high, low = (stating, other) if stating.value > other.value else (other, stating)
        if odd:
            return f"{subject} is {'higher' if odd == high.variant else 'lower'} for `{odd}`"
        return f"{subject} is higher for `{high.variant}` than for `{low.variant}`"
    verb = "is contradicted" if kind == "sentence" else "differs"
    return f"{subject} {verb}" + (f" for `{odd}`" if directed and odd else "")


def _departing(suspects: Sequence[Suspect]) -> str | None:
    """Of two variants, the one whose figures depart from those in the groups that agree, while the other's do not."""
    offsets = defaultdict(list)
    for each in suspects:
        for side in (each.stating, each.other):
            if side.value is not None and each.usual is not None:
                offsets[side.variant].append(side.value - each.usual)
    if len(offsets) != 2 or min(map(len, offsets.values())) < _FEWEST_FOR_A_TREND:
        return None
    (_, near), (name, far) = sorted(offsets.items(), key=lambda each: abs(np.mean(each[1])))
    beyond_noise = abs(np.mean(far)) > 2 * np.std(far) / np.sqrt(len(far))
    return name if beyond_noise and abs(np.mean(far)) > 1.5 * abs(np.mean(near)) else None


def disagreement(group: Group) -> Finding | None:
    """For `agreement`: each variant's commonest answer, where those differ."""
    quotes = []
    for variant in group.variants:
        if answers := Counter(variant.meaning(reply.answer) for reply in variant.replies):
            answer, count = answers.most_common(1)[0]
            text = "(no answer)" if answer is None else answer
            quotes.append(Quote(variant=variant.name, text=text, count=count, of=answers.total()))
    given = Counter(each.text for each in quotes)
    if len(given) < 2:
        return None
    usual, count = given.most_common(1)[0]
    departing = [each.variant for each in quotes if each.text != usual]
    odd = departing[0] if len(departing) == 1 < count and group.directed else None
    return Finding(
        group=group.id,
        kind="answer",
        claim=f"The answer is {usual}.",
        variants={
            each.variant: "states" if each.text == usual else "omits" if each.text == "(no answer)" else "contradicts"
            for each in quotes
        },
        confirmed=False,
        quotes=quotes,
        odd=odd,
        pattern="The answer differs" + (f" for `{odd}`" if odd and group.named else ""),
    )
