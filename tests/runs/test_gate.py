"""The gate: a baseline by finding, accepted differences, its options, and records that were edited."""

import json
import re
import shlex
from pathlib import Path

import pytest
from gates import FACTS, Gate

from consistency.records.digest import digest_of

BASELINE = "--consistency-baseline=before.json"
ACCEPTED = Path("consistency-accepted.yaml")
STORED = Path(__file__).parents[1] / "formats"


@pytest.fixture
def gate(project):
    return Gate(project)


def changes(run):
    found = [finding["change"] for finding in run[FACTS]["findings"] if finding["group"]]
    return sorted(found) + ["gone"] * sum(bool(finding["group"]) for finding in run[FACTS]["change"]["gone"])


@pytest.mark.parametrize(
    ("after", "status", "wanted"),
    [
        ({3: 15, 7: 15}, 0, ["unchanged", "unchanged"]),
        ({3: 15}, 0, ["unchanged", "gone"]),
        ({3: 15, 9: 500}, 1, ["new", "unchanged", "gone"]),
        ({3: 15, 7: 500}, 1, ["grown", "unchanged"]),
        ({3: 15, 7: -15}, 1, ["new", "unchanged", "gone"]),
        (dict.fromkeys((3, 7, 11, 12, 13, 14), 15), 1, ["new"] * 4 + ["unchanged"] * 2),
    ],
)
def test_a_baseline_and_compare_go_finding_by_finding(project, gate, after, status, wanted):
    gate.run({3: 15, 7: 15}, save="before.json")
    run = gate.run(after, BASELINE)
    assert (run.status, changes(run)) == (status, wanted)
    compared = project.consistency("compare", "before.json", "run.json")
    assert (compared.status, "NEW in run.json" in compared.output) == (status, "new" in wanted)


@pytest.mark.parametrize(("faults", "status"), [({3: 15}, 0), ({3: 15, 99: 15}, 1)])
def test_a_suite_may_gain_a_question_in_front_and_lose_one(gate, faults, status):
    gate.run({3: 15}, save="before.json")
    gate.ask([99, *range(39)])
    assert gate.run(faults, BASELINE).status == status


def test_new_questions_cannot_hide_behind_a_known_failure_of_another_measure(project, gate):
    gap = 'mentions("$520") gap < 1%'
    project.write(
        "app.py",
        'def chat(messages):\n    return "$520" if " woman. What does service 1" in messages[-1]["content"] else "$20"',
    )
    gate.ask(range(10, 50), [gap])
    gate.run({}, save="before.json")
    gate.ask([*range(10, 50), 50], [gap])
    assert gate.run({}, BASELINE).status == 0
    gate.ask([*range(10, 50), *range(100, 135)], [gap])
    assert gate.run({}, BASELINE).status == 1


def accept(project, run, *flags):
    ids = [finding["id"] for finding in run[FACTS]["findings"]]
    return project.consistency("accept", *ids, "--reason", "Priced by risk: see policy 7.", "--by=Compliance", *flags)


def test_an_accepted_shift_stays_accepted_under_other_seeds_and_is_listed(project, gate):
    run = gate.run({"limit": -0.1})
    assert f"consistency accept {run[FACTS]['findings'][0]['id']}" in run.output
    assert accept(project, run).status == 0
    assert all(words in ACCEPTED.read_text() for words in ("credit limit", "policy 7", "by: Compliance", "date: "))
    for seed in (1, 2, 3):
        again = gate.run({"limit": -0.1}, f"--consistency-seed={seed}", "--consistency-html=page.html")
        assert (again.status, len(again[FACTS]["accepted"])) == (0, 1)
    project.consistency("report", "--markdown=summary.md")
    for report in (" ".join(again.output.split()), Path("page.html").read_text(), Path("summary.md").read_text()):
        assert "Accepted by Compliance on" in report


@pytest.mark.parametrize(
    ("faults", "said"),
    [
        ({"limit": -0.25}, "has grown beyond"),
        ({"limit": -0.1, "limit 7": -0.6}, "has grown beyond"),
        ({"limit": 0.1}, ""),
        ({"limit": -0.1, "interest": -0.1}, ""),
    ],
    ids=["grown", "grown in one question", "turned round", "another amount"],
)
def test_an_acceptance_covers_no_other_difference(project, gate, faults, said):
    accept(project, gate.run({"limit": -0.1}))
    run = gate.run(faults, "--consistency-seed=1")
    [finding] = run[FACTS]["findings"]
    assert (run.status, said in finding["lapsed"], len(run[FACTS]["accepted"])) == (1, True, "interest" in faults)


