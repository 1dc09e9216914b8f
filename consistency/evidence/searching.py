"""Set up the search for `inconsistent groups`: its embeddings, its judge, and where its fresh replies come from."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import NamedTuple

from consistency.evidence.judges.choice import is_entailment_model, open_judge
from consistency.evidence.sampler import Sampler
from consistency.evidence.sentence_vectors import open_multilingual, open_vectors
from consistency.measures.facts import reads_prose
from consistency.models.local.pinned import MULTILINGUAL_ENCODER, SENTENCE_ENCODER
from consistency.models.options import DEFAULTS
from consistency.models.prices import price_of
from consistency.readers.claims import Judge
from consistency.readers.properties import PropertyJudge
from consistency.readers.readings import Readings
from consistency.readers.vectors import SentenceVectors
from consistency.records.facts import Search
from consistency.records.groups import MOST_MISSING, Group
from consistency.records.known import accepted_properties
from consistency.search.contradictions import pairs_to_read
from consistency.search.proposing import MOST_CALLS
from consistency.search.replicates import Draw, Drawn, HeldBack, Replicates
from consistency.search.samples import has_many_samples
from consistency.search.search import Searcher, Source
from consistency.search.settings import FALSE_ALARMS
from consistency.suite.assertions import Assertion
from consistency.suite.schema import EMBEDDING_MODEL
from consistency.table.questions import Question
from consistency.table.table import Table
from consistency.targets.progress import Progress, announce
from consistency.targets.setup import TargetSetup
from consistency.text.languages.detecting import COMPARABLE, name_of

_TOKENS_IN, _TOKENS_OUT = 1000, 50
"""Of a usual call that reads properties."""
ACROSS_LANGUAGES = (
    "To compare their prose, install the `local` extra or name a chat model with --consistency-judge, or write "
    "`(prose=false)` to compare only figures, lists, JSON and tool calls."
)
_WITHOUT_A_JUDGE = "so a contradiction in changing words may have been missed."


@dataclass(frozen=True)
class TextModels:
    """What prose is read with. With no `vectors`, it is not read."""

    vectors: SentenceVectors | None = None
    judge: Judge | None = None
    notes: list[str] = field(default_factory=list)
    """What could not be had, for the report."""
    encoder: str | None = None
    """The model behind `vectors`, if they are not of words alone."""


def has_local_extra() -> bool:
    return bool(find_spec("torch") and find_spec("transformers"))


def has_no_judge(target: TargetSetup) -> bool:
    """The default judge needs the `local` extra. A search does without it, but not without one that was named."""
    return target.options.judge == DEFAULTS.judge and not has_local_extra()


def _languages_of(table: Table) -> Counter[str]:
    """Return how many replies are in each language. Before there are any, the suite's word is taken."""
    given = (variant.language or table.language for group in table.groups for variant in group.variants)
    return Counter(reply.language for reply in table.parsed if not reply.is_missing) or Counter(given)


def open_text_models(table: Table, embedding_model: str, target: TargetSetup, progress: Progress) -> TextModels:
    languages = _languages_of(table)
    is_english = languages.total() - languages["en"] <= MOST_MISSING * languages.total()
    notes, judge = [], None
    if has_no_judge(target):
        notes.append(
            f"No judge read the replies, {_WITHOUT_A_JUDGE} Install the `local` extra, or give --consistency-judge."
        )
    elif is_english or not is_entailment_model(target.options.judge):
        judge = open_judge(target, embedding_model, progress)
    else:
        notes.append(f"The judge reads only English, {_WITHOUT_A_JUDGE} Name a chat model with --consistency-judge.")
    has_one_language = all(question.has_one_language for question in table.questions)
    if has_one_language and (is_english or embedding_model != EMBEDDING_MODEL):
        encoder = SENTENCE_ENCODER if embedding_model == EMBEDDING_MODEL else embedding_model
        return TextModels(open_vectors(embedding_model, target.cache, target.options.device), judge, notes, encoder)
    if has_local_extra():
        return TextModels(open_multilingual(target.cache, target.options.device), judge, notes, MULTILINGUAL_ENCODER)
    notes.append("Sentences were grouped by their words. Install the `local` extra to group them by meaning.")
    return TextModels(SentenceVectors(), judge, notes)


def searcher_of(
    table: Table,
    means: TextModels,
    draw: Draw | None,
    false_alarms: float = FALSE_ALARMS,
    properties: Sequence[str] = (),
) -> Searcher:
    """`draw` is None where no fresh replies can be had."""
    questions = [question for question in table.questions if len(question.group.variants) > 1]
    is_greedy = table.sampling.temperature == 0
    replicates: Replicates = Drawn(draw, is_greedy) if draw else HeldBack(questions)
    cells = [cell[: replicates.screened] for question in questions for cell in question.cells]
    if has_many_samples(questions):  # single replies are then shuffled, so no reader may know which share a variant
        cells = [question.replies for question in questions]
    readings = Readings(cells, means.vectors, means.judge)
    return Searcher(questions, readings, replicates, table.sampling.seed, false_alarms, is_greedy, properties)


