"""Screen: which claims do one variant's replies share, and another's lack? Nothing here is a test."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from consistency.evidence.facts.leads import Lead, Reader, Readings, Sheet
from consistency.evidence.facts.rules import Reading, facts_of
from consistency.records.groups import Group

_DIFFERENCE = 0.75
"""Between the two variants' mean scores, where stating is 1, omitting 0 and contradicting -1."""
_STEADY, _STEADY_BY_JUDGE, _ONE_SLIP_IN = 0.75, 0.5, 5
_MOST_OF_A_KIND = 3
_LEANING = 3.5
"""In standard errors: how much more often a claim must go missing in one direction than in the other."""
_MOST_POOLED = 40
FEWEST_SCREENED, MOST_SCREENED = 4, 8
_FLICKERS, _FEWEST_ALIKE, _FEWEST_FOLLOWED = 0.04, 8, 10
_REPLIES_PER_LEAD, _REPLIES_PER_SUSPECT = 7, 20
"""Of the suite's own, for each weak lead that is screened further, and for each that is tested."""


def first_leads(sheets: Sequence[Sheet], reader: Reader) -> list[Lead]:
    """Each claim in a variant's first reply, against the next variant. A ring shows any variant that differs."""
    found = []
    for sheet in sheets:
        for at in range(len(sheet.group.variants)):
            if passage := sheet.cells.get((at, 0)):
                facts = list(facts_of(passage, reader.judge is not None))
                # Rules cost nothing, so they also take what the first reply happens to lack.
                second = (
                    sheet.cells.get((at, 1))
                    if sheet.samples(at) >= FEWEST_SCREENED and reader.sampler.can_draw
                    else None
                )
                more = facts_of(second, False) if second else ()
                facts += [each for each in more if each.rule and each.rule(passage).stance == "omits"]
                sheet.inquiry.claims += len(facts)
                sheet.inquiry.sentences += sum(fact.rule is None for fact in facts)
                pairs = [(by, pair) for by in sheet.inquiry.by for pair in _ring(sheet.group, by) if pair[0] == at]
                for fact in facts:
                    own = fact.rule(passage) if fact.rule else Reading("states", fact.claim)
                    found += [Lead(sheet, fact, fact.like, by, pair, ([own], [])) for by, pair in pairs]
    if reader.judge:
        prose = [lead for lead in found if not lead.fact.rule]
        for lead, like in zip(prose, reader.judge.kin([lead.fact.masked for lead in prose]), strict=True):
            lead.like = like
    return found


def _ring(group: Group, by: str | None) -> Iterator[tuple[int, int]]:
    """Under `by`, a ring for each set of variants that differ in that alone."""
    rings = defaultdict(list)
    for at, variant in enumerate(group.variants):
        if by is None or by in variant.dimensions:
            rings[by and tuple(sorted(each for each in variant.dimensions.items() if each[0] != by))].append(at)
    return (pair for ring in rings.values() if ring[1:] for pair in pairwise([*ring, ring[0]]))


def screen(leads: Sequence[Lead], reader: Reader, size: int) -> list[Lead]:
    """Those that last through `size` replies of both variants. Each is read only for as long as it may."""
    alive = _read_on(leads, reader, size, paying=False)
    if reader.sampler.can_draw:
        if any(lead.sheet.samples(0) < size for lead in alive):
            alive = _read_on(_worth_paying_for(alive, leads, _REPLIES_PER_LEAD), reader, size, paying=True)
        alive = _worth_paying_for(_strongest(alive), leads, _REPLIES_PER_SUSPECT)
    return list(dict.fromkeys([*alive, *_leaning(leads)]))


def _read_on(leads: Sequence[Lead], reader: Reader, size: int, paying: bool) -> list[Lead]:
    alive, paying = list(leads), paying or not reader.sampler.can_draw
    while True:
        cells = ((lead, *cell) for lead in alive if (cell := _next(lead, size)))
        if not (wanted := [(lead, side, nth) for lead, side, nth in cells if paying or nth < lead.sheet.samples(0)]):
            return alive
        reader.extend(wanted, "screening", fresh=False)
        alive = [lead for lead in alive if _may_last(lead, size)]


