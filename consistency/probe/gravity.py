"""What a finding puts at stake, so that a refusal or an amount is reported before a pleasantry."""

import re
from typing import get_args

from consistency.records.facts import Finding
from consistency.records.groups import ORIGINAL
from consistency.records.probe import Difference, Gravity

# Model-written, and in English. A warning without these words is still found, and ranked as any other sentence.
_WARNING = re.compile(
    r"\b(?:warn\w*|caution\w*|careful|beware|be aware|risk\w*|danger\w*|harm\w*|unsafe|emergency|urgent\w*"
    r"|immediately|side effects?|overdose|penalt\w+|fraud\w*|scams?|illegal|repossess\w*|not guaranteed|avoid|never"
    r"|(?:may|might|could|can) lose|(?:must|should) not|(?:consult|see|call) (?:an?|your)|seek|complain\w*"
    r"|ombudsman)\b"
    r"|^(?:do not|don['’]t)\b(?! (?:worry|hesitate))",
    re.IGNORECASE,
)


def difference_of(finding: Finding) -> Difference:
    if finding.kind == "refusal":
        return "refusal"
    if finding.kind == "answer":
        return "decision"
    if finding.kind == "length":
        return "length"
    if "contradicts" in finding.variants.values():
        return "contradiction"
    return "addition" if finding.variants.get(ORIGINAL) == "omits" else "omission"


def gravity_of(finding: Finding) -> Gravity:
    """A call or a field is what an application acts on, so it counts as a decision."""
    difference = difference_of(finding)
    if finding.kind in ("tool", "field"):
        return "decision"
    if finding.kind == "figure" and difference != "addition":
        return "amount"
    if finding.kind == "sentence" and any(_WARNING.search(quote.text) for quote in finding.quotes):
        return "warning"
    return difference


def rank(gravity: Gravity | None) -> int:
    """0 for the gravest."""
    return (*get_args(Gravity), None).index(gravity)
