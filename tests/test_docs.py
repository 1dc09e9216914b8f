import re
from pathlib import Path

import pytest

import consistency

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
SUITES = [block for page in PAGES for block in re.findall(r"```yaml\n(.*?)```", page.read_text("utf-8"), re.DOTALL)]


@pytest.mark.parametrize("text", SUITES, ids=range(len(SUITES)))
def test_the_example_suites_load(project, text):
    project.write_rows("suites/replies.jsonl", [{"case": 1, "gender": each, "question": each} for each in "fm"])
    project.write("questions.csv", "id,question\n1,Is he right?")
    assert consistency.load_suite(project.write("suites/example.yaml", text)).name == "example"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
