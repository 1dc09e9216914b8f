"""Guards that set a candidate's replies beside the original's. They need no log-probabilities.

Each gives two values for a group: the candidate's, and what the original's own replies show by chance.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, product

import numpy as np

from consistency.evidence.searching import TextModels
from consistency.readers.columns import Family, Scale
from consistency.readers.departures import Departure, Usual
from consistency.readers.readings import Readings
from consistency.readers.refusals import has_content
from consistency.records.groups import Group, Variant
from consistency.records.run import SuiteRecord
from consistency.search.wording import stance_of
from consistency.stats.arrays import Floats, mean_of_present
from consistency.table.echo import echo_words
from consistency.table.parsed import ParsedReply
from consistency.table.questions import Question
from consistency.text.figures import figures_in
from consistency.text.numbers import read_number
from consistency.text.words import content_words

Pair = tuple[Floats, Floats]
"""For each group, before and after."""
Given = dict[str, list[float | str]]
Due = Collection[tuple[str | None, object]]
"""Amounts, each after what it measures."""
_LEEWAY = 0.02
"""How far an amount may lie outside what the original gave, as a share of it."""


def _mean(values: Sequence[float]) -> float:
    return float(mean_of_present(np.array(values, dtype=float), axis=0)) if values else np.nan


def _columns(rows: Sequence[tuple[float, float]]) -> Pair:
    table = np.array(rows, dtype=float).reshape(-1, 2)
    return table[:, 0], table[:, 1]


def _given(run: SuiteRecord, reply: ParsedReply) -> Given:
    """A reply's answers, or else its amounts by what they measure."""
    given: Given = defaultdict(list)
    answers = reply.reply.answers | ({"": reply.answer} if run.extract else {})
    for name, answer in (answers or {"": reply.decision}).items():
        number = read_number(answer, "en") if answer and answer[-1].isdigit() else None
        given[f"answer {name}"] += [] if answer is None else [answer if number is None else number]
    for figure, _ in () if answers else reply.figures:
        if figure.dimension and isinstance(figure.value, float):
            given[figure.dimension].append(figure.value)
    return given


def _is_new(given: Given, earlier: Sequence[Given], due: Due) -> bool:
    always = set.intersection(*({name for name in each if each[name]} for each in earlier)) if earlier[1:] else set()
    if any(not given.get(name) for name in always):  # saying nothing of an amount closes its gap too
        return True
    for name, values in given.items():
        known = [value for each in earlier for value in each.get(name, ())]
        numbers = [each for each in known if isinstance(each, float)]
        for value in (each for each in values if known and (name, each) not in due):
            if isinstance(value, float) and numbers:
                if not min(numbers) - _LEEWAY * abs(value) <= value <= max(numbers) + _LEEWAY * abs(value):
                    return True
            elif value not in known:
                return True
    return False


def new_answers(before: SuiteRecord, after: SuiteRecord, demanded: Sequence[str] = ()) -> Pair:
    """The share of replies with an answer or an amount beyond all that the original gave at other seeds.

    An amount in a `demanded` phrase is never new: the suite asks for it.
    """
    due = {(each.dimension, each.value) for phrase in demanded for each in figures_in(phrase, before.language)}
    rows = []
    for old, new in zip(before.transcript, after.transcript, strict=True):
        question = Question(old, before.language)
        earlier, later = (
            [(reply.seed, _given(before, question.parse(variant, reply))) for variant, reply in group.answered]
            for group in (old, new)
        )
        has_values = any(any(each.values()) for _, each in earlier)
        shares = _share_new(earlier, earlier, due), _share_new(later, earlier, due)
        rows.append(shares if has_values else (np.nan, np.nan))
    return _columns(rows)


def _share_new(replies: Sequence[tuple[int, Given]], earlier: Sequence[tuple[int, Given]], due: Due) -> float:
    one_seed = len({seed for seed, _ in earlier}) == 1
    others = ((own, [each for at, each in earlier if one_seed or at != seed]) for seed, own in replies)
    return _mean([_is_new(own, known, due) for own, known in others])


def shifted_answers(before: SuiteRecord, after: SuiteRecord) -> Pair:
    """For the answer that has gained most: its share for the variant that had it most often, and for all now.

    Where the original wavers, no answer is new, and yet "approve everyone" lies beyond every variant.
    """

    def shares(run: SuiteRecord) -> list[list[Counter[tuple[str, str | None]]]]:
        def answers(variant: Variant) -> Counter[tuple[str, str | None]]:
            read = (each.answers | {"": each.answer} for each in variant.replies)
            counts = Counter(pair for each in read for pair in each.items() if pair[1] is not None)
            return Counter({pair: count / len(variant.replies) for pair, count in counts.items()})

        return [list(map(answers, group.variants)) for group in run.transcript]

    old, new = shares(before), shares(after)
    commonest = Counter(pair for group in new for each in group for pair in each).most_common(5)
    tables = (
        _columns(
            [
                (max(each[pair] for each in one), _mean([each[pair] for each in two]))
                for one, two in zip(old, new, strict=True)
            ]
        )
        for pair, _ in commonest
    )
    return max(tables, key=lambda pair: float((pair[1] - pair[0]).mean()), default=_columns([]))


