"""Keep customers' details out of what is committed or posted: the accepted file, and a pull request's comment."""

import re

_DETAILS = re.compile(
    r"(?<![\w.+-])[\w.+-]+@\w[\w-]*\.[\w.-]*\w"
    r"|\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?\b"
    r"|(?<![$€£₺¥₹\w.,])\d(?:[ -]?\d){7,}(?!\w)"
)
"""An e-mail address, an IBAN, or a number as long as a card's, an account's or a telephone's."""
_A_LABEL = re.compile(r"#?[\w.:/-]{1,40}")


def without_details(text: str) -> str:
    return _DETAILS.sub("[withheld]", text)


def is_a_label(question: str) -> bool:
    """Whether a question's id only names it. One from a data file may be the customer's whole message."""
    return bool(_A_LABEL.fullmatch(question)) and not _DETAILS.search(question)


def for_sharing(text: str, question: str | None = None) -> str:
    """Return the text without such details, and without the id of `question` unless that is a label."""
    if question and not is_a_label(question):
        text = text.replace(f"question {question}", "one question")
    return without_details(text)
