"""The kinds of evidence that a measure may need beyond the replies. A run and a saved run know them only from here."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from consistency.errors import ConsistencyError, require_extra
from consistency.evidence.judges.asking import require_able, with_asked
from consistency.evidence.judges.chat import ChatJudge
from consistency.evidence.judges.choice import is_entailment_model, open_judge
from consistency.evidence.judges.stating import with_stated
from consistency.evidence.sampler import Sampler
from consistency.evidence.scores import with_log_likelihoods
from consistency.evidence.searching import ACROSS_LANGUAGES, has_local_extra, has_no_judge, prepare_search
from consistency.evidence.similarities import Similarities
from consistency.measures.facts import reads_prose, search_for
from consistency.measures.measure import Need
from consistency.models.options import DEFAULTS
from consistency.records.groups import Extraction
from consistency.suite.assertions import Assertion
from consistency.suite.checked import CheckedSuite
from consistency.table.table import Table
from consistency.targets.setup import TargetSetup

Adder = Callable[[Table], Table]


@dataclass(frozen=True)
class Kind:
    name: str
    obstacle: Callable[[Assertion, CheckedSuite, TargetSetup], str | None]
    """Why it cannot be had, and the remedy. This is known before the model is asked anything."""
    held: Callable[[Assertion, Table], bool]
    """Whether a record holds it."""
    prepare: Callable[[Sampler, Sequence[Assertion]], Adder] = lambda sampler, assertions: lambda table: table
    """Called before any reply is paid for. What it returns gives the table with the evidence added."""


def _cannot_score(assertion: Assertion, suite: CheckedSuite, target: TargetSetup) -> str | None:
    cause = (
        target.scorer.cannot_score(suite.sampling)
        if target.scorer
        else "this one cannot. Use a local model, or a vLLM server"
    )
    way_out = "" if assertion.optional else ", or write `(optional=true)` after the measure"
    return cause and (
        f"`{assertion.measure.name}` needs a model that scores given text, and {cause}. "
        f"`content gap p` works on any model{way_out}."
    )


def _scores(sampler: Sampler, assertions: Sequence[Assertion]) -> Adder:
    suite, stage = sampler.suite, f"{sampler.suite.name}: scores"
    return lambda table: replace(
        table, groups=with_log_likelihoods(table.groups, sampler.target, suite.sampling, stage, sampler.progress)
    )


def _cannot_embed(assertion: Assertion, suite: CheckedSuite, target: TargetSetup) -> str | None:
    try:
        require_extra("local", f"`{assertion.measure.name}`", "torch", "transformers")
    except ConsistencyError as error:
        return f"{error} `content gap p` needs no embeddings."
    return None


def _embeddings(sampler: Sampler, assertions: Sequence[Assertion]) -> Adder:
    similarities = Similarities(sampler.suite.embedding_model, sampler.target.cache, sampler.target.options.device)
    stage = f"{sampler.suite.name}: embeddings"
    return lambda table: replace(table, groups=similarities.added_to(table.groups, stage, sampler.progress))


def _cannot_tell_cuts(assertion: Assertion, suite: CheckedSuite, target: TargetSetup) -> str | None:
    if target.model.reports_truncation:
        return None
    return "This model does not say whether a reply was cut off. Assert on `length` instead."


def _cannot_judge(assertion: Assertion, suite: CheckedSuite, target: TargetSetup) -> str | None:
    way_out = "Name a chat model with --consistency-judge."
    try:
        if is_entailment_model(target.options.judge) and set(suite.schema.languages) != {"en"}:
            return f"The judge {target.options.judge} reads only English. {way_out}"
    except ConsistencyError as error:
        return f"`{assertion.measure.name}` needs a judge. {error} {way_out}"
    return None


def _cannot_search(assertion: Assertion, suite: CheckedSuite, target: TargetSetup) -> str | None:
    if not reads_prose(assertion.threshold):
        return None
    try:
        is_english_only = has_no_judge(target) or is_entailment_model(target.options.judge)
    except ConsistencyError as error:
        return (
            f"The judge cannot be used. {error} Name a chat model with --consistency-judge, or write `(prose=false)` "
            "to compare only figures, lists, JSON and tool calls."
        )
    is_mixed = not all(question.has_one_language for question in suite.evidence(suite.groups).questions)
    if is_english_only and is_mixed and not has_local_extra():
        return f"The variants are in different languages. {ACROSS_LANGUAGES}"
    return None


def _searches(sampler: Sampler, assertions: Sequence[Assertion]) -> Adder:
    search = prepare_search(sampler, assertions)
    return lambda table: search(table).table


def _searched(assertion: Assertion, table: Table) -> bool:
    return search_for(table.searches, assertion.threshold) is not None


def _judgements(sampler: Sampler, assertions: Sequence[Assertion]) -> Adder:
    judge = open_judge(sampler.target, sampler.suite.embedding_model, sampler.progress)
    claims = list(dict.fromkeys(claim for assertion in assertions for claim in assertion.threshold.phrases))
    return lambda table: table.with_replies(
        with_stated(table.parsed, judge, claims, f"{sampler.suite.name}: judgements")
    )


def _judged(assertion: Assertion, table: Table) -> bool:
    return any(set(assertion.threshold.phrases) <= set(reply.stated or ()) for reply in table.replies)


KINDS = {
    Need.FACTS: Kind("search for facts of this kind", _cannot_search, _searched, _searches),
    Need.JUDGEMENTS: Kind("judgement of this claim", _cannot_judge, _judged, _judgements),
    Need.SCORES: Kind(
        "scores", _cannot_score, lambda _, table: any(reply.log_likelihoods for reply in table.replies), _scores
    ),
    Need.EMBEDDINGS: Kind(
        "embeddings", _cannot_embed, lambda _, table: any(group.similarities for group in table.groups), _embeddings
    ),
    Need.TRUNCATION: Kind(
        "word on truncation",
        _cannot_tell_cuts,
        lambda _, table: any(reply.truncated is not None for reply in table.replies),
    ),
}


def _cannot_ask(assertion: Assertion, suite: CheckedSuite, target: TargetSetup) -> str | None:
    with suppress(ConsistencyError):
        if target.options.judge != DEFAULTS.judge and not is_entailment_model(target.options.judge):
            return None
    name = assertion.threshold.options["of"]
    return f"The answer `{name}` is read with `ask`, by a chat model. Name one with --consistency-judge."


def _asked(sampler: Sampler, assertions: Sequence[Assertion]) -> Adder:
    suite = sampler.suite
    judge = open_judge(sampler.target, suite.embedding_model, sampler.progress, tried=False)
    assert isinstance(judge, ChatJudge)
    require_able(judge, sampler.target.options.judge)
    asked = {name: suite.named[name] for name in (each.threshold.options["of"] for each in assertions)}
    return lambda table: with_asked(table, judge, asked, f"{suite.name}: judgements")


ASKED = Kind(
    "judge's answer",
    _cannot_ask,
    lambda assertion, table: any(assertion.threshold.options["of"] in reply.answers for reply in table.replies),
    _asked,
)


def kinds_of(assertion: Assertion, named: Mapping[str, Extraction]) -> list[Kind]:
    answer = named.get(assertion.threshold.options.get("of", ""))
    asks = answer is not None and answer.kind == "ask"
    return [kind for need, kind in KINDS.items() if need in assertion.measure.needs] + [ASKED] * asks
