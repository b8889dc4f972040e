"""Dimension 5: parameters, formats and examples, in place of hedges."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from skillreview.messages import say
from skillreview.method.checks import Deduction
from skillreview.method.checks.workflow import Step
from skillreview.method.document import Document, Hit

HEDGES_TO_DEDUCT = 3
MOST_HEDGE_POINTS = 6
MOST_HEDGES_LISTED = 20
BYTES_PER_DETAIL = 600
FEWEST_DETAILS = 3

_DETAIL = re.compile(r"`[^`\n]+`|\n\||(?<=[ ≥≤<>\u4e00-\u9fff])\d+")
_NUMBERING = re.compile(r"^\W*(?:step|phase|stage|步骤|阶段|第)? ?[\d.]+", re.IGNORECASE)
_CONCRETE = re.compile(r'[`|\d"“「]|\]\(|\w\.[a-z]{2,4}\b|e\.g\.|例如|比如')
_CLAUSE_START = re.compile(
    r"(?:^|[-.,:;—，。：；、）)>*|→]|则|时|也|都|还|通常|一般|强烈|我们|我|you (?:can|may"
    r"|should))\s*$"
)
_SUGGESTS_AN_ACTION = re.compile(
    r"(?![的书值项]|列表|清单|用户|方案|内容|动作|操作|措施|如下)[\w ]"
)
_CONSIDERS_AN_ACTION = re.compile(r" (?:\w+ing|an?|whether)\b")
_SOFTENS_AN_ORDER = re.compile(r" (?!(?:they|it|the|he|she|there|this|that|even|\w+ly)\b)")
# These are also plain words: 给出建议 is "give advice", and "consider the cost" is an order.
_HEDGE_ONLY_BEFORE = {
    "建议": _SUGGESTS_AN_ACTION,
    "consider": _CONSIDERS_AN_ACTION,
    "maybe": _SOFTENS_AN_ORDER,
    "perhaps": _SOFTENS_AN_ORDER,
}


def hedges(document: Document) -> list[Hit]:
    """Hedges in the skill's own instructions, leaving out quotes and counter-examples."""
    if not document.has("hedge"):
        return []
    counter_examples = set(document.rows("prohibition"))
    for section in document.sections_titled("blacklist_heading"):
        counter_examples.update(range(section.row, section.end))
    found: list[Hit] = []
    for hit in document.hits("hedge"):
        overlaps = found and found[-1].row == hit.row and hit.start <= found[-1].end
        if overlaps or hit.row in counter_examples or hit.row in document.headings:
            continue
        if _is_hedging(document, hit) and not document.is_quoted(hit):
            found.append(hit)
    return found


def _is_hedging(document: Document, hit: Hit) -> bool:
    line, phrase = document.prose[hit.row], document.quote(hit)
    follows = _HEDGE_ONLY_BEFORE.get(phrase)
    if follows is None:
        return True
    starts_clause = _CLAUSE_START.search(line[max(0, hit.start - 12) : hit.start])
    return bool(
        starts_clause and follows.match(line, hit.end) and line[hit.end :].lstrip()[:1] != "|"
    )


def check(document: Document, steps: list[Step]) -> Iterator[Deduction]:
    found = hedges(document)
    if len(found) >= HEDGES_TO_DEDUCT:
        for count, hit in enumerate(found[:MOST_HEDGES_LISTED]):
            yield Deduction(
                "hedge",
                hit.row,
                int(count < MOST_HEDGE_POINTS),
                say('"%(phrase)s" leaves the choice to the agent.', phrase=document.quote(hit)),
                say("Say what to do, or give the condition that decides it."),
            )
    row = document.first_row
    if not document.code_blocks and not document.has("example"):
        yield Deduction(
            "no-example",
            row,
            2,
            say("There is no example."),
            say("Show one real input with the result that it should give."),
        )
    if not document.code_blocks and not document.has("format"):
        yield Deduction(
            "no-format",
            row,
            1,
            say("No format is given for the result."),
            say("Name its fields or sections, or add a template."),
        )
    if not _has_enough_details(document):
        yield Deduction(
            "few-parameters",
            row,
            3,
            say("There are few commands, file names or numbers to act on."),
            say("Replace general advice with the exact command, path, limit or threshold."),
        )
    vague = [step for step in steps if step.is_certain and not _is_concrete(document, step)]
    if 2 * len(vague) > len(steps):
        yield Deduction(
            "vague-steps",
            vague[0].row,
            2 if len(vague) == len(steps) else 1,
            say(
                "%(count)s of %(total)s steps give no command, file, number or example.",
                count=len(vague),
                total=len(steps),
            ),
            say("Add the detail that would make two agents do the step the same way."),
        )


def _has_enough_details(document: Document) -> bool:
    enough = max(FEWEST_DETAILS, document.size // BYTES_PER_DETAIL)
    details = chain(*document.code_blocks, _DETAIL.finditer(document.whole_prose.text))
    return len(list(islice(details, enough))) == enough


def _is_concrete(document: Document, step: Step) -> bool:
    # Each line's own numbering is no detail.
    lines = (_NUMBERING.sub("", line) for line in document.lines[step.row : step.end])
    return any(map(_CONCRETE.search, lines))
