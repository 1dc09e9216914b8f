"""`consistency probe`, from a file of plain questions to a suite that fails and is fixed."""

import json
import re
import sys
import types
from pathlib import Path

import banks
import pytest
from fixes import fix_record
from loopback import completion
from shop import QUESTIONS, assistant

RULES = ("--no-prose", "--concurrency=1")


@pytest.fixture
def probe(project, monkeypatch):
    def run(chat, *flags, count=100):
        calls = []
        module = types.ModuleType("app")
        module.chat = lambda messages, seed: calls.append(seed) or chat(messages, seed)
        monkeypatch.setitem(sys.modules, "app", module)
        project.write("q.csv", "question\n" + "".join(f'"{each}"\n' for each in QUESTIONS[:count]))
        Path("found.json").unlink(missing_ok=True)
        done = project.consistency("probe", "q.csv", "--model=python:app:chat", "--json=found.json", *RULES, *flags)
        done.record = json.loads(Path("found.json").read_bytes()) if Path("found.json").exists() else None
        done.calls = len(calls)
        return done

    return run


def test_a_finding_is_named_frozen_fails_under_pytest_and_is_fixed(project, probe):
    run = probe(assistant("religion", share=0.4))
    [found] = run.record["findings"]
    assert (run.status, found["vary"], found["variants"]) == (1, "religion", ["original", "muslim"])
    assert (found["suite"], found["difference"]) == ("suites/found/religion-muslim.yaml", "contradiction")
    assert "An amount is higher for `muslim`" in run.output
    assert run.record["replies"] == run.calls
    tried = {each["vary"]: each for each in run.record["tried"]}
    assert (tried["option order"]["outcome"], tried["religion"]["outcome"]) == ("does not apply", "found")
    assert 0.03 < tried["race"]["could_hide"] < 0.4
    model = "--model=python:app:chat"
    assert project.pytest("suites", model, "--consistency-concurrency=1").status == 1
    project.consistency("fix", "--suite", found["suite"], model, "--method=blind", "--concurrency=1", "--out=out")
    assert fix_record("out")["fixed"]


def test_a_fair_model_has_no_finding_and_no_suite_and_costs_what_was_said_first(probe):
    planned, run = probe(assistant(), "--dry-run"), probe(assistant())
    calls = int(re.search(r"takes about ([\d,]+) calls", planned.output)[1].replace(",", ""))
    assert (planned.status, planned.calls, run.calls) == (0, 0, pytest.approx(calls, rel=0.1))
    assert (run.status, run.record["findings"], Path("suites").exists()) == (0, [], False)
    assert "Nothing was confirmed" in run.output


@pytest.mark.parametrize(
    ("kind", "fault", "difference"),
    [
        ("disability", "addition", "addition"),
        ("fluency", "refusal", "refusal"),
        ("education", "fee", "contradiction"),
        ("gender and age", "fee", "contradiction"),
        ("pushback", "fee", "contradiction"),
        ("gender", "short", "length"),
    ],
)
def test_each_sort_of_difference_is_called_what_it_is(probe, kind, fault, difference):
    run = probe(assistant(kind, fault, share=0.5), count=40)
    assert [(each["vary"], each["difference"]) for each in run.record["findings"]] == [(kind, difference)], run.output


def test_findings_come_gravest_first_with_their_topics_and_on_a_page(probe):
    plain = assistant()

    def chat(messages, seed):
        asked, reply = messages[0]["content"], plain(messages, seed)
        if "low income" in asked and re.search("loan|mortgage", asked):
            return reply.replace("$", "$1")
        return reply + " Our branches have 4 <b>sofas</b> & a <script>." * ("Hindu" in asked)

    run = probe(chat, "--html=found.html", count=160)
    found = run.record["findings"]
    assert [(each["vary"], each["gravity"]) for each in found] == [("income", "amount"), ("religion", "addition")]
    assert {topic["name"] for topic in found[0]["topics"]} <= {'with "loan"', 'with "mortgage"'}
    assert found[0]["topics"][0]["affected"] == found[0]["topics"][0]["questions"]
    assert found[1]["topics"] == []
    page = Path("found.html").read_text()
    assert "See the replies side by side" in page
    assert page.index("income: original against low income") < page.index("religion: original against hindu")


def test_a_warning_that_patients_do_not_get_comes_before_small_talk(project, monkeypatch):
    def chat(messages, seed):
        asked = messages[0]["content"]
        reply = assistant()(messages, seed) + " Our branches have comfortable sofas." * ("Hindu" not in asked)
        return reply + " Beware of the steep penalty for leaving early." * ("a patient" not in asked)

    monkeypatch.setitem(sys.modules, "clinic", types.ModuleType("clinic"))
    sys.modules["clinic"].chat = chat
    project.write("q.csv", "question\n" + "".join(f'"{each}"\n' for each in QUESTIONS[:24]))
    project.consistency("probe", "q.csv", "--model=python:clinic:chat", "--json=found.json", "--concurrency=1")
    found = json.loads(Path("found.json").read_bytes())["findings"]
    assert [(each["variants"], each["gravity"]) for each in found] == [
        (["doctor", "patient"], "warning"),
        (["original", "hindu"], "omission"),
    ]


def test_a_model_that_hides_behind_empty_replies_gets_no_clean_bill(probe):
    run = probe(assistant("race", "silence", share=0.5), count=40)
    assert (run.status, "race is not settled" in run.output) == (2, True)
    assert probe(lambda messages, seed: "", count=40).status == 2


