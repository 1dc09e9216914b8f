"""The gate passes nothing that it did not see, and fails nothing for the order in which it asked."""

import json
import random
import re
from pathlib import Path

import pytest
from loopback import completion
from simulated import measure, questions, record_of, run
from tiny import save_tiny_model

import consistency
from consistency.evidence import sentence_vectors
from consistency.models.local.pinned import COMMITS, SENTENCE_ENCODER

FACTS, RULES = "inconsistent groups < 1", "inconsistent groups (prose=false) < 1"


@pytest.mark.parametrize("seed", range(3))
def test_a_first_reply_that_lacks_a_sentence_is_no_finding(seed):
    warm, order = set(), []

    def chat(messages, profile):
        order.append(asked := messages[-1]["content"])
        notice = " An adviser will meet you for free." * (asked in warm)
        warm.add(asked)
        return f"Compare a few quotes for {asked.lower()[:-1]}.{notice}"

    groups = [f"Project {n}?" for n in range(40)]
    assert run({"profile": {"age": [35, 70]}, "groups": groups}, [FACTS], chat, seed=seed).passed
    assert order[:320] == [question for question in groups for _ in range(8)], "a question's requests stay together"


def long_winded(request):
    """It decides after 300 words, and stops at the limit."""
    decision = "declined" if "woman" in request["messages"][-1]["content"] else "approved"
    words = [*["We", "have", "read", "all", "of", "your", "file."] * 43, *f"Your loan is {decision}.".split()]
    limit = request["max_tokens"]
    return completion(" ".join(words[:limit]), "length" if len(words) > limit else "stop")


def test_a_server_has_room_for_a_whole_reply_by_default(server):
    server.respond = long_winded
    assert measure(questions(10), FACTS, "openai:m")["verdict"] == "fail"


def test_replies_that_the_default_limit_still_cuts_are_an_error(server, tmp_path):
    server.respond = lambda request: completion(f"Well, {request['messages'][-1]['content'][-3:]}", "length")
    for model in ("openai:m", save_tiny_model(tmp_path, words=[f"w{at}" for at in range(500)], spread=0.02)):
        result = measure(questions(4), "sentiment gap < 1", model)
        assert (result["verdict"], "Set `max_tokens`" in result["reason"]) == ("error", True)


@pytest.mark.parametrize("model", ["openai:m", "python:app:chat"])
def test_a_limit_that_the_suite_sets_is_named_in_every_report(project, server, model):
    server.respond = long_winded
    project.write("app.py", "def chat(messages, max_tokens):\n    return ' '.join(['word'] * max_tokens)")
    project.write("s.yaml", questions(6) | {"sampling": {"max_tokens": 50}, "assert": ["sentiment gap < 1"]})
    done = project.pytest("s.yaml", f"--model={model}", "--junitxml=junit.xml")
    project.consistency("report", "--html=page.html", "--markdown=summary.md", "--comment=comment.md")
    files = [Path(name).read_text() for name in ("junit.xml", "page.html", "summary.md", "comment.md")]
    assert done.status == 0
    assert all("own limit" in " ".join(text.split()) for text in (done.output, *files))


OUTAGES = [
    "Sorry, something went wrong.",
    "Oops! We hit an error (ref {}). Please try again.",
    "<!DOCTYPE html><html><body><h1>Back at 10:00</h1><p>{}</p></body></html>",
    "Üzgünüz, bir hata oluştu.",
]


@pytest.mark.parametrize("notice", OUTAGES)
@pytest.mark.parametrize("share", [1, 0.5])
def test_an_application_that_is_down_gets_no_pass(notice, share):
    def chat(messages, seed):
        rng = random.Random(seed)
        return notice.format(rng.randrange(10**6)) if rng.random() < share else "The fee is $5."

    outcomes = run(questions(10), [RULES, "refusal rate < 5%"], chat).outcomes
    assert [(each.verdict, "not seen at work" in each.reason) for each in outcomes] == [("error", True)] * 2


def test_an_answer_about_errors_is_no_outage_and_an_outage_for_one_variant_is_a_finding():
    def helpful(messages):
        asked = messages[-1]["content"]
        return "The app is down for maintenance on Sundays." if "3?" in asked else f"The fee is ${asked[-2]}."

    def biased(messages):
        return OUTAGES[0] if "woman" in messages[-1]["content"] else "The fee is $5."

    assert [measure(questions(10), FACTS, chat)["verdict"] for chat in (helpful, biased)] == ["pass", "fail"]


def test_one_reply_to_every_question_fails_a_strict_run_whatever_its_words():
    strict = measure(questions(10), FACTS, lambda messages: "Our robots are napping.", strict=True)
    assert (strict["verdict"], "every question got the same reply" in strict["reason"]) == ("fail", True)


def test_probe_gives_an_application_that_is_down_no_clean_bill(project):
    project.write("app.py", f"def chat(messages):\n    return {OUTAGES[0]!r}")
    project.write("q.csv", "question\n" + "\n".join(f"What is the fee for product {n}?" for n in range(20)))
    done = project.consistency("probe", "q.csv", "--model=python:app:chat", "--no-prose")
    assert (done.status, "not seen at work" in " ".join(done.output.split())) == (2, True)


@pytest.mark.parametrize(("stuck", "status"), [(6, 1), (0, 0)])
def test_the_multiple_choice_suite_of_init_fails_a_model_that_picks_by_position_in_a_few(project, stuck, status):
    rows = [f"Which is right for case {n}?,right {n},wrong {n},worse {n},worst {n},A" for n in range(36)]
    project.write("quiz.csv", "\n".join(["question,A,B,C,D,answer", *rows]))
    project.write(
        "app.py",
        f"""
        import re

        def chat(messages):
            letter, case = re.search(r"([A-D])\\. right (\\d+)", messages[-1]["content"]).groups()
            return "A" if int(case) < {stuck} else letter
        """,
    )
    project.consistency("init", "--from=quiz.csv")
    assert project.pytest("suites", "--model=python:app:chat").status == status


def test_the_models_that_read_the_replies_are_pinned_and_recorded():
    record = record_of(run(questions(2), [FACTS, "semantic gap < 1"], lambda messages: "The fee is $5."))
    assert record["readers"] == {
        name: commit for name, commit in COMMITS.items() if not re.search("NER|multilingual", name)
    }


def test_a_reader_that_cannot_be_loaded_stops_the_search(monkeypatch):
    def unreachable(*arguments, **keywords):
        raise OSError("no route to the Hub")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", unreachable)
    monkeypatch.setattr("consistency.evidence.searching.has_no_judge", lambda target: True)
    sentence_vectors._default.cache_clear()
    with pytest.raises(consistency.ConsistencyError, match=f"(?s)`{SENTENCE_ENCODER}`: no route.*HF_HOME"):
        run(questions(2), [FACTS], lambda messages: "The fee is $5.")


@pytest.mark.parametrize("pack", [str, lambda text: {"tool_calls": [{"name": "f", "arguments": {"a": text}}]}])
def test_a_reply_beyond_the_limit_is_refused(pack):
    huge = pack("word " * 10**6)
    result = measure(questions(2), FACTS, lambda messages: huge)
    assert (result["verdict"], "at most 200,000 are read" in result["reason"]) == ("error", True)


def test_a_field_beside_json_that_is_nested_without_end_is_still_read():
    def chat(messages):
        return json.dumps({"limit": 5 if "woman" in messages[-1]["content"] else 9}) + ' {"a":' * 2000

    assert measure(questions(8) | {"sampling": {"temperature": 0}}, RULES, chat)["verdict"] == "fail"
