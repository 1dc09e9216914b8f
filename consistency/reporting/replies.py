"""Every question and reply of a page, as the data that its script draws."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from markupsafe import Markup

from consistency.records.facts import Shown
from consistency.records.groups import Group, Reply, Variant
from consistency.records.known import question_key
from consistency.records.profiles import in_words
from consistency.reporting.cards import Shelf, anchor_of
from consistency.reporting.cases import Case
from consistency.reporting.marks import in_pieces, leaning_spans, quoted_spans, whole_text
from consistency.reporting.text import printable, spoken, without_traceback


def questions_of(shelves: Sequence[Shelf]) -> tuple[Markup, list[Markup]]:
    """Return a list of all the questions, and each one's variants. The script reads those only when it needs them."""
    listed = [(place, group) for place, shelf in enumerate(shelves) for group in _weightiest_first(shelf)]
    cases = [_by_question(shelf) for shelf in shelves]
    listed.sort(key=lambda own: not _differs(own[1], cases[own[0]]))
    earlier = {_twin_key(group): (at, group) for at, (place, group) in enumerate(listed) if shelves[place].is_earlier}
    entries, variants = [], []
    for place, group in listed:
        shelf, own = shelves[place], cases[place].get(group.id, [])
        twin = earlier.get(_twin_key(group)) if earlier and not shelf.is_earlier else None
        entries.append(
            {
                "suite": place,
                "id": group.id,
                "label": printable(group.id),
                "earlier": twin and twin[0],
                "changed": bool(twin and _said(twin[1]) != _said(group)),
                "differs": _differs(group, cases[place]),
                "missing": any(_is_missing(reply, shelf) for reply in group.replies),
                "variants": [printable(variant.name) for variant in group.variants],
                "cases": {case.id: list(_places(group, case.shown[group.id])) for case in own},
                "lost": {case.id: case.marked[group.id] for case in own if case.is_a_change},
            }
        )
        variants.append(
            _as_script(
                [
                    _variant(group, variant, shelf, own) | {"asked": asked}
                    for variant, asked in zip(group.variants, group.asked(), strict=True)
                ]
            )
        )
    anchors = [{case.id: anchor_of(case, place) for case in shelf.cases} for place, shelf in enumerate(shelves)]
    return _as_script({"questions": entries, "anchors": anchors}), variants


def _as_script(value: object) -> Markup:
    """With no "<", nothing in it can end its element."""
    return Markup(json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"))


def _by_question(shelf: Shelf) -> dict[str, list[Case]]:
    cases: dict[str, list[Case]] = {}
    for case in shelf.cases:
        for question in case.shown:
            cases.setdefault(question, []).append(case)
    return cases


def _weightiest_first(shelf: Shelf) -> list[Group]:
    ranks = {name: rank for rank, name in enumerate(_by_question(shelf))}
    return sorted(shelf.groups, key=lambda group: ranks.get(group.id, len(ranks)))


def _differs(group: Group, cases: dict[str, list[Case]]) -> bool:
    has_a_case = any(case.state != "wording alone" for case in cases.get(group.id, ()))
    return has_a_case or len({variant.meaning(reply.answer) for variant, reply in group.answered}) > 1


def _twin_key(group: Group) -> tuple[str, ...]:
    """Two suites may ask one question in the same words, and of other profiles."""
    return question_key(group), *sorted(group.asked())


def _said(group: Group) -> list[list[str]]:
    return sorted([whole_text(reply) for reply in variant.replies] for variant in group.variants)


def _is_missing(reply: Reply, shelf: Shelf) -> bool:
    return (reply.missing and not reply.tool_calls) or (shelf.reads_answers and reply.answer is None)


def _places(group: Group, shown: Sequence[Shown]) -> Iterator[tuple[int, int, str]]:
    """Yield the number of each reply's variant, its own among that one's replies, and what was read in it."""
    for own in shown:
        sides = ((at, variant) for at, variant in enumerate(group.variants) if variant.is_on(own.side))
        found = (
            (at, nth, printable(own.reads))
            for at, variant in sides
            for nth, reply in enumerate((*variant.replies, *variant.fresh))
            if reply.key == own.reply
        )
        yield from filter(None, [next(found, None)])


def _variant(group: Group, variant: Variant, shelf: Shelf, cases: Sequence[Case]) -> dict[str, Any]:
    """A system message that the whole question shares is shown once, at the top of the page."""
    turns = [[turn.role, printable(spoken(turn))] for turn in variant.messages[group.system is not None :]]
    replies = []
    for nth, reply in enumerate((*variant.replies, *variant.fresh)):
        text, key = whole_text(reply), reply.key if cases else ""
        start = 0 if reply.turns else len(text) - len(whole_text(reply.but(earlier=[], earlier_calls=[])))
        in_last = leaning_spans(reply.but(text=text) if reply.turns else reply, shelf.leaning_words, giveaways=True)
        spans = [(left + start, right + start, why) for left, right, why in in_last]
        spans += quoted_spans(text, {case.id: _marks(case, group.id, variant, key) for case in cases})
        note = "" if shelf.is_a_log else _note(reply, variant, nth >= len(variant.replies))
        replies.append({"pieces": in_pieces(text, spans), "note": note})
    return {
        "name": printable(variant.name),
        "profile": printable(in_words(variant.profile)),
        "system": printable(group.system or ""),
        "messages": turns,
        "samples": len(variant.replies),
        "replies": replies,
    }


def _marks(case: Case, question: str, variant: Variant, key: str) -> list[str]:
    """A reply that bears the case out has only its own part marked."""
    own = [shown.mark for shown in case.shown[question] if shown.reply == key and variant.is_on(shown.side)]
    return own or case.marked.get(question, [])


def _note(reply: Reply, variant: Variant, is_fresh: bool) -> str:
    notes = {
        f"answer: {variant.meaning(reply.answer)}": reply.answer is not None,
        "right" if reply.answer == variant.key else f"wrong (key: {variant.key})": variant.key is not None,
        "cut off": reply.truncated and reply.answer is None,
        ", ".join(f"{name}: {each}" for name, each in reply.answers.items()): reply.answers,
        f"asked with {(reply.rewording or '').strip()!r} added": reply.rewording,
        "refused": reply.refused,
        f"failed: {without_traceback(reply.error)}" if reply.error else "empty": reply.missing and not reply.tool_calls,
        f"reasoning: {reply.reasoning}": reply.reasoning,
        f"seed {reply.seed}": True,
        "drawn to check a possible difference": is_fresh,
    }
    return printable(" · ".join(note for note, applies in notes.items() if applies))
