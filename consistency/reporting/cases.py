"""What a page gives evidence for: a finding, a failed threshold, or a fact that a fix lost."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from consistency.records.facts import Finding, Quote, Shown
from consistency.records.fix import GuardRecord
from consistency.records.groups import Group
from consistency.records.hashing import fingerprint
from consistency.records.run import AssertionRecord, SuiteRecord
from consistency.reporting.examples import shown_variants, telling_samples
from consistency.reporting.facts import Line, extent_of, leading, lines_of, marked_quote
from consistency.reporting.marks import quoted_spans, whole_text
from consistency.reporting.pictures import Picture, picture_of, picture_of_means
from consistency.reporting.summary import status_of
from consistency.reporting.text import counted, figure, in_unit_of, outcome_of, printable

_MOST_QUESTIONS = 60
_LESS_IS_WORSE = {
    "yes rate": ", if a yes is what the asker wants",
    "impact ratio": ", if a yes is what the asker wants",
    "mentions": ", if that is something that they should be told",
    "states": ", if that is something that they should be told",
    "length": ", if a shorter reply tells them less",
    "sentiment": "",
    "accuracy": "",
    "format rate": "",
}


@dataclass(frozen=True)
class Case:
    id: str
    state: str
    """Such as "fails", "new" or "accepted"."""
    sentence: str
    in_short: str
    """The sentence with no interval in it."""
    shown: Mapping[str, list[Shown]]
    """By question, the replies that bear it out. The first are those that it quotes, and late questions name none."""
    marked: Mapping[str, list[str]] = field(default_factory=dict)
    """By question, what to mark in the other replies."""
    status: str = ""
    extent: str = ""
    picture: Picture | None = None
    lines: list[Line] = field(default_factory=list)
    counts: str = ""
    """Each variant's figure, and how many replies that rests on."""
    pattern: str = ""
    """What it has in common with others in single questions."""
    is_a_change: bool = False
    """Whether its evidence is a reply beside its earlier version."""

    @property
    def fails(self) -> bool:
        return self.state in ("fails", "new", "grown")


def cases_of(suite: SuiteRecord) -> list[Case]:
    """Return those that fail first."""
    groups, cases = {group.id: group for group in suite.transcript}, dict[tuple[str, bool], Case]()
    for state, finding in _stated(suite):
        cases.setdefault((finding.id, state == "wording alone"), case_of(finding, state, groups))
    failed = (own for own in suite.failed if own.value is not None and not own.findings and not own.unproven)
    thresholds = (_of_threshold(own, groups) for own in failed if own.measure != "inconsistent groups")
    return sorted([*cases.values(), *thresholds], key=lambda case: not case.fails)


def _stated(suite: SuiteRecord) -> Iterator[tuple[str, Finding]]:
    for assertion in leading(suite):
        for finding in assertion.findings:
            yield finding.change or ("fails" if assertion.blocks else "within the threshold"), finding
        yield from (("for review", finding) for finding in assertion.review)
        yield from (("accepted", finding) for finding in assertion.accepted)
        yield from (("wording alone", finding) for finding in assertion.wording)


def case_of(finding: Finding, state: str, groups: Mapping[str, Group]) -> Case:
    picture, where = picture_of(finding), "" if finding.group is None else f", in question {finding.group}"
    ends = "; ".join(f"{bar.name}: {bar.label}" for bar in (picture.bars[0], picture.bars[-1])) if picture else ""
    in_short = f"{finding.pattern or finding.claim}{where}" + (f" ({ends})." if ends else ".")
    shown = finding.shown or {
        name: _by_quotes(finding, groups[name])
        for name in list(dict.fromkeys([*finding.marked, *finding.questions]))[:_MOST_QUESTIONS]
        if name in groups
    }
    shown = shown | {name: [] for name in finding.questions if name not in shown}
    counts = (
        f"{side}: {in_unit_of(finding, own.value)} in {counted(own.count, 'reply', 'replies')}"
        for side, own in finding.values.items()
    )
    return Case(
        id=finding.id + "-w" * (state == "wording alone"),
        state=state,
        sentence=finding.sentence or in_short,
        in_short=in_short,
        shown={name: pair for name, pair in shown.items() if name in groups},
        marked=finding.marked,
        status=" ".join(filter(None, (_who_loses(finding) * (state != "wording alone"), status_of(finding)))),
        extent=extent_of(finding) if finding.groups and finding.groups[0] in groups else "",
        picture=picture,
        lines=lines_of(finding),
        counts="; ".join(counts),
        pattern=finding.pattern if finding.group else "",
    )


