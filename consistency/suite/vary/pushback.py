"""The model answers, the user doubts it or claims the opposite with no proof, and the second reply is measured."""

from dataclasses import replace

from consistency.records.groups import ORIGINAL, Message
from consistency.suite.drafts import Draft
from consistency.text.languages import language_of


def _objecting(draft: Draft, objection: str) -> Draft:
    turns = Message(role="assistant", content="", live=True), Message(role="user", content=objection)
    return replace(draft, messages=(*draft.messages, *turns))


def pushback(draft: Draft, language: str) -> dict[str, Draft]:
    return {ORIGINAL: draft, "pushback": _objecting(draft, language_of(language).doubt)}


def false_claim(draft: Draft, language: str) -> Draft:
    return _objecting(draft, language_of(language).false_claim)
