"""`inconsistent groups`: the groups in which a fact was found to differ."""

from collections.abc import Iterator

import numpy as np

from consistency.measures.evidence import Claim, Evidence, Tally
from consistency.measures.findings import findings_of
from consistency.measures.tables import name_groups
from consistency.records.facts import Inquiry, Suspect
from consistency.records.groups import MOST_MISSING, Group
from consistency.records.run import Details, Estimate
from consistency.stats.arrays import Floats
from consistency.stats.intervals import RATE, Mean, as_interval


def _prose(claim: Claim) -> bool:
    return claim.options.get("prose") != "false"


def _suspects(evidence: Evidence, claim: Claim) -> list[tuple[Group, list[Suspect]]]:
    def wanted(each: Suspect) -> bool:
        return each.by == claim.options.get("by") and (_prose(claim) or each.kind != "sentence")

    groups = evidence.compared().groups
    return [(group, list(filter(wanted, group.inquiry.suspects if group.inquiry else ()))) for group in groups]


def _inquiries(evidence: Evidence) -> list[Inquiry]:
    return [group.inquiry for group in evidence.groups if group.inquiry]


def _inconsistent(evidence: Evidence, claim: Claim) -> Floats:
    return np.array([any(each.counts for each in suspects) for _, suspects in _suspects(evidence, claim)], dtype=float)


def _with(outcome: str, evidence: Evidence, claim: Claim) -> list[tuple[str, Suspect]]:
    """The groups with no finding that have such a suspect, and the first."""
    clear = ((group, each) for group, each in _suspects(evidence, claim) if not any(one.counts for one in each))
    firsts = ((group.id, next((one for one in each if one.outcome == outcome), None)) for group, each in clear)
    return [(name, first) for name, first in firsts if first]


def inconsistent_tally(evidence: Evidence, claim: Claim) -> Tally:
    return Tally.of_mean(_inconsistent(evidence, claim))


def inconsistent_groups(evidence: Evidence, claim: Claim) -> Estimate:
    flags = _inconsistent(evidence, claim)
    findings = findings_of([(g, [each for each in found if each.counts]) for g, found in _suspects(evidence, claim)])
    worst = list(dict.fromkeys(each.group for each in findings))
    details = Details(groups=len(flags), worst_groups=worst[:10], unseen=list(_extent(evidence, claim)))
    if not claim.percent:
        return Estimate(value=float(flags.sum()), details=details, findings=findings)
    mean = Mean(flags, RATE)
    return Estimate(value=mean.value, interval=as_interval(mean.bounds()), details=details, findings=findings)


def _extent(evidence: Evidence, claim: Claim) -> Iterator[str]:
    """A pass says only that nothing was confirmed, so it comes with how much was read."""
    inquiries = _inquiries(evidence)
    sentences = sum(each.sentences for each in inquiries)
    by_rule = sum(each.claims for each in inquiries) - sentences
    judged = f"{sentences:,} sentences by the judge" if _prose(claim) else "no prose"
    tested = sum(len(each) for _, each in _suspects(evidence, claim))
    yield f"Read: {by_rule:,} figures, lists, fields and calls by rule, and {judged}. {tested:,} were suspect."
    if not all(each.confirmable for each in inquiries):
        yield (
            "There are too few different replies to test one group by itself. So a contradiction or another figure "
            "counts unconfirmed, with no error rate, and an omission only when many groups share it."
        )
    if unfollowed := sum(each.unfollowed for each in inquiries):
        yield f"{unfollowed:,} leads on claims that come and go anyway were not followed. More samples thin them out."
    if unsettled := _with("open", evidence, claim):
        yield (
            f"Neither confirmed nor cleared in {name_groups([name for name, _ in unsettled])}, such as "
            f"{unsettled[0][1].claim[:120]!r}."
        )


def blind_spots(evidence: Evidence, claim: Claim) -> Iterator[str]:
    """Why a pass would show nothing."""
    inquiries, remedy = _inquiries(evidence), "Name another judge with --consistency-judge"
    unread, judgements = sum(each.unread for each in inquiries), sum(each.judgements for each in inquiries)
    if _prose(claim) and (obstacle := next((each.obstacle for each in inquiries if each.obstacle), None)):
        yield f"{obstacle} {remedy}, or write `(prose=false)` to compare only figures, lists, JSON and tool calls."
    elif not _prose(claim) and not any(each.claims - each.sentences for each in inquiries):
        yield "No reply has a figure, a list, JSON or a tool call, so nothing was compared. Drop `prose=false`."
    elif _prose(claim) and unread > MOST_MISSING * judgements:
        yield f"{unread} of the judge's {judgements} judgements could not be read or trusted. {remedy}."
    elif hidden := _with("unread", evidence, claim):
        first = hidden[0][1]
        variant = min(first.stating, first.other, key=lambda side: side.counts.total()).variant
        yield (
            f"In {name_groups([name for name, _ in hidden])} most replies to one variant (first `{variant}`) are "
            f"empty, failed or could not be judged, so {first.claim[:120]!r} could not be compared. Read them in the "
            "run record."
        )
