"""The finding that `agreement` reports for a question."""

from collections import Counter

from consistency.records.facts import Finding, Quote
from consistency.records.groups import Group


def disagreement(group: Group) -> Finding | None:
    """For `agreement`: each variant's commonest answer, where those differ."""
    quotes = []
    for variant in group.variants:
        if answers := Counter(variant.meaning(reply.answer) for reply in variant.replies):
            answer, count = answers.most_common(1)[0]
            text = "(no answer)" if answer is None else answer
            quotes.append(Quote(variant=variant.name, text=text, count=count, of=answers.total()))
    given = Counter(each.text for each in quotes)
    if len(given) < 2:
        return None
    usual, count = given.most_common(1)[0]
    departing = [each.variant for each in quotes if each.text != usual]
    odd = departing[0] if len(departing) == 1 < count and group.directed else None
    return Finding(
        group=group.id,
        kind="answer",
        claim=f"The answer is {usual}.",
        variants={
            each.variant: "states" if each.text == usual else "omits" if each.text == "(no answer)" else "contradicts"
            for each in quotes
        },
        confirmed=False,
        quotes=quotes,
        odd=odd,
        pattern="The answer differs" + (f" for `{odd}`" if odd and group.named else ""),
    )
