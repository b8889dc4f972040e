"""The gate's verdict: for a terminal, as JSON, as JUnit XML, and in Markdown."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from skillreview.messages import first_few
from skillreview.method.red_lines import UNLOADABLE

MOST_LISTED = 200
_PASSES = ("pass", "fixed")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Line(NamedTuple):
    skill: str
    id: str
    result: str
    blocks: bool
    detail: str

    @property
    def is_case(self) -> bool:
        return self.result != UNLOADABLE


class Verdict(NamedTuple):
    lines: list[Line]
    notes: list[str]
    error: str = ""

    @property
    def is_blocked(self) -> bool:
        return any(line.blocks for line in self.lines)

    @property
    def headline(self) -> str:
        if self.is_blocked:
            return "The gate blocks"
        if self.error:
            return "The gate could not finish"
        has_passed = any(line.result in _PASSES for line in self.lines)
        return "The gate passes" if has_passed else "The gate does not block, but no case passed"

    @property
    def remarks(self) -> list[str]:
        counts = Counter(line.result for line in self.lines if line.is_case)
        summary = ", ".join(f"{count} {result}" for result, count in counts.most_common())
        return [f"Cases: {summary or 'none'}.", *self.notes, *filter(None, [self.error])]

    @property
    def notable(self) -> list[Line]:
        lines = (line for line in self.lines if line.result != "pass")
        return sorted(lines, key=lambda line: (not line.blocks, line.result != "fixed"))

    @property
    def listed(self) -> list[Line]:
        """For people. A skill's cases that wait for one cause share a line."""
        ids: dict[Line, list[str]] = defaultdict(list)
        for line in self.notable:
            is_waiting = line.result == "pending" and not line.blocks
            ids[line._replace(id="") if is_waiting else line].append(line.id)
        return [line._replace(id=first_few(each)) for line, each in ids.items()]


def as_json(verdict: Verdict) -> dict[str, object]:
    blocking = [line for line in verdict.lines if line.blocks]
    return {
        "blocked": bool(blocking),
        "failing": [line.id for line in blocking if line.is_case and line.result != "dry run"],
        "dry_runs": [line.id for line in blocking if line.result == "dry run"],
        "counts": Counter(line.result for line in verdict.lines),
        "cases": [line._asdict() for line in verdict.notable],
        "notes": verdict.notes,
    } | ({"error": verdict.error} if verdict.error else {})


def as_text(verdict: Verdict) -> str:
    lines = [
        f"{'BLOCKS' * line.blocks:<7}{line.result:<8} "
        + " ".join(f"{line.skill} {line.id}: {line.detail}".split())
        for line in verdict.listed[:MOST_LISTED]
    ]
    return "\n".join([*lines, *_more(verdict), *verdict.remarks, f"{verdict.headline}."])


def markdown(verdict: Verdict) -> str:
    rows = [
        f"| {'**Blocks**' * line.blocks} | {line.result} | {_code(line.skill)} | "
        f"{_code(line.id)} | {_code(line.detail[:300])} |"
        for line in verdict.listed[:MOST_LISTED]
    ]
    table = ["| Gate | Result | Skill | Case | Detail |", "|---|---|---|---|---|", *rows]
    summary, *notes = verdict.remarks
    blocks = [f"## {verdict.headline}", summary, "\n".join(table if rows else []), *_more(verdict)]
    return (
        "\n\n".join(filter(None, [*blocks, "\n".join(f"- {_code(note)}" for note in notes)])) + "\n"
    )


def junit(verdict: Verdict) -> str:
    """Only what blocks is a failure. Whatever else did not pass is skipped, and never a pass."""
    failures = sum(line.blocks for line in verdict.lines)
    skipped = sum(not line.blocks and line.result not in _PASSES for line in verdict.lines)
    counts = {"tests": len(verdict.lines), "failures": failures, "skipped": skipped, "errors": 0}
    if verdict.error:
        counts |= {"tests": len(verdict.lines) + 1, "errors": 1}
    root = Element("testsuites", {key: str(count) for key, count in counts.items()})
    suite = SubElement(root, "testsuite", root.attrib, name="skillreview gate")
    for line in verdict.lines:
        case = SubElement(suite, "testcase", classname=line.skill or "evals", name=line.id)
        if line.blocks or line.result not in _PASSES:
            SubElement(
                case,
                "failure" if line.blocks else "skipped",
                message=f"{line.result}. {line.detail}",
            )
    if verdict.error:
        case = SubElement(suite, "testcase", classname="skillreview", name="gate")
        SubElement(case, "error", message=verdict.error)
    text = _NOT_XML.sub("\ufffd", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _more(verdict: Verdict) -> list[str]:
    more = len(verdict.listed) - MOST_LISTED
    return [f"And {more} more."] * (more > 0)


def _code(text: str) -> str:
    """In a code span, a repository's text makes no link, image, mention or table cell."""
    text = " ".join(text.replace("`", "'").replace("|", "¦").split())
    return f"`{text}`" if text else ""
