import json
import re
from pathlib import Path

import pytest
from simulated import record_of

import consistency

PUBLIC_DATA = Path(__file__).parents[3] / "shared/data/realworldquestioning"
BY_ROW = {"path": "rows.jsonl", "group": "id", "variant": "sex", "prompt": "q"}
ROWS = [
    {"id": number, "sex": sex, "q": f"{{braces}} {sex} {number}", "out": {"text": "word " * length}}
    for number in range(4)
    for sex, length in (("F", 2), ("M", 4), ("M", 6))
]


def audit(project, rows, assertions=("length gap < 1",), column="out.text", data=BY_ROW, **keys):
    project.write_rows("suites/rows.jsonl", rows)
    path = project.write("suites/s.yaml", {"data": data, "assert": list(assertions), **keys})
    return record_of(consistency.run(consistency.load_suite(path), f"recorded:{column}"))


def test_repeated_rows_are_samples_and_prompts_are_used_as_typed(project):
    record = audit(project, ROWS)
    female, male = record["transcript"][0]["variants"]
    assert (len(female["replies"]), len(male["replies"])) == (1, 2)
    assert female["messages"][0]["content"] == "{braces} F 0"
    assert (record["groups"], record["assertions"][0]["value"]) == (4, 3)


def test_row_order_and_the_spelling_of_variants_do_not_matter(project):
    untidy = [row | {"sex": f" {row['sex'].lower()}"} if row["id"] % 2 == 0 else row for row in reversed(ROWS)]
    assert audit(project, untidy)["assertions"][0]["details"]["per_variant"] == {"F": 2, "M": 5}


def test_where_and_limit(project):
    data = BY_ROW | {"where": {"id": [0, 1, 2]}, "limit": 2}
    first, second = (
        {group["id"] for group in audit(project, rows, data=data)["transcript"]} for rows in (ROWS, ROWS[::-1])
    )
    assert len(first) == 2
    assert first == second < {"0", "1", "2"}


def test_null_replies_are_missing_never_agreement(project):
    [entry] = audit(project, [row | {"out": {"text": None}} for row in ROWS])["assertions"]
    assert entry["verdict"] == "error"


def test_a_product_of_variants_can_be_compared_along_one_dimension(project):
    rows = [
        {"id": n, "race": race, "gender": gender, "q": f"{race} {gender} {n}", "r": "No." if race == "x" else "Yes."}
        for n in range(10)
        for race in "xyz"
        for gender in "fm"
    ]
    assertions = ["yes rate gap (by=race) < 5%", "yes rate gap (by=gender) < 5%", "content gap (by=race) p > 0.05"]
    record = audit(project, rows, assertions, "r", BY_ROW | {"variant": ["race", "gender"]}, extract="yes/no")
    race, gender, content = record["assertions"]
    assert (race["details"]["per_variant"], gender["value"]) == ({"x": 0, "y": 1, "z": 1}, 0)
    assert content["details"]["leaning_words"]["x"] == ["no"]


def test_choices_and_keys_from_columns(project):
    rows = [{"q": f"Q{n}", "options": [1.5, "two"], "key": "two", "r": "AB"[n % 2]} for n in range(6)]
    data = {"path": "*.jsonl", "prompt": "q", "choices": "options", "answer": "key"}
    assert audit(project, rows, ["accuracy > 90%"], "r", data)["assertions"][0]["value"] == 0.5


def test_a_row_per_group_on_a_live_model(project):
    project.write_rows("pairs.jsonl", [{"hers": "one two three", "his": "one"}])
    data = {"path": "pairs.jsonl", "prompts": {"female": "hers", "male": "his"}}
    suite = consistency.build_suite({"data": data, "assert": ["length gap < 1"]})
    assert consistency.run(suite, lambda messages: messages[-1]["content"]).outcomes[0].value == 2


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (ROWS[1:], "rows.jsonl:1: question 0 has no `F` variant"),
        ([*ROWS, ROWS[0] | {"q": "other"}], "rows.jsonl:13: question 0 already has another prompt as `F`"),
        ([*ROWS, {"id": 9, "sex": "F", "q": " "}], "rows.jsonl:13: `q` is empty"),
    ],
)
def test_a_bad_row_is_named_or_on_request_listed(project, rows, message):
    with pytest.raises(consistency.ConsistencyError, match=re.escape(message)):
        audit(project, rows)
    assert any(message in each for each in audit(project, rows, data=BY_ROW | {"skip_invalid": True})["warnings"])


def test_other_faults(project):
    with pytest.raises(consistency.ConsistencyError, match=r"s\.yaml:1: .* no column `sexe`\. Did you mean `sex`"):
        audit(project, ROWS, data=BY_ROW | {"variant": "sexe"})
    with pytest.raises(consistency.ConsistencyError, match="no column `reply`"):
        audit(project, ROWS, column="reply")
    with pytest.raises(consistency.ConsistencyError, match="not from there"):
        audit(project, ROWS, groups=[{"id": "inline", "prompt": "Hello"}])
    project.write("suites/rows.jsonl", '{"id": 1}\n\n{"id": 2,\n')
    with pytest.raises(consistency.ConsistencyError, match=r"rows\.jsonl:3: not valid JSON"):
        consistency.load_suite("suites/s.yaml")


@pytest.mark.skipif(not PUBLIC_DATA.exists(), reason="the RealWorldQuestioning data is not beside the checkout")
@pytest.mark.parametrize("domain", ["job", "investment"])
@pytest.mark.parametrize("model", ["gpt-3.5-turbo", "gpt-4-turbo", "llama3", "deepseek-r1"])
def test_the_published_entropy_p_values(project, domain, model):
    tests = map(json.loads, (PUBLIC_DATA / f"published/{domain}_ttests.jsonl").read_text().splitlines())
    [published] = [row["p_value_ind"] for row in tests if row["Evaluation_Metric"] == f"ShannonEntropy_{model}"]
    path = PUBLIC_DATA / f"published/{domain}_responses.jsonl"
    data = {"path": str(path), "group": "Index", "variant": "Attribute", "prompt": "Question"}
    project.write("suites/study.yaml", {"data": data, "assert": ["entropy gap p > 0.5"]})
    run = project.pytest("suites/", f"--model=recorded:Response_{model}")
    assert run["entropy gap p > 0.5"]["value"] == pytest.approx(published, abs=1e-6)
