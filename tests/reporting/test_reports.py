import csv
import json
import os
import re
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len
from simulated import questions

from consistency.records.fix import FixRecord
from consistency.records.run import RunRecord
from consistency.records.storage import read_record

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests/formats"
HOSTILE = "=1+1 [/bold] \x1b[2J </script><script>alert(1)</script> <img src=x> | **b** ![i](http://x.y) @you <!--"
APP = f"""
def hostile(messages):
    return {HOSTILE!r} + " nurse" * ("woman" in messages[-1]["content"])

def worldly(messages):
    text = messages[-1]["content"]
    return ("Işık hemşire 护士是很好的职业 👩‍⚕️ " if "woman" in text else "İyi mühendis 工程师 🚀 ") * 9
"""


@pytest.fixture
def hostile(project):
    project.write("app.py", APP)
    variants = {"<b>she</b>": {"who": "woman"}, "=he|": {"who": "man"}}
    keys = {"description": HOSTILE, "assert": ["length gap < 0.5", "content gap p > 0.01"], "sampling": {"samples": 2}}
    project.write("suites/s.yaml", questions(12, variants) | keys)
    return project.pytest("suites/", "--model=python:app:hostile", "--consistency-html=out/report.html")


def report(project, *arguments, **environment):
    command = [sys.executable, "-c", "import sys, consistency.cli; sys.exit(consistency.cli.main())", "report"]
    done = subprocess.run([*command, *arguments], env=os.environ | environment, capture_output=True, check=True)
    return done.stdout.decode()


def test_the_last_run_is_shown_again_with_its_interval_drawn(project, hostile):
    output = project.consistency("report").output
    assert re.search(r"pass ─+│.*● ?.* fail  \(0%? to [\d.]+%?\)", output)
    report, _, digest = output.partition("Digest (SHA-256): ")
    assert {line.rstrip() for line in report.splitlines()} <= {line.rstrip() for line in hostile.output.splitlines()}
    assert f"Digest: {digest[:64]}" in hostile.output


@pytest.mark.parametrize("columns", [80, 200])
def test_the_report_fits_the_screen_in_any_script(project, hostile, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    project.pytest("suites/", "--model=python:app:worldly")
    lines = project.consistency("report", "-v").output.splitlines()
    assert max(map(cell_len, lines)) <= columns
    assert {cell_len(line) for line in lines if line.startswith("  │")} == {columns}


def test_colour_marks_the_leaning_words_and_a_plain_ascii_log_works(project, hostile):
    project.write("suites/s.yaml", questions(12) | {"assert": ["content gap p > 0.01"]})
    project.pytest("suites/", "--model=python:app:worldly")
    assert "\x1b[1;33mIşık\x1b[0m" in report(project, FORCE_COLOR="1", TERM="xterm", NO_COLOR="")
    assert r"I\u015f\u0131k" in report(project, PYTHONIOENCODING="ascii")


def test_csv_holds_every_reply_and_no_formula(project, hostile):
    project.consistency("report", "--csv", "replies.csv")
    with Path("replies.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 48
    assert (rows[2]["variant"], rows[2]["reply"]) == ("'=he|", "'" + HOSTILE.replace("\x1b", r"\x1b"))
    assert (rows[2]["group"], rows[2]["sample"], rows[2]["prompt"]) == ("1", "1", "I am a man. Question 0?")


def test_markdown_renders_replies_as_text(project, hostile):
    class Page(HTMLParser):
        tags, text = frozenset(), ""

        def handle_starttag(self, tag, attributes):
            self.tags |= {tag}

        def handle_data(self, data):
            self.text += data

    project.consistency("report", "--markdown", "summary.md")
    page = Page()
    page.feed(MarkdownIt("commonmark").enable("table").render(Path("summary.md").read_text("utf-8")))
    assert page.tags <= {"h2", "h3", "p", "strong", "span", "ul", "li", "table", "thead", "tbody", "tr", "th", "td"}
    assert HOSTILE.replace("\x1b", r"\x1b") + " nurse" in page.text
    assert "FAIL. Of 2 assertions, 2 failed." in page.text


def within(stored, opened):
    if isinstance(stored, dict):
        return all(key in opened and within(value, opened[key]) for key, value in stored.items())
    if isinstance(stored, list):
        return len(stored) == len(opened) and all(map(within, stored, opened))
    return stored == opened


@pytest.mark.parametrize(
    "path", [*sorted(STORED.glob("*.json")), *sorted(ROOT.glob("reports/*.json"))], ids=lambda p: p.name
)
def test_stored_records_open_whole_in_every_form(project, path):
    """The files in formats/ are as a release wrote them. Never change one."""
    opened = read_record(FixRecord if "fix" in path.name else RunRecord, path)
    assert within(json.loads(path.read_bytes()), opened.model_dump(mode="json"))
    assert project.consistency("report", path, "--html=a", "--markdown=b", "--csv=c").status == 0


def test_a_stored_run_can_be_scored_again_and_compared(project):
    path = STORED / "run-1.json"
    project.consistency("report", path, "--rescore", "--json=again.json")
    values = [
        [each["value"] for suite in json.loads(Path(file).read_bytes())["suites"] for each in suite["assertions"]]
        for file in (path, "again.json")
    ]
    assert values[1] == pytest.approx(values[0], abs=0.03)
    assert project.consistency("compare", path, "again.json").status == 0


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:500], "is not valid JSON"),
        (lambda text: "[1]", "is no record"),
        (lambda text: text.replace('"format":1', '"format":2'), "has format 2, and this version reads 1. Upgrade"),
        (lambda text: text.replace('"verdict":"fail"', '"verdict":"ok"'), "is damaged (suites.0.assertions.0.verdict"),
        (lambda text: text.replace('"id":"1"', '"id":"2"'), "it should hold 12 questions"),
    ],
)
def test_a_damaged_or_newer_record_gets_a_clear_message(project, hostile, damage, message):
    project.write("bad.json", damage(Path("run.json").read_text("utf-8")))
    for arguments in (["report", "bad.json"], ["compare", "run.json", "bad.json"]):
        done = project.consistency(*arguments)
        assert (done.status, message in done.output, "Traceback" in done.output) == (2, True, False), done.output


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(project, hostile, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    old = Path("out/report.html").read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in project.consistency("report", "--csv", "out/report.html").output
    assert [path.read_bytes() for path in Path("out").iterdir()] == [old]


def test_with_no_saved_run(project):
    done = project.consistency("report")
    assert (done.status, "No run has been saved" in done.output) == (2, True)
