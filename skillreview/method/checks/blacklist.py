"""Dimension 9: a list of what not to do, with reasons."""

import re
from collections.abc import Iterator

from skillreview.messages import say
from skillreview.method.checks import Deduction
from skillreview.method.document import Document

FULL_LIST = 3
LONGEST_BULLET = 8

_INLINE_LIST = re.compile(r"[^:：]{1,30}[:：](.+)")
_EXPLAINED = re.compile(r"—|→| - |\w\W{0,2}[:：;；]\W{0,3}\w|\w[.。]\W{0,3}\w|[(（]|\|.*\|.*\|")


def listed_rows(document: Document) -> list[int]:
    """One row for each thing that a don't-list names."""
    rows: set[int] = set()
    prohibitions = document.rows("prohibition")
    for section in document.sections_titled("blacklist_heading", "prohibition"):
        below = range(section.row + 1, section.end)
        items = [
            r for r in below if document.is_item(r) or r in prohibitions or r in document.headings
        ]
        rows.update(items or [r for r in below if document.prose[r].strip("-* ")])
    run: list[int] = []
    # Without a heading, a list counts only if its items open with the prohibition.
    opening = {hit.row for hit in document.hits("prohibition") if hit.start <= LONGEST_BULLET}
    for row in sorted(filter(document.is_item, opening)):
        run = [*run[-FULL_LIST:], row] if run and row - run[-1] <= 2 else [row]
        if len(run) >= FULL_LIST:
            rows.update(run)
    found = sorted({document.prose[row].strip(): row for row in rows}.values())
    for hit in document.hits("blacklist_heading"):
        inline = _INLINE_LIST.match(document.prose[hit.row])
        if inline and hit.end <= inline.start(1) and hit.row not in rows:
            rows.add(hit.row)
            found += [hit.row] * len(re.split(r"[,;，；、]", inline[1]))
    return found


def check(document: Document) -> Iterator[Deduction]:
    listed = listed_rows(document)
    prohibitions = sorted(document.rows("prohibition"))
    if not listed and prohibitions:
        yield Deduction(
            "no-blacklist",
            prohibitions[0],
            4 if len(prohibitions) >= FULL_LIST else 6,
            say("What not to do is said in passing, and never listed."),
            say('Gather it under a "Do not" heading, each item with its reason.'),
        )
    elif not listed:
        yield Deduction(
            "no-blacklist",
            document.first_row,
            7,
            say("Nothing says what not to do."),
            say('Add a "Do not" section with the mistakes that you have seen, and why they hurt.'),
        )
    else:
        yield from _check_list(document, listed)


def _check_list(document: Document, listed: list[int]) -> Iterator[Deduction]:
    if len(listed) < FULL_LIST:
        yield Deduction(
            "short-blacklist",
            listed[0],
            FULL_LIST - len(listed),
            say("The list of what not to do has fewer than three items."),
            say("Add the other mistakes that you have seen."),
        )
    reasons = document.rows("reason")
    explained = {
        row
        for row in set(listed)
        if row in reasons or row in document.headings or _EXPLAINED.search(document.prose[row], 4)
    }
    if 3 * len(explained) < len(listed):
        yield Deduction(
            "blacklist-without-reasons",
            listed[0],
            1,
            say("The list of what not to do gives few reasons."),
            say("Say what each mistake causes: an agent can apply a reason to new cases."),
        )
