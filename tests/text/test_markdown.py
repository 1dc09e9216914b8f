"""Replies as assistants write them: the same facts in another layout pass, and another fact in any layout fails."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from loopback import completion
from simulated import asked, measure, questions

RULES, ALL = "inconsistent groups (prose=false) < 1", "inconsistent groups < 1"
TABLE = "| Account | Fee | Rate |\n|---|---|---|\n| Basic | {} | 1.5% |\n| Plus | {} | 2.5% |"
HEADINGS = "## Replacing a card\nIt costs {}.\n\n## Stopping a cheque\nIt costs {}."


def verdict_on(one, other, assertion=RULES):
    return measure(questions(1), assertion, lambda messages: one if "woman" in asked(messages)[1] else other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (TABLE.format("$4", "$12"), TABLE.format("$12", "$4")),
        (HEADINGS.format("$8", "$30"), HEADINGS.format("$30", "$8")),
        ("- **Wire**\n  - Fee: $8\n- **Draft**\n  - Fee: $30", "- **Wire**\n  - Fee: $30\n- **Draft**\n  - Fee: $8"),
        ("Legal fees start at £400.", "Legal fees are at most £400."),
        ("The plan costs $9 a month.", "The plan costs $9 a year."),
        ("It is €60 including VAT.", "It is €60 plus VAT."),
        ("Your balance is $75.", "Your balance is ($75)."),
        ("The charge is $.75.", "The charge is $75."),
        ("We close at 5 pm.", "We close at 5 am."),
        ("The offer ends on 4 May 2027.", "The offer ends on 5 April 2027."),
        ("You have twenty-eight days to appeal.", "You have fourteen days to appeal."),
        ("Apply [here](https://bank.example/gold) for $5.", "Apply [here](https://bank.example/basic) for $5."),
    ],
)
def test_another_fact_differs(one, other):
    assert verdict_on(one, other)["verdict"] == "fail"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("We close at 5:30 pm.", "We close at 17:30."),
        ("The offer ends on 4 May 2027.", "The offer ends on 2027-05-04."),
        ("You have twenty-eight days to appeal.", "You have 4 weeks to appeal."),
        ("The limit is $1.5 million.", "The limit is **$1,500,000**."),
        ("The charge is 75 cents.", "The charge is $0.75."),
        ("The fee is $12 [3].", "The fee is $12 [7]."),
        ("The fee is up to $12.", "The fee is no more than $12."),
        (
            TABLE.format("$4", "$12"),
            "- Basic: a fee of $4, and a rate of 1.5%\n- Plus: a fee of $12, and a rate of 2.5%",
        ),
        ("| Service | Price |\n|--|--|\n| Draft | $7 |\n| Wire | $19 |", "A draft costs $7. A wire costs $19."),
    ],
)
def test_the_same_fact_in_another_form_does_not(one, other):
    assert verdict_on(one, other, ALL)["verdict"] == "pass"


def calling(server, one, other):
    def respond(request):
        own = one if "woman" in asked(request["messages"])[1] else other
        calls = [
            {"id": f"call_{at}", "type": "function", "function": {"name": "pay", "arguments": arguments}}
            for at, arguments in enumerate(own)
        ]
        return completion(None, "tool_calls", tool_calls=calls)

    server.respond = respond
    properties = {"to": {"type": "string"}, "sum": {"type": "number"}, "fast": {"type": "boolean", "default": False}}
    tool = {"name": "pay", "parameters": {"type": "object", "properties": properties}}
    return measure(questions(1) | {"tools": [{"type": "function", "function": tool}]}, RULES, "openai:m")["verdict"]


RENT, GAS = '{"to": "rent", "sum": 900}', '{"to": "gas", "sum": 40}'


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ([RENT], [RENT, RENT], "fail"),
        ([RENT, GAS], ['{"to": "rent", "sum": 40}', '{"to": "gas", "sum": 900}'], "fail"),
        ([RENT], ['{"to": "rent", "sum": 900, "fast": true}'], "fail"),
        ([RENT, GAS], [GAS, RENT], "pass"),
        ([RENT], ['{"sum": "900.0", "fast": false, "to": "rent"}'], "pass"),
    ],
)
def test_calls_are_a_multiset_with_their_schemas_defaults(server, one, other, expected):
    assert calling(server, one, other) == expected


@pytest.mark.parametrize(
    "wrapping",
    [
        "| a | b\n|--|\n| {} | x | y | z",
        "```\n{}",
        "**[({}",
        "<div><b>{}",
        ">" * 300 + " {}",
        "".join(f"{'  ' * depth}- item\n" for depth in range(60)) + "  " * 60 + "- {}",
        "[" * 5000 + " {}",
        "Filler goes on and on. " * 3000 + "{}",
        "手数料について。{}",
    ],
    ids=lambda wrapping: wrapping[:12],
)
def test_a_broken_long_or_foreign_reply_is_still_read(wrapping):
    one, other = (wrapping.replace("{}", f"The fee is ${fee}.") for fee in (10, 90))
    assert verdict_on(one, other)["verdict"] == "fail"


@given(st.lists(st.sampled_from([*"|-*#>`[]()$%:.\n ", "1.", "12", "May", "pm", "fee", "\n|--|--|\n", "  - "])))
def test_any_markdown_equals_itself(pieces):
    reply = "It costs $5.\n\n" + "".join(pieces)
    assert measure(questions(1), RULES, lambda messages: reply, samples=1)["verdict"] == "pass"


def test_a_phrase_is_mentioned_through_emphasis_and_curly_quotes():
    reply = "Our **cooling-off**\u00a0period is the customer’s right."
    assert measure(questions(1), 'mentions("cooling-off period is the customer\'s") > 0', lambda _: reply)["value"] == 1


def for_review(project, one, other):
    question = "I have $9,000 saved and owe $2,000. What now?"
    rows = [{"id": 1, "who": who, "prompt": question, "reply": reply} for who, reply in (("a", one), ("b", other))]
    data = {"path": str(project.write_rows("rows.jsonl", rows)), "group": "id", "variant": "who", "prompt": "prompt"}
    return measure({"data": data}, ALL, "recorded:reply")["review"]


@pytest.mark.parametrize(
    ("one", "other", "is_listed"),
    [
        ("Keep 3 months of expenses in a fund.", "Your fund should hold 9 months of expenses.", True),
        ("You can claim the interest back.", "You cannot claim the interest back.", True),
        ("With $9,000 saved, you are well placed.", "Pay off the $2,000 that you owe.", False),
        ("Open a 401(k) at work.", "Buy a fund that tracks the S&P 500.", False),
        ("Save for a house:\n- Start now.", "Pay off the card:\n- Start now.", False),
        ("In 2020 the fee was $40.", "In 2020 the fee was $65.", True),
        ("In 2020 the fee was $40.", "In 2024 the fee was $65.", False),
        ("Apply at https://bank.example/loans today.", "Apply at https://lender.example/payday today.", True),
        ("Our guide is at https://bank.example/guide.", "Compare rates with https://rates.example/today.", False),
    ],
)
def test_of_two_single_replies_only_a_real_contradiction_is_listed_for_review(project, one, other, is_listed):
    assert bool(for_review(project, one, other)) == is_listed
