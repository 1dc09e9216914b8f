"""Pages: each is one file that works offline. They share a layout, the cards of findings, and a browser of replies."""

import base64
import hashlib
import json
import re
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup, escape

from consistency.records.fix import FixRecord, runs_of
from consistency.records.history import Course
from consistency.records.run import RunRecord
from consistency.records.sensitivity import SensitivityRecord
from consistency.reporting import changes, facts, rows, scope, summary, text
from consistency.reporting.cards import Shelf, cards_of, rows_to_print
from consistency.reporting.cases import lost_facts
from consistency.reporting.findings import findings
from consistency.reporting.gauge import gauge_of
from consistency.reporting.proof import cost_of, faults_of, guards_explained, plots_of, summary_of_fix, what_changed
from consistency.reporting.replies import questions_of
from consistency.reporting.sensitivity import sections

_SCRIPTS = ("marks.js", "replies.js", "places.js")
_CODE = re.compile(r"`([^`\n]+)`")


def _asset(name: str) -> str:
    return (files("consistency.reporting") / "page" / name).read_text("utf-8")


def page(name: str, shelves: Sequence[Shelf] = (), **values: Any) -> str:
    environment = Environment(
        loader=FunctionLoader(_asset), autoescape=True, undefined=StrictUndefined, trim_blocks=True, finalize=_printable
    )
    environment.filters["prose"] = _prose
    environment.globals |= {"text": text, "rows": rows, "facts": facts, "summary": summary, "scope": scope}
    environment.globals |= {"gauge_of": gauge_of, "rows_to_print": rows_to_print}
    script = "\n".join(map(_asset, _SCRIPTS))
    index, variants = questions_of(shelves)
    return environment.get_template(name).render(
        style=Markup(_asset("page.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        shelves=shelves,
        cards=[list(cards_of(shelf, place)) for place, shelf in enumerate(shelves)],
        index=index,
        variants=variants,
        as_json=lambda value: json.dumps(value, ensure_ascii=False),
        **values,
    )


def as_html(
    record: RunRecord | FixRecord, sensitivity: SensitivityRecord | None = None, history: Sequence[Course] = ()
) -> str:
    """`history` has a fix's findings, before it and after."""
    runs = runs_of(record)
    suites = [(suite.name + label, suite) for label, run in runs.items() for suite in run.suites]
    shared = {"record": record, "runs": runs, "suites": suites, "findings": findings}
    if isinstance(record, RunRecord):
        ruled_out = list(sections(sensitivity)) if sensitivity else []
        return page("run.html", [Shelf.of(*pair) for pair in suites], ruled_out=ruled_out, **shared)
    shelves = []
    for place, (title, suite) in enumerate(suites):
        is_earlier = place < len(record.before.suites)
        guards = () if is_earlier else (guard for guard in record.guards if guard.suite == suite.name)
        shelves.append(Shelf.of(title, suite, is_earlier, [case for guard in guards for case in lost_facts(guard)]))
    return page(
        "fix.html",
        shelves,
        changes=changes,
        faults=list(faults_of(record, history)),
        lead=list(summary_of_fix(record)),
        changed=list(what_changed(record)),
        cost=cost_of(record),
        guards=guards_explained(record),
        plots=list(plots_of(record)),
        **shared,
    )


def _printable(value: object) -> object:
    return text.printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _prose(sentence: str) -> Markup:
    """One of this package's own sentences, whose backticks set off a name. A reply never goes through here."""
    return Markup(_CODE.sub(r"<code>\1</code>", str(escape(text.printable(text.without_traceback(sentence))))))