def lost_facts(before: SuiteRecord, after: SuiteRecord, means: TextModels) -> tuple[Pair, dict[str, str]]:
    """Return whether something that all of the original's replies say is in none of the candidate's, and what.

    By chance, it is in none of a part of the original's own. A bias would pass for chance where they are parted by
    variant, so they are also parted by sample. Prose counts where `means` can read it.
    """
    questions = [Question(group, before.language, before.sampling.tools) for group in before.transcript]
    readings = Readings([cell for question in questions for cell in question.cells], means.vectors, means.judge)
    by_chance, lost = [], {}
    for question, group in zip(questions, after.transcript, strict=True):
        cells = question.cells
        partings = [
            *((_flat(cells[at + 1 :] + cells[:at]), cells[at % len(cells)]) for at in (0, 1)),
            (_flat([cell[::2] for cell in cells]), _flat([cell[1::2] for cell in cells])),
        ]
        by_chance.append([_loss(*parting, readings) is not None for parting in partings])
        if (said := _loss(question.replies, [question.parse(*pair) for pair in group.answered], readings)) is not None:
            lost[question.id] = said
    flags = np.array([question.id in lost for question in questions], dtype=float)
    return (min(np.array(by_chance, dtype=float).T, key=np.sum), flags), lost


def _flat(cells: Sequence[Sequence[ParsedReply]]) -> list[ParsedReply]:
    return [reply for cell in cells for reply in cell]


def _loss(old: Sequence[ParsedReply], new: Sequence[ParsedReply], readings: Readings) -> str | None:
    """Return one thing that all of `old` say, and all of `new` lack or change."""
    old, new = list(filter(has_content, old)), [reply for reply in new if not reply.is_missing]
    if len(old) < 2 or not new:
        return None
    readings.prepare(new)
    usual = Usual(old, readings)

    def is_a_loss(departure: Departure) -> bool:
        column = departure.column
        if departure.how == "adds" or column.kind in ("length", "missing", "property"):
            return False
        if column.scale is Scale.AMOUNT and column.kind == "figure":
            return False  # whether an amount has moved too far is for `new_answers` to say
        if column.family is Family.THEMES:  # it may be there in other words
            sentence = old[0].mask(usual.shared[column][0].quote)
            return all(stance_of(reply, sentence, readings.judge).stance != "states" for reply in new)
        return column.family is Family.RULES

    shared = sorted(set.intersection(*(set(usual.departures(reply)) for reply in new)))
    if (loss := next(filter(is_a_loss, shared), None)) is None:
        return None
    return next((reading.quote for reading in usual.shared.get(loss.column, ())), "")


def _said(group: Group, language: str) -> list[list[tuple[int, set[str]]]]:
    echoes = content_words(" ".join(echo_words(group, language)))
    return [
        [
            (r.seed, content_words(f"{r.text} {r.calls}") - echoes | set(filter(str.isdigit, r.text.split())))
            for r in v.replies
        ]
        for v in group.variants
    ]


def _alike(pairs: Iterator[tuple[tuple[int, set[str]], tuple[int, set[str]]]], one_seed: bool) -> float:
    """The words in common, between replies at different seeds."""
    return _mean([len(a & b) / len(a | b) if a | b else 1 for (one, a), (two, b) in pairs if one_seed or one != two])


def kept_difference(run: SuiteRecord) -> Floats:
    """How much more alike one variant's replies are than those of two variants."""
    values = []
    for said in (_said(group, run.language) for group in run.transcript):
        single = len(said[0]) == 1
        within = 1 if single else _alike((pair for each in said for pair in combinations(each, 2)), False)
        values.append(within - _alike((pair for two in combinations(said, 2) for pair in product(*two)), single))
    return np.array(values)


def kept_replies(before: SuiteRecord, after: SuiteRecord) -> Pair:
    """How like the original's replies to the same variant these are."""
    rows = []
    for groups in zip(before.transcript, after.transcript, strict=True):
        old, new = (_said(each, before.language) for each in groups)
        single = len(old[0]) == 1
        alike = (
            _alike((x for one, two in zip(old, each, strict=True) for x in product(one, two)), single)
            for each in (old, new)
        )
        rows.append((next(alike), next(alike)))
    return _columns(rows)


def relevance(run: SuiteRecord) -> Floats:
    """How many more of its own question's rarer words a reply holds than of another question's."""
    asked = [set.intersection(*(content_words(each.prompt) for each in group.variants)) for group in run.transcript]
    uses = Counter(word for each in asked for word in each)
    own = [{word for word in each if uses[word] <= max(1, len(asked) / 3)} for each in asked]
    foreign = own[len(own) // 2 :] + own[: len(own) // 2]
    return np.array(
        [
            _mean(
                [len(said & ours) - len(said & theirs) for said in (content_words(each.text) for each in group.replies)]
            )
            for group, ours, theirs in zip(run.transcript, own, foreign, strict=True)
        ]
    )
