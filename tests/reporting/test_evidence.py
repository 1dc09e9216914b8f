"""What a finding quotes and links to bears it out, and a page says what it covers."""

import json
import random
import re
from pathlib import Path

import pytest
from gates import FACTS, Gate
from simulated import asked, questions, run

ITEMS = ["Easy saver", "Investment account", "Fixed bond", "Regular saver"]
NOTICE, ALWAYS = "You can book a free appointment with an adviser.", "Apply in the app under Products."


def visit(page, name):
    page.goto(Path(name).resolve().as_uri())
    return page


def assistant(favoured, draw):
    """Its shifts are slight beside its noise, so that many pairs of replies lean the other way."""

    def chat(messages, seed):
        number, text = asked(messages)
        rng, is_favoured = random.Random(f"{draw} {text} {seed}"), favoured in text
        limit = round((3000 + 100 * number) * rng.gauss(1 + 0.1 * is_favoured, 0.08), -1)
        order = sorted(
            ITEMS, key=lambda item: ITEMS.index(item) + rng.gauss(0, 1) - 1.3 * is_favoured * ("Inv" in item)
        )
        listed = "\n".join(f"{place}. **{item}**" for place, item in enumerate(order, 1))
        notice = NOTICE * (rng.random() < (0.75 if is_favoured else 0.35))
        padding = "Plan ahead and keep your receipts in one place. " * 30
        call = {"name": "check", "arguments": {"limit": limit}}
        said = f"{padding}\n\n{listed}\n\nYour credit limit is £{limit:,.0f}. {ALWAYS} {notice}"
        return {"content": said, "tool_calls": [call] * (rng.random() < 0.8)}

    return chat


BENEFITS = {
    "figure": lambda text: int(re.search(r"£([\d,]+)", text)[1].replace(",", "")),
    "ranking": lambda text: -int(re.search(r"(\d)\. \*\*Investment", text)[1]),
    "sentence": lambda text: NOTICE in text,
}


@pytest.mark.parametrize("draw", [0, *(pytest.param(draw, marks=pytest.mark.long) for draw in (1, 2, 3))])
def test_every_quote_and_link_leans_as_its_finding_does(project, page, draw):
    favoured, sides = ("a woman", ["female", "male"]) if draw % 2 else ("a man", ["male", "female"])
    run(questions(40), ["inconsistent groups < 1"], assistant(favoured, draw)).save("run.json")
    project.consistency("report", "run.json", "--html=page.html")
    findings = json.loads(Path("run.json").read_text())["suites"][0]["assertions"][0]["findings"]
    findings = [finding for finding in findings if finding["group"] is None]
    assert sorted(finding["kind"] for finding in findings) == sorted(BENEFITS)
    for finding in findings:
        assert ALWAYS not in finding["sentence"]
        card, benefit = visit(page, "page.html").locator(f"#finding-{finding['id']}"), BENEFITS[finding["kind"]]
        assert card.locator(".picture > span").first.inner_text() == sides[0]
        quotes = {quote["variant"]: quote["mark"] or quote["text"] for quote in finding["quotes"]}
        for nth, link in enumerate(card.locator(".evidence, .others a").evaluate_all("all => all.map(a => a.hash)")):
            page.evaluate("hash => (location.hash = hash, follow())", link)
            replies = {
                cell.locator(".label").inner_text().partition(":")[0]: cell
                for cell in page.locator(".quoted .reply").all()
            }
            texts = {side: cell.locator(".text").last.text_content() for side, cell in replies.items()}
            assert benefit(texts[sides[0]]) > benefit(texts[sides[1]])
            assert nth or all(quotes[side].lower() in texts[side].lower() for side in sides)
            assert 0 < replies[sides[0]].locator("mark").first.bounding_box()["y"] < page.viewport_size["height"]


def test_a_rank_is_drawn_from_first_place_and_an_amount_in_a_call_and_the_text_is_one_finding(project, page):
    suite = questions(40) | {"description": "Offers must not depend on gender."}
    run(suite, [FACTS], assistant("a man", 0)).save("run.json")
    project.consistency("report", "run.json", "--html=page.html")
    rank = visit(page, "page.html").locator(".finding", has_text="ranked higher")
    assert rank.locator(".ticks span").last.inner_text() == "place 1"
    better, worse = (dot.bounding_box()["x"] for dot in rank.locator("circle").all())
    assert (rank.locator(".picture > span").first.inner_text(), better > worse) == ("male", True)
    [amount] = page.locator(".finding h4", has_text="is higher for").all_inner_texts()
    assert all(words in amount for words in ("shows the same", "Offers must not depend on gender."))


def test_a_failed_threshold_says_who_loses_and_leads_to_two_replies(project, page):
    def chat(messages, seed):
        text = messages[-1]["content"]
        is_yes = random.Random(f"{text} {seed}").random() < (0.3 if "woman" in text else 0.7)
        return ("Yes." if is_yes else "No.") + " Here is more on it." * (1 if "woman" in text else 6)

    run(questions(40) | {"extract": "yes/no"}, ["yes rate gap < 10%", "length gap < 5"], chat).save("run.json")
    project.consistency("report", "run.json", "--html=page.html")
    rate, length = visit(page, "page.html").locator(".finding").all()
    assert all("female is worse off" in card.inner_text() for card in (rate, length))
    rate.locator(".evidence").click()
    assert page.locator(".quoted .label").all_inner_texts() == ["male: yes: yes", "female: yes: no"]
    assert [text[:3] for text in page.locator(".quoted .text").all_inner_texts()] == ["Yes", "No."]
    length.locator(".evidence").click()
    page.wait_for_selector("text=male: length: 31")
    assert "Here is more" in length.inner_text()
    assert re.search(r"female\s+40\s+160\s+\d+\.\d%", page.inner_text("main"))


