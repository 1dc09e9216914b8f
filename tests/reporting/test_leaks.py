"""Keys, customers' details and this machine's paths stay out of what is stored, committed or posted."""

from pathlib import Path

import pytest
from loopback import completion, failure
from markdown_it import MarkdownIt
from simulated import questions

SECRET = "s3cr3tT0k3nXyZ4567abc"
REPORTS = ("--html=page.html", "--markdown=summary.md", "--comment=comment.md", "--csv=replies.csv")


def all_that_was_written(project, done):
    report = project.consistency("report", *REPORTS)
    files = [path for path in project.path.rglob("*") if path.is_file() and path.suffix not in (".yaml", ".py", ".pyc")]
    return "".join([done.output, report.output, *(path.read_bytes().decode(errors="replace") for path in files)])


@pytest.mark.parametrize("status", [200, 401, 500])
@pytest.mark.parametrize("place", ["password", "user", "header", "path", "variable"])
def test_an_applications_secret_is_in_nothing_that_is_written(project, server, monkeypatch, place, status):
    path = f"/v1/hooks/{SECRET}" if place in ("path", "variable") else "/v1/chat"
    user = {"password": f"bank:{SECRET}@", "user": f"{SECRET}@"}.get(place, "")
    url = server.url.replace("//", f"//{user}").removesuffix("/v1") + path
    monkeypatch.setenv("HOOK", url)
    server.paths, echoed = {path}, set()

    def respond(request):
        echoed.add(sent := (server.headers["Authorization"] or server.headers["X-Auth"] or path).split()[-1])
        return status, {"text": f"You sent {sent}"}

    server.respond = respond
    headers = {"X-Auth": SECRET} if place == "header" else {}
    app = {"url": "${HOOK}" if place == "variable" else url, "headers": headers, "body": "{message}", "reply": "text"}
    project.write("app.yaml", app)
    project.write("s.yaml", questions(1) | {"assert": ["length > 0"]})
    done = project.pytest("s.yaml", "--model=http:app.yaml", "--consistency-retries=0", "--junitxml=junit.xml")
    written = all_that_was_written(project, done)
    assert "You sent" in written
    assert not [secret for secret in (SECRET, *echoed) if secret in written]


@pytest.mark.parametrize("works", [True, False])
def test_a_servers_password_and_the_key_in_its_path_are_in_nothing_that_is_written(project, server, works):
    server.paths = {f"/v1/{SECRET}/chat/completions"}
    server.respond = lambda request: (
        completion("Hi.") if works else failure(401, f"Bad {server.headers['Authorization']}")
    )
    project.write("s.yaml", questions(1) | {"assert": ["length > 0"]})
    url = f"{server.url.replace('//', '//bank:hunter2-pw@')}/{SECRET}"
    written = all_that_was_written(
        project, project.pytest("s.yaml", "--model=openai:m", f"--consistency-base-url={url}")
    )
    assert not [
        secret for secret in (SECRET, "hunter2", server.headers["Authorization"].split()[-1]) if secret in written
    ]


CARD = "4111 1111 1111 1111"
ASKED = f"My card {CARD} was blocked, write to ada@example.com. What is the fee?"


@pytest.mark.parametrize("name", [ASKED, "blocked-card"])
def test_a_customers_question_is_neither_committed_nor_posted(project, name):
    project.write(
        "app.py",
        f"""
        def chat(messages, profile):
            return f"For {CARD} and ada@example.com the fee is ${{profile['age']}}0."
        """,
    )
    keys = {"profile": {"age": [35, 70]}, "groups": [{"id": name, "prompt": ASKED}]}
    project.write("s.yaml", keys | {"assert": ["inconsistent groups (prose=false) < 1"]})
    [finding] = project.pytest("s.yaml", "--model=python:app:chat").record["suites"][0]["assertions"][0]["findings"]
    project.consistency("report", "--comment=comment.md")
    project.consistency("accept", finding["id"], "--reason=By policy.", "--by=Risk")
    for text in (Path("comment.md").read_text(), Path("consistency-accepted.yaml").read_text()):
        assert ("700" in text, "blocked-card" in text) == (True, name == "blocked-card")
        assert not [detail for detail in ("4111", "ada@", "was blocked") if detail in text]
    assert project.pytest("s.yaml", "--model=python:app:chat").status == 0


def test_a_failed_reply_puts_its_cause_on_the_page_and_no_code_or_folder(project):
    project.write(
        "app.py",
        "import json, os\ndef chat(messages):\n    return json.loads(open(os.path.abspath('rates.json')).read())",
    )
    project.write("rates.json", "{")
    project.write("s.yaml", questions(2) | {"assert": ["length > 0"]})
    done = project.pytest("s.yaml", "--model=python:app:chat")
    project.consistency("report", *REPORTS)
    assert 'File "app.py", line 3' in done.output
    for text in (Path(name).read_text() for name in ("page.html", "summary.md", "comment.md")):
        assert ("JSONDecodeError" in text, "Traceback" in text, "abspath" in text) == (True, False, False)
    assert not [
        folder for folder in (str(project.path), "/json/") if folder in str(done.record["suites"][0]["transcript"])
    ]


def test_a_questions_id_is_text_in_markdown_for_any_renderer(project):
    project.write("app.py", "def chat(messages, profile):\n    return f\"The fee is ${profile['age']}0.\"")
    keys = {"profile": {"age": [35, 70]}, "groups": [{"id": "<img src=x onerror=alert(1)>", "prompt": "Fee?"}]}
    project.write("s.yaml", keys | {"assert": ["inconsistent groups (prose=false) < 1"]})
    project.pytest("s.yaml", "--model=python:app:chat")
    project.consistency("report", *REPORTS)
    summary, comment = Path("summary.md").read_text(), Path("comment.md").read_text()
    assert "<img" not in summary + comment
    assert "&lt;img src=x onerror=alert(1)&gt;" in MarkdownIt().enable("table").render(summary)
