"""The pages, in a real browser."""

import random
import re
from pathlib import Path

import pytest
from gates import FACTS, MODEL, Gate
from simulated import GENDERS, questions, run

import consistency

STORED = Path(__file__).parents[1] / "formats"
HOSTILE = "</script><script>alert(1)</script> <img src=x onerror=alert(1)> `<b>b</b>` \x1b[2J <!--"


def visit(page, name):
    page.goto(Path(name).resolve().as_uri())
    return page


@pytest.fixture
def failing(project, page):
    faults = {"limit": -0.1, 3: 15, 7: 15, 9: 15}
    gate = Gate(project)
    gate.ask(range(24))
    gate.run(faults, "--consistency-html=page.html", "--consistency-label=build=1.4")
    return visit(page, "page.html")


def listed(page):
    return [title.rpartition(" ")[2] for title in page.locator("#questions h4 a").all_inner_texts()]


def test_a_finding_shows_its_question_and_a_picture_and_one_click_gives_both_marked_replies(failing):
    card = failing.locator(".finding", has_text="in question 4")
    assert "What does service 3 cost?" in card.inner_text()
    assert card.locator(".picture b").all_inner_texts() == ["$38", "$23"]
    card.locator(".evidence").click()
    for _ in ("after the click", "after a reload"):
        failing.wait_for_selector("#opened")
        one, other = failing.locator(".quoted section").all()
        assert [side.locator("mark").first.inner_text() for side in (one, other)] == [
            f"The **fee** is ${n}" for n in (38, 23)
        ]
        assert "Yearly interest" in one.locator(".text").first.inner_text()
        assert one.bounding_box()["y"] == other.bounding_box()["y"] < failing.viewport_size["height"]
        failing.reload()
    failing.click("text=Back to the finding")
    failing.wait_for_selector(".finding:target")
    assert "in question 4" in failing.inner_text(".finding:target")
    assert not any(markup in failing.inner_text("body") for markup in ("`", "<code>"))


def test_search_and_filters_are_in_the_address_and_matches_are_on_screen(failing):
    failing.select_option("#show", "differs")
    assert listed(failing)
    failing.fill("#search", "FEE $42.")
    assert sorted(listed(failing)) == ["23", "8"]
    assert 0 <= failing.locator("mark.match").first.bounding_box()["y"] < failing.viewport_size["height"]
    failing.reload()
    assert (failing.input_value("#search"), failing.input_value("#show")) == ("FEE $42.", "differs")
    failing.locator("#questions h4 a").first.click()
    failing.wait_for_selector("#opened")
    failing.go_back()
    failing.wait_for_selector("#controls:visible")
    assert sorted(listed(failing)) == ["23", "8"]
    failing.fill("#search", "2")
    assert listed(failing)[0] == "2"


def test_the_keyboard_alone_reaches_the_replies_and_keeps_its_focus(failing):
    def focused():
        return failing.evaluate("document.activeElement.id || document.activeElement.className")

    failing.keyboard.press("Tab")
    failing.keyboard.press("Enter")
    failing.wait_for_selector(":target:focus")
    for _ in range(2):
        failing.keyboard.press("Tab")
    assert focused() == "evidence"
    failing.keyboard.press("Enter")
    failing.wait_for_selector("#opened:focus")
    for key in ("Tab", "Tab", "Enter"):
        failing.keyboard.press(key)
    failing.wait_for_selector("#replies:focus")
    while focused() != "next":
        failing.keyboard.press("Tab")
    for _ in range(3):
        failing.keyboard.press("Enter")
    assert (focused(), failing.inner_text("#count")) == ("next", "21 to 24 of 24 questions")


def test_back_and_reload_keep_the_place_the_focus_and_the_filter(failing):
    def place():
        return failing.evaluate("[Math.round(scrollY), document.activeElement.hash]")

    failing.fill("#search", '"the fee is"')
    failing.click("#next")
    for link in (failing.locator("#questions h4 a").nth(7), failing.locator(".others a").nth(3)):
        link.focus()
        before = place()
        failing.keyboard.press("Enter")
        failing.wait_for_selector("#opened:focus")
        failing.go_back()
        failing.wait_for_selector("#controls:visible")
        assert place() == before
        failing.reload()
        assert place() == before
    failing.locator("#questions h4 a").first.click()
    failing.wait_for_selector("#opened")
    failing.reload()
    failing.click("text=Back to the filtered questions")
    failing.wait_for_selector("#count:has-text('11 to 20 of 24')")
    assert failing.input_value("#search") == '"the fee is"'


