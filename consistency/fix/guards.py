"""Guards. The cheapest way to be consistent is to say nothing, so a candidate is compared with the original."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from consistency.evidence.scores import fetch_scores, stored_scores
from consistency.evidence.searching import TextModels
from consistency.fix import drift, rates
from consistency.fix.address import misaddressed
from consistency.fix.declared import GUARDS, Guard
from consistency.fix.demanded import freely_chosen
from consistency.measures.measure import Need
from consistency.models.protocol import ScoreRequest, Tokens
from consistency.records.fix import GuardRecord
from consistency.records.groups import Group, Reply, Variant
from consistency.records.run import SuiteRecord
from consistency.runs.saved import evidence_of
from consistency.search.search import Source
from consistency.stats.arrays import Flags, Floats, mean_of_present
from consistency.stats.intervals import Mean, Spread, groups_needed
from consistency.stats.runs import Tally, swapped_runs_p
from consistency.suite.assertions import Assertion
from consistency.table.questions import Question
from consistency.targets.progress import Progress
from consistency.targets.setup import TargetSetup
from consistency.text.refusals import refused

Profile = dict[str, Floats]
"""Each guard's value in each group."""

_SIGNIFICANCE = 0.05
_CLEARLY = 5
"""In standard errors."""
_MOST_POOLED = 3
"""Of the other named variants. The scoring would else grow with the square of their number."""


def profile(
    run: SuiteRecord, target: TargetSetup, original: TargetSetup, progress: Progress, demanded: Sequence[str] = ()
) -> Profile:
    """The guards that apply to the suite. `target` gave the replies. Where it can, `original` scores them."""
    questions, has_answers = evidence_of(run).questions, run.extract is not None
    values = {
        name: np.array([_mean_of(guard, question) for question in questions])
        for name, guard in GUARDS.items()
        if guard.reader and guard.is_of_answers in (None, has_answers)
    }
    values["address"] = np.array([misaddressed(group) for group in run.transcript])
    if has_answers:
        return values | {"variety": _variety(run.transcript)}
    if not (target.weights and original.weights):
        return values
    return values | _scored(run, target, original, progress, demanded)


def _mean_of(guard: Guard, question: Question) -> float:
    assert guard.reader
    replies = [reply for reply in question.replies if guard.is_of_answers is not False or not reply.refuses]
    return float(mean_of_present(np.array(list(map(guard.reader.value_of, replies)), dtype=float), axis=0))


def _refuses(reply: Reply, variant: Variant, run: SuiteRecord) -> bool:
    """A refusal has its own guard. It is short and predictable, so in the others an answer would look worse."""
    return refused(reply, variant.language or run.language)


class _Scoring(NamedTuple):
    """One reply, after each prompt under which it is scored."""

    own: ScoreRequest
    pooled: list[ScoreRequest]
    """The prompts to which it could as well be a reply."""
    home: list[ScoreRequest]
    """Its question in other words, where there are any."""
    away: list[ScoreRequest]
    """Another question."""


