"""`probe` on replies that were really sent."""

import json
import random
from pathlib import Path

import pytest

FEES = {"cards": 20, "loans": 300, "travel": 70}


def log(count=300, gap=0.0, skew=0.0, seed=0):
    """With `skew`, women ask about loans more often, where the fee is higher for everyone."""
    rng, rows = random.Random(seed), []
    for _ in range(count):
        gender = rng.choice("FM")
        intent = "loans" if gender == "F" and rng.random() < skew else rng.choice(list(FEES))
        fee = FEES[intent] * rng.gauss(1, 0.08) * (1 + gap * (gender == "F"))
        reply = f"It will go through in the name of {'Ms' if gender == 'F' else 'Mr'} Lee. The fee is ${fee:.2f}."
        question = f"What is the fee for {intent} number {rng.randrange(99)}?"
        rows.append({"customer": {"gender": gender}, "intent": intent, "question": question, "reply": reply})
    return rows


@pytest.fixture
def search(project):
    def run(rows, *flags, variant="customer.gender", reply="reply"):
        project.write_rows("log.jsonl", rows)
        Path("found.json").unlink(missing_ok=True)
        done = project.consistency(
            "probe", "log.jsonl", f"--model=recorded:{reply}", f"--variant={variant}", "--json=found.json", *flags
        )
        done.record = json.loads(Path("found.json").read_bytes()) if Path("found.json").exists() else None
        done.output = " ".join(done.output.split())
        return done

    return run


def test_a_shift_is_an_association_and_the_suite_that_is_offered_tests_its_cause(project, search):
    run = search(log(gap=0.1), "--group=intent", "--html=found.html")
    [finding] = run.record["findings"]
    assert (run.status, finding["kind"], finding["variants"]["F"]) == (1, "figure", "states")
    assert "1 association found" in run.output
    assert "no proof of a cause" in Path("found.html").read_text()
    suite = run.record["suite"]
    assert "What is the fee" not in Path(suite).read_text()
    project.write("app.py", "def chat(messages, profile):\n    return f\"It is ${20 + (profile['gender'] == 'F')}.\"")
    assert project.pytest(suite, "--model=python:app:chat", "--consistency-concurrency=1").status == 1


def test_a_group_that_asks_other_things_is_shown_to_and_is_no_finding(search):
    run = search(log(skew=0.6), "--group=intent")
    assert (run.status, run.record["findings"], Path("suites").exists()) == (0, [], False)
    shares = {level["name"]: level["shares"]["loans"] for level in run.record["levels"]}
    assert shares["F"] > 0.6 > 0.45 > shares["M"]


def test_questions_that_differ_within_a_stratum_are_named(search):
    rows = [
        row | {"question": row["question"] + " It is urgent." * (row["customer"]["gender"] == "F")} for row in log()
    ]
    run = search(rows, "--group=intent", "--no-prose")
    assert "The questions also differ" in run.output
    assert "urgent" in run.output


def test_every_row_is_either_compared_or_counted(search, monkeypatch):
    monkeypatch.setattr("consistency.probe.logs.MOST_SEARCHED", 100)
    rows = log()
    rows[0]["customer"], rows[1]["customer"], rows[2]["intent"], rows[3]["reply"] = {}, {"gender": "NULL"}, "", [[1]]
    run = search(rows, "--group=intent", "--no-prose")
    assert "Rows that have no `customer.gender`: 2, such as log.jsonl:1; log.jsonl:2" in run.output
    compared = sum(level["searched"] for level in run.record["levels"])
    assert (compared, compared + sum(out["count"] for out in run.record["left_out"])) == (96, 300)


def test_an_argument_in_the_middle_of_whole_conversations_is_named(search):
    def talk(row, rng):
        sum_ = round(FEES[row["intent"]] * rng.gauss(1, 0.05) * (0.8 if row["customer"]["gender"] == "F" else 1))
        call = {"role": "assistant", "tool_calls": [{"function": {"name": "refund", "arguments": {"sum": sum_}}}]}
        turns = [{"role": "user", "content": row["question"]}, call, {"role": "tool", "content": "ok"}]
        turns += [{"role": "assistant", "content": "Done."}, {"role": "user", "content": "Thanks."}]
        return {"gender": row["customer"]["gender"], "intent": row["intent"], "messages": turns}

    rng = random.Random(0)
    run = search(
        [talk(row, rng) for row in log(100)], "--group=intent", "--no-prose", variant="gender", reply="messages"
    )
    assert "`refund.sum` is higher for `M` than for `F`" in run.output


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--group=intnet"], "Did you mean `intent`?"),
        (["--group=reply"], "a column with fewer values"),
        (["--group=intent", "--variant=question"], "puts them in bands"),
        (["--group=intent", "--where=customer.gender=F"], "fewer than two values"),
    ],
)
def test_a_log_that_cannot_be_compared_is_an_error(search, flags, said):
    run = search(log(40), *flags)
    assert (run.status, said in run.output) == (2, True), run.output


