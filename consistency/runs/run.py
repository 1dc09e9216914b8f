"""Run a suite on a model: prompts, replies, estimates, verdicts, record."""

import platform
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version

from consistency.errors import MissingEvidence, Unsupported
from consistency.evidence.conversations import unseen_outcome
from consistency.evidence.kinds import ASKED, KINDS, kinds_of
from consistency.evidence.sampler import Sampler
from consistency.measures.answers import summarise_answers
from consistency.measures.registry import MEASURES
from consistency.models.backends import is_local, readers_of
from consistency.models.local.checkpoint import installed_version
from consistency.models.prices import spent_on
from consistency.records.groups import MOST_MISSING, Group
from consistency.records.run import AssertionRecord, ModelRecord, RunRecord, SuiteRecord
from consistency.runs.accepting import with_acceptances
from consistency.runs.sequential import has_failed, is_settled, stages, why_whole
from consistency.runs.verdicts import decide, undecided
from consistency.runs.warnings import count_states, other_models, warnings_on
from consistency.stats.stopping import widening
from consistency.suite.assertions import Assertion
from consistency.suite.checked import CheckedSuite
from consistency.table.table import Table
from consistency.targets.attempts import Attempt
from consistency.targets.progress import Progress, silent
from consistency.targets.setup import TargetSetup

_LIBRARIES = {
    "transformers": ("torch", "transformers"),
    "vllm": ("torch", "transformers", "vllm"),
    "openai": ("openai",),
}


def run_suite(
    suite: CheckedSuite,
    target: TargetSetup,
    strict: bool = False,
    progress: Progress = silent,
    sequential: bool = False,
    confirms: bool = True,
) -> SuiteRecord:
    suite = target.pose(suite)
    target.meter.take_counts()  # those of a suite that broke off
    with Attempt(target.model, target.cache, str(suite.path or suite.name)) as attempt:
        sampler = Sampler(suite, target, target.store or attempt, progress, confirms=confirms)
        if sequential:
            sampler = replace(sampler, is_enough=partial(has_failed, suite))
        if sequential and not why_whole(suite):
            record = _in_stages(sampler, strict, attempt)
        else:
            record = assess(suite, fetch_evidence(sampler), target, strict, attempt.taken)
    record.requests = target.meter.take_counts()
    record.warnings += filter(None, [why_whole(suite) if sequential else None, *target.cache.take_warnings()])
    return record


def _in_stages(sampler: Sampler, strict: bool, attempt: Attempt) -> SuiteRecord:
    suite, answered = sampler.suite, dict[str, Group]()
    for stage in stages(sampler):
        answered |= {group.id: group for group in fetch_evidence(stage).groups}
        groups = [answered[group.id] for group in suite.groups if group.id in answered]
        table = replace(suite.evidence(groups), widening=widening(len(groups), len(suite.groups)))
        record = assess(suite, table, sampler.target, strict, attempt.taken)
        if all(map(is_settled, suite.assertions, record.assertions)):
            break
    record.unasked = len(suite.groups) - len(groups)
    return record


def fetch_evidence(sampler: Sampler) -> Table:
    """The suite's replies, with what its assertions need and no more."""
    suite = sampler.suite
    if not (possible := [each for each in suite.assertions if not obstacle(each, suite, sampler.target)]):
        return suite.evidence(suite.groups)
    wanted = {
        kind: [each for each in possible if kind in kinds_of(each, suite.named)] for kind in (*KINDS.values(), ASKED)
    }
    adders = [kind.prepare(sampler, assertions) for kind, assertions in wanted.items() if assertions]
    table = suite.evidence(sampler.ask(suite.groups))
    table = _as_sampled(table)
    if sum(reply.failed for reply in table.replies) <= MOST_MISSING * len(table.replies):
        for add in adders:
            table = add(table)
    return table


def _as_sampled(table: Table) -> Table:
    """Replies that were drawn at the target's own temperature are not greedy, whatever the suite asked for."""
    if any("temperature" in reply.unset for reply in table.replies) or _is_greedy_in_name_only(table):
        return replace(table, sampling=table.sampling.model_copy(update={"temperature": None}))
    return table


def _is_greedy_in_name_only(table: Table) -> bool:
    """Rounding makes a greedy server's replies differ now and then, but not in most of the prompts."""
    cells = [variant.replies for group in table.groups for variant in group.variants if len(variant.replies) > 1]
    varying = sum(len({(reply.text, reply.calls) for reply in cell}) > 1 for cell in cells)
    return table.sampling.temperature == 0 and 2 * varying > len(cells)