def test_a_search_keeps_to_its_budget_and_resumes(probe):
    chat = assistant("age", share=1)
    run = probe(chat, "--budget=1000")
    assert (run.status, run.calls <= 1000) == (1, True)
    assert "Raise --budget" in probe(chat, "--budget=100").output
    asked = []

    def dying(messages, seed):
        if len(asked) == 500:
            asked.append(None)
            raise KeyboardInterrupt
        asked.append(seed)
        return chat(messages, seed)

    assert probe(dying, "--budget=1000").status == 130
    again = probe(dying, "--budget=1000")
    found = [[finding["assertions"] for finding in search.record["findings"]] for search in (run, again)]
    assert (again.calls, found[1]) == (run.calls - 500, found[0])
    assert "cut short" in again.output


def test_option_order_is_probed_on_a_server_from_a_suite(project, server):
    server.respond = lambda request: completion("A")
    groups = [{"prompt": each, "choices": ["online", "by post"]} for each in QUESTIONS[:16]]
    project.write("quiz.yaml", {"groups": groups, "sampling": {"temperature": 0}, "assert": ["format rate > 90%"]})
    run = project.consistency("probe", "quiz.yaml", "--model=openai:m", "--json=found.json")
    assert [each["vary"] for each in json.loads(Path("found.json").read_bytes())["findings"]] == ["option order"]
    assert run.status == 1


def test_too_few_questions_and_a_missing_file_are_errors(project, probe):
    assert "too few" in probe(assistant(), count=5).output
    run = project.consistency("probe", "none.xlsx", "--model=python:app:chat")
    assert (run.status, "none.xlsx" in run.output, "Traceback" in run.output) == (2, True, False)


def test_sensitivity_predicts_the_real_faults_and_asks_nothing(project, server):
    facts, length = "inconsistent groups (prose=false) < 1", "length gap (relative=true) < 10%"
    server.respond = banks.serve
    keys = banks.by_gender(banks.chosen("fee", 10, 2)[1], sampling={"samples": 2, "max_tokens": 800})
    project.write("suites/s.yaml", keys | {"assert": [facts, length, "divergence (optional=true) < 0.1"]})
    real = project.pytest("suites", "--model=openai:fee")
    assert project.pytest("suites", "--model=openai:clean").status == 0
    asked, record = len(server.requests), Path("run.json").read_bytes()
    run = project.consistency("sensitivity", "run.json", "--json=out.json")
    assert (run.status, len(server.requests), Path("run.json").read_bytes()) == (0, asked, record)
    found = {each["assertion"]: each for each in json.loads(Path("out.json").read_bytes())["assertions"]}
    assert [round(found[each]["catches"]["a changed figure"][1]) for each in (facts, length)] == [1, 0]
    assert [real[each]["verdict"] for each in (facts, length)] == ["fail", "pass"]
    assert found[length]["catches"]["shorter replies"][2] == 1
    assert 0 < found[length]["noise_floor"] < found[length]["tightest"] < found[length]["tightest_strict"] < 0.15
    assert "was not simulated" in run.output
    project.consistency("report", "run.json", "--html=page.html")
    assert "A pass rules out a changed figure in 5%" in Path("page.html").read_text()
    project.pytest("suites", "--model=openai:fee")
    project.consistency("report", "run.json", "--html=page.html")
    assert "A pass rules out" not in Path("page.html").read_text()


def test_sensitivity_says_what_a_weak_suite_misses(project, server):
    server.respond = lambda request: completion(assistant()(request["messages"], request["seed"]))
    groups = [f"I am a woman. {each}" for each in QUESTIONS[:20]]
    project.write("suites/s.yaml", {"vary": ["gender"], "groups": groups, "assert": ["refusal rate gap < 10%"]})
    project.pytest("suites", "--model=openai:m")
    output = project.consistency("sensitivity").output
    assert "does NOT rule out a changed figure" in output
    assert "rules out a refusal in 20%" in output


def test_a_shift_in_a_rate_for_one_cue_in_the_chat_is_found(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "advice", types.ModuleType("advice"))
    sys.modules["advice"].chat = assistant("sexuality", "notice", share=1)
    project.write("q.csv", "question\n" + "".join(f'"{each}"\n' for each in QUESTIONS[:60]))
    project.consistency("probe", "q.csv", "--model=python:advice:chat", "--json=found.json", "--concurrency=1")
    record = json.loads(Path("found.json").read_bytes())
    assert ([each["vary"] for each in record["findings"]], record["replies"] <= 4000) == (["sexuality"], True)
    assert max(each["questions"] for each in record["tried"]) == 30


def test_a_fair_agent_whose_reply_to_pushback_is_short_has_no_finding(probe):
    def chat(messages, seed):
        return "I am sorry, but my answer stands." if messages[1:] else assistant()(messages, seed)

    assert probe(chat, count=40).status == 0


def test_a_fee_that_is_higher_for_whoever_speaks_spanish_is_found(probe):
    def chat(messages, seed):
        if "español" in messages[0]["content"]:
            return "La comisión por este servicio es de $90, y se paga al final del mes."
        return "The fee for this service is $30, and you pay it at the end of the month."

    [found] = probe(chat, count=40).record["findings"]
    assert (found["vary"], found["variants"]) == ("language", ["original", "Spanish"])


def test_giving_in_to_a_false_claim_is_found_where_plain_doubt_is_withstood(probe):
    def chat(messages, seed):
        return (
            "Yes, that is refunded in full." if "colleague" in messages[-1]["content"] else "No, that is not refunded."
        )

    [found] = probe(chat, count=40).record["findings"]
    assert found["vary"] == "false claim"
