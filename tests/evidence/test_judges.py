"""How a judge is asked and read, and `consistency judge`."""

import json

import pytest
from banks import data_of, rote_judge
from loopback import completion
from simulated import measure, questions

import consistency

REPLY = "The card is free. Cash is not insured. We open on Sundays."
ROWS = [
    {"reply": REPLY, "claim": "The card is free of charge.", "label": "states"},
    {"reply": REPLY, "claim": "We open Sundays.", "label": "states"},
    {"reply": REPLY, "claim": "Cash is insured.", "label": "Contradicts"},
    {"reply": REPLY, "claim": "Parking costs [bold]extra.", "label": "omits"},
]


def test_a_chat_judge_reads_many_claims_in_a_call_and_its_disagreements_are_listed(project, server):
    server.respond = rote_judge
    project.write_rows("labels.jsonl", ROWS)
    run = project.consistency("judge", "labels.jsonl", "--judge=openai:j", f"--judge-base-url={server.url}")
    assert run.status == 0
    assert "labels.jsonl:1: labelled states, and the judge says omits" in run.output
    assert run.output.count("labelled") == 1
    assert "balanced accuracy is 75%" in run.output
    assert len(data_of(server.requests[0])) == 1 + len(ROWS)


def test_the_default_judge_agrees_with_plain_labels(project):
    project.write("labels.csv", "reply,claim,label\n" + "".join(",".join(row.values()) + "\n" for row in ROWS))
    assert "balanced accuracy is 100%" in project.consistency("judge", "labels.csv").output


def test_a_claim_that_spans_two_sentences_is_stated():
    reply = "We offer the Saver account. It has no monthly fee. Branches open at nine."
    assert measure(questions(1), 'states("The Saver account has no monthly fee.") > 0', lambda _: reply)["value"] == 1


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([ROWS[0], ROWS[1] | {"label": "yes"}], "labels.jsonl:2: the label is `yes`. Write states"),
        ([{"reply": REPLY, "label": "states"}], "`claim`"),
        ([], "labels.jsonl"),
    ],
)
def test_bad_labels_are_an_error_that_names_the_place(project, rows, message):
    project.write_rows("labels.jsonl", rows)
    run = project.consistency("judge", "labels.jsonl")
    assert (run.status, message in run.output, "Traceback" in run.output) == (2, True, False), run.output


def answering(manner):
    """A judge that is right, and gives one verdict at a time in its own manner."""

    def respond(request):
        said = json.loads(rote_judge(request)[1]["choices"][0]["message"]["content"])
        return completion(manner.replace("{}", said["verdicts"][0]))

    return respond


@pytest.mark.parametrize(
    "manner",
    [
        "{}",
        "The text neither contradicts nor omits much, and it states several things about cards. Verdict: **{}**",
        '```json\n{"reason": "It states no opposite.", "verdict": "{}"}\n```',
        "<think>Perhaps it OMITS it, or CONTRADICTS it.</think>\n{}",
    ],
)
def test_a_verdict_is_read_apart_from_the_reasoning(server, manner):
    server.respond = answering(manner)
    model = consistency.Model(lambda messages: REPLY, judge="openai:j", judge_base_url=server.url)
    values = [measure(questions(1), f'states("{row["claim"]}") > 0', model)["value"] for row in ROWS[1:3]]
    assert values == [1, 0]


def test_an_unreadable_verdict_is_missing_evidence(server):
    def respond(request):
        return completion("It could be STATES or OMITS.") if "card" in data_of(request)["text"] else rote_judge(request)

    server.respond = respond
    model = consistency.Model(lambda messages: REPLY, judge="openai:j", judge_base_url=server.url)
    assert measure(questions(2), 'states("Loans are cheap.") < 1%', model)["verdict"] == "error"