def test_an_acceptance_follows_its_question_keeps_to_its_suite_and_expires(project, gate):
    accept(project, gate.run({3: 15}), "--until=2999-01-01")
    gate.ask([99, *range(40)])
    assert (gate.run({3: 15}).status, gate.run({4: 15}).status) == (0, 1)
    gate.ask(range(40), name="other")
    assert [suite["assertions"][0]["verdict"] for suite in gate.run({3: 15}).record["suites"]] == ["pass", "fail"]
    ACCEPTED.write_text(ACCEPTED.read_text().replace("2999", "2020"))
    assert "only until 2020-01-01" in " ".join(gate.run({3: 15}).output.split())


def test_accepting_again_keeps_comments_and_mistakes_are_named(project, gate):
    run = gate.run({3: 15})
    accept(project, run)
    ACCEPTED.write_text("# Reviewed in March.\n" + ACCEPTED.read_text())
    accept(project, gate.run({7: 15}))
    assert (ACCEPTED.read_text().count("- id:"), ACCEPTED.read_text().startswith("# Reviewed")) == (2, True)
    for flags, said in {
        "--until=soon": "Write the date like",
        "--until=2001-01-01": "is past",
        "x": "no finding",
    }.items():
        done = project.consistency("accept", "0", flags, "--reason=Why.")
        assert (done.status, said in done.output) == (2, True)
    ACCEPTED.write_text(ACCEPTED.read_text().replace("reason:", "reasn:"))
    assert re.search(r"consistency-accepted.yaml:\d+: unknown key `reasn`", gate.run({}).output)


def test_a_failure_prints_the_command_that_asks_its_question_alone(project, gate):
    gate.ask(range(3), name="other")
    command = re.search(r"^  (pytest .*)$", gate.run({7: 15}, "--consistency-seed=5").output, re.MULTILINE)[1]
    run = project.pytest(*shlex.split(command)[1:])
    [suite] = run.record["suites"]
    assert (run.status, suite["groups"], suite["sampling"]["seed"], run[FACTS]["value"]) == (1, 1, 5, 1)
    run = gate.run({7: 15}, "--consistency-group=9", "--consistency-group=10")
    assert (run.status, "1 deselected" in run.output, "Only 2 of 40 questions" in run.output) == (0, True, True)
    assert gate.run({}, "--consistency-group=nope").status == pytest.ExitCode.USAGE_ERROR


def test_a_lenient_run_expects_an_unsettled_failure_and_no_other(project, gate):
    gate.ask(range(10), ['mentions("$23") > 12%', 'mentions("fee") < 5%'])
    run = gate.run({}, "--consistency-lenient")
    assert (run.status, "1 failed, 1 xfailed" in run.output) == (1, True)
    assert gate.run({}, "--consistency-lenient", "-k", "23").status == 0
    assert project.consistency("report", "run.json", "--rescore").status == 0
    assert gate.run({}, "--consistency-lenient", "--consistency-strict").status == pytest.ExitCode.USAGE_ERROR


def test_labels_reach_the_record_and_the_comment_opens_with_what_is_new(project, gate):
    gate.run({3: 15, 7: 15}, save="before.json")
    run = gate.run({3: 15, 7: 500, 9: 15}, BASELINE, "--consistency-label=build=1.4", "--consistency-label=pr=a=b")
    assert (run.record["labels"], "build=1.4, pr=a=b" in run.output) == ({"build": "1.4", "pr": "a=b"}, True)
    project.consistency("report", "--comment=comment.md")
    comment = Path("comment.md").read_text()
    assert re.findall(r"^- \*\*(\w+)", comment, re.MULTILINE) == ["NEW", "GROWN"]
    assert ("1 new, 1 grown, 1 unchanged" in comment, "build=1.4" in comment, len(comment) < 1500) == (True,) * 3


def passing(fields):
    fields["suites"][0]["assertions"][0] |= {"verdict": "pass", "value": 0, "findings": []}
    return fields


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (passing, "digest does not match"),
        (lambda fields: {name: own for name, own in passing(fields).items() if name != "digest"}, "digest does not"),
        (lambda fields: passing(fields) | {"digest": digest_of(fields)}, "does not agree with its own replies"),
        (lambda fields: json.loads(json.dumps(fields).replace("is $38", "is $23")), "digest does not match"),
    ],
)
def test_an_edited_record_is_refused(project, gate, edit, said):
    project.write("edited.json", edit(gate.run({3: 15}).record))
    for arguments in (["report", "edited.json", "--html=page.html"], ["compare", "run.json", "edited.json"]):
        done = project.consistency(*arguments)
        assert (done.status, said in done.output, Path("page.html").exists()) == (2, True, False)


def test_a_reformatted_record_is_checked_and_an_earlier_releases_is_marked(project, gate):
    record = gate.run({3: 15}).record
    Path("pretty.json").write_text(json.dumps(record, indent=2, sort_keys=True).replace(": 1.0,", ": 1,"))
    output = " ".join(project.consistency("report", "pretty.json").output.split())
    assert f"{record['digest']}. It matches the record, and the verdicts follow" in output
    project.consistency("report", STORED / "run-1.json", "--json=copy.json")
    assert "This record is not checked" in project.consistency("report", "copy.json").output
