"""Dimension 7: layered, complete and free of filler."""

import re
from collections.abc import Iterator

from skillreview.messages import say
from skillreview.method.checks import Deduction
from skillreview.method.document import Document

THIN_BYTES = 400
UNSECTIONED_BYTES = 1_200
LONG_LINES = 500
LONG_BYTES = 30_000
REPEATED_CHARACTERS = 100
MOST_LISTED = 9

_UNFINISHED = re.compile(
    r"\n[-*> \[(]*+(?:todo|tbd|fixme|待补充|待完善|lorem ipsum)(?:[:：\])]|[ .。]*(?=\n))"
)


def check(document: Document) -> Iterator[Deduction]:
    yield from _check_shape(document)
    yield from _check_completeness(document)
    yield from _check_filler(document)


def _check_shape(document: Document) -> Iterator[Deduction]:
    lines = len(document.lines) - document.first_row - 1
    if document.size < THIN_BYTES:
        yield Deduction(
            "thin-body",
            document.first_row,
            5,
            say("The body is too short to guide an agent."),
            say("Write down the steps, the result and the traps that you know of."),
        )
    elif document.size > UNSECTIONED_BYTES and len(document.headings) < 2:
        yield Deduction(
            "no-sections",
            document.first_row,
            2,
            say("The body has no sections."),
            say("Group it under headings, so that an agent can find the part that it needs."),
        )
    if (excess := max(lines / LONG_LINES, document.size / LONG_BYTES)) > 1:
        yield Deduction(
            "too-long",
            document.first_row,
            min(4, 1 + int(excess)),
            say(
                "The body has %(lines)s lines and %(size)s KB, all loaded on every use.",
                lines=lines,
                size=document.size // 1000,
            ),
            say("Move detail to files in references/, and link to them."),
        )


def _check_completeness(document: Document) -> Iterator[Deduction]:
    if document.code_blocks and document.code_blocks[-1].stop > len(document.lines):
        yield Deduction(
            "unclosed-code-block",
            document.code_blocks[-1].start,
            1,
            say("This code block is never closed."),
            say("Close it. To nest blocks, give the outer one a longer fence."),
        )
    for row in document.whole_prose.rows_matching(_UNFINISHED)[:3]:
        yield Deduction(
            "unfinished",
            row,
            1,
            say("A placeholder stands in for instructions."),
            say("Write the missing part, or remove the line."),
        )
    empty = [
        section.row
        for section in document.headings.values()
        if section.level > 1
        and not document.prose[section.row].endswith((".", "。"))
        and not any(map(str.strip, document.lines[section.row + 1 : section.end]))
    ]
    for row in empty[:3]:
        yield Deduction(
            "empty-section",
            row,
            1,
            say("This heading has nothing below it."),
            say("Write the section, or remove the heading."),
        )


def _check_filler(document: Document) -> Iterator[Deduction]:
    passages = {hit.row: hit for hit in document.hits("filler") if not document.is_quoted(hit)}
    for hit in list(passages.values())[:MOST_LISTED]:
        yield Deduction(
            "filler",
            hit.row,
            1,
            say('"%(phrase)s" is filler.', phrase=document.quote(hit)),
            say("Cut it, and state the point once."),
        )
    first_rows: dict[str, int] = {}
    repeats = [
        (row, first_rows[line])
        for row, line in enumerate(document.prose)
        if len(line) >= REPEATED_CHARACTERS
        and first_rows.setdefault(line, row) != row
        and not line.lstrip().startswith(("|", "["))
    ]
    for row, first_row in repeats[:3]:
        yield Deduction(
            "repeated-passage",
            row,
            1,
            say("This repeats line %(line)s word for word.", line=first_row + 1),
            say("Say it once, and refer to it."),
        )