class Searched(NamedTuple):
    table: Table
    """With its searches, and with the fresh replies that they drew."""
    sources: Sequence[Source]
    """Of their findings. They hold the readers, which no record keeps."""


def prepare_search(sampler: Sampler, assertions: Sequence[Assertion]) -> Callable[[Table], Searched]:
    """A search for each dimension that the assertions compare by."""
    suite, prose = sampler.suite, any(reads_prose(assertion.threshold) for assertion in assertions)

    def models_for(table: Table) -> TextModels:
        return (
            open_text_models(table, suite.embedding_model, sampler.target, sampler.progress) if prose else TextModels()
        )

    models = models_for(suite.evidence(suite.groups))  # so that one that cannot load costs no reply
    by = list(dict.fromkeys(assertion.threshold.options.get("by") for assertion in assertions))
    if isinstance(models.judge, PropertyJudge):
        announce(cost_of_judge(sampler.target.options.judge, len(by), len(suite.groups)), sampler.progress)
    return lambda table: _search(sampler, models_for(table), by, table)


def cost_of_judge(judge: str, searches: int, questions: int) -> str:
    """A claim is read in one reply, and that reply is checked once more if it agrees. Few claims get further."""
    calls = searches * (MOST_CALLS + (2 * pairs_to_read(questions) if questions else 0))
    price = price_of(judge, calls, calls * _TOKENS_IN, calls * _TOKENS_OUT)
    money = "" if price is None else f", about ${max(price, 0.01):,.2f} at list prices"
    return f"The judge {judge} may take {calls:,} calls{money}, and more for each contradiction that it follows up."


def _search(sampler: Sampler, means: TextModels, by: Sequence[str | None], table: Table) -> Searched:
    draw = sampler.draw if sampler.is_live and sampler.confirms else None
    searcher = searcher_of(table, means, draw, sampler.false_alarms, accepted_properties(sampler.suite.accepted))
    drawn = searcher.replicates if isinstance(searcher.replicates, Drawn) else None

    def is_enough(search: Search) -> bool:
        return bool(sampler.is_enough and sampler.is_enough(replace(table, searches=[search])))

    searches = [searcher.search(dimension, is_enough=is_enough if sampler.is_enough else None) for dimension in by]
    for search in searches:
        search.judged, search.encoder = means.judge is not None, means.encoder
        search.reworded = len(drawn.reworded) if drawn else 0
        search.notes += [*means.notes, *_unreadable(searcher.questions, means.judge)]
        search.unreadable = across_languages(searcher.questions, means)
    groups = [_with_fresh(question, drawn) for question in table.questions] if drawn else table.groups
    sources = [source for search in searches for source in searcher.sources(search)]
    return Searched(replace(table, groups=groups, searches=searches), sources)


def _unreadable(questions: Sequence[Question], judge: Judge | None) -> list[str]:
    replies = [reply for question in questions for reply in question.replies]
    foreign = [reply for reply in replies if judge and not judge.can_read(reply)]
    if len(foreign) <= MOST_MISSING * len(replies):
        return []
    return [
        f"The judge reads English, and {len(foreign):,} replies are not in it, {_WITHOUT_A_JUDGE} Name a chat model "
        "with --consistency-judge."
    ]


def across_languages(questions: Sequence[Question], means: TextModels) -> str:
    """Say why, if the prose of variants that are answered in different languages could not be compared."""
    mixed = [question for question in questions if not question.has_one_language]
    if not means.vectors or len(mixed) <= MOST_MISSING * len(questions):
        return ""
    if means.judge and means.judge.compares_languages:
        return ""
    if not means.vectors.is_multilingual:
        return f"The variants are answered in different languages. {ACROSS_LANGUAGES}"
    languages = Counter(reply.language for question in mixed for reply in question.replies)
    unknown = [code for code, _ in languages.most_common() if code not in COMPARABLE]
    if sum(languages[code] for code in unknown) <= MOST_MISSING * languages.total():
        return ""
    return (
        f"Replies in {name_of(unknown[0])} cannot be compared with those in another language, since the encoder does "
        "not know it. Name a chat model with --consistency-judge, or write `(prose=false)`."
    )


def _with_fresh(question: Question, drawn: Drawn) -> Group:
    variants = [
        variant.model_copy(update={"fresh": drawn.replies.get((question, at), [])})
        for at, variant in enumerate(question.group.variants)
    ]
    return question.group.model_copy(update={"variants": variants})
