"""A skill's units, each version with one left out, and what the cases then say of it."""

import re
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from skillreview.formats import frontmatter, markdown
from skillreview.formats.text import line_end
from skillreview.method.lift import Lift
from skillreview.method.red_lines import guarded

LEAST_CASES = 3
MOST_UNITS = 100
MOST_SHRINKAGE = 0.1
MOST_RETESTS = 6

_PROTECTED = re.compile(r"(?i:<!--\s*(?:keep|protect(?:ed)?)\b)|🔴|\bCHECKPOINT\b|\bSTOP\b")
_CLAUSE = re.compile(r".*?(?:[.,;!?](?=\s|$)|[。，；！？|]|$)")
_FILE = re.compile(r"[\w./-]\.\w{2,4}\b")
_LIST_MARK = re.compile(r"\s*(?:[-*+]|\d+[.)、])?\s*")

Verdict = Literal["harmful", "mixed", "needed", "untested", "protected", "unmeasured"]
Edit = dict[str, str | None]  # by path, with the skill's own file as SKILL.md


class Unit(NamedTuple):
    kind: Literal["section", "reference"]
    name: str
    rows: list[int]  # of SKILL.md: the section, or the reference's pointers
    text: str
    is_protected: bool

    @property
    def size(self) -> int:
        return len(self.text.encode())


class Contribution(NamedTuple):
    """Over the cases that have a result both with the unit and without it."""

    cases: int
    passing: int  # with it
    helps: list[str]
    harms: list[str]
    is_whole: bool

    @property
    def lift(self) -> Lift:
        return Lift(self.cases, self.passing, self.passing - len(self.helps) + len(self.harms))

    @property
    def verdict(self) -> Verdict:
        """A unit that changes no result is untested: the cases may just not reach it."""
        if not self.is_whole:
            return "unmeasured"
        if len(self.harms) == len(self.helps):
            return "mixed" if self.harms else "untested"
        return "harmful" if len(self.harms) > len(self.helps) else "needed"


def units(text: str, references: Mapping[str, str]) -> list[Unit]:
    lines, first = text.split("\n"), frontmatter.body_row(text)
    prose = markdown.prose(lines)
    headings = {
        row: found
        for row in range(first, len(lines))
        if (found := markdown.HEADING.match(prose[row])) and len(found[1]) <= 2
    }
    kept = {number - 1 for number, _ in guarded("SKILL.md", text)}
    for row in (row for row, line in enumerate(lines) if _PROTECTED.search(line)):
        kept.add(row)
        if lines[row].strip().startswith("<!--"):  # it may stand above the heading that it means
            kept.add(
                next((below for below in range(row + 1, len(lines)) if lines[below].strip()), row)
            )
    found_units = []
    for (start, heading), end in zip(headings.items(), [*headings, len(lines)][1:], strict=True):
        if heading[1] == "##":
            rows = list(range(start, end))
            own = "\n".join(lines[start:end])
            found_units.append(
                Unit("section", heading[2].strip(), rows, own, not kept.isdisjoint(rows))
            )
            kept.update(rows if found_units[-1].is_protected else ())
    for path, own in references.items():
        rows = [row for row in range(first, len(lines)) if path in lines[row]]
        guards = _PROTECTED.search(own) or any(guarded(path, own)) or not kept.isdisjoint(rows)
        found_units.append(Unit("reference", path, rows, own, bool(guards)))
    return found_units


def without(text: str, unit: Unit) -> Edit:
    lines: list[str | None] = list(text.split("\n"))
    for row in unit.rows:
        lines[row] = (
            None if unit.kind == "section" else _without_pointer(lines[row] or "", unit.name)
        )
    edit: Edit = {"SKILL.md": _joined(text, lines)}
    return edit if unit.kind == "section" else edit | {unit.name: None}


def remedies(text: str, unit: Unit, others: list[Unit]) -> Iterator[tuple[str, Edit]]:
    """The ways to be rid of it, the most thorough first."""
    yield "delete", without(text, unit)
    if unit.kind == "reference":
        return
    lines: list[str | None] = list(text.split("\n"))
    rows = set(unit.rows)
    own = [line for line in unit.text.split("\n")[1:] if line.strip()]
    for other in others:
        theirs = set(other.text.split("\n"))
        rest = [line for line in own if line not in theirs]
        if other.kind == "section" and other != unit and 0 < 2 * len(rest) <= len(own):
            merged = [None if row in rows else line for row, line in enumerate(lines)]
            last = max(row for row in other.rows if (lines[row] or "").strip())
            merged[last] = "\n".join([lines[last] or "", *rest])
            yield "merge", {"SKILL.md": _joined(text, merged)}
            break
    stem = re.sub(r"\W+", "-", unit.name.lower()).strip("-")[:60] or "section"
    path, end = f"references/{stem}.md", line_end(text)
    if all(other.name.lower() != path for other in others):
        moved = [None if row in rows else line for row, line in enumerate(lines)]
        moved[unit.rows[0]] = f"- [{unit.name}]({path}){end}{end}".removesuffix("\n")
        yield "move", {"SKILL.md": _joined(text, moved), path: unit.text.rstrip() + end}


def _without_pointer(line: str, path: str) -> str | None:
    """Only the clause that points goes, or only the pointer where the clause has another too."""
    mark = _LIST_MARK.match(line)
    start = mark.end() if mark else 0
    pointer = rf"\[[^\[\]]*\]\([^)]*{re.escape(path)}[^)]*\)|`?{re.escape(path)}`?"
    rest = ""
    for clause in _CLAUSE.findall(line[start:].rstrip("\r")):
        if path not in clause:
            rest += clause
        elif _FILE.search(bare := re.sub(pointer, "", clause)):
            rest += bare
        elif clause.endswith("|") or (
            rest.endswith((",", "，", ";", "；")) and clause[-1] in ".。"
        ):
            rest = rest.rstrip(",，;；") + clause[-1]
    return line[:start] + rest.lstrip() + "\r" * line.endswith("\r") if rest.strip(" |") else None


def _joined(text: str, lines: list[str | None]) -> str:
    joined = "\n".join(line for line in lines if line is not None)
    is_cut_short = lines[-1] is None or not text.endswith("\n")
    return joined.rstrip() + line_end(text) * text.endswith("\n") if is_cut_short else joined
