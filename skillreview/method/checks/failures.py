"""Dimension 3: what to do when a named thing fails."""

import re
from collections.abc import Iterator
from itertools import takewhile

from skillreview.messages import say
from skillreview.method.checks import Deduction
from skillreview.method.document import Document

_CONDITION = re.compile(
    r"\b(?:if|when|unless|in case|on (?:an? )?(?:failure|error|timeout))\b"
    r"|如果|若|一旦|遇到|假如|时[，,：:则应必]|(?:失败|出错|报错|缺失|不存在|不可用|为空)[时后就]|则|→|->|=>"
    r"|(?:[找查读搜]不到|打不开|连不上)[^。；，]{0,12}(?:就|时|的话)",
    re.ASCII,
)
# "Handle errors appropriately" names neither the failure nor the response.
_EMPTY_RESPONSE = re.compile(
    r"handle (?:it|them|errors?|this) (?:appropriately|gracefully|properly)|妥善处理"
    r"|适当处理|酌情处理"
)
SHORTEST_BRANCH_BYTES = 20
ENOUGH_BRANCHES = 5  # fixed, or cutting a step would raise the score


def _branches(document: Document) -> list[int]:
    """The rows of distinct lines, up to as many as are enough: repeating one earns nothing."""
    lines: dict[str, int] = {}
    for row in _branch_rows(document):
        line = document.prose[row].strip()
        is_long_enough = len(line.encode(errors="replace")) >= SHORTEST_BRANCH_BYTES
        if is_long_enough and not _EMPTY_RESPONSE.search(line):
            lines.setdefault(line, row)
        if len(lines) == ENOUGH_BRANCHES:
            break
    return sorted(lines.values())


def _branch_rows(document: Document) -> Iterator[int]:
    """Those that pair a failure with a response."""
    failures = document.rows("failure")
    yield from (row for row in failures if _CONDITION.search(document.prose[row]))
    for section in document.sections_titled("failure_heading"):
        for row in range(section.row + 1, section.end):
            if row in failures or row in document.headings or document.is_item(row):
                yield row
    # So is each row of a table whose first column is headed "Error".
    for hit in document.hits("failure_heading"):
        line = document.prose[hit.row]
        if (
            line.startswith("|")
            and line.count("|", 0, hit.start) == 1
            and not document.is_item(hit.row)
        ):
            yield from takewhile(document.is_item, range(hit.row + 2, len(document.prose)))


def check(document: Document, steps_row: int) -> Iterator[Deduction]:
    count = len(rows := _branches(document))
    fix = say(
        'Add lines of the form "If X fails, do Y", for the steps that can go wrong. To count, a '
        'line needs a word such as "fails", "missing" or "cannot".'
    )
    if count == 0:
        message = say("The prose never says what to do when something fails.")
        yield Deduction("no-failure-branch", steps_row, 7, message, fix)
    elif count < ENOUGH_BRANCHES:
        message = say(
            "Few failures have a stated response: %(count)s found (at line %(lines)s), and "
            "%(enough)s are enough.",
            lines=", ".join(str(row + 1) for row in rows),
            count=count,
            enough=ENOUGH_BRANCHES,
        )
        yield Deduction("few-failure-branches", steps_row, ENOUGH_BRANCHES - count, message, fix)
