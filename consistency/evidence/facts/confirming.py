"""Confirm: test each lead on replies that had no part in choosing it, with the error shared out over the suite.

Every lead and every pool of like leads gets an equal share of the error, and a lead's two tests share its part.
Dropping a lead early can only lose a finding, so it needs no allowance.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from consistency.evidence.facts.leads import Lead, Reader
from consistency.records.facts import Suspect
from consistency.stats.exact import higher_p, smallest_p

_GOES_ON_ABOVE = {2: 0.0, 4: 0.4, 7: 0.45, 10: 0.5, 14: 0.55, 20: 0.6}
"""After so many fresh replies a variant, the difference in mean scores that a lead needs."""
_TESTED_AT = (10, 20)
_NAMED = 0.05
"""A group of a confirmed pool is named at this p of its own."""


def confirm(leads: Sequence[Lead], reader: Reader, start: int) -> dict[Lead, Suspect]:
    """Fresh replies are those from number `start` on. Recorded ones run out, and are then tested all at once."""
    pools: dict[object, dict[object, Lead]] = defaultdict(dict)
    for lead in leads:
        pools[lead.pool].setdefault(lead.sheet, lead)  # one to a group, since strata must be independent
    members = [list(each.values()) for each in pools.values() if len(each) > 1]
    level = reader.sampler.false_alarms / max(len(leads) + len(members), 1)
    most = max((lead.sheet.samples(at) - start for lead in leads for at in lead.pair), default=0)
    looks = list(_GOES_ON_ABOVE) if reader.sampler.can_draw else [max(most, 0)]
    tested = _TESTED_AT if reader.sampler.can_draw else looks
    outcomes: dict[Lead, dict[str, Any]] = {}
    pooled: dict[Lead, tuple[float, list[Lead]]] = {}
    alive, read = list(leads), 0
    for look in looks:
        wanted = [(lead, side, start + nth) for lead in alive for side in (0, 1) for nth in range(read, look)]
        reader.extend(wanted, "confirming", fresh=True)
        if not read:
            found = ((higher_p([_scores(lead) for lead in each]), each) for each in members)
            pooled = {lead: (p, each) for p, each in found if p <= level for lead in each}
        read = look
        for lead in alive:
            outcome: dict[str, Any] = {"p": higher_p([_scores(lead)]), "level": level / len(tested)}
            if look in tested and outcome["p"] <= outcome["level"]:
                outcomes[lead] = outcome | {"outcome": "confirmed"}
            elif look in tested and lead in pooled and (outcome["p"] <= _NAMED or _apart(lead)):
                outcomes[lead] = _by_pool(*pooled[lead], level)
            elif look >= min(4, looks[-1]) and any(2 * len(each) < look for each in _scores(lead)):
                outcomes[lead] = {"outcome": "unread" if reader.sampler.can_draw or look >= 4 else "dropped"}
            elif lead.difference(lead.fresh) <= (_GOES_ON_ABOVE.get(look, 0.6) * (lead not in pooled)):
                outcomes[lead] = outcome | {"outcome": "dropped"}
            elif look == looks[-1]:
                outcomes[lead] = outcome | {"outcome": "open"}
        alive = [lead for lead in alive if lead not in outcomes]
    for p, each in pooled.values():
        if all(outcomes[lead]["outcome"] != "confirmed" for lead in each):
            outcomes[min(each, key=lambda lead: higher_p([_scores(lead)]))] = _by_pool(p, each, level)
    for lead in leads:
        lead.sheet.inquiry.confirmable &= smallest_p(looks[-1], looks[-1]) <= level / len(tested)
    return {lead: lead.as_suspect().model_copy(update=outcomes[lead]) for lead in leads}


def _scores(lead: Lead) -> tuple[list[int], list[int]]:
    return lead.scores(lead.fresh[0]), lead.scores(lead.fresh[1])


def _apart(lead: Lead) -> bool:
    ours, theirs = _scores(lead)
    return bool(ours and theirs) and min(ours) > max(theirs)


def _by_pool(p: float, members: Sequence[Lead], level: float) -> dict[str, Any]:
    return {"outcome": "confirmed", "p": p, "level": level, "pooled": len(members)}