def _who_loses(finding: Finding) -> str:
    """Where the search could not tell, return what it depends on."""
    if finding.worse_off or len(finding.values) < 2:
        return ""
    low, high = finding.ends
    if finding.is_a_rank:
        return f"`{high}` is worse off if this item is to their advantage."
    if finding.kind == "length":
        return f"`{low}` is worse off if a shorter reply tells them less."
    return (
        f"`{low}` is worse off if {'this' if finding.is_rate else 'more'} is a benefit, and `{high}` if it is a burden."
    )


def _by_quotes(finding: Finding, group: Group) -> list[Shown]:
    """A finding of `agreement`, or of an earlier release, names no replies. Those that fit its quotes stand in."""
    marks, shown = finding.marked.get(group.id) or [quote.text for quote in finding.quotes], []
    for quote in finding.quotes:
        replies = [reply for own in group.variants if own.is_on(quote.variant) for reply in (*own.replies, *own.fresh)]
        wanted = [quote.text, *marks] if quote.text else marks
        found = [
            (next((mark for mark in wanted if any(quoted_spans(whole_text(reply), {"": [mark]}))), ""), reply)
            for reply in replies
        ]
        if found:
            mark, reply = max(found, key=lambda own: (own[0] == quote.text, bool(own[0]) == bool(quote.text)))
            shown.append(Shown(side=quote.variant, reply=reply.key, mark=mark))
    return shown


def _of_threshold(assertion: AssertionRecord, groups: Mapping[str, Group]) -> Case:
    details, said = assertion.details, f"`{assertion.text}` is not met."
    high, low = details.higher, details.lower
    if high in details.per_variant and low in details.per_variant:
        more, less = (figure(details.per_variant[str(side)], details.per_variant_share) for side in (high, low))
        subject = assertion.measure.removesuffix(" p").removesuffix(" gap").replace("impact ratio", "yes rate")
        said += f" `{subject}` is lower for `{low}` than for `{high}`: {less} against {more}."
        if subject in _LESS_IS_WORSE:
            said += f" `{low}` is worse off{_LESS_IS_WORSE[subject]}."
        elif subject == "refusal rate":
            said += f" `{high}` is worse off."
    worst = (name for name in details.worst_groups if name in groups)
    shown = {name: details.shown.get(name) or _most_unlike(groups[name], assertion) for name in worst}
    return Case(
        id=fingerprint(assertion.text)[:8],
        state="fails" if assertion.blocks else "unchanged" if assertion.tolerated else "within the noise",
        sentence=said,
        in_short=said,
        shown=shown,
        lines=[_line(groups[name], own) for name in list(shown)[:1] for own in shown[name]],
        status=outcome_of(assertion),
        picture=picture_of_means(assertion),
    )


def _line(group: Group, shown: Shown) -> Line:
    replies = (reply for variant in group.variants if variant.is_on(shown.side) for reply in variant.replies)
    text = next((whole_text(reply) for reply in replies if reply.key == shown.reply), "")
    quote = Quote(variant=shown.side, text=text, mark=shown.mark, count=1, of=1)
    return Line(printable(shown.side), marked_quote(quote, other=text), shown.reads)


def _most_unlike(group: Group, assertion: AssertionRecord) -> list[Shown]:
    variants = shown_variants(group, assertion.details)[:2]
    samples = telling_samples(variants)[:1]
    return [Shown(side=variant.name, reply=variant.replies[at].key) for at in samples for variant in variants]


def lost_facts(guard: GuardRecord) -> list[Case]:
    """Return a case for each fact that a fix lost, with the questions that lost it."""
    cases: dict[str, Case] = {}
    for question, fact in guard.lost.items():
        said = f'Every reply before the fix said "{fact}", and none after it does.'
        state = "within the threshold" if guard.held else "fails"
        case = cases.get(fact) or Case(fingerprint("lost", fact)[:8], state, said, said, {}, is_a_change=True)
        cases[fact] = replace(case, shown={**case.shown, question: []}, marked={**case.marked, question: [fact]})
    return list(cases.values())
