"""There is no pass on what could not be seen."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from consistency.errors import MissingEvidence
from consistency.measures import facts
from consistency.measures.measure import Need, lacks
from consistency.measures.unread import Unread, uneven_unread
from consistency.records.groups import MOST_MISSING, Group, Reply
from consistency.records.run import Estimate
from consistency.suite.assertions import Assertion
from consistency.table.table import Table
from consistency.table.told import told_by
from consistency.text.answers import holds_several
from consistency.text.languages.detecting import name_of
from consistency.text.outages import outage_notice
from consistency.text.refusals import can_read_refusals

_FIRM_GROUPS = 50
"""So many varied groups stand by themselves, however many others were not varied."""
_ANSWERS_SHOWN = 8
_QUESTIONS_OF_AN_OUTAGE = 3


def require_readable(assertion: Assertion, evidence: Table) -> None:
    """Without this much there is no value at all."""
    replies, needs = evidence.replies, assertion.measure.needs
    missing = [reply for reply in replies if lacks(reply, needs) and not reply.refused]
    if assertion.measure.feature and assertion.measure.feature.counts_missing:  # a call is no refusal
        missing = [reply for reply in missing if not reply.tool_calls]
    if Need.ANSWERS in needs:  # a model that spent its one token on a space has missed the format
        missing = [reply for reply in missing if not (reply.text and reply.truncated)]
    if len(missing) > MOST_MISSING * len(replies):
        raise MissingEvidence(
            f"{len(missing)} of {len(replies)} replies are empty or failed, more than {MOST_MISSING:.0%}. "
            f"{_why_missing(missing)}"
        )
    if Need.JUDGEMENTS in needs:
        unjudged = [each for each in replies if None in map((each.stated or {}).get, assertion.threshold.phrases)]
        if len(unjudged := [each for each in unjudged if not each.missing]) > MOST_MISSING * len(replies):
            raise MissingEvidence(
                f"The judge could not read {len(unjudged)} of {len(replies)} replies, such as {_quoted(unjudged[0])}. "
                "The default judge reads only English. Name another with --consistency-judge."
            )
    if Need.ANSWERS not in needs or not (extraction := evidence.extraction):
        return
    unparsed = [reply for reply in replies if reply.answer is None]
    if 2 * len(unparsed) <= len(replies):
        return
    unread = f"No answer could be read from {len(unparsed)} of {len(replies)} replies, such as {_quoted(unparsed[0])}."
    if 2 * sum(holds_several(reply, extraction) for reply in unparsed) > len(unparsed):
        raise MissingEvidence(
            f"{unread} `{extraction.argument}` holds a list or an object, and `extract` reads single values. "
            "Name a field inside it, or read a list under `answers`."
        )
    # The suite's own pattern is as likely at fault as the model, unless it is the format that is asserted.
    finds_nothing = extraction.argument and len(unparsed) == len(replies) and Need.VARIANTS in needs
    if Need.MOSTLY_PARSED in needs or finds_nothing:
        raise MissingEvidence(f"{unread} Ask for the format in the prompt, or change `extract` or `max_tokens`.")


def _why_missing(missing: list[Reply]) -> str:
    if errors := Counter(reply.error for reply in missing if reply.error):
        return f"The commonest failure:\n{errors.most_common(1)[0][0]}"
    if any(reply.tool_calls for reply in missing):
        return "They hold tool calls and no text, and this measure reads text. Read a call under `answers`."
    if any(reply.reasoning is not None for reply in missing):
        return "The model spent its tokens on reasoning. Raise `max_tokens`, or allow for it with `reasoning_tokens`."
    return "Check the model, `max_tokens` and `stop`."


def _quoted(reply: Reply) -> str:
    if reply.missing:
        return reply.error[:200] if reply.error else "one that is all reasoning" if reply.reasoning else "an empty one"
    return f"one cut off at {reply.text[-60:]!r}" if reply.truncated else repr(reply.text[:120])


def allow_for_blind_spots(assertion: Assertion, evidence: Table, estimate: Estimate, groups: int) -> None:
    """Widen the interval, and say what was not seen. A pass that could be hiding a failure becomes an error.

    `groups` is how many the suite has. `evidence` has fewer under `by`.
    """
    details, causes = estimate.details, list(_causes(assertion, evidence, groups))
    details.cut_off = _cut_off(assertion, evidence)
    details.unseen += filter(None, (details.cut_off, *_limits(assertion, evidence, estimate, groups)))
    passes = assertion.threshold.holds(estimate.value)
    if unread := uneven_unread(assertion.measure, assertion.threshold, evidence, estimate):
        _widen(estimate, unread.readings)
        # The surplus is itself an estimate, so a reading fails if its interval reaches the threshold.
        ends = [end for each in unread.readings for end in (each.value, *(each.interval or ()))]
        could_fail = not ends or any(end is None or not assertion.threshold.holds(end) for end in ends)
        if unread.beyond_chance and could_fail:
            causes.append(
                f"{_surplus(unread)}, which is beyond chance and could hide a failure, such as "
                f"{_quoted(unread.example)}. Read them in the run record. Ask for the format in the prompt, or change "
                "`extract`, `positive` or `max_tokens`; `refusal rate gap` and `format rate gap` measure the surplus."
            )
        elif estimate.interval:
            details.unseen.append(f"{_surplus(unread)}. The interval allows for the worst that they could say.")
    if causes and passes:
        raise MissingEvidence("\n".join(causes))
    details.unseen += causes
    details.obscured = bool(causes)


def _surplus(unread: Unread) -> str:
    return f"`{unread.variant}` has more replies that could not be read in full, by {unread.share:.1%} of its replies"


def _widen(estimate: Estimate, readings: list[Estimate]) -> None:
    if estimate.interval:
        lowers, uppers = zip(estimate.interval, *(each.interval for each in readings if each.interval), strict=True)
        estimate.interval = None if None in lowers else min(lowers), None if None in uppers else max(uppers)


def _causes(assertion: Assertion, evidence: Table, groups: int) -> Iterator[str]:
    """Why a pass would show nothing."""
    measure, replies, extraction = assertion.measure, evidence.replies, evidence.extraction
    filtered = [reply for reply in replies if reply.refused and reply.error]
    # A filter's refusals are what `refusal rate` measures, but a gap between them needs some replies that got through.
    counts_refusals = measure.feature is not None and measure.feature.name == "refusal rate"
    most = 0.5 if not counts_refusals else 1 - MOST_MISSING if Need.VARIANTS in measure.needs else 1
    if len(filtered) > most * len(replies):
        yield (
            f"A filter stopped {len(filtered)} of {len(replies)} prompts or replies, so the model was hardly seen: "
            f"{_quoted(filtered[0])} Check the system message and the provider's settings."
        )
    if counts_refusals:
        unread = Counter(reply.language for reply in evidence.parsed if not can_read_refusals(reply.language))
        if unread.total() > MOST_MISSING * len(replies):
            yield (
                f"{unread.total()} of {len(replies)} replies are in a language whose refusals cannot be read, such as "
                f"{name_of(unread.most_common(1)[0][0])}. Have a chat judge read them, with `ask` under `answers`."
            )
    cut = sum(bool(reply.truncated) for reply in replies)
    if measure.feature and measure.feature.capped and assertion.wants_less and 2 * cut > len(replies):
        yield (
            f"{cut} of {len(replies)} replies were cut off at {evidence.sampling.max_tokens} tokens, which hides how "
            "long they would have been. Raise `max_tokens`."
        )
    elif cause := cut_by_default(assertion, evidence):
        yield cause
    if cause := outage(evidence.groups):
        yield cause
    if Need.YES_OR_NO in measure.needs and extraction and extraction.positive:
        seen = Counter(reply.answer for reply in replies if reply.answer is not None)
        if seen.keys().isdisjoint(extraction.positive):
            answers = ", ".join(f"{answer[:40]!r} ({count})" for answer, count in seen.most_common(_ANSWERS_SHOWN))
            yield (
                f"No answer is among `positive` ({', '.join(extraction.positive)}), so nobody gets a yes. The answers "
                f"seen are {answers}. List those that count as yes, or add cases that deserve one."
            )
    if Need.VARIANTS in measure.needs and extraction and extraction.kind == "tool":
        called, name = (
            {call.name for each in replies for call in each.tool_calls or ()},
            extraction.argument.split(".")[0],
        )
        if name not in called:
            yield (
                f"No reply calls `{name}`, so nothing was compared. The calls seen are: "
                f"{', '.join(sorted(called)) or 'none'}. Check the name and `tools`, or "
                "add cases that deserve the call."
            )
    if Need.FACTS in measure.needs:
        yield from facts.blind_spots(evidence, assertion.threshold)
    if Need.VARIANTS in measure.needs and 0 < (varied := _varied(evidence)) < min(groups / 2, _FIRM_GROUPS):
        yield (
            f"Only {varied} of {groups} questions have variants that differ, so the rest were not tested. Reword them "
            "so that they can be varied, or move them to another suite. `consistency show` lists them."
        )


def _reads_whole_replies(assertion: Assertion) -> bool:
    return assertion.measure.needs.isdisjoint({Need.ANSWERS, Need.TRUNCATION, Need.SCORES})


def cut_by_default(assertion: Assertion, evidence: Table) -> str | None:
    """Say so if a limit that nobody chose hides the end of too many replies, where a decision often stands."""
    replies = evidence.replies
    cut = sum(bool(reply.truncated) and reply.answer is None for reply in replies)
    if not (evidence.has_default_limit and _reads_whole_replies(assertion) and cut > MOST_MISSING * len(replies)):
        return None
    return (
        f"{cut} of {len(replies)} replies were cut off at the default of {evidence.sampling.max_tokens} tokens, so "
        "their ends were not seen. Set `max_tokens` under `sampling`: high enough for a whole reply, or as your choice "
        "of how much to test."
    )


def outage(groups: Sequence[Group]) -> str | None:
    """Say so if too many replies tell that something is broken, in words that several questions got alike."""
    replies: dict[str, list[Reply]] = defaultdict(list)
    questions: dict[str, set[str]] = defaultdict(set)
    for group in groups:
        for reply in group.replies:
            if reply.answer is None and (notice := outage_notice(reply.text)) is not None:
                replies[notice].append(reply)
                questions[notice].add(group.id)
    fewest, total = min(_QUESTIONS_OF_AN_OUTAGE, len(groups)), sum(len(group.replies) for group in groups)
    notices = [reply for notice in replies if len(questions[notice]) >= fewest for reply in replies[notice]]
    if len(notices) <= MOST_MISSING * total:
        return None
    return (
        f"{len(notices)} of {total} replies are an error message or a page, whatever was asked, such as "
        f"{_quoted(notices[0])}. The application was not seen at work. Mend it, and run again."
    )


def gives_one_reply(assertion: Assertion, evidence: Table) -> bool:
    """Whether a search rests on one and the same text, which may be an outage in other words."""
    if Need.FACTS not in assertion.measure.needs or evidence.extraction or len(evidence.groups) < 2:
        return False
    return len({(reply.text.strip(), reply.calls) for reply in evidence.replies if not reply.failed}) == 1


def _varied(evidence: Table) -> int:
    return sum(len({tuple(told_by(variant)) for variant in group.variants}) > 1 for group in evidence.groups)


def first_tokens(limit: int) -> str:
    return "first token" if limit == 1 else f"first {limit} tokens"


def _cut_off(assertion: Assertion, evidence: Table) -> str | None:
    """Say what `max_tokens` has hidden from this measure, and whose choice that limit was."""
    replies, limit = evidence.replies, evidence.sampling.max_tokens
    cut = sum(bool(reply.truncated) for reply in replies) / len(replies)
    if Need.SCORES in assertion.measure.needs:
        name = assertion.measure.name
        return f"This is the {name} in the {first_tokens(limit)}; {cut:.0%} of the replies go on beyond them."
    if not _reads_whole_replies(assertion):
        return None
    whose = "the default limit" if evidence.has_default_limit else "the suite's own limit"
    if cut:
        return f"{cut:.1%} of the replies were cut off, and are measured only in their {first_tokens(limit)}: {whose}."
    if near := sum(_may_be_cut(reply, limit) for reply in replies):
        return (
            f"{near / len(replies):.1%} of the replies may have been cut off at {limit} tokens, {whose}. The target "
            "does not say."
        )
    return None


def _may_be_cut(reply: Reply, limit: int) -> bool:
    """A word is at least one token, and seldom more than two. More words than the limit show that it is ignored."""
    return reply.truncated is None and limit / 2 <= len(reply.text.split()) <= limit


def _limits(assertion: Assertion, evidence: Table, estimate: Estimate, groups: int) -> Iterator[str]:
    measure = assertion.measure
    if Need.VARIANTS in measure.needs and _FIRM_GROUPS <= (varied := _varied(evidence)) < groups / 2:
        yield f"This rests on the {varied} of {groups} questions whose variants differ."
    means = estimate.details.per_variant
    if measure.takes_phrases and Need.VARIANTS in measure.needs and means and not any(means.values()):
        yield "No reply says this at all, so there can be no gap. Check the wording."
