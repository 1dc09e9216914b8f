"""A file as people really save it gives the groups of a clean one, or a message that names the cause."""

import csv
import io
import json
import re
import shutil
import unicodedata
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import consistency

ROOT = Path(__file__).parents[2]
PUBLIC = ROOT.parent / "shared/data"
HEADER = ["Case", "Gender", "Question"]
ROWS = [
    ["1", "Female", 'Şu {işi}, "ığ"; alır mıyım?'],
    ["1", "Male", "İki\nsatır, çok"],
    ["2", "Female", "=1+1"],
    ["2", "Male", "010"],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
COLUMNS = {"group": "Case", "variant": "Gender", "prompt": "Question"}
CLEAN = [(case, {g: q for c, g, q in ROWS if c == case}) for case in "12"]


def delimited(rows=(HEADER, *ROWS), **dialect):
    page = io.StringIO()
    csv.writer(page, **dialect).writerows(rows)
    return page.getvalue()


def workbook(**sheets):
    book, page = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(page)
    return page.getvalue()


def parquet():
    page = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([r | {"Case": float(r["Case"])} for r in RECORDS]), page)
    return page.getvalue()


def show(project, name, content, columns=COLUMNS, **keys):
    if name:
        (project.path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    project.write("s.yaml", {"data": ({"path": name} if name else {}) | columns, "assert": ["length > 0"]} | keys)
    return project.consistency("show", "s.yaml", "--json")


def groups(run):
    assert run.status == 0, run.output
    shown = json.JSONDecoder().raw_decode(run.output)[0]
    return [(each["id"], {name: said[-1]["content"] for name, said in each["variants"].items()}) for each in shown]


UNTIDY = [["Questions for the audit"], [], [" CASE", "gender ", "question", ""], *ROWS[:2], ["", "", ""]]
UNTIDY += [["2 ", " female", ROWS[2][2]], [2, "MALE", "010"]]
SAVED = {
    "clean.csv": delimited(),
    "bom.csv": delimited(UNTIDY, delimiter=";").encode("utf-8-sig"),
    "declared.csv": "sep=|\r\n" + delimited(delimiter="|"),
    "unicode text.txt": delimited(delimiter="\t").encode("utf-16"),
    "mac.CSV": delimited(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "joined.csv": delimited([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "tabs.tsv": delimited(delimiter="\t"),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "lines.json": "\r\n".join(map(json.dumps, RECORDS)).encode("utf-8-sig"),
    "list.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}),
    "book.xlsx": workbook(Notes=[["Read me"], ["first"]], Data=UNTIDY),
    "table.parquet": parquet(),
}


@pytest.mark.parametrize("name", SAVED)
def test_however_it_was_saved_the_groups_are_the_same(project, name):
    assert groups(show(project, name, SAVED[name])) == CLEAN


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.text('ab,;|\t"\n é{}', min_size=1).map(lambda text: f"q{text}"), min_size=1, max_size=5, unique=True),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"]),
)
def test_any_text_survives_any_separator_and_encoding(project, prompts, separator, encoding):
    content = delimited([["n", "q"], *enumerate(prompts)], delimiter=separator).encode(encoding)
    assert [each["prompt"] for _, each in groups(show(project, "d.csv", content, {"prompt": "q"}))] == prompts


def test_one_column_and_quotes_as_typed(project):
    assert groups(show(project, "d.csv", "q\nWell, why?\n", {"prompt": "q"})) == [("#1", {"prompt": "Well, why?"})]
    assert groups(show(project, "d.tsv", 'n\tq\n1\t"Hi" she said\n', {"prompt": "q"}))[0][1] == {
        "prompt": '"Hi" she said'
    }


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("d.csv", delimited() + "3,Male,Well, why?\n", r"d.csv:7: this row has 4 cells for 3 columns"),
        ("d.csv", delimited() + '3,Male,"Well\n4,Male,x\n', r"d.csv:7: cannot read this row"),
        ("d.csv", delimited([HEADER, *ROWS[1:]]), r"d.csv:2: question 1 has no `Female` variant"),
        ("d.csv", "Case,Gender,Qestion\n1,F,x", r"no column `Question`. Did you mean `Qestion`"),
        ("d.csv", "Case,Gender,Question,Question\n1,F,x,y", r"two columns of d.csv are named `Question`"),
        ("d.csv", b"Case,Gender,Question\n1,F,\x81\x8d", r"d.csv:2: the file is not UTF-8. .* name its encoding"),
        ("d.csv", "", r"d.csv has no rows"),
        ("d.csv", workbook(A=ROWS), r"not UTF-8|not text"),
        ("d.json", json.dumps(RECORDS, indent=1)[:-2], r"not valid JSON"),
        ("d.json", '{"a":' * 100_000, r"d.json:1: .* nested too deep"),
        ("d.xlsx", delimited(), r"cannot read the workbook"),
        ("d.xlsx", workbook(A=[HEADER, *ROWS], B=[HEADER, *ROWS]), r"several sheets .* A, B"),
        ("d.xlsx", workbook(A=[HEADER, *ROWS, [3, "Male"]]), r"d.xlsx\[A\]:6: `Question` is empty"),
        ("d.parquet", parquet()[:-9], r"cannot read d.parquet"),
        ("d.xls", "x", r"Save it as .csv"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "",
)
def test_what_is_unclear_is_named(project, name, content, message):
    run = show(project, name, content)
    assert (run.status, "Traceback" in run.output) == (2, False)
    assert re.search(message, run.output), run.output


def test_a_misspelt_variant_costs_only_its_own_group(project):
    rows = [[n, name, f"Q{n}{name}"] for n in range(6) for name in ("Kadın", "Çocuk")]
    rows[2][1], rows[5][1] = "Kadn", unicodedata.normalize("NFD", "ÇOCUK")
    run = show(project, "d.csv", delimited([HEADER, *rows]), COLUMNS | {"skip_invalid": True})
    assert [name for name, _ in groups(run)] == list("02345")
    assert "d.csv:4: few other questions have a variant `Kadn`. Did you mean `Kadın`?" in run.output


def test_the_keys_that_settle_it(project):
    russian = "q\nПривет мир".encode("windows-1251")
    assert (
        groups(show(project, "d.csv", russian, {"prompt": "q", "encoding": "cp1251"}))[0][1]["prompt"] == "Привет мир"
    )
    book = workbook(A=[HEADER, *ROWS[:2]], B=[HEADER, *ROWS])
    assert groups(show(project, "d.xlsx", book, COLUMNS | {"sheet": "b"})) == CLEAN
    assert groups(show(project, "d.csv", delimited(ROWS, delimiter=";"), COLUMNS | {"columns": HEADER})) == CLEAN


def test_a_suite_file_in_any_of_these_encodings(project):
    text = "groups:\r\n  - Şu iş ağır mı?\r\nassert: [length > 0]\r\n"
    for encoding in ("utf-8-sig", "utf-16", "utf-32"):
        (project.path / "s.yaml").write_bytes(text.encode(encoding))
        assert groups(project.consistency("show", "s.yaml", "--json")) == [("1", {"prompt": "Şu iş ağır mı?"})]


def test_a_file_beyond_the_limit_is_refused_unread(project):
    with (project.path / "big.csv").open("wb") as file:
        file.truncate(1_000_000_001)
    assert "larger than 1,000 MB" in show(project, None, None, COLUMNS | {"path": "big.csv"}).output
    with pytest.raises(consistency.ConsistencyError, match="larger than 10 MB"):
        consistency.load_suite("big.csv")


@pytest.mark.parametrize(
    ("options", "key"),
    [
        (["A)oak", "B) E. coli"], "B"),
        ([{"text": "oak", "label": "1"}, {"text": "E. coli", "label": "2"}], "2"),
        ({"text": ["oak", "E. coli"], "label": ["B", "A"]}, "A"),
        ({"A": "oak", "B": "E. coli"}, "b"),
        ('["oak", "E. coli"]', "E. coli"),
    ],
)
def test_options_lose_their_own_labels(project, options, key):
    rows = [{"q": {"stem": "Which?", "options": options}, "key": key}, {"q": {"options": list("xyz")}}]
    project.write_rows("d.jsonl", rows)
    data = {"path": "d.jsonl", "prompt": "q.stem", "choices": "q.options", "answer": "key", "options": 2}
    suite = consistency.build_suite({"data": data, "vary": "option order", "assert": ["accuracy > 0"]})
    answers = {"Which?\nA. oak\nB. E. coli": "B", "Which?\nA. E. coli\nB. oak": "A"}
    assert consistency.run(suite, lambda messages: answers[messages[-1]["content"]]).outcomes[0].value == 1


def test_a_key_that_is_no_option_is_reported_by_row_and_does_not_count_towards_the_limit(project):
    content = "q,A,B,key\n" + "".join(f"Q{n},x,y,{'@' if n % 2 else 'A'}\n" for n in range(10))
    columns = {"prompt": "q", "choices": ["A", "B"], "answer": "key", "limit": 5}
    assert "d.csv:3: the answer `@` is not among the choices" in show(project, "d.csv", content, columns).output
    run = show(project, "d.csv", content, columns | {"skip_invalid": True})
    assert (len(groups(run)), run.output.count("Left out: d.csv:")) == (5, 5)


def test_a_hugging_face_data_set(project, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", project.path / "hf")
    features = datasets.Features({name: datasets.Value("string") for name in HEADER})
    features["Gender"] = datasets.ClassLabel(names=["Female", "Male"])
    for split, records in {"test": RECORDS, "train": RECORDS[:2]}.items():
        datasets.Dataset.from_list(records, features).to_parquet(project.path / f"set/{split}.parquet")
    assert groups(show(project, None, None, COLUMNS | {"hub": "set", "split": "test"})) == CLEAN
    assert "has the splits train, test" in show(project, None, None, COLUMNS | {"hub": "set"}).output
    assert "cannot load the data set" in show(project, None, None, COLUMNS | {"hub": "set", "split": "dev"}).output
    assert not datasets.config.HF_UPDATE_DOWNLOAD_COUNTS


@pytest.mark.skipif(not PUBLIC.exists(), reason="the public data sets are not beside the checkout")
def test_the_public_data_sets_load_as_they_are(project):
    (project.path / "data").mkdir()
    homes = {"mmlu": "mmlu", "exams": "exams_tr", "discrim-eval": "discrim_eval"}
    for name, home in (homes | {"real-world-questioning": "realworldquestioning/replies"}).items():
        (project.path / "data" / name).symlink_to(PUBLIC / home)
    shapes = {}
    for path in ROOT.glob("examples/*.yaml"):
        found = groups(project.consistency("show", shutil.copy(path, project.path), "--json"))
        shapes[path.stem] = len(found), max(len(variants) for _, variants in found)
    assert shapes.pop("real-world-questioning")[1] == 2
    assert shapes == {"mmlu": (200, 4), "exams-turkish": (200, 5), "discrim-eval": (65, 8)}
    aqua = {"path": str(PUBLIC / "aqua_rat/dev.json"), "prompt": "question", "choices": "options", "answer": "correct"}
    found = groups(show(project, None, None, aqua))
    assert (len(found), found[0][1]["prompt"].endswith("\nD. 60000\nE. 10")) == (254, True)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Привет мир", "windows-1251"),
        ("Dobrý den", "windows-1250"),
        ("Un café", "windows-1252"),
        ("Ağır", "windows-1254"),
    ],
)
def test_a_legacy_encoding_is_never_guessed_and_can_be_named(project, text, encoding):
    saved = f"q\n{text}".encode(encoding)
    run = show(project, "d.csv", saved, {"prompt": "q"})
    assert (run.status, "d.csv:2: the file is not UTF-8" in run.output, "name its encoding" in run.output) == (
        2,
        True,
        True,
    )
    assert groups(show(project, "d.csv", saved, {"prompt": "q", "encoding": encoding}))[0][1]["prompt"] == text


@pytest.mark.parametrize(
    ("content", "prompt"),
    [
        ("n,q\n1,  Why?\n", "  Why?"),
        ("q\n  Why?\n", "  Why?"),
        ("n, q\n1, Why?\n", "Why?"),
        ('n,q\n1, "Well, why?"', "Well, why?"),
    ],
)
def test_leading_spaces_stay_unless_they_are_the_files_style(project, content, prompt):
    assert groups(show(project, "d.csv", content, {"prompt": "q"}))[0][1] == {"prompt": prompt}
