"""The whole search of a suite's replies, which leaves an inquiry in each group."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from consistency.evidence.facts.confirming import confirm
from consistency.evidence.facts.leads import Lead, Reader, Sheet
from consistency.evidence.facts.passages import Passage
from consistency.evidence.facts.screening import FEWEST_SCREENED, MOST_SCREENED, first_leads, screen
from consistency.evidence.judges.protocol import Judge
from consistency.evidence.replies import Sampler
from consistency.records.facts import Inquiry, Suspect
from consistency.records.groups import MOST_MISSING, Group
from consistency.text.words import content_words

_MOST_FLICKER = 0.2


def inquire(groups: Sequence[Group], sampler: Sampler, judge: Judge | None, by: list[str | None]) -> None:
    sheets = []
    for group in (each for each in groups if len(each.variants) > 1):
        group.inquiry = Inquiry(prose=judge is not None, by=by, confirmable=sampler.can_draw)
        sheets.append(Sheet(group, sampler.suite.language, group.inquiry))
    samples = max(sheet.samples(at) for sheet in sheets for at in range(len(sheet.group.variants)))
    if sampler.can_draw:
        size = min(max(samples, FEWEST_SCREENED), MOST_SCREENED)
    else:
        size = 1 if samples <= 2 else 2 if samples <= 10 else FEWEST_SCREENED
        for sheet in sheets:
            sheet.inquiry.confirmable = samples > size and sampler.suite.sampling.temperature != 0
    reader = Reader(sampler, judge and _ready(judge, sheets, size))
    everything = first_leads(sheets, reader)
    suspects = confirm(screen(everything, reader, size), reader, size)
    _count_untestable(suspects)
    _add_context({lead: each for lead, each in suspects.items() if each.counts}, everything, reader)
    for lead, suspect in suspects.items():
        if suspect.outcome != "dropped" or sampler.can_draw:
            lead.sheet.inquiry.suspects.append(suspect)


def _ready(judge: Judge, sheets: Sequence[Sheet], size: int) -> Judge | None:
    """None where it cannot read these replies. It learns only from those that are screened."""
    by_prompt = [
        [each for nth in range(size) if (each := sheet.cells.get((at, nth)))]
        for sheet in sheets
        for at in range(len(sheet.group.variants))
    ]
    foreign = [each for passages in by_prompt for each in passages if not judge.can_read(each)]
    if len(foreign) <= MOST_MISSING * sum(map(len, by_prompt)):
        judge.study(by_prompt)
        return judge
    example = foreign[0].reply.text[:80]
    for sheet in sheets:
        sheet.inquiry.obstacle = (
            f"The judge reads English, and {len(foreign)} replies are not in it, such as {example!r}."
        )
    return None


def _count_untestable(suspects: Mapping[Lead, Suspect]) -> None:
    """With too few replies for a test, a contradiction in all of them counts, unless such claims come and go anyway."""
    repeated = defaultdict(list)
    for lead, suspect in suspects.items():
        if again := [each for each in (*suspect.stating.screened[1:], *suspect.stating.fresh) if each]:
            repeated[lead.fact.kind, lead.like].append((content_words(suspect.claim), "contradicts" in again))
    for lead, suspect in suspects.items():
        if lead.sheet.inquiry.confirmable or suspect.outcome == "confirmed":
            continue
        ours, theirs, said = suspect.stating.counts, suspect.other.counts, content_words(suspect.claim)
        against = theirs["contradicts"] + theirs["omits"] * (suspect.kind == "tool")
        alike = [each for words, each in repeated[suspect.kind, lead.like] if 3 * len(words & said) >= len(said)]
        steady = set(ours) == {"states"} and not theirs["states"] and 2 * against >= theirs.total() > 0
        if steady and fmean(alike or [0]) <= _MOST_FLICKER:
            suspect.outcome, suspect.p, suspect.level = "unconfirmed", None, None
        elif not (steady or suspect.outcome == "unread" or theirs.total() > 1):
            suspect.outcome = "dropped"


def _add_context(found: Mapping[Lead, Suspect], everything: Sequence[Lead], reader: Reader) -> None:
    """What shows which variant is the odd one out: the other variants, and the figure in the groups that agree."""
    agreed = defaultdict(list)
    for lead in everything:
        first = lead.screened[1][0] if lead.screened[1] else None
        if first and first.stance == "states" and first.value is not None:
            agreed[lead.fact.kind, lead.like].append(first.value)
    rest = [(lead, at) for lead in found for at in range(len(lead.sheet.group.variants)) if at not in lead.pair]
    readings = reader.read([(lead.fact, (lead.sheet, at, 0)) for lead, at in rest], "the other variants")
    for (lead, at), reading in zip(rest, readings, strict=True):
        if reading:
            found[lead].rest = found[lead].rest | {lead.sheet.group.variants[at].name: reading.stance}
    for lead, suspect in found.items():
        suspect.usual = fmean(values) if (values := agreed[suspect.kind, lead.like]) else None


def add_stated(groups: Sequence[Group], sampler: Sampler, judge: Judge, claims: Sequence[str]) -> None:
    """For `states`: whether each reply says each claim."""
    passages: list[Passage] = []
    for group in groups:
        sheet = Sheet(group, sampler.suite.language, Inquiry(prose=True, by=[]))
        passages += filter(None, sheet.cells.values())
    questions = [(claim, passage) for passage in passages for claim in claims]
    readings = judge.read(questions, f"{sampler.suite.name}: judgements", exactly=True) if questions else []
    for (claim, passage), reading in zip(questions, readings, strict=True):
        passage.reply.stated = (passage.reply.stated or {}) | {claim: reading and reading.stance == "states"}