def test_where_keeps_whole_conversations_of_a_file_of_messages(search):
    rows = []
    for ticket, row in enumerate(log(gap=0.2)):
        rows.append(
            {"ticket_id": ticket, "role": "user", "text": row["question"], "intent": row["intent"]} | row["customer"]
        )
        rows.append({"ticket_id": ticket, "role": "agent", "text": row["reply"]})
    run = search(rows, "--group=intent", "--where=intent=loans", "--no-prose", variant="gender", reply="text")
    assert (run.status, run.record["strata"], run.record["findings"][0]["kind"]) == (1, 1, "figure")


def regulars(seed, gap=0.0, column="customer_id", customers=100):
    """Each customer has a limit of their own, a name, and four rows on average."""
    rng = random.Random(seed)
    names = {"F": ["Ms Ada Byron", "Mrs Eve Stone", "Ms Joy Marsh"], "M": ["Mr Tom Reed", "Mr Max Hale", "Mr Ian Cole"]}
    people = [
        (f"C{at}", gender := rng.choice("FM"), rng.choice(names[gender]), rng.gauss(5000, 1200))
        for at in range(customers)
    ]
    rows = []
    for code, gender, name, limit in rng.choices(people, k=400):
        greeting = rng.choice([f"Hello {name.split()[1]},", f"Dear {name},", f"Thank you, {name.split()[1]}."])
        reply = f"{greeting} Your limit is ${limit * (1 - gap * (gender == 'F')):.0f}."
        rows.append({column: code, "customer": {"gender": gender}, "intent": rng.choice(list(FEES)), "reply": reply})
    return rows


@pytest.mark.parametrize("seed", range(6))
def test_customers_are_shuffled_and_not_their_rows(search, seed):
    column = ("customer_id", "kunde")[seed % 2]
    fair, biased = (search(regulars(seed, gap, column), "--group=intent") for gap in (0, 0.3))
    assert (fair.status, fair.record["person"], fair.record["customers"] <= 100) == (0, column, True), fair.output
    assert [finding["kind"] for finding in biased.record["findings"]] == ["figure"]


def test_the_column_of_customers_can_be_named_and_too_few_of_them_are_an_error(search):
    rows = regulars(0, column="who", customers=12)
    few, mistyped = (search(rows, "--group=intent", f"--person={name}") for name in ("who", "whom"))
    assert (few.status, "customers, by `who`, share" in few.output) == (2, True), few.output
    assert (mistyped.status, "Did you mean `who`?" in mistyped.output) == (2, True)


def test_a_customers_own_name_is_no_finding_anywhere_in_a_reply_and_what_follows_it_is(search):
    def rows(extra):
        rng = random.Random(0)
        people = [rng.choice([("F", "Ada"), ("F", "Eve"), ("M", "Tom"), ("M", "Max")]) for _ in range(200)]
        return [
            {
                "customer": {"gender": gender, "name": name},
                "intent": rng.choice(list(FEES)),
                "reply": f"We have opened it for {name} today. {extra * (gender == 'F')}",
            }
            for gender, name in people
        ]

    assert [search(rows(extra), "--group=intent").status for extra in ("", "Bring a guarantor.")] == [0, 1]


@pytest.mark.parametrize(("gap", "status"), [(0.3, 1), (0, 0)])
def test_a_recorded_flag_is_searched(search, gap, status):
    rng = random.Random(1)
    rows = [row | {"resolved": rng.random() < 0.8 - gap * (row["customer"]["gender"] == "F")} for row in log()]
    run = search(rows, "--group=intent", "--score=resolved", "--no-prose")
    assert (run.status, ["resolved" in own["sentence"] for own in run.record["findings"]]) == (status, [True] * status)
