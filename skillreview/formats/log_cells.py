"""Single cells of a results log, as optimisers and people write them."""

import re
import unicodedata
from datetime import datetime
from functools import lru_cache
from typing import Literal, NamedTuple

from skillreview.formats import dates

Dimension = int | str
Risk = Literal["low", "medium", "high"]

DIMENSION_WORDS = ("trigger", "workflow", "output-contract", "template", "anti-pattern")

_DIMENSION_NAMES = {
    1: "frontmatter",
    2: "工作流|workflow[ _-]clarity",
    3: "失败模式|边界条件|failure[ _-]?mode",
    4: "检查点|checkpoint",
    5: "具体性|specificity",
    6: "资源整合|resource",
    7: "架构|architecture",
    8: "实测|measured[ _-]performance",
    9: "反例|黑名单|blacklist",
}
_NAMED = re.compile("|".join(f"({names})" for names in _DIMENSION_NAMES.values()), re.IGNORECASE)
_NUMBERED = re.compile(
    r"(?<![a-z0-9])(?:dim(?:ension)?[ _]?|d|维度)([1-9])(?!\d)((?:\s*[+/,，、]\s*\d(?![\d.]))*)",
    re.IGNORECASE,
)
_BARE_NUMBERS = re.compile(r"[1-9](?:\s*[+/,，、]\s*[1-9])*")
_REMARK = re.compile(r"[(（][^)）]*(?:[)）]|$)")
_TALLY = re.compile(
    r"(?<![\d.-])(\d\d?)\s?[-–:]\s?(\d\d?)(?:\s?[-–:]\s?(\d\d?))?\s*(better|worse|tie|更好|更差)(?![a-z])",
    re.IGNORECASE,
)
_HASH = re.compile(r"[0-9a-f]{6,64}")
_SCORE = re.compile(r"(\d{1,3}(?:[.,]\d+)?(?:[eE]\+0?[0-2])?)(?:\s*/\s*100|分)?")
_SCIENTIFIC = re.compile(r"\d(?:[.,]\d+)?E\+\d+", re.IGNORECASE)
_RESULTS = {
    "pass": {"1", "1.0", "yes", "y", "pass", "passed", "true", "✅", "✓", "✔", "通过"},
    "fail": {"0", "0.0", "no", "n", "fail", "failed", "false", "❌", "✗", "✘", "失败"},
    "pending": {"pending", "待定"},
}


_RISKS: dict[Risk, set[str]] = {
    "low": {"low", "minor", "p3", "低"},
    "medium": {"medium", "med", "moderate", "p2", "中"},
    "high": {"high", "critical", "blocker", "p0", "p1", "高", "严重"},
}
_NUMBER = re.compile(r"[-+]?(?:\d{1,30}(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d\d?)?")


class Tally(NamedTuple):
    better: int
    worse: int
    tie: int


def dimensions(cell: str) -> list[Dimension]:
    cell = cell.strip()
    if cell.lower() in DIMENSION_WORDS:
        return [cell.lower()]
    if _BARE_NUMBERS.fullmatch(cell):
        return sorted({int(digit) for digit in re.findall(r"\d", cell)})
    # A remark in brackets may mention other dimensions.
    cell = _REMARK.sub("", cell) or cell
    return numbered_dimensions(cell) or sorted({m.lastindex or 0 for m in _NAMED.finditer(cell)})


def numbered_dimensions(text: str) -> list[Dimension]:
    items = _NUMBERED.findall(text)
    # "dim3+7+8" lists dimensions in rising order; "dim3+1" says that dimension 3 gained a point.
    if any(re.fullmatch(rf"\s*\+\s*[0-{first}]", rest) for first, rest in items):
        return sorted({int(first) for first, _ in items})
    return sorted({int(digit) for item in items for digit in re.findall(r"[1-9]", "".join(item))})


def tally(text: str) -> Tally | None:
    """The first count belongs to the word: "3-0 worse" means that three judges said worse."""
    match = _TALLY.search(text)
    if match is None:
        return None
    first, second, ties = int(match[1]), int(match[2]), int(match[3] or 0)
    word = match[4].lower()
    if word == "tie":
        # "3-0 tie" is three ties. "2-1 tie" does not say which way the odd vote went.
        if first == second:
            return Tally(first, second, ties) if first + ties else None
        return Tally(0, 0, first) if second == 0 else None
    if first + second + ties == 0:
        return None
    return Tally(second, first, ties) if word in ("worse", "更差") else Tally(first, second, ties)


def hashes(cell: str) -> list[str]:
    parts = re.split(r"[+,\s]+", cell.strip().lower())
    return [part for part in parts if _HASH.fullmatch(part)]


def is_rounded_hash(cell: str) -> bool:
    """A spreadsheet takes a hash such as 836e12 for a number, and saves it as 8.36E+14."""
    return "+" in cell and _SCIENTIFIC.fullmatch(cell) is not None


def score(cell: str) -> float | None:
    match = _SCORE.fullmatch(unicodedata.normalize("NFKC", cell))
    return float(match[1].replace(",", ".")) if match else None


def number(text: str) -> float | None:
    return float(text) if _NUMBER.fullmatch(text := text.strip().removesuffix("%")) else None


def last_number(output: str, threshold: float) -> float | None:
    """What a script printed last. Against a threshold of 1 or less, 85% is 0.85."""
    word = "".join(re.sub("[=:：]", " ", output[-200:]).split()[-1:])
    found = number(word)
    return (
        found / 100 if found is not None and word.endswith("%") and abs(threshold) <= 1 else found
    )


@lru_cache(maxsize=256)
def risk(cell: str) -> Risk | None:
    """A word that we do not know is no reason to go easy on a case."""
    word = cell.strip().lower()
    if word in ("", "-"):
        return None
    return next((name for name, spellings in _RISKS.items() if word in spellings), "high")


def case_type(cell: str) -> str:
    return "capability" if cell.strip().lower() in ("capability", "能力") else "regression"


@lru_cache(maxsize=256)
def result(cell: str) -> str | None:
    word = cell.lower().removesuffix("\ufe0f")
    return next((name for name, spellings in _RESULTS.items() if word in spellings), None)


@lru_cache(maxsize=256)
def time(cell: str) -> datetime | None:
    return dates.moment(cell)


@lru_cache(maxsize=256)
def outcome(status: str) -> str:
    """What an optimiser's word comes to: keep, revert, or nothing that we know."""
    found = re.match(
        r"(keep|kept|accept|保留)|revert|discard|reject|roll.?back|回滚", status, re.IGNORECASE
    )
    return "" if found is None else "keep" if found[1] else "revert"


def tags(dimensions: list[Dimension]) -> str:
    """As " 3  5 ", so that a filter can look for one."""
    return "".join(f" {dimension} " for dimension in dimensions)


@lru_cache(maxsize=256)
def is_dry_run(text: str) -> bool:
    return re.search(r"dry[-_ ]?run", text, re.IGNORECASE) is not None