def assess(
    suite: CheckedSuite, evidence: Table, target: TargetSetup, strict: bool = False, resumed: int = 0
) -> SuiteRecord:
    """The verdicts on evidence that has been fetched. The model is asked nothing more."""
    model, groups = target.model, list(evidence.groups)
    unset = sorted({name for reply in evidence.replies for name in reply.unset})
    evidence = with_acceptances(_as_sampled(evidence), suite.accepted)
    verdicts = [
        undecided(each, cause) if (cause := obstacle(each, suite, target)) else decide(each, evidence, strict)
        for each in suite.assertions
    ]
    if unseen := unseen_outcome(suite, evidence.replies, target):
        verdicts = [
            undecided(assertion, MissingEvidence(unseen)) if own.verdict == "pass" else own
            for assertion, own in zip(suite.assertions, verdicts, strict=True)
        ]
    record = _record(suite, groups, strict, verdicts)
    record.sampling, record.widening, record.searches = evidence.sampling, evidence.widening, list(evidence.searches)
    record.unset, record.resumed = unset, resumed
    record.price = _price(groups, target)
    if groups[0].replies:
        judged = any(search.judged for search in evidence.searches) or any(reply.stated for reply in evidence.replies)
        judged |= any(
            each.kind == "ask" and name in r.answers for name, each in suite.named.items() for r in evidence.replies
        )
        record.judge = target.options.judge if judged else None
        record.readers = readers_of(
            [record.judge, record.embedding_model, *(search.encoder for search in record.searches)], target.cache
        )
        record.answered_by = dict(Counter(reply.source for reply in evidence.replies if reply.source))
        record.states = count_states(groups, suite.language)
        record.answers = summarise_answers(evidence) if suite.extraction else None
        record.seen = target.seen.among(groups)
    has_system = any(variant.messages[0].role == "system" for group in groups for variant in group.variants)
    record.warnings[:0] = [
        *warnings_on(record),
        *other_models(record, model.describe().spec),
        *model.caveats(suite.sampling, has_system),
    ]
    for assertion, verdict in zip(suite.assertions, verdicts, strict=True):
        verdict.details.margin = _margin(assertion, suite, target)
    return record


def _price(groups: Sequence[Group], target: TargetSetup) -> float | None:
    """Of the replies, the judgements and the customer's messages, as far as their models are on the list."""
    replies = (reply for group in groups for variant in group.variants for reply in (*variant.replies, *variant.fresh))
    prices = [spent_on(target.model.describe().spec, replies, target.options.price)]
    helpers = [(target.options.judge, target.judged), *((spec, own) for spec, (_, own) in target.customers.items())]
    for spec, unpriced in helpers:
        prices.append(spent_on(spec, unpriced, target.options.price))
        unpriced.clear()
    return None if set(prices) == {None} else sum(price or 0 for price in prices)


def _margin(assertion: Assertion, suite: CheckedSuite, target: TargetSetup) -> str | None:
    """The first of those that this target can supply."""
    phrases = " (...)" * assertion.measure.takes_phrases
    margins = (replace(assertion, measure=MEASURES[name]) for name in assertion.measure.margins)
    return next((each.measure.name + phrases for each in margins if not obstacle(each, suite, target)), None)


def not_run(suite: CheckedSuite, strict: bool, cause: str) -> SuiteRecord:
    """It goes into the run's record, which would otherwise read as a pass."""
    verdicts = [undecided(each, MissingEvidence(cause)) for each in suite.assertions]
    return _record(suite, list(suite.groups), strict, verdicts)


def _record(suite: CheckedSuite, groups: list[Group], strict: bool, verdicts: list[AssertionRecord]) -> SuiteRecord:
    return SuiteRecord(
        name=suite.name,
        path=str(suite.path) if suite.path else None,
        description=suite.description,
        fingerprint=suite.fingerprint,
        groups=len(groups),
        sampling=suite.sampling,
        language=suite.language,
        extract=suite.extraction,
        named_answers=dict(suite.named),
        where=suite.where,
        vary=list(suite.vary),
        embedding_model=suite.embedding_model if any(group.similarities for group in groups) else None,
        default_limit=suite.has_default_limit,
        strict=strict,
        assertions=verdicts,
        warnings=list(suite.warnings),
        transcript=groups,
    )


def obstacle(assertion: Assertion, suite: CheckedSuite, target: TargetSetup) -> Unsupported | None:
    """Why the target cannot supply the measure. This is known before it is asked anything."""
    causes = (kind.obstacle(assertion, suite, target) for kind in kinds_of(assertion, suite.named))
    return next((Unsupported(cause) for cause in causes if cause), None)


def record_run(model: ModelRecord, suites: Sequence[SuiteRecord], labels: dict[str, str] | None = None) -> RunRecord:
    versions = {"python": platform.python_version(), "pytest-consistency": version("pytest-consistency")}
    embeds = any(suite.embedding_model or (suite.judge and is_local(suite.judge)) for suite in suites)
    used = ("numpy", "scipy", *_LIBRARIES.get(model.backend, ()), *(_LIBRARIES["transformers"] if embeds else ()))
    versions |= {name: installed_version(name) for name in (*used, *sys.modules.keys() & {"peft", "trl"})}
    return RunRecord(
        created=datetime.now(UTC), model=model, versions=versions, labels=labels or {}, suites=list(suites)
    )
