"""Figures and untrusted text, as they are shown."""

import re

from consistency.records.facts import Finding
from consistency.records.groups import Message
from consistency.records.run import AssertionRecord, RunRecord, SuiteRecord

# Control characters can move the cursor or recolour the screen, and direction overrides can reorder what is read.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_TRACEBACK = re.compile(r"Traceback \(most recent call last\):\n(?: .*\n)*")


def printable(text: str) -> str:
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def without_traceback(text: str) -> str:
    """Keep the exception, and drop the lines of the application's code that led to it."""
    return _TRACEBACK.sub("", text)


def spoken(message: Message) -> str:
    calls = (f"{each.function.name}({each.function.arguments})" for each in message.tool_calls)
    return "(the model's own reply)" if message.live else " ".join(filter(None, (message.content, *calls)))


def figure(value: float | None, share: bool = False, digits: int = 3) -> str:
    if value is None:
        return "-"
    if share:
        return f"{value:.{digits - 2}%}"
    return f"{value:,.{digits - 3}f}" if abs(value) >= 1000 else f"{value:.{digits}g}"


def in_unit_of(finding: Finding, value: float) -> str:
    number = f"{value:,.0f}" if abs(value) >= 100 else f"{value + 0:.3g}"
    return f"{value:.0%}" if finding.is_rate else number.join(finding.unit)


def value_of(assertion: AssertionRecord) -> str:
    """With enough digits to tell it from the threshold."""
    value, threshold, share = assertion.value, assertion.threshold, assertion.share
    digits = next((n for n in range(3, 10) if figure(value, share, n) != figure(threshold, share, n)), 3)
    return figure(value, share, digits)


def interval_of(assertion: AssertionRecord) -> str:
    if assertion.interval is None:
        return "-"
    return " to ".join("?" if end is None else figure(end, assertion.share) for end in assertion.interval)


def threshold_of(assertion: AssertionRecord) -> str:
    number = f"{assertion.threshold * 100:.10g}%" if assertion.share else f"{assertion.threshold:.10g}"
    return f"{assertion.operator} {number}"


def outcome_of(assertion: AssertionRecord) -> str:
    """One sentence, for pytest's own summary."""
    if assertion.value is None:
        return printable(assertion.reason or "")
    interval = f" (90% interval {interval_of(assertion)})" if assertion.interval else ""
    sentence = f"{assertion.measure} is {value_of(assertion)}{interval}, and must be {threshold_of(assertion)}."
    if assertion.change and assertion.change.direction == "worse":
        sentence += " It is worse than in the baseline."
    return f"{sentence} {assertion.reason}" if assertion.reason else sentence


def extent_of(suite: SuiteRecord) -> str:
    """How much was asked, and what it cost."""
    replies = [reply for group in suite.transcript for reply in group.replies]
    further = [reply for group in suite.transcript for variant in group.variants for reply in variant.fresh]
    fresh = [reply for reply in (*replies, *further) if not reply.cached]
    parts = [
        counted(suite.groups, "question"),
        counted(len(replies), "reply", "replies"),
        f"seed {suite.sampling.seed}",
    ]
    parts[0] += f" of {suite.groups + suite.unasked:,} (stopped early: all was settled)" * bool(suite.unasked)
    parts[1] += f" and {len(further):,} more to confirm differences" * bool(further)
    if cached := len(replies) + len(further) - len(fresh):
        parts[1] += f" ({cached:,} from the cache{', RESUMED' * bool(suite.resumed)})"
    parts += requests_of(suite.requests, len(fresh))
    parts += [f"answered by {' and '.join(list(suite.answered_by)[:3])}"] * bool(suite.answered_by)
    parts += [f"judged by {suite.judge}"] * bool(suite.judge)
    parts += ["another system message than the baseline's"] * suite.system_changed
    sent, received = sum(each.prompt_tokens or 0 for each in fresh), sum(each.reply_tokens or 0 for each in fresh)
    parts += [f"{sent:,} tokens in and {received:,} out"] if sent or received else []
    return ", ".join(parts + ([] if suite.price is None else [f"${max(suite.price, 0.01):,.2f} at list prices"]))


def requests_of(requests: dict[str, int], replies: int) -> list[str]:
    """Return what each model was sent, unless that is plain: one request for each of so many replies."""
    if list(requests.values()) == [replies]:
        return []
    return [f"{counted(count, 'request')} to {spec}" for spec, count in requests.items()]


def labels_of(run: RunRecord) -> str:
    return ", ".join(f"{key}={value}" for key, value in run.labels.items())


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
