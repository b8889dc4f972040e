"""Dimension 4: stopping for a person before risky steps, behind a visible marker."""

import re
from collections.abc import Iterator

from skillreview.messages import say
from skillreview.method.checks import Deduction
from skillreview.method.checks.workflow import Step
from skillreview.method.document import Document, Hit

LONG_WORKFLOW_STEPS = 6
LINES_OF_A_CHECKPOINT = 4

_MARKER = re.compile(r"🔴|🛑|⛔|⏸|STOP(?![A-Za-z])|CHECKPOINT|Checkpoint|检查点")
_MARKER_CLUES = (*"🔴🛑⛔⏸", "stop", "checkpoint", "检查点")  # each marker has one, once lowered
_DECLARED = re.compile(r"[🔴🛑⛔]\W{0,4}(?:CHECKPOINT|STOP|检查点)")
# A red dot alone also marks severity. It is a checkpoint only where someone is asked or waited for.
_INVOLVES_A_PERSON = re.compile(
    r"\b(?:confirm|approv|ask|wait|review|permission|consent|sign.off|before (?:proceed|continu))"
    r"|(?<!待)确认|询问|等待|同意|批准|暂停|停下|审批|放行|请示",
    re.ASCII,
)
_NEGATED = re.compile(
    r"(?:without|no need (?:to|for)|n't|not|never|无需|不需要?|不用|不必|无须|不)\W{0,2}$"
)


def marked_rows(document: Document) -> list[int]:
    rows, seen = [], set()
    for row in document.whole_prose.rows_with(_MARKER_CLUES):
        line = document.cased_prose[row]
        if not _MARKER.search(line):
            continue
        passage = " ".join(document.prose[row : _passage_end(document, row)])
        is_checkpoint = _DECLARED.search(line) or _INVOLVES_A_PERSON.search(passage)
        if is_checkpoint and passage not in seen:
            seen.add(passage)
            rows += _listed_below(document, row) or [row]
    return rows


def _passage_end(document: Document, row: int) -> int:
    """A heading's own text counts whole, so that a line added at its top hides nothing."""
    if section := document.headings.get(row):
        rows = range(row + LINES_OF_A_CHECKPOINT, section.end if section.level > 1 else 0)
        return next(
            (each for each in rows if each in document.headings), max(rows.start, rows.stop)
        )
    stands_alone = not document.is_item(row) or document.cased_prose[row].endswith((":", "："))
    return row + (LINES_OF_A_CHECKPOINT if stands_alone else 1)


def _listed_below(document: Document, row: int) -> list[int]:
    """A heading such as 检查点 may list several."""
    section = document.headings.get(row)
    items = filter(document.is_item, range(row + 1, section.end) if section else ())
    return [item for item in items if _INVOLVES_A_PERSON.search(document.prose[item])][:2]


def check(document: Document, steps: list[Step], steps_row: int) -> Iterator[Deduction]:
    marked = marked_rows(document)
    unmarked = [hit.row for hit in document.hits("confirmation") if not _is_negated(document, hit)]
    first_stop = min(marked + unmarked, default=len(document.prose))
    risk_row, risk = min(_risky_steps(document, steps), default=(first_stop, ""))
    if risk_row < first_stop:
        yield Deduction(
            "risky-step-without-checkpoint",
            risk_row,
            3,
            say('"%(step)s" comes before any stop for a person.', step=risk),
            say("Put a 🔴 CHECKPOINT before it: show what will change, and wait for a yes."),
        )
    if not marked and unmarked:
        yield Deduction(
            "checkpoint-without-marker",
            unmarked[0],
            3,
            say("The skill stops for a person here, but nothing makes the stop stand out."),
            say("Mark it with 🔴 CHECKPOINT or STOP, so that an agent cannot read past it."),
        )
    elif not marked:
        yield Deduction(
            "no-checkpoint",
            steps_row,
            5,
            say("The skill never stops for a person."),
            say("Add a 🔴 CHECKPOINT before the step that is hardest to undo."),
        )
    elif len(marked) == 1 and len(steps) >= LONG_WORKFLOW_STEPS:
        yield Deduction(
            "one-checkpoint-in-long-workflow",
            marked[0],
            1,
            say("This is the only checkpoint in %(count)s steps.", count=len(steps)),
            say("Stop once to agree the plan, and again before anything is written or sent."),
        )


def _risky_steps(document: Document, steps: list[Step]) -> Iterator[tuple[int, str]]:
    """Risky actions that the skill orders, as against those that it only talks about."""
    orders = {step.row for step in steps} - document.rows("prohibition")
    for hit in document.hits("risky"):
        if hit.row in orders:
            yield hit.row, document.quote(hit)
    commands = tuple([phrase.removesuffix("*") for phrase in document.rubric.phrases["risky"]])
    for block in document.code_blocks:
        for row in block[1:-1]:
            line = document.lines[row].lstrip("$ ").lower()
            if line.startswith(commands):
                yield row, next(filter(line.startswith, commands))


def _is_negated(document: Document, hit: Hit) -> bool:
    before = document.prose[hit.row][max(0, hit.start - 16) : hit.start]
    # "Never deploy without user approval" is a stop; "proceed without user approval" is not.
    if before.rstrip().endswith("without"):
        return not re.search(r"\b(?:never|not)\b|n't", document.prose[hit.row])
    return _NEGATED.search(before) is not None or document.prose[hit.row].rstrip().endswith("?")