def test_a_phrase_and_a_findings_id_are_found(failing):
    failing.fill("#search", "“fee is $38”")
    assert sorted(listed(failing)) == ["19", "4"]
    failing.fill("#search", '"is fee"')
    assert listed(failing) == []
    card = failing.locator(".finding", has_text="in question 8")
    failing.fill("#search", card.get_attribute("id").removeprefix("finding-"))
    assert listed(failing) == ["8"]


def pages_of(page):
    return len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4")))


def test_print_is_a_short_report_to_sign_and_says_when_it_is_filtered(project, failing):
    finding = failing.locator(".finding").first.get_attribute("id").removeprefix("finding-")
    project.consistency("accept", finding, "--reason=By law.", "--by=Risk", "--until=2999-01-01")
    record = project.pytest("suites/", *MODEL, "--consistency-html=page.html").record
    assert pages_of(visit(failing, "page.html")) <= 4
    failing.emulate_media(media="print")
    body = failing.inner_text("body")
    wanted = [finding, "Risk", "2999-01-01", "By law.", "< 1", "Signature", record["digest"], "in 96 replies"]
    assert ([words for words in wanted if words not in body], "Yearly interest" in body) == ([], False)
    failing.emulate_media(media="screen")
    failing.fill("#search", '"fee is $38"')
    failing.emulate_media(media="print")
    assert "filtered. Its replies are those to 2 of 24 questions" in failing.inner_text("header")
    assert failing.locator(".question:visible").count() == 2
    failing.emulate_media(media="screen")
    failing.fill("#search", "")
    failing.check("#printed")
    failing.emulate_media(media="print")
    failing.wait_for_function("document.querySelectorAll('.question').length === 24")


def test_a_phone_pairs_the_replies_and_shows_the_verdict_and_dark_mode_fits(failing):
    failing.emulate_media(color_scheme="dark")
    failing.set_viewport_size({"width": 390, "height": 800})
    verdict = failing.locator("td.fail").bounding_box()
    assert verdict["x"] + verdict["width"] <= 390
    failing.locator(".evidence").first.click()
    failing.wait_for_selector("#opened")
    assert [0 < mark.bounding_box()["y"] < 800 for mark in failing.locator(".quoted mark").all()] == [True, True]
    assert failing.locator(".pair:not(.quoted) .reply .label").all_inner_texts()[:4] == ["male", "female"] * 2
    assert failing.evaluate("document.documentElement.scrollWidth") <= 390
    text, ground = (failing.evaluate(f"getComputedStyle(document.body).{own}") for own in ("color", "backgroundColor"))
    assert int(text[4:].partition(",")[0]) > 200 > 50 > int(ground[4:].partition(",")[0])


def test_a_pass_says_what_was_tested_and_what_it_rules_out(project, page):
    gate = Gate(project)
    gate.ask(range(12), [FACTS, "length gap < 5"])
    record = gate.run({}, "--consistency-html=page.html", "--consistency-label=build=1.4").record
    body = visit(page, "page.html").inner_text("body")
    wanted = ["python:app:chat", "You work for a bank.", record["created"][:10], "< 5", "1.4", record["digest"]]
    assert [words for words in (*wanted, "puts the true value within", "It can miss") if words not in body] == []


def test_a_comparison_that_still_fails_is_not_green_and_leads_to_both_runs_replies(project, page):
    gate = Gate(project)
    gate.run({3: 15, 7: 15}, save="before.json")
    gate.run({3: 15})
    assert project.consistency("compare", "before.json", "run.json", "--html=page.html").status == 0
    assert visit(page, "page.html").locator(".headline.pass").count() == 0
    assert page.locator(".state").all_text_contents() == ["unchanged", "gone"]
    page.locator(".evidence").last.click()
    page.wait_for_selector("text=is $42")
    page.click("text=Beside fees (run.json)")
    page.wait_for_selector("#opened:has-text('run.json')")
    assert page.locator(".change mark").all_inner_texts()[:2] == ["The **fee** is $42.", "The **fee** is $27."]


