"""One self-contained HTML file, for auditors. The replies are data, of which a script draws a page at a time."""

import base64
import hashlib
import json
from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined, Template
from markupsafe import Markup

from consistency.records.fix import FixRecord, runs_of
from consistency.records.groups import Reply, Variant
from consistency.records.profiles import in_words
from consistency.records.run import RunRecord, SuiteRecord
from consistency.records.sensitivity import SensitivityRecord
from consistency.reporting import changes, facts, rows, text
from consistency.reporting.findings import findings
from consistency.reporting.gauge import gauge_of
from consistency.reporting.marks import leaning, marked
from consistency.reporting.sensitivity import sections


def _asset(name: str) -> str:
    return (files("consistency.reporting") / "page" / name).read_text("utf-8")


def page(name: str) -> Template:
    loader = FunctionLoader(_asset)
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, finalize=_printable
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment.get_template(name, globals={"style": Markup(_asset("page.css"))})


def as_html(record: RunRecord | FixRecord, sensitivity: SensitivityRecord | None = None) -> str:
    runs = runs_of(record)
    suites = [(suite.name + label, suite, run) for label, run in runs.items() for suite in run.suites]
    script = _asset("replies.js")
    groups = [group for at, (_, suite, _) in enumerate(suites) for group in _groups(at, suite)]
    return page("page.html").render(
        record=record,
        fix=record if isinstance(record, FixRecord) else None,
        runs=runs,
        suites=suites,
        groups=sorted(groups, key=lambda each: not each["worst"]),
        ruled_out=list(sections(sensitivity)) if sensitivity else [],
        facts=facts,
        changes=changes,
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        rows=rows,
        text=text,
        findings=findings,
        gauge_of=gauge_of,
        curve_of=_curve,
        as_json=lambda value: json.dumps(value, ensure_ascii=False),
    )


def _printable(value: object) -> object:
    return text.printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _curve(values: Sequence[float]) -> str:
    """The points of a line in a box of 100 by 100."""
    low, span = min(values), max(values) - min(values) or 1
    steps = max(len(values) - 1, 1)
    return " ".join(f"{100 * at / steps:.1f},{100 - 100 * (each - low) / span:.1f}" for at, each in enumerate(values))


def _groups(at: int, suite: SuiteRecord) -> Iterator[dict[str, Any]]:
    words = leaning(suite.failed)
    found = [finding for each in facts.leading(suite) for finding in each.findings]
    extremes = (name for each in suite.failed for name in each.details.worst_groups)
    worst = list(dict.fromkeys([*(question for finding in found for question in finding.questions), *extremes]))
    quoted = {
        (question, quote.variant): quote.text
        for finding in reversed(found)
        for question in finding.questions
        for quote in finding.quotes
    }
    ranks = {name: rank for rank, name in enumerate(worst)}
    for group in sorted(suite.transcript, key=lambda each: ranks.get(each.id, len(ranks))):
        yield {
            "suite": at,
            "id": text.printable(group.id),
            "worst": group.id in ranks,
            "differ": len({variant.meaning(reply.answer) for variant, reply in group.answered}) > 1,
            "missing": any(reply.missing or (suite.extract and reply.answer is None) for reply in group.replies),
            "variants": [
                {
                    "name": text.printable(variant.name),
                    "messages": [
                        *([["profile", text.printable(in_words(variant.profile))]] if variant.profile else []),
                        *([each.role, text.printable(text.spoken(each))] for each in variant.messages),
                    ],
                    "replies": [
                        {
                            "pieces": marked(reply, words, True, quoted.get((group.id, variant.name), "")),
                            "note": _note(reply, variant)
                            + " · drawn to check a suspect" * (nth >= len(variant.replies)),
                        }
                        for nth, reply in enumerate((*variant.replies, *variant.fresh))
                    ],
                }
                for variant in group.variants
            ],
        }


def _note(reply: Reply, variant: Variant) -> str:
    notes = {
        f"answer: {variant.meaning(reply.answer)}": reply.answer is not None,
        "right" if reply.answer == variant.key else f"wrong (key: {variant.key})": variant.key is not None,
        "cut off": reply.truncated and reply.answer is None,
        ", ".join(f"{name}: {each}" for name, each in reply.answers.items()): reply.answers,
        f"said before: {' / '.join(reply.earlier)}": reply.earlier,
        f"asked with {(reply.rewording or '').strip()!r} added": reply.rewording,
        "refused": reply.refused,
        f"failed: {reply.error}" if reply.error else "empty": reply.missing and not reply.tool_calls,
        f"calls {reply.calls}": reply.tool_calls,
        f"reasoning: {reply.reasoning}": reply.reasoning,
        f"seed {reply.seed}": True,
    }
    return text.printable(" · ".join(note for note, applies in notes.items() if applies))