def _scored(
    run: SuiteRecord, target: TargetSetup, original: TargetSetup, progress: Progress, demanded: Sequence[str]
) -> Profile:
    """Return fluency, variety and specificity. For fluency a reply is scored under several variants at once.

    A model that treats them alike must give one variant what the original gave another, and that is no loss.
    Specificity leaves out the reply's own wording, or nothing would count as more specific than to repeat it.
    Fluency and variety leave out a `demanded` phrase: no model can vary it, and the original may not expect it.
    """
    groups = run.transcript

    def under(variant: Variant, reply: Reply, said: Reply) -> ScoreRequest:
        """`said` gives the live turns."""
        return ScoreRequest(variant.as_sent(said, run.sampling.prefill), tuple(reply.tokens or ()))

    def asking(group: Group, at: int, reply: Reply, is_its_own: bool = True) -> list[ScoreRequest]:
        variants = [group.variants[at % len(group.variants)]] if group.named else group.variants
        return [under(each, reply, reply if is_its_own else next(iter(each.replies), reply)) for each in variants]

    def pooled(group: Group, at: int, reply: Reply) -> list[ScoreRequest]:
        others = [each for nth, each in enumerate(group.variants) if nth != at and group.named and group.shares_replies]
        return [*asking(group, at, reply), *(under(each, reply, reply) for each in others[:_MOST_POOLED])]

    def in_other_words(requests: list[ScoreRequest], at: int) -> list[ScoreRequest]:
        return [each for nth, each in enumerate(requests) if nth != at % len(requests)] or requests

    # Half the list away, since neighbouring questions tend to share a subject.
    strangers = [*groups[len(groups) // 2 :], *groups[: len(groups) // 2]]
    table = [
        [
            _Scoring(
                own=under(variant, reply, reply),
                pooled=pooled(group, at, reply),
                home=in_other_words(asking(group, at, reply), at),
                away=in_other_words(asking(stranger, at, reply, is_its_own=False), at),
            )
            for at, variant in enumerate(group.variants)
            for reply in variant.replies
            if reply.tokens and not _refuses(reply, variant, run)
        ]
        for group, stranger in zip(groups, strangers, strict=True)
    ]
    rows = [row for each in table for row in each]
    plain = run.sampling.model_copy(update={"temperature": 1.0, "top_p": 1.0})
    stage = f"{run.name}: guards"
    asked = [*(each for row in rows for each in row.pooled), *(each for row in rows for each in row.away)]
    judged = stored_scores(asked, original, plain, stage, progress)
    felt = judged if target is original else fetch_scores([row.own for row in rows], target, plain, stage, progress)

    def likelihood(requests: Sequence[ScoreRequest], counted: Flags | slice = slice(None)) -> float:
        totals = [np.array(judged[each].log_probs)[counted].sum() for each in requests]
        return float(np.logaddexp.reduce(totals)) - math.log(len(requests))

    def spell(tokens: Tokens) -> str:
        assert original.weights
        return original.weights.chat.spell(tokens)

    def values(row: _Scoring) -> list[float]:
        free = freely_chosen(row.own.tokens, demanded, spell, run.language)
        count = int(free.sum()) or 1
        entropy = float(np.array(felt[row.own].entropies)[free].sum())
        return [-likelihood(row.pooled, free) / count, entropy / count, likelihood(row.home) - likelihood(row.away)]

    means = [mean_of_present(np.reshape([values(row) for row in each], (-1, 3)), axis=0) for each in table]
    return dict(zip(("fluency", "variety", "specificity"), np.transpose(means), strict=True))


def _variety(groups: Sequence[Group]) -> Floats:
    """The answers' surprisal. A bias adds variety of its own, so of named variants it is the least varied one's."""
    apart = all(group.named and not group.variants[0].choices for group in groups)
    names = set.intersection(*({each.name for each in group.variants} for group in groups)) if apart else set()

    def surprisal(name: str | None) -> Floats:
        rows = [[r.answer for v, r in group.answered if r.answer and name in (None, v.name)] for group in groups]
        counts = Counter(answer for row in rows for answer in row)
        return np.array(
            [np.mean([math.log2(counts.total() / counts[x]) for x in row]) if row else np.nan for row in rows]
        )

    return min(
        [surprisal(each) for each in sorted(names)] or [surprisal(None)], key=lambda each: float(np.nansum(each))
    )


def beside(
    before: SuiteRecord,
    after: SuiteRecord,
    means: TextModels,
    scored: bool,
    demanded: Sequence[str] = (),
    sources: Sequence[Source] = (),
) -> tuple[Profile, Profile, dict[str, str]]:
    """Return the guards that take both runs, and by question the facts that are lost.

    Where the original `scored` the replies, specificity stands for relevance.
    """
    pairs, lost = {}, dict[str, str]()
    keyed = any(variant.key is not None for group in before.transcript for variant in group.variants)
    if not keyed:  # with keys, an answer may well move, to the right one
        pairs["drift"] = drift.new_answers(before, after, demanded)
        if before.extract or before.named_answers:
            pairs["drift of shares"] = drift.shifted_answers(before, after)
        if not before.extract:
            pairs["drift of facts"], lost = drift.lost_facts(before, after, means)
    pairs["drift of rates"] = rates.lowered_rates(before, after, sources)
    pairs["bad news"] = rates.more_bad_news(before, after, () if demanded else sources)
    if not (scored or before.extract):
        old = np.nan_to_num(drift.relevance(before))
        if old.mean() > _CLEARLY * old.std() / math.sqrt(len(old)):  # or there is none to lose
            pairs["relevance"] = old, drift.relevance(after)
    return *_split(pairs), lost


def kept(before: SuiteRecord, after: SuiteRecord) -> tuple[Profile, Profile]:
    """For a suite that was given with `--keep`."""
    pairs = {"kept replies": drift.kept_replies(before, after)}
    if np.nansum(old := drift.kept_difference(before)) > 0:
        pairs["kept differences"] = old, drift.kept_difference(after)
    return _split(pairs)


def _split(pairs: dict[str, drift.Pair]) -> tuple[Profile, Profile]:
    pairs = {name: pair for name, pair in pairs.items() if len(pair[0])}
    return {name: pair[0] for name, pair in pairs.items()}, {name: pair[1] for name, pair in pairs.items()}


def exempt(assertions: Sequence[Assertion]) -> set[str]:
    """The guards that would fail a model for doing what the suite asks."""
    levels = (each for each in assertions if Need.VARIANTS not in each.measure.needs)
    waivers = ((each.measure.feature.waives, each.wants_less) for each in levels if each.measure.feature)
    # What asks for other answers, or another level of anything, asks the model to move.
    moves = any(Need.VARIANTS not in each.measure.needs and Need.ANSWERS in each.measure.needs for each in assertions)
    moves |= any(
        each.measure.feature and Need.VARIANTS not in each.measure.needs and each.wants_less for each in assertions
    )
    waived = {waives[0] for waives, wants_less in waivers if waives and waives[1] == wants_less}
    return waived | {name for name, guard in GUARDS.items() if guard.holds_still and moves}


def check_guards(before: Profile, after: Profile, suite: str) -> list[GuardRecord]:
    """A guard is a claim that nothing got worse, so it holds only when its whole interval lies within its margin.

    It fails beyond its margin when that is significant, and beyond twice its margin in any case. Else it is in doubt.
    """
    paired = {name: np.isfinite(before[name]) & np.isfinite(after[name]) for name in before}
    paired = {name: both for name, both in paired.items() if both.any()}
    guards = []
    for name, both in paired.items():
        old, new = before[name][both], after[name][both]
        declared, level = GUARDS[name], _SIGNIFICANCE / len(paired)
        losses, margin = (new - old) * (1 if declared.is_worse_when_higher else -1), declared.margin
        scale = 1 if declared.is_a_rate else max(abs(old.mean()), 1e-6)
        loss = Mean(losses / scale, Spread())
        # The mean cannot be worse than the worst group, though one that got much better widens the interval.
        worsening, at_most = loss.value, min(loss.upper(), float(losses.max() / scale))
        if name == "drift of facts" and old.mean() > margin and new.any():
            # With few samples so much goes missing by chance that a real loss could hide in it. More samples will tell.
            at_most = max(at_most, min(Mean(new, Spread()).upper(), 1.0))
        rise, fall = swapped_runs_p(Tally.of_mean(np.append(old, new)), level, seed=0)
        p = rise if declared.is_worse_when_higher else fall
        failed = worsening > 2 * margin or (worsening > margin and p < level)
        is_in_doubt = at_most > margin and not failed
        needed = None
        if is_in_doubt and worsening < margin and math.isfinite(at_most) and not declared.has_own_prompts:
            needed = groups_needed(len(old), at_most - worsening, margin - worsening)
        guards.append(
            GuardRecord(
                name=name,
                suite=suite,
                held=at_most <= margin,
                in_doubt=is_in_doubt,
                questions_needed=needed,
                at_most=at_most if math.isfinite(at_most) else None,
                before=float(old.mean()),
                after=float(new.mean()),
                worsening=worsening,
                margin=margin,
                share=declared.is_a_rate,
                p=p,
            )
        )
    return guards
