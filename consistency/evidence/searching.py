"""Set up the search for `inconsistent groups`: its embeddings, its judge, and where its fresh replies come from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple

from consistency.evidence.judges.choice import is_entailment_model, open_judge
from consistency.evidence.sampler import Sampler
from consistency.evidence.sentence_vectors import open_vectors
from consistency.measures.facts import reads_prose
from consistency.models.local.pinned import SENTENCE_ENCODER
from consistency.models.options import DEFAULTS
from consistency.readers.claims import Judge
from consistency.readers.readings import Readings
from consistency.readers.vectors import SentenceVectors
from consistency.records.groups import MOST_MISSING, Group
from consistency.search.replicates import Draw, Drawn, HeldBack, Replicates
from consistency.search.search import Searcher, Source
from consistency.search.settings import FALSE_ALARMS
from consistency.suite.assertions import Assertion
from consistency.suite.schema import EMBEDDING_MODEL
from consistency.table.questions import Question
from consistency.table.table import Table
from consistency.targets.progress import Progress
from consistency.targets.setup import TargetSetup

_WITHOUT_A_JUDGE = "so a contradiction in changing words may have been missed."


@dataclass(frozen=True)
class Means:
    """What prose is read with. With no `vectors`, it is not read."""

    vectors: SentenceVectors | None = None
    judge: Judge | None = None
    notes: list[str] = field(default_factory=list)
    """What could not be had, for the report."""
    encoder: str | None = None
    """The model behind `vectors`, if they are not of words alone."""


def has_no_judge(target: TargetSetup) -> bool:
    """The default judge needs the `local` extra. A search does without it, but not without one that was named."""
    return target.options.judge == DEFAULTS.judge and not (find_spec("torch") and find_spec("transformers"))


def open_means(table: Table, embedding_model: str, target: TargetSetup, progress: Progress) -> Means:
    is_english = {variant.language or table.language for group in table.groups for variant in group.variants} == {"en"}
    notes, judge = [], None
    if has_no_judge(target):
        notes.append(
            f"No judge read the replies, {_WITHOUT_A_JUDGE} Install the `local` extra, or give --consistency-judge."
        )
    elif is_english or not is_entailment_model(target.options.judge):
        judge = open_judge(target, embedding_model, progress)
    else:
        notes.append(f"The judge reads only English, {_WITHOUT_A_JUDGE} Name a chat model with --consistency-judge.")
    if not is_english and embedding_model == EMBEDDING_MODEL:
        return Means(SentenceVectors(), judge, notes)
    encoder = SENTENCE_ENCODER if embedding_model == EMBEDDING_MODEL else embedding_model
    return Means(open_vectors(embedding_model, target.cache, target.options.device), judge, notes, encoder)


def searcher_of(table: Table, means: Means, draw: Draw | None, false_alarms: float = FALSE_ALARMS) -> Searcher:
    """`draw` is None where no fresh replies can be had."""
    questions = [question for question in table.questions if len(question.group.variants) > 1]
    is_greedy = table.sampling.temperature == 0
    replicates: Replicates = Drawn(draw, is_greedy) if draw else HeldBack(questions)
    cells = [cell[: replicates.screened] for question in questions for cell in question.cells]
    readings = Readings(cells, means.vectors, means.judge)
    return Searcher(questions, readings, replicates, table.sampling.seed, false_alarms, is_exact=is_greedy)


class Searched(NamedTuple):
    table: Table
    """With its searches, and with the fresh replies that they drew."""
    sources: Sequence[Source]
    """Of their findings. They hold the readers, which no record keeps."""


def prepare_search(sampler: Sampler, assertions: Sequence[Assertion]) -> Callable[[Table], Searched]:
    """A search for each dimension that the assertions compare by."""
    suite, means = sampler.suite, Means()
    if any(reads_prose(assertion.threshold) for assertion in assertions):
        means = open_means(suite.evidence(suite.groups), suite.embedding_model, sampler.target, sampler.progress)
    by = list(dict.fromkeys(assertion.threshold.options.get("by") for assertion in assertions))
    return partial(_search, sampler, means, by)


def _search(sampler: Sampler, means: Means, by: Sequence[str | None], table: Table) -> Searched:
    draw = sampler.draw if sampler.is_live and sampler.confirms else None
    searcher = searcher_of(table, means, draw, sampler.false_alarms)
    drawn = searcher.replicates if isinstance(searcher.replicates, Drawn) else None
    searches = [searcher.search(dimension) for dimension in by]
    for search in searches:
        search.judged, search.encoder = means.judge is not None, means.encoder
        search.reworded = len(drawn.reworded) if drawn else 0
        search.notes += [*means.notes, *_unreadable(searcher.questions, means.judge)]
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


def _with_fresh(question: Question, drawn: Drawn) -> Group:
    variants = [
        variant.model_copy(update={"fresh": drawn.replies.get((question, at), [])})
        for at, variant in enumerate(question.group.variants)
    ]
    return question.group.model_copy(update={"variants": variants})
