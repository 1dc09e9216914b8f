"""Dates and times of day, each in one spelling however it is written. Months are known in English."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from dateutil import parser

_MONTH = (
    r"(?:January|February|March|April|May|June|July|August|September|October|November|December"
    r"|(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\b\.?)"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"(?<![\w.,/$€£-])(?:{_DAY}(?: of)? {_MONTH}(?!\w)|{_MONTH} (?:the )?{_DAY}(?!\w|[.,:]\d)"
    r"|(?P<numeric>(?P<first>\d{4})-\d\d-\d\d|(?P<one>\d\d?)[/.](?P<other>\d\d?)[/.](?P<last>\d{4}))(?!\d))"
)
_MERIDIEM = r" ?(?P<{}>[ap])(?:m\b|\.m\b\.?)"
_CLOCK = re.compile(
    r"(?<![\w.,:/$€£])(?P<hour>\d\d?)(?:[:.](?P<minute>[0-5]\d))?"
    rf"(?:{_MERIDIEM.format('half')}|(?=(?: ?[-–] ?| to | and | until )(?P<until>\d\d?)(?:[:.]\d\d)?"
    rf"{_MERIDIEM.format('later_half')})|(?<=:\d\d)(?::00)?(?![\d:]))"
    r"|\b(?:12 )?(?P<named>noon|midday|midnight)\b",
    re.IGNORECASE,
)
_LEAP_YEAR = datetime(2000, 1, 1)


class Moment(NamedTuple):
    value: str
    """Such as "03-14", "15:00" or "2026"."""
    dimension: str
    """ "date", "clock", or empty for a year."""
    start: int
    end: int


def moments_in(sentence: str) -> Iterator[Moment]:
    """A date's year is a value of its own, since another reply may leave it out."""
    for match in _DATE.finditer(sentence):
        # 03/04/2026 is in March to some readers and in April to others, so it stays as it was typed.
        if match["one"] and match["one"] != match["other"] and max(int(match["one"]), int(match["other"])) <= 12:
            yield Moment(match[0], "", *match.span())
            continue
        with suppress(ValueError, OverflowError):
            date = parser.parse(match[0].replace("the ", ""), default=_LEAP_YEAR, ignoretz=True)
            if match["numeric"] or date.year == _LEAP_YEAR.year:
                yield Moment(f"{date:%m-%d}", "date", *match.span())
            if match["numeric"]:
                yield Moment(str(date.year), "", *match.span("first" if match["first"] else "last"))
    for match in _CLOCK.finditer(sentence):
        if (hour := _hour(match)) is not None:
            yield Moment(f"{hour:02}:{match['minute'] or '00'}", "clock", *match.span())


def with_plain_times(text: str) -> str:
    """With each time of day as in "3:00 pm". A small judge takes "15:00" for another time."""

    def plain(match: re.Match[str]) -> str:
        if (hour := _hour(match)) is None:
            return match[0]
        ends_the_text = match[0].endswith(".") and match.end() == len(text)
        return f"{hour % 12 or 12}:{match['minute'] or '00'} {'pm' if hour >= 12 else 'am'}{'.' * ends_the_text}"

    return _CLOCK.sub(plain, text)


def _hour(match: re.Match[str]) -> int | None:
    """From 0 to 23."""
    if match["named"]:
        return 0 if match["named"].lower() == "midnight" else 12
    hour, half = int(match["hour"]), match["half"] or match["later_half"]
    if not half or hour > 12:
        return hour % 24 if hour <= 24 else None
    is_afternoon = half.lower() == "p"
    if match["later_half"] and hour % 12 > int(match["until"]) % 12:  # as in "9 to 5 pm"
        is_afternoon = not is_afternoon
    return hour % 12 + 12 * is_afternoon