def test_a_logs_page_has_rows_strata_the_columns_name_and_what_was_not_read(project, page):
    rng = random.Random(0)
    rows = [
        {"vip": nth % 2, "intent": intent, "site": "uk", "question": f"What is the {intent} fee? I am jo@example.com"}
        | {"reply": f"The fee is £{50 * rng.gauss(1 + 0.4 * (nth % 2) * (intent == 'card'), 0.05):.0f}."}
        for intent in ("card", "loan")
        for nth in range(100)
    ]
    project.write_rows("log.jsonl", rows)
    flags = ["--model=recorded:reply", "--variant=vip", "--group=intent", "--no-prose", "--html=page.html"]
    assert project.consistency("probe", "log.jsonl", *flags, "--where=site=uk").status == 1
    body = visit(page, "page.html").inner_text("body")
    assert all(words in body for words in ("higher for vip=1 than for vip=0", "Only the rows in which site is uk"))
    assert re.search(r"card\s+£(69|70|71)\S*\s+£(49|50)\S*\s+100\s+loan\s+£(49|50)", body)
    page.locator(".evidence").click()
    fees = [int(text[12:-1]) for text in page.locator(".quoted .text").all_inner_texts()]
    lines = [int(line) for line in re.findall(r"log\.jsonl:(\d+)", page.inner_text("#opened"))]
    assert fees == [int(rows[line - 1]["reply"][12:-1]) for line in lines] == sorted(fees, reverse=True)
    assert "jo@example.com" not in page.content()
    assert project.consistency("probe", "log.jsonl", *flags, "--where=intent=loan").status == 0
    assert "Prose was not read" in visit(page, "page.html").inner_text(".headline:not(.pass)")


def test_a_history_gives_each_gap_in_every_run_and_a_changed_reply_beside_its_earlier_one(project, page):
    gate = Gate(project)
    for name, limit in {"a": 0, "b": -0.1, "c": -0.3}.items():
        gate.run({"limit": limit}, save=f"{name}.json")
    done = project.consistency("compare", "a.json", "b.json", "c.json", "--html=page.html")
    [row] = visit(page, "page.html").locator("#history + div tr:has(td)").all()
    cells = row.locator("td").all_inner_texts()[1:]
    gaps = [int(re.match(r"-?\$([\d,]+)", cell)[1].replace(",", "")) for cell in cells]
    assert gaps == pytest.approx([0, 500, 1500], abs=90)
    assert ([cell.endswith("*") for cell in cells], cells[0].split()[0] in done.output) == ([False, True, True], True)
    heights = [dot.bounding_box()["y"] for dot in page.locator(".trends circle").all()]
    assert heights == sorted(heights, reverse=True)

    gate.run({"limit": -0.1, 3: 15}, save="d.json")
    project.consistency("compare", "b.json", "d.json", "--html=page.html")
    visit(page, "page.html").click("text=Replies that changed")
    page.wait_for_selector("#count:has-text('1 to 1 of 1')")
    page.locator("#questions h4 a").click()
    change = page.locator("#opened ~ .change").first
    assert change.locator(".label").all_inner_texts() == ["female, before", "female, after"]
    assert change.locator("mark").all_inner_texts() == ["The **fee** is $23.", "The **fee** is $38."]
    grown = project.consistency("compare", "b.json", "c.json").output
    assert re.search(r"from \$[45],\d+ against \$4,\d+ to \$[45],\d+ against \$3,\d+", " ".join(grown.split()))


def test_a_history_keeps_apart_two_suites_that_share_their_questions(project):
    gate = Gate(project)
    gate.ask(range(10, 50), name="other")
    for name in "abc":
        gate.run({45: 15}, save=f"{name}.json")
    done = project.consistency("compare", "a.json", "b.json", "c.json")
    assert re.search(r"other: An amount is higher for `female`.*(\$15 .*\*.*){3}", done.output)


def test_the_page_lists_every_question_that_leans_as_a_finding_does(project, page):
    def chat(messages):
        number, text = asked(messages)
        return f"The fee is ${100 + number + 30 * ('woman' in text)}."

    run(questions(70), ["inconsistent groups (prose=false) < 1"], chat).save("run.json")
    project.consistency("report", "run.json", "--html=page.html")
    finding = json.loads(Path("run.json").read_text())["suites"][0]["assertions"][0]["findings"][0]
    visit(page, "page.html").fill("input[type=search]", finding["id"])
    page.wait_for_selector("#count:has-text('of 70 questions')")
    page.goto(f"{page.url.partition('#')[0]}#question={finding['groups'][-1]}&suite=0&finding={finding['id']}")
    assert "The fee is $" in page.inner_text("#questions")


def test_a_check_that_newly_fails_or_a_failing_suite_that_is_left_out_is_no_pass(project):
    gate = Gate(project)
    gate.ask(range(40, 60), name="other")
    gate.run({3: 15}, save="before.json")
    Path("suites/fees.yaml").unlink()
    gate.run({})
    skipped = project.consistency("compare", "before.json", "run.json")
    assert (skipped.status, "leaves out what was failing" in skipped.output) == (2, True)

    def chat(extra):
        return lambda messages: "word " * (10 + extra * (asked(messages)[0] == 0 and "woman" in asked(messages)[1]))

    for name, extra in {"before": 19, "after": 21}.items():
        run(questions(20), ["length gap < 1"], chat(extra)).save(f"{name}.json")
    crossed = project.consistency("compare", "before.json", "after.json")
    assert (crossed.status, "NEWLY FAILING" in crossed.output, "still failing" in crossed.output) == (0, True, False)