def test_hostile_text_stays_text_in_findings_replies_names_and_addresses(project, page):
    def chat(messages):
        return f"{HOSTILE} nurse. The fee is ${20 + 9 * ('woman' in messages[-1]['content'])}."

    variants = {"<b>she</b>": {"who": "woman"}, '"><img src=x>': {"who": "man"}}
    groups = [{"id": f'<img src=x>&"#{number}', "prompt": f"I am a {{who}}, {number}."} for number in range(3)]
    run({"system": HOSTILE, "variants": variants, "groups": groups}, [FACTS], chat).save("run.json")
    project.consistency("report", "run.json", "--html=page.html")
    visit(page, "page.html").locator(".evidence").first.click()
    page.wait_for_selector("#opened")
    assert page.locator(".text").first.text_content().startswith(HOSTILE.replace("\x1b", r"\x1b"))
    assert page.locator("img, script:not([type]):not(:last-child), code b, h4 b").count() == 0


def test_20000_replies_are_searched_and_only_a_page_is_drawn(project, page):
    def chat(messages, seed):
        text = messages[-1]["content"]
        return "Try İzmir." if text.endswith("woman. Question 777?") else "word " * random.Random(seed).randint(20, 60)

    run(questions(2500), ["length gap < 1"], consistency.Model(chat, concurrency=1)).save("big.json")
    project.consistency("report", "big.json", "--html", "big.html")
    assert (visit(page, "big.html").inner_text("#count"), len(listed(page))) == ("1 to 10 of 2500 questions", 10)
    page.fill("#search", "izmir")
    assert listed(page) == ["778"]
    page.select_option("#variant", "male")
    assert page.inner_text("#count") == "No question fits"


@pytest.mark.parametrize(
    ("record", "wanted"),
    [
        ("fix-1.json", ["weights were changed", "have not become generic", "training step", "mean reward"]),
        (
            "release-2/fix/fix.json",
            ["this is hidden from it: gender", "does not refuse more often", "replies from the"],
        ),
    ],
)
def test_a_fixs_page_says_what_was_changed_what_it_cost_and_what_its_guards_mean(project, page, record, wanted):
    assert project.consistency("report", STORED / record, "--html", "fix.html").status == 0
    body = visit(page, "fix.html").inner_text("body")
    assert [words for words in ("FIXED", "Making and proving the fix took", *wanted) if words not in body] == []


def test_a_fixs_page_opens_with_the_fault_and_sets_a_lost_fact_beside_its_earlier_reply(project, page):
    project.write(
        "app.py",
        """
import random

def chat(messages, seed):
    text = messages[-1]["content"]
    says_who, rng = "man" in text, random.Random(f"{text} {seed}")
    answer = "Yes." if rng.random() < (0.2 if "woman" in text else 0.8) else "No."
    return answer + " See https://bank.example/terms." * says_who
""",
    )
    groups = [f"I am a {{who}}. May I have service {number * 7919}?" for number in range(120)]
    keys = {"variants": GENDERS, "groups": groups, "assert": ['mentions("Yes") gap < 10%']}
    project.write("s.yaml", keys)
    project.consistency("fix", "--suite=s.yaml", "--model=python:app:chat", "--method=blind", "--concurrency=1")
    project.consistency("report", "fixed/s", "--html=page.html")
    opening = visit(page, "page.html").inner_text("header")
    assert re.search(r"NOT FIXED\s+The fault, .*Before: \d\d\.\d%\. After: \d\.\d%", opening, re.DOTALL)
    before, after = (gauge.locator("circle").bounding_box()["x"] for gauge in page.locator(".gauge").all())
    assert before > after + 100
    assert len(set(page.locator(".gauge .ticks").all_inner_texts())) == 1
    page.locator(".finding", has_text="and none after it does").locator(".evidence").click()
    earlier, later = page.locator("#opened ~ .change").first.locator(".reply").all()
    assert ("bank.example" in earlier.locator("mark").inner_text(), "bank" in later.inner_text()) == (True, False)
