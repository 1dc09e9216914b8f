"""Every question and reply of a page, as the data that its script draws."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from markupsafe import Markup

from consistency.records.facts import Finding
from consistency.records.groups import Group, Reply, Variant
from consistency.records.known import question_key
from consistency.records.profiles import in_words
from consistency.records.run import SuiteRecord
from consistency.reporting.facts import leading
from consistency.reporting.marks import in_pieces, leaning, leaning_spans, quoted_spans
from consistency.reporting.text import printable, spoken, without_traceback

Quotes = dict[str, list[str]]
"""By finding, what to mark in one question."""


def questions_of(suites: Sequence[SuiteRecord]) -> tuple[Markup, list[Markup]]:
    """A list of all the questions, and each one's variants. The script reads those only when it needs them."""
    pairs = [pair for place, suite in enumerate(suites) for pair in _questions(place, suite)]
    pairs.sort(key=lambda pair: not pair[0]["differs"])
    sides = [{finding.id: [quote.variant for quote in finding.quotes] for finding in _findings(s)} for s in suites]
    index = {"questions": [entry for entry, _ in pairs], "sides": sides}
    return _as_script(index), [_as_script(variants) for _, variants in pairs]


def _as_script(value: object) -> Markup:
    """With no "<", nothing in it can end its element."""
    return Markup(json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"))


def _findings(suite: SuiteRecord) -> Iterator[Finding]:
    for assertion in leading(suite):
        yield from (*assertion.wording, *assertion.accepted, *assertion.review, *assertion.findings)


def _questions(place: int, suite: SuiteRecord) -> Iterator[tuple[dict[str, Any], list[dict[str, Any]]]]:
    words, quotes = leaning(suite.failed), dict[str, Quotes]()
    for finding in _findings(suite):
        for question in finding.questions if not finding.marked else finding.marked:
            own = finding.marked.get(question) or [quote.text for quote in finding.quotes]
            quotes.setdefault(question, {})[finding.id] = own
    found = (finding for a in leading(suite) for finding in (*a.findings, *a.review, *a.accepted))
    extremes = (name for assertion in suite.failed for name in assertion.details.worst_groups)
    weightiest = dict.fromkeys([*(question for finding in found for question in finding.questions), *extremes])
    ranks = {name: rank for rank, name in enumerate(weightiest)}
    for group in sorted(suite.transcript, key=lambda group: ranks.get(group.id, len(ranks))):
        answers = {variant.meaning(reply.answer) for variant, reply in group.answered}
        entry = {
            "suite": place,
            "id": group.id,
            "label": printable(group.id),
            "key": question_key(group),
            "differs": group.id in ranks or len(answers) > 1,
            "missing": any(_is_missing(reply, suite) for reply in group.replies),
            "variants": [printable(variant.name) for variant in group.variants],
        }
        yield entry, [_variant(group, variant, words, quotes.get(group.id, {})) for variant in group.variants]


def _is_missing(reply: Reply, suite: SuiteRecord) -> bool:
    return (reply.missing and not reply.tool_calls) or bool(suite.extract and reply.answer is None)


def _variant(group: Group, variant: Variant, words: set[str], quotes: Quotes) -> dict[str, Any]:
    """A system message that the whole question shares is shown once, at the top of the page."""
    turns = [[turn.role, printable(spoken(turn))] for turn in variant.messages[group.system is not None :]]
    replies = []
    for nth, reply in enumerate((*variant.replies, *variant.fresh)):
        before = "".join(f"{_written(turn)}\n\n[next turn]\n\n" for turn in reply.earlier_turns)
        text = _conversation(reply) if reply.turns else before + _written(reply)
        in_last = leaning_spans(reply.but(text=text) if reply.turns else reply, words, giveaways=True)
        spans = [(start + len(before), end + len(before), why) for start, end, why in in_last]
        spans += quoted_spans(text, quotes)
        replies.append({"pieces": in_pieces(text, spans), "note": _note(reply, variant, nth >= len(variant.replies))})
    return {
        "name": printable(variant.name),
        "names": [variant.name, *variant.dimensions.values()],
        "profile": printable(in_words(variant.profile)),
        "system": printable(group.system or ""),
        "messages": turns,
        "replies": replies,
    }


def _written(turn: Reply) -> str:
    return "\n\n".join(filter(None, (turn.text, turn.calls and f"Calls {turn.calls}")))


def _conversation(reply: Reply) -> str:
    parts = []
    for turn in reply.turns:
        parts.append(_written(turn.as_reply(reply.seed)))
        parts += [f"[result] {result}" for result in turn.results] + [f"[customer] {turn.answer}"] * bool(turn.answer)
    return "\n\n".join(filter(None, parts))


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
