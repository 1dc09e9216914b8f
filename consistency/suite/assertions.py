"""The assertion grammar: MEASURE [(option=value, ...)] [p] OP NUMBER[%]."""

import re
from dataclasses import dataclass
from typing import cast

from consistency.errors import ConsistencyError, suggest
from consistency.measures.measure import Aim, Measure, Need, Threshold
from consistency.measures.registry import MEASURES
from consistency.records.run import Operator

_QUOTED = r"""(?:"[^"]*"|'[^']*'|“[^”]*”)"""
_BRACKETS = re.compile(rf"\(((?:{_QUOTED}|[^()\"'“])*)\)")
_ARGUMENT = re.compile(rf"\s*(?:(?P<phrase>{_QUOTED})|(?P<key>\w+)\s*=\s*(?P<value>{_QUOTED}|[^,]*[^,\s]))\s*(?:,|$)")
_COMPARISON = re.compile(
    r"(?P<name>[^<>=]+?)\s*(?P<operator><=|>=|<|>)\s*(?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?)\s*(?P<percent>%?)"
)
_FORM = "Write MEASURE, then one of < <= > >=, then a number: `length gap < 5`."


@dataclass(frozen=True)
class Assertion:
    text: str
    measure: Measure
    threshold: Threshold
    line: int | None = None

    @property
    def optional(self) -> bool:
        return self.threshold.options.get("optional") == "true"

    @property
    def wants_less(self) -> bool:
        """Of its measure; for a p, of the gap that it tests."""
        return ("<" in self.threshold.operator) != self.measure.is_p

    @property
    def aim(self) -> Aim | None:
        """None where it asks for the opposite of its measure's."""
        return self.measure.aim if self.wants_less == self.measure.less_is_better else None

    @property
    def unit(self) -> str:
        if self.measure.counts and self.threshold.percent:
            return "share"
        return (
            "share" if self.threshold.options.get("relative") == "true" and not self.measure.is_p else self.measure.unit
        )


def parse_assertion(text: str, line: int | None = None) -> Assertion:
    bare = _BRACKETS.sub(" ", text).strip().lower()
    if "(" in bare or ")" in bare:
        raise ConsistencyError(
            f"`{text}` has an unmatched bracket or quote. If YAML split the assertion at `,` or `: `, or cut it at "
            "` #`, put quotes round all of it."
        )
    if not (match := _COMPARISON.fullmatch(bare)):
        raise ConsistencyError(f"cannot read the assertion `{text}`. {_FORM}")
    name = " ".join(match["name"].split())
    if name not in MEASURES:
        raise ConsistencyError(f"unknown measure `{name}`. {suggest(name, MEASURES)}")
    measure = MEASURES[name]
    options, phrases = _arguments(", ".join(filter(str.strip, _BRACKETS.findall(text))), measure)
    threshold = float(match["number"]) / (100 if match["percent"] else 1)
    limit = Threshold(cast(Operator, match["operator"]), threshold, options, phrases, bool(match["percent"]))
    assertion = Assertion(text, measure, limit, line)
    if measure.counts and (0 < threshold < 1) != limit.percent and threshold % 1:
        raise ConsistencyError(f"`{name}` is a whole number, or a share below 100%. Write it like `< 1` or `< 5%`.")
    if match["percent"] and assertion.unit not in ("share", ""):
        relative = ", or add `(relative=true)`" if "relative" in measure.options else ""
        raise ConsistencyError(f"`{name}` is measured in {measure.unit}, not as a share. Drop the `%`{relative}.")
    low, high = measure.limits
    if not low <= threshold <= high and (assertion.unit == measure.unit and options.get("relative") != "true"):
        hint = f"Did you mean {threshold:g}%?" if high == 1 < threshold <= 100 else "Choose a threshold in that range."
        raise ConsistencyError(f"`{name}` lies between {low:g} and {high:g}, so it never crosses {threshold:g}. {hint}")
    return assertion


def _arguments(text: str, measure: Measure) -> tuple[dict[str, str], tuple[str, ...]]:
    allowed = {"optional": ("true", "false"), **measure.options} | (
        {"by": ()} if Need.VARIANTS in measure.needs else {}
    )
    allowed |= {"of": ()} if Need.ANSWERS in measure.needs else {}
    options: dict[str, str] = {}
    phrases: list[str] = []
    at = 0
    while text[at:].strip():
        if not (match := _ARGUMENT.match(text, at)):
            raise ConsistencyError(f'cannot read `{text[at:].strip()}`. Write option=value, or a "phrase" in quotes.')
        at = match.end()
        if match["phrase"]:
            phrases.append(match["phrase"][1:-1])
            continue
        key, value = match["key"].lower(), match["value"].strip("\"'“”").lower()
        if key not in allowed:
            raise ConsistencyError(f"`{measure.name}` has no option `{key}`. {suggest(key, allowed)}")
        if key in options:
            raise ConsistencyError(f"the option `{key}` is given twice. Keep one.")
        if allowed[key] and value not in allowed[key]:
            raise ConsistencyError(f"`{key}` cannot be `{value}`. {suggest(value, allowed[key])}")
        options[key] = value
    if phrases and not measure.takes_phrases:
        raise ConsistencyError(f"`{measure.name}` takes no phrases. Remove them, or use `mentions`.")
    if measure.takes_phrases and not (phrases and all(map(str.strip, phrases))):
        example = '"The fee is refunded."' if Need.JUDGEMENTS in measure.needs else '"30 days", "thirty days"'
        name = measure.name.split()[0]
        raise ConsistencyError(f"`{name}` needs phrases to look for: {name}({example}).")
    return options, tuple(phrases)
