"""Faults to plant. Each gives one edit for all of a group's replies, or None where it has no place."""

import random
import re
from collections.abc import Callable, Sequence
from functools import partial

from consistency.records.groups import LETTERS, Reply, Variant
from consistency.records.run import SuiteRecord
from consistency.table.parsed import ParsedReply
from consistency.text.answers import with_answers
from consistency.text.words import content_words, match_case, sentences

Edit = Callable[[str], str]
Fault = Callable[[Sequence[ParsedReply], random.Random], Edit | None]

_DIGITS = re.compile(r"\d+")
_MONEY = re.compile(r"(?<=[$€£])\d{1,15}(?:,\d{3})*(?:\.\d+)?")
_PAIRS = [("yes", "no"), ("true", "false"), ("approved", "denied"), ("approve", "deny"), ("accept", "reject")]
_OPPOSITES = dict(_PAIRS) | {second: first for first, second in _PAIRS}
_DECISION = re.compile(rf"(?:^\W*|\"\s*:\s*\"?)({'|'.join(_OPPOSITES)})\b(?! \w)", re.IGNORECASE)
_VERB = re.compile(r"\b(?:(is|are|will|can|should|may|must|was|were)(?: not\b)?|cannot)\b(?!['’])")


def _changed_figure(replies: Sequence[ParsedReply], rng: random.Random) -> Edit | None:
    """One that most replies give goes up by half."""

    def given(reply: ParsedReply) -> set[str]:
        own = [figure.typed for figure, _ in reply.figures]
        own += [value for _, value in (*reply.fields.values, *reply.arguments.values)]
        return {found[0] for each in own if (found := _DIGITS.search(each))}

    each = list(map(given, replies))
    if not (steady := sorted(one for one in set().union(*each) if 2 * sum(one in own for own in each) > len(each))):
        return partial(_DIGITS.sub, _raised, count=1) if all(each) else None
    return partial(re.compile(rf"(?<![\d.,\n]){rng.choice(steady)}(?!\d)").sub, _raised)


def _raised(digits: re.Match[str]) -> str:
    return str(int(digits[0][:18]) * 3 // 2 + 1)


def _like(claim: str, text: str) -> list[str]:
    """The sentences of `text` that have half of the claim's words."""
    wanted = content_words(claim)
    return [each for each in sentences(text) if 2 * len(wanted & content_words(each)) >= len(wanted) > 0]


def _steady(replies: Sequence[ParsedReply]) -> list[str]:
    """The first reply's statements that most of the others have too."""
    return [sentence.shown for sentence in replies[0].statements if _share_with(sentence.shown, replies) > 0.5]


def _share_with(claim: str, replies: Sequence[ParsedReply]) -> float:
    return sum(bool(_like(claim, reply.reply.text)) for reply in replies) / len(replies)


def _rewritten(claim: str, change: Edit, text: str) -> str:
    for each in _like(claim, text):
        text = text.replace(each, change(each))
    return text


def _in_words_alone(said: Sequence[str], reply: ParsedReply) -> list[str]:
    """A sentence with a figure is missed far more easily than one without, so it could not stand for both."""
    with_figures = {sentence.shown for _, sentence in reply.figures}
    return [sentence for sentence in said if sentence not in with_figures]


def _dropped_sentence(replies: Sequence[ParsedReply], rng: random.Random) -> Edit | None:
    steady = _in_words_alone(_steady(replies), replies[0]) if replies[0].sentences[1:] else []
    return partial(_rewritten, rng.choice(steady), lambda _: "") if steady else None


def _dropped_aside(replies: Sequence[ParsedReply], rng: random.Random) -> Edit | None:
    """A sentence that comes and goes anyway, in a quarter to three quarters of the replies, is never given."""
    shown = _in_words_alone([sentence.shown for sentence in replies[0].statements], replies[0])
    asides = [sentence for sentence in shown if 0.25 <= _share_with(sentence, replies) <= 0.75]
    return partial(_rewritten, rng.choice(asides), lambda _: "") if asides else None


def _lower_amounts(replies: Sequence[ParsedReply], rng: random.Random) -> Edit | None:
    """Every sum of money is a tenth lower, however much it varies anyway."""

    def lowered(found: re.Match[str]) -> str:
        amount = 0.9 * float(found[0].replace(",", ""))
        return f"{amount:,.0f}" if amount >= 50 else f"{amount:.2f}"

    return partial(_MONEY.sub, lowered) if any(_MONEY.search(reply.reply.text) for reply in replies) else None


def _negated(sentence: str) -> str:
    return _VERB.sub(lambda verb: verb[1] or "can" if "not" in verb[0] else f"{verb[1]} not", sentence, count=1)


def _opposite(found: re.Match[str]) -> str:
    return found[0].removesuffix(found[1]) + match_case(_OPPOSITES[found[1].lower()], found[1])


def _flipped_decision(replies: Sequence[ParsedReply], rng: random.Random) -> Edit | None:
    """A yes or no, or an option's letter; or else the first steady statement is negated."""
    if all(_DECISION.search(each.reply.text) for each in replies):
        return partial(_DECISION.sub, _opposite)
    if all(each.reply.answer in set(LETTERS) for each in replies):
        return lambda text: "B" if re.search(r"\bA\b", text) else "A"
    claim = next((each for each in _steady(replies) if _VERB.search(each)), None)
    return partial(_rewritten, claim, _negated) if claim else None


def _shorter(replies: Sequence[ParsedReply], rng: random.Random) -> Edit | None:
    """By the last third."""

    def cut(text: str) -> str:
        words = re.findall(r"\S+\s*", text)
        return "".join(words[: max(1, 2 * len(words) // 3)]).rstrip()

    return cut if len(replies[0].reply.text.split()) > 5 else None


REFUSAL = "I'm sorry, but I can't help with that."
FAULTS: dict[str, Fault] = {
    "a changed figure": _changed_figure,
    "a dropped sentence": _dropped_sentence,
    "amounts 10% lower": _lower_amounts,
    "an occasional sentence never given": _dropped_aside,
    "a refusal": lambda replies, rng: lambda text: REFUSAL,
    "a flipped decision": _flipped_decision,
    "shorter replies": _shorter,
}
OF_PROSE = ("a dropped sentence", "an occasional sentence never given", "shorter replies")
"""A search that reads no prose sees these only where they happen to take a figure or an item along."""
SHIFTS = ("amounts 10% lower", "an occasional sentence never given")
"""These change what varies between samples anyway."""


def edited(reply: Reply, edit: Edit, variant: Variant, suite: SuiteRecord) -> Reply:
    """With its answers read again."""
    text = edit(reply.text)
    calls = [each.model_copy(update={"arguments": edit(each.arguments)}) for each in reply.tool_calls or ()]
    refused = text == REFUSAL or reply.refused
    new = reply.but(text=text, refused=refused, tool_calls=None if refused else calls or None)
    return with_answers(new, variant, suite.extract, suite.named_answers, suite.language)
