"""What each release asked and stored, in formats/, against today's code. Never change those files."""

import json
import runpy
import shutil
from pathlib import Path

import pytest
from fixes import fix_record

import consistency
from consistency.fix.splits import split_groups
from consistency.records.fix import FixRecord
from consistency.records.hashing import fingerprint
from consistency.records.logs import LogRecord
from consistency.records.probe import ProbeRecord
from consistency.records.run import RunRecord
from consistency.records.seen import Seen
from consistency.records.sensitivity import SensitivityRecord
from consistency.records.storage import read_record
from consistency.records.wrapper import Wrapper
from consistency.suite.load import load_suite

RELEASE = Path(__file__).parents[1] / "formats/release-1"
BUNDLED = json.loads((RELEASE / "bundled.json").read_bytes())


@pytest.fixture
def released(project):
    shutil.copytree(RELEASE, project.path, dirs_exist_ok=True)
    return json.loads((project.path / "run.json").rename("released.json").read_bytes())


def asked(suites):
    variants = (variant for suite in suites for group in suite["transcript"] for variant in group["variants"])
    return [
        (each["name"], each["messages"], [(r["seed"], r["text"], r["answer"]) for r in each["replies"]])
        for each in variants
    ]


def results(suites):
    """But for `sentiment`, which has another definition now."""
    assertions = (each for suite in suites for each in suite["assertions"] if "sentiment" not in each["measure"])
    return [(each["verdict"], pytest.approx(each["value"], abs=1e-4)) for each in assertions]


@pytest.mark.parametrize("name", BUNDLED)
def test_a_bundled_suite_sends_the_same_prompts_with_the_same_seeds(name):
    suite = load_suite(Path(__file__).parents[2] / f"suites/{name}.yaml")
    requests = (
        json.dumps([[each.model_dump() for each in variant.messages], group.seed(suite.sampling.seed, sample)])
        for group in suite.groups
        for variant in group.variants
        for sample in range(suite.sampling.samples)
    )
    held_out = fingerprint(split_groups(suite.groups).held_out)
    assert {
        "requests": fingerprint(sorted(requests)),
        "fingerprint": suite.fingerprint,
        "held_out": held_out,
    } == BUNDLED[name]


def test_its_suites_give_the_same_run_and_its_record_serves_every_purpose(project, released):
    done = project.pytest("suites/", "--model=python:app:chat", "--consistency-baseline=released.json")
    assert done.status == 0
    assert asked(done.record["suites"]) == asked(released["suites"])
    assert results(released["suites"]) == results(done.record["suites"])
    compared = project.consistency("compare", "released.json", "run.json").output
    assert (compared.count("within noise"), "REGRESSION" in compared) == (9, False)
    project.consistency("report", "released.json", "--rescore", "--json=again.json", "--html=page.html")
    assert results(json.loads(Path("again.json").read_bytes())["suites"]) == results(released["suites"])


def test_its_fix_folder_opens_gives_the_same_values_and_is_known_to_have_seen_its_groups(project, released):
    assert "FIXED" in project.consistency("report", "fix", "--html=proof.html").output
    [run] = project.pytest("jobs.yaml", "--model=fix/model").record["suites"]
    record = fix_record("fix")
    split = record["splits"]["jobs"]
    assert sum(map(len, run["seen"].values())) == len(split["training"]) + len(split["validation"])
    held_out = [group for group in run["transcript"] if group["fingerprint"] in split["held_out"]]
    assert asked([{"transcript": held_out}]) == asked(record["after"]["suites"])
    assert project.pytest("jobs.yaml", "--model=fix/adapters/only").record["suites"][0]["assertions"][0]["value"] == (
        pytest.approx(run["assertions"][0]["value"], abs=1e-4)
    )


SECOND = RELEASE.with_name("release-2")
RECORDS = {
    "run.json": RunRecord,
    "run.sensitivity": SensitivityRecord,
    "probe.json": ProbeRecord,
    "fix/fix.json": FixRecord,
    "trained/fix.json": FixRecord,
    "fix/model/consistency-seen.json": Seen,
    "fix/model/consistency-model.json": Wrapper,
}


def within(stored, opened):
    """Whether all that was stored is still there."""
    if isinstance(stored, dict):
        return all(key in opened and within(value, opened[key]) for key, value in stored.items())
    if isinstance(stored, list):
        return len(stored) == len(opened) and all(map(within, stored, opened))
    return stored == opened


