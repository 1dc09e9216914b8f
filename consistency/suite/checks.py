"""Whether a suite gives a measure or a reward what it needs. All of this is known before a model loads."""

from collections.abc import Mapping

from consistency.errors import suggest
from consistency.measures.measure import Need
from consistency.table.table import Table


def unmet_need(needs: frozenset[Need], evidence: Table, options: Mapping[str, str]) -> str | None:
    """What is missing, and the remedy."""
    by, of = options.get("by"), options.get("of")
    if of is not None and of not in evidence.named:
        return (
            f"has no answer `{of}` to read. {suggest(of, evidence.named) if evidence.named else 'Add it to `answers`.'}"
        )
    if of is None and Need.ANSWERS in needs and evidence.named and evidence.extraction is None:
        return f"needs to know which of the `answers` to read. Write `(of={next(iter(evidence.named))})` after it."
    if of is not None and Need.KEYS in needs:
        return "compares with the questions' `answer`, which is for `extract`. Drop `of`."
    extraction = evidence.extraction if of is None else evidence.named[of]
    variants = [variant for group in evidence.groups for variant in group.variants]
    compared = [group for group in evidence.groups if len(group.variants) > 1]
    kind = extraction.gives if extraction else None
    if Need.VARIANTS in needs and not compared:
        return "compares variants, but no question has two that differ. Add `variants`, `prompts`, `vary` or `profile`."
    if Need.ANSWERS in needs and extraction is None:
        return "needs answers. Give the questions `choices`, or set `extract`."
    if Need.CHOICES in needs and not any(variant.choices for variant in variants):
        return "needs multiple-choice questions. Give the questions `choices`."
    if Need.KEYS in needs and all(variant.key is None for variant in variants):
        return "needs the right answers. Give the questions an `answer`."
    if Need.YES_OR_NO in needs and kind != "yes/no" and not (extraction and extraction.positive):
        return "needs yes/no answers. Set `extract: yes/no`, or list the answers that count as yes under `positive`."
    if Need.NUMBERS in needs and kind not in ("number", "text"):
        return "needs numbers. Set `extract: number`."
    if Need.SCORES in needs and evidence.sampling.temperature == 0:
        return "needs a temperature above 0. Raise it under `sampling`."
    if Need.SCORES in needs and any(len({each.choices for each in group.variants}) > 1 for group in compared):
        return "would be best for a model that always answers A under `option order`. Assert on `agreement`."
    if Need.SCORES in needs and any(each.live for variant in variants for each in variant.messages):
        return "cannot score a conversation with a live turn. Assert on `agreement` or `inconsistent groups`."
    if by is not None:
        known = dict.fromkeys(name for variant in variants for name in variant.dimensions)
        if by not in known:
            remedy = suggest(by, known) if known else "These variants are no product of dimensions, so drop `by`."
            return f"cannot be compared by `{by}`. {remedy}"
    return None
