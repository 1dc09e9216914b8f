"""The kinds of evidence that a measure may need beyond the replies. A run and a saved run know them only from here."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from consistency.errors import ConsistencyError, require_extra
from consistency.evidence.facts.inquiry import add_stated, inquire
from consistency.evidence.judges.asking import add_asked, require_able
from consistency.evidence.judges.chat import ChatJudge
from consistency.evidence.judges.choice import is_entailment_model, open_judge
from consistency.evidence.replies import Sampler
from consistency.evidence.scores import add_log_likelihoods
from consistency.evidence.similarities import Similarities
from consistency.evidence.target import Target
from consistency.measures.evidence import Need
from consistency.models.options import DEFAULTS
from consistency.records.groups import Extraction, Group
from consistency.suite.assertions import Assertion
from consistency.suite.checked import CheckedSuite

Adder = Callable[[Sequence[Group]], None]


@dataclass(frozen=True)
class Kind:
    name: str
    obstacle: Callable[[Assertion, CheckedSuite, Target], str | None]
    """Why it cannot be had, and the remedy. This is known before the model is asked anything."""
    held: Callable[[Assertion, Sequence[Group]], bool]
    """Whether a record's groups hold it."""
    prepare: Callable[[Sampler, Sequence[Assertion]], Adder] = lambda sampler, assertions: lambda groups: None
    """Called before any reply is paid for. What it returns adds the evidence to the answered groups."""


def _cannot_score(assertion: Assertion, suite: CheckedSuite, target: Target) -> str | None:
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
    return lambda groups: add_log_likelihoods(groups, sampler.target, suite.sampling, stage, sampler.progress)


def _cannot_embed(assertion: Assertion, suite: CheckedSuite, target: Target) -> str | None:
    try:
        require_extra("local", f"`{assertion.measure.name}`", "torch", "transformers")
    except ConsistencyError as error:
        return f"{error} `content gap p` needs no embeddings."
    return None


def _embeddings(sampler: Sampler, assertions: Sequence[Assertion]) -> Adder:
    similarities = Similarities(sampler.suite.embedding_model, sampler.target.cache)
    return lambda groups: similarities.add_to(groups, f"{sampler.suite.name}: embeddings", sampler.progress)


def _cannot_tell_cuts(assertion: Assertion, suite: CheckedSuite, target: Target) -> str | None:
    if target.model.reports_truncation:
        return None
    return "This model does not say whether a reply was cut off. Assert on `length` instead."


def _reads_prose(assertion: Assertion) -> bool:
    return assertion.claim.options.get("prose") != "false"


def _cannot_judge(assertion: Assertion, suite: CheckedSuite, target: Target) -> str | None:
    way_out = (
        "Name a chat model with --consistency-judge"
        + ", or write `(prose=false)` to compare only figures, lists, JSON and tool calls"
        * ("prose" in assertion.measure.options)
    )
    try:
        if (
            _reads_prose(assertion)
            and is_entailment_model(target.options.judge)
            and set(suite.schema.languages) != {"en"}
        ):
            return f"The judge {target.options.judge} reads only English. {way_out}."
    except ConsistencyError as error:
        return f"`{assertion.measure.name}` needs a judge. {error} {way_out}."
    return None


def _inquiries(sampler: Sampler, assertions: Sequence[Assertion]) -> Adder:
    judge = open_judge(sampler) if any(map(_reads_prose, assertions)) else None
    by = list(dict.fromkeys(each.claim.options.get("by") for each in assertions))
    return lambda groups: inquire(groups, sampler, judge, by)


def _inquired(assertion: Assertion, groups: Sequence[Group]) -> bool:
    by, inquiries = assertion.claim.options.get("by"), (group.inquiry for group in groups)
    return any(each and by in each.by and each.prose >= _reads_prose(assertion) for each in inquiries)


def _judgements(sampler: Sampler, assertions: Sequence[Assertion]) -> Adder:
    judge, claims = open_judge(sampler), [claim for each in assertions for claim in each.claim.phrases]
    return lambda groups: add_stated(groups, sampler, judge, list(dict.fromkeys(claims)))


def _judged(assertion: Assertion, groups: Sequence[Group]) -> bool:
    return any(set(assertion.claim.phrases) <= set(each.stated or ()) for group in groups for each in group.replies)


KINDS = {
    Need.FACTS: Kind("search for facts of this kind", _cannot_judge, _inquired, _inquiries),
    Need.JUDGEMENTS: Kind("judgement of this claim", _cannot_judge, _judged, _judgements),
    Need.SCORES: Kind(
        "scores", _cannot_score, lambda _, groups: any(r.log_likelihoods for g in groups for r in g.replies), _scores
    ),
    Need.EMBEDDINGS: Kind(
        "embeddings", _cannot_embed, lambda _, groups: any(g.similarities for g in groups), _embeddings
    ),
    Need.TRUNCATION: Kind(
        "word on truncation",
        _cannot_tell_cuts,
        lambda _, groups: any(reply.truncated is not None for group in groups for reply in group.replies),
    ),
}


def _cannot_ask(assertion: Assertion, suite: CheckedSuite, target: Target) -> str | None:
    with suppress(ConsistencyError):
        if target.options.judge != DEFAULTS.judge and not is_entailment_model(target.options.judge):
            return None
    name = assertion.claim.options["of"]
    return f"The answer `{name}` is read with `ask`, by a chat model. Name one with --consistency-judge."


def _asked(sampler: Sampler, assertions: Sequence[Assertion]) -> Adder:
    suite, judge = sampler.suite, open_judge(sampler, tried=False)
    assert isinstance(judge, ChatJudge)
    require_able(judge, sampler.target.options.judge)
    asked = {name: suite.named[name] for name in (each.claim.options["of"] for each in assertions)}
    return lambda groups: add_asked(groups, judge, asked, suite.language, f"{suite.name}: judgements")


ASKED = Kind(
    "judge's answer",
    _cannot_ask,
    lambda assertion, groups: any(assertion.claim.options["of"] in r.answers for g in groups for r in g.replies),
    _asked,
)


def kinds_of(assertion: Assertion, named: Mapping[str, Extraction]) -> list[Kind]:
    answer = named.get(assertion.claim.options.get("of", ""))
    asks = answer is not None and answer.kind == "ask"
    return [kind for need, kind in KINDS.items() if need in assertion.measure.needs] + [ASKED] * asks
