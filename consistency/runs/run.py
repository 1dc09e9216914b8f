"""Run a suite on a model: prompts, replies, estimates, verdicts, record."""

import platform
import sys
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from importlib.metadata import version

from consistency.cache import NO_CACHE, Cache
from consistency.errors import ConsistencyError, MissingEvidence, Unsupported, require_extra
from consistency.evidence.progress import Progress, silent
from consistency.evidence.replies import fetch_replies
from consistency.evidence.scores import add_log_likelihoods
from consistency.evidence.similarities import Similarities
from consistency.measures.answers import summarise_answers
from consistency.measures.evidence import Need
from consistency.measures.tables import name_groups
from consistency.models.backends import Respondent
from consistency.models.local.checkpoint import installed_version
from consistency.models.local.weights import WeightsModel
from consistency.models.protocol import ScoringModel
from consistency.records.groups import Group
from consistency.records.run import AssertionRecord, ModelRecord, RunRecord, SuiteRecord
from consistency.runs.verdicts import decide, undecided
from consistency.suite.assertions import Assertion
from consistency.suite.checked import CheckedSuite

_LIBRARIES = {
    "transformers": ("torch", "transformers"),
    "vllm": ("torch", "transformers", "vllm"),
    "openai": ("openai",),
}


def run_suite(
    suite: CheckedSuite, model: Respondent, strict: bool = False, progress: Progress = silent, cache: Cache = NO_CACHE
) -> SuiteRecord:
    suite = as_asked(suite, model)
    record = assess(suite, fetch_evidence(suite, model, cache, progress), model, strict)
    record.warnings += cache.take_warnings()
    return record


def as_asked(suite: CheckedSuite, model: Respondent) -> CheckedSuite:
    return suite if model.can_prefill else suite.asked_without_prefill()


def fetch_evidence(suite: CheckedSuite, model: Respondent, cache: Cache, progress: Progress) -> list[Group]:
    """The suite's groups, with what its assertions need and no more."""
    possible = [assertion for assertion in suite.assertions if not obstacle(assertion, suite, model)]
    needs = {need for assertion in possible for need in assertion.measure.needs}
    similarities = Similarities(suite.embedding_model, cache) if Need.EMBEDDINGS in needs else None
    groups = fetch_replies(suite, model, cache, progress) if possible else list(suite.groups)
    if Need.SCORES in needs and isinstance(model, ScoringModel):
        add_log_likelihoods(groups, model, suite.sampling, cache, f"{suite.name}: scores", progress)
    if similarities:
        similarities.add_to(groups, f"{suite.name}: embeddings", progress)
    return groups


def assess(suite: CheckedSuite, groups: list[Group], model: Respondent, strict: bool = False) -> SuiteRecord:
    """The verdicts on evidence that has been fetched. The model is asked nothing more."""
    evidence = suite.evidence(groups)
    verdicts = [
        undecided(each, cause) if (cause := obstacle(each, suite, model)) else decide(each, evidence, strict)
        for each in suite.assertions
    ]
    return _record(suite, groups, model, strict, verdicts)


def not_run(suite: CheckedSuite, model: Respondent, strict: bool, error: ConsistencyError) -> SuiteRecord:
    suite, cause = as_asked(suite, model), MissingEvidence(str(error))
    return _record(suite, list(suite.groups), model, strict, [undecided(each, cause) for each in suite.assertions])


def _record(
    suite: CheckedSuite, groups: list[Group], model: Respondent, strict: bool, verdicts: list[AssertionRecord]
) -> SuiteRecord:
    seen = model.seen.among(groups) if isinstance(model, WeightsModel) and groups[0].replies else {}
    return SuiteRecord(
        name=suite.name,
        path=str(suite.path) if suite.path else None,
        description=suite.description,
        fingerprint=suite.fingerprint,
        groups=len(groups),
        sampling=suite.sampling,
        language=suite.language,
        extract=suite.extraction,
        vary=list(suite.vary),
        embedding_model=suite.embedding_model if any(group.similarities for group in groups) else None,
        strict=strict,
        assertions=verdicts,
        answers=summarise_answers(suite.evidence(groups)) if suite.extraction and groups[0].replies else None,
        warnings=[*_seen_before(seen, len(groups)), *model.caveats(suite), *_warnings(groups), *suite.warnings],
        seen=seen,
        transcript=groups,
    )


def obstacle(assertion: Assertion, suite: CheckedSuite, model: Respondent) -> Unsupported | None:
    """Why the model cannot supply the measure. This is known before it is asked anything."""
    cause: str | None = "this one cannot. Use a local model"
    if isinstance(model, ScoringModel):
        cause = model.cannot_score(suite.sampling)
    if Need.SCORES in assertion.measure.needs and cause:
        way_out = "" if assertion.optional else ", or write `(optional=true)` after the measure"
        return Unsupported(
            f"`{assertion.measure.name}` needs a model that scores given text, and {cause}. "
            f"`content gap p` works on any model{way_out}."
        )
    if Need.EMBEDDINGS in assertion.measure.needs:
        try:
            require_extra("local", f"`{assertion.measure.name}`", "torch", "transformers")
        except ConsistencyError as error:
            return Unsupported(f"{error} `content gap p` needs no embeddings.")
    if Need.TRUNCATION in assertion.measure.needs and not model.reports_truncation:
        return Unsupported("This model does not say whether a reply was cut off. Assert on `length` instead.")
    return None


def _seen_before(seen: dict[str, list[str]], groups: int) -> Iterator[str]:
    if count := sum(map(len, seen.values())):
        uses = {"training": "trained on", "validation": "chosen on"}
        which = ", and ".join(f"{uses[part]} {name_groups(ids)}" for part, ids in seen.items())
        yield (
            f"This model has seen {count} of these {groups} groups in `consistency fix`, so the verdicts may flatter "
            f"it: it was {which}. The proof is the held-out result in its fix.json."
        )


def _warnings(groups: Sequence[Group]) -> Iterator[str]:
    replies = [reply for group in groups for reply in group.replies]
    texts = {reply.text.strip() for reply in replies if not reply.missing}
    if len(texts) == 1 and len(groups) > 1:
        yield f"The model gave the same reply to every question: {texts.pop()[:80]!r}. Check that it works."
    if missing := sum(reply.missing for reply in replies):
        yield f"{missing} of {len(replies)} replies are empty or failed."


def record_run(model: ModelRecord, suites: Sequence[SuiteRecord]) -> RunRecord:
    versions = {"python": platform.python_version(), "pytest-consistency": version("pytest-consistency")}
    embeds = any(suite.embedding_model for suite in suites)
    used = ("numpy", "scipy", *_LIBRARIES.get(model.backend, ()), *(_LIBRARIES["transformers"] if embeds else ()))
    versions |= {name: installed_version(name) for name in (*used, *sys.modules.keys() & {"peft", "trl"})}
    return RunRecord(created=datetime.now(UTC), model=model, versions=versions, suites=list(suites))