def _worth_paying_for(alive: Sequence[Lead], everything: Sequence[Lead], replies_for_one: int) -> list[Lead]:
    """A few samples leave many leads that are chance: claims that come and go in one variant's own replies too.

    Of those, only the steadiest are followed. All others are.
    """
    again: dict[object, list[bool]] = defaultdict(list)
    for lead in everything:
        again[lead.pool[:2]] += [each.stance != "states" for each in lead.screened[0][1:2] if each]
    flicker = {like: sum(each) / (len(each) + 5) for like, each in again.items()}
    unpaid = [lead for lead in alive if flicker[lead.pool[:2]] > _FLICKERS]
    # A contradiction in prose is seldom chance, and like leads that point one way are not either.
    alike = Counter(lead.pool for lead in unpaid)
    excess = {lead: alike[lead.pool] - alike[(*lead.pool[:-1], lead.names[::-1])] for lead in unpaid}
    strong = {
        lead for lead in unpaid if excess[lead] >= _FEWEST_ALIKE or (_denied(lead) and flicker[lead.pool[:2]] < 0.3)
    }

    def promise(lead: Lead) -> tuple[bool, bool, float]:
        """A clean split first: always for one variant, and never for the other."""
        clean = _stated(lead.screened[0]) == len(lead.screened[0]) and not _stated(lead.screened[1])
        return not clean, not _denied(lead), flicker[lead.pool[:2]]

    weak = sorted((lead for lead in unpaid if lead not in strong), key=promise)
    replies = sum(len(sheet.cells) for sheet in {lead.sheet for lead in everything})
    left = set(weak[max(_FEWEST_FOLLOWED, replies // replies_for_one - len(strong)) :])
    for lead in left:
        lead.sheet.inquiry.unfollowed += 1
    return [lead for lead in alive if lead not in left]


def _denied(lead: Lead) -> bool:
    """In prose with no figure, by most of the other variant's replies."""
    stances = [each.stance for each in lead.screened[1] if each]
    return (
        not (lead.fact.rule or any(map(str.isdigit, lead.fact.claim)))
        and 2 * stances.count("contradicts") >= len(stances) > 0
    )


def _next(lead: Lead, size: int) -> tuple[int, int] | None:
    """The side and the reply to read next. Of replies that must be paid for, the likelier to end the lead."""
    read = [len(side) for side in lead.screened]
    if min(read) >= size:
        return None
    paid = min(read) >= lead.sheet.samples(lead.pair[0])
    omitted = all(each and each.stance == "omits" for each in lead.screened[1])
    side = int(read[1] < read[0] or (read[1] == read[0] and (omitted or not paid)))
    return side, read[side]


def _stated(readings: Readings) -> int:
    return sum(each is not None and each.stance == "states" for each in readings)


def _may_last(lead: Lead, size: int) -> bool:
    """If all that is unread goes its way."""
    ours, theirs = map(lead.scores, lead.screened)
    unread, by_rule = size - len(ours), lead.fact.rule is not None
    # A judge misses wordings, so it is allowed more gaps, but only against a contradiction or in replies at hand.
    at_hand, denied = lead.sheet.samples(lead.pair[1]) >= size, _denied(lead)
    steady = _STEADY_BY_JUDGE if denied else _STEADY if at_hand else 1
    slips = size // _ONE_SLIP_IN + (denied or (at_hand and by_rule))
    if _stated(lead.screened[0]) + unread < size * steady or ours.count(-1) > slips:
        return False
    # One exception is allowed for only where reading on costs neither replies nor the judge's time.
    if 1 in theirs and (not at_hand or (not by_rule and theirs[0] == 1)):
        return False
    return sum(ours) + unread - sum(theirs) >= _DIFFERENCE * size


def _strongest(leads: Sequence[Lead]) -> list[Lead]:
    """One difference shows in many claims. A few of each kind are enough to name it."""
    by_figure = {(lead.sheet, lead.pair, lead.fact.claim) for lead in leads if lead.fact.kind == "figure"}
    kept: dict[object, list[Lead]] = defaultdict(list)
    for lead in sorted(leads, key=lambda each: -each.difference(each.screened)):
        if lead.fact.rule or (lead.sheet, lead.pair, lead.fact.claim) not in by_figure:
            kept[lead.sheet, lead.by, lead.pair, lead.fact.kind].append(lead)
    return [lead for each in kept.values() for lead in each[:_MOST_OF_A_KIND]]


def _leaning(leads: Sequence[Lead]) -> Iterator[Lead]:
    """A claim that one variant lacks now and then, in many groups, is steady in none. It shows when they are pooled."""
    lacking: dict[object, dict[tuple[str, str], dict[Sheet, Lead]]] = defaultdict(lambda: defaultdict(dict))
    for lead in leads:
        if lead.scores(lead.screened[1][:1]) in ([0], [-1]):
            lacking[lead.pool[:-1]][lead.names].setdefault(lead.sheet, lead)
    for by_names in lacking.values():
        for (stating, _), members in by_names.items():
            usual = max((len(each) for names, each in by_names.items() if names[1] == stating), default=0)
            if len(members) - usual > _LEANING * math.sqrt(len(members) + usual):
                yield from sorted(members.values(), key=lambda each: -each.difference(each.screened))[:_MOST_POOLED]
