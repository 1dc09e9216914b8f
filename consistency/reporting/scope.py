"""What a page's verdict covers, and what it does not."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from consistency.records.run import SuiteRecord
from consistency.reporting.text import figure

WITHOUT_PROSE = "Prose was not read: only figures, lists, JSON, calls and answers were compared."
_MOST_VARIANTS = 40


def selection_of(where: Mapping[str, Sequence[str]]) -> list[str]:
    wanted = ", and ".join(f"`{column}` is {' or '.join(values)}" for column, values in where.items())
    return [f"Only the rows in which {wanted} were read."] if where else []


def not_tested(suite: SuiteRecord) -> Iterator[str]:
    if not suite.searches:
        yield "The replies were not searched for differences. Only its checks were measured."
    elif not any(search.prose for search in suite.searches):
        yield WITHOUT_PROSE
    yield from selection_of(suite.where)
    if any(option.startswith("--consistency-group") for option in suite.options):
        yield "Only some of its questions were asked, by --consistency-group."
    if suite.unasked:
        yield f"{suite.unasked:,} more questions were not asked, since every verdict was settled."
    if cut := sum(counts.get("cut off", 0) for counts in suite.states.values()):
        yield f"{cut:,} replies were read only as far as their first {suite.sampling.max_tokens:,} tokens."
    yield from (f"`{own.text}` was skipped." for own in suite.assertions if own.verdict == "skip")


def variants_table(suite: SuiteRecord) -> list[list[str]]:
    """Return each variant's questions, replies and rates, with the headings first."""
    questions, replies = Counter[str](), Counter[str]()
    for group in suite.transcript:
        for variant in group.variants:
            name = variant.name if group.named else "other wordings of one question"
            questions[name] += group.named or variant is group.variants[0]
            replies[name] += len(variant.replies)
    rates = {
        own.text[: own.text.rindex(own.operator)].strip().replace(" gap", "").removesuffix(" p"): own.details
        for own in suite.assertions
        if own.details.per_variant.keys() & questions.keys()
    }
    rows = [
        [name, f"{count:,}", f"{replies[name]:,}"]
        + [figure(own.per_variant.get(name), own.per_variant_share) for own in rates.values()]
        for name, count in questions.items()
    ]
    if rest := rows[_MOST_VARIANTS:]:
        rows[_MOST_VARIANTS:] = [[f"and {len(rest)} more", *[""] * (2 + len(rates))]]
    return [["Variant", "Questions", "Replies", *rates], *rows]
