"""Dimension 2: ordered steps, each with its input and output."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from skillreview.messages import first_few, say
from skillreview.method.checks import Deduction
from skillreview.method.document import Document, Section

MOST_NAMED = 8

_NAMED_STEP = re.compile(
    r"\n(?:#{1,6} |[-*] )?(?:\*\*)?[^\w\n|]{0,4}+(?:\d[\d.]* )?"
    r"(?:(?:step|phase|stage|pass|步骤|阶段)[ -]?[\d一二三四五六七八九十]"
    r"|第[\d一二三四五六七八九十零]+ ?(?:步|阶段))"
)
_NUMBERED_HEADING = re.compile(r"\n(?:#{2,6} |\*\*)\d{1,2}[.)、:：] ?\D")
_NUMBERED_ITEM = re.compile(r"\n {0,3}\d{1,2}(?:[.)] |[、．）])")
_STEPS_IN_CODE = re.compile(r"\n[# ]*(?:\d{1,2}[.)] |step \d|步骤 ?\d)", re.IGNORECASE)


class Step(NamedTuple):
    row: int
    end: int
    is_certain: bool  # a numbered list outside a workflow section may hold questions or principles


def steps(document: Document) -> list[Step]:
    """The most deliberate kind of numbering that the skill uses."""
    for rows, is_certain in _numberings(document):
        if len(rows) >= 2:
            return _without_closing_prose(document, list(_spans(document, rows, is_certain)))
    return []


def _numberings(document: Document) -> Iterator[tuple[list[int], bool]]:
    yield document.whole_prose.rows_matching(_NAMED_STEP), True
    headings, items = map(document.whole_prose.rows_matching, (_NUMBERED_HEADING, _NUMBERED_ITEM))
    in_workflow = {
        row
        for section in document.sections_titled("workflow_heading")
        for row in range(section.row, section.end)
    }
    yield [row for row in headings if row in in_workflow], True
    yield [row for row in items if row in in_workflow], True
    yield headings, False
    yield items, len(document.headings) < 2


def _spans(document: Document, rows: list[int], is_certain: bool) -> Iterator[Step]:
    headings = [*document.headings, len(document.prose)]
    for row, following in zip(rows, [*rows[1:], len(document.prose)], strict=True):
        section = document.headings.get(row)
        end = section.end if section else headings[bisect_left(headings, row)]
        yield Step(row, min(end, following), is_certain)


def _without_closing_prose(document: Document, found: list[Step]) -> list[Step]:
    """A paragraph after a list is about all of it, unless the other steps have paragraphs too."""

    def paragraph(step: Step) -> int | None:
        rows, prose = range(step.row + 2, step.end), document.prose
        apart = (row for row in rows if prose[row][:1].strip() and not prose[row - 1].strip())
        return next((row for row in apart if not document.is_item(row)), None)

    *others, last = found
    end = paragraph(last) if document.is_item(last.row) else None
    return [*others, last._replace(end=end)] if end and not any(map(paragraph, others)) else found


def _own_section(document: Document) -> Section | None:
    return next(document.sections_titled("workflow_heading"), None)


def first_row(document: Document, found: list[Step]) -> int:
    """Where a finding about the workflow as a whole points."""
    if found and not found[0].is_certain and (section := _own_section(document)):
        return section.row
    return found[0].row if found else document.first_row


def check(document: Document, found: list[Step]) -> Iterator[Deduction]:
    inputs, outputs = document.rows("input"), document.rows("output")
    row = first_row(document, found)
    if not found and len(_STEPS_IN_CODE.findall(document.body)) < 3:
        yield Deduction(
            "workflow-without-steps",
            row,
            5,
            say("There are no ordered steps."),
            say("Number the steps in order, each with its command, file, number or example."),
        )
    elif found and not found[0].is_certain and (section := _own_section(document)):
        yield Deduction(
            "workflow-unmarked",
            section.row,
            1,
            say("The workflow's section has no numbered steps, though other sections have lists."),
            say("Number the steps in this section, outside a code block."),
        )
    elif found and not found[0].is_certain:
        yield Deduction(
            "workflow-unmarked",
            row,
            1,
            say("There are numbered lists, but none is marked as the workflow."),
            say('Put the steps under a "Workflow" heading, or call them Step 1, Step 2.'),
        )
    if not inputs:
        yield Deduction(
            "workflow-without-input",
            row,
            2,
            say("Nothing says what the skill needs in order to start."),
            say('Add "Input:" with the files or facts that it works from.'),
        )
    if not outputs:
        yield Deduction(
            "workflow-without-output",
            row,
            2,
            say("Nothing says what the skill hands back."),
            say('Add "Output:" with what exists when it is done.'),
        )
    incomplete = [
        step
        for step in found
        if inputs.isdisjoint(range(step.row, step.end))
        or outputs.isdisjoint(range(step.row, step.end))
    ]
    if inputs and outputs and 3 * len(incomplete) > len(found):
        yield Deduction(
            "steps-without-input-or-output",
            incomplete[0].row,
            2 if 3 * len(incomplete) > 2 * len(found) else 1,
            say(
                "%(count)s of %(total)s steps do not name both their input and their output. "
                "They start at lines %(lines)s.",
                count=len(incomplete),
                total=len(found),
                lines=first_few([str(step.row + 1) for step in incomplete], MOST_NAMED),
            ),
            say("Say what each step takes, and what it passes to the next."),
        )