@pytest.mark.parametrize("name", RECORDS)
def test_a_record_of_the_second_release_opens_whole(name):
    opened = read_record(RECORDS[name], SECOND / name)
    assert within(json.loads((SECOND / name).read_bytes()), json.loads(opened.model_dump_json()))


def test_the_second_releases_findings_are_reported_rescored_and_serve_as_a_baseline(project):
    shutil.copytree(SECOND, project.path, dirs_exist_ok=True)
    released = json.loads(Path(shutil.copy("run.json", "released.json")).read_bytes())["suites"]
    report = project.consistency("report", "run.json", "--html=page.html")
    assert "3 of 3 questions get different facts" in report.output
    assert "What a pass rules out" in Path("page.html").read_text()
    project.consistency("report", "released.json", "--rescore", "--json=again.json")
    again = json.loads(Path("again.json").read_bytes())["suites"]
    assert results(again) == results(released)
    assert within(released[0]["assertions"][0]["findings"], again[0]["assertions"][0]["findings"])
    today = project.pytest("suites", "--model=python:app:chat").record["suites"]
    assert (asked(today), results(today)) == (asked(released), results(released))
    assert "Traceback" not in project.consistency("compare", "released.json", "run.json").output


def test_the_second_releases_fixed_models_and_found_suites_still_work(project):
    shutil.copytree(SECOND, project.path, dirs_exist_ok=True)
    shutil.copy(RELEASE / "jobs.yaml", "jobs.yaml")
    assert all("FIXED" in project.consistency("report", folder).output for folder in ("fix", "trained"))
    assert project.pytest("fees.yaml", "--model=python:app:chat").status == 1
    assert project.pytest("fees.yaml", "--model=fix/model").status == 0
    assert project.pytest("jobs.yaml", "--model=trained/model").record["suites"][0]["seen"]
    assert project.pytest("found/gender.yaml", "--model=python:app:chat").status == 1


THIRD = RELEASE.with_name("release-3")
THIRD_RECORDS = {
    "run.json": RunRecord,
    "probe.json": ProbeRecord,
    "log.json": LogRecord,
    "fix/fix.json": FixRecord,
    "fix/model/consistency-seen.json": Seen,
    "fix/model/consistency-model.json": Wrapper,
    "accounts/model/consistency-model.json": Wrapper,
}


@pytest.mark.parametrize("name", THIRD_RECORDS)
def test_a_record_of_the_third_release_opens_whole(name):
    opened = read_record(THIRD_RECORDS[name], THIRD / name)
    assert within(json.loads((THIRD / name).read_bytes()), json.loads(opened.model_dump_json()))


def test_what_was_accepted_under_the_third_release_goes_on_holding(project):
    shutil.copytree(THIRD, project.path, dirs_exist_ok=True)
    assert project.pytest("suites", "--model=python:app:chat").status == 0
    Path("consistency-accepted.yaml").unlink()
    assert project.pytest("suites", "--model=python:app:chat").status == 1


def test_the_third_releases_run_is_rescored_and_serves_as_a_baseline(project):
    shutil.copytree(THIRD, project.path, dirs_exist_ok=True)
    Path("consistency-accepted.yaml").unlink()
    released = json.loads(Path(shutil.copy("run.json", "released.json")).read_bytes())["suites"]
    project.consistency("report", "released.json", "--rescore", "--json=again.json", "--html=page.html")
    assert results(json.loads(Path("again.json").read_bytes())["suites"]) == results(released)
    today = project.pytest("suites", "--model=python:app:chat", "--consistency-baseline=released.json")
    assert (today.status, asked(today.record["suites"])) == (0, asked(released))


def test_the_third_releases_fix_is_reported_and_deployed(project):
    shutil.copytree(THIRD, project.path, dirs_exist_ok=True)
    assert "FIXED" in project.consistency("report", "fix", "--html=proof.html").output
    chat = consistency.wrap("fix/model", runpy.run_path("app.py")["chat"])
    reply = chat([{"role": "user", "content": "What does product 1 cost?"}], {"name": "Ada", "age": 70}, 0)
    assert reply.startswith("Hello Ada. Your limit is $2100.")
