"""Dates as people and spreadsheets spell them. One that could mean two days is never guessed."""

import re
from datetime import UTC, date, datetime
from functools import lru_cache

# Not from `calendar` or `strptime`, whose names follow the locale.
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
_SHORT_MONTHS = [name[:3].lower() for name in _MONTHS]
_MONTH = "(?:" + "|".join([*_MONTHS, "sept", *_SHORT_MONTHS]) + ")"
_YEAR = r"(?:19|20)\d\d"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_ORDINAL = rf"{_DAY}(?:st|nd|rd|th)?"

PATTERN = (
    r"(?<!\d)(?:[12]\d{3}(?:[-/.]\d\d?[-/.]\d\d?| ?年 ?\d\d? ?月 ?\d\d?(?: ?日)?)"
    rf"|{_DAY}[-/.]{_DAY}[-/.]{_YEAR}"
    rf"|{_ORDINAL}[ -]{_MONTH}\.?,?[ -]{_YEAR}"
    rf"|{_MONTH}\.? {_ORDINAL},? {_YEAR})(?:(?<=日)|(?!\d))"
)
DATE = re.compile(PATTERN, re.IGNORECASE | re.ASCII)

_MOMENT = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<date>{PATTERN})"
    r"(?:(?:T|,? ?)(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?)"
    r" ?(?P<half>[ap]m)? ?(?:Z|UTC|GMT)?(?P<offset>[-+]\d\d(?::?\d\d)?)?)?",
    re.IGNORECASE | re.ASCII,
)
_PART = re.compile(rf"(\d+)(?:st|nd|rd|th)?|({_MONTH})", re.IGNORECASE)


def moment(text: str) -> datetime | None:
    """A time with no zone is taken as UTC."""
    found = _MOMENT.fullmatch(" ".join(text.split()))
    if found is None or (day := _iso_day(found["date"])) is None:
        return None
    hour = int(found["hour"] or 0)
    if found["half"] and hour <= 12:
        hour = hour % 12 + 12 * (found["half"].lower() == "pm")
    clock = f"{hour:02}{found['rest'] or ':00'}{found['offset'] or 'Z'}"
    try:
        return datetime.fromisoformat(f"{day}T{clock}").astimezone(UTC)
    except ValueError, OverflowError:
        return None


def spelt_like(model: str, day: date) -> str:
    """Where the model does not show which of day and month comes first, the year does."""
    order = _order(model)
    if order is None or re.match(r"0?(\d+)[-/.]0?\1[-/.]", model):
        return day.isoformat()
    values, fields = {"y": day.year, "m": day.month, "d": day.day}, iter(order)
    is_padded = re.fullmatch(r"[-/.\d]+", model) or re.search(r"(?<!\d)0\d", model)

    def respelt(part: re.Match[str]) -> str:
        value = values[next(fields)]
        if part[2]:
            return _MONTHS[value - 1][: None if part[2].title() in _MONTHS else 3]
        return f"{value:02}" if is_padded else str(value)

    return _PART.sub(respelt, model)


@lru_cache(maxsize=2048)  # a log has many rows a day
def _iso_day(text: str) -> str | None:
    if (order := _order(text)) is None:
        return None
    parts = dict(zip(order, _numbers(text), strict=True))
    return f"{parts['y']}-{parts['m']:02}-{parts['d']:02}"


def _numbers(text: str) -> list[int]:
    return [
        int(digits) if digits else _SHORT_MONTHS.index(name[:3].lower()) + 1
        for digits, name in _PART.findall(text)
    ]


def _order(text: str) -> str | None:
    """Of year, month and day, as "dmy"."""
    if text[:4].isdigit():
        return "ymd"
    if text[0].isalpha():
        return "mdy"
    first, second, _ = _numbers(text)
    if first > 12 or first == second or any(map(str.isalpha, text)):
        return "dmy"
    return "mdy" if second > 12 else None
