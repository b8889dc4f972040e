"""CHANGELOG.md. Notes are added in the file's own style, and nobody else's line changes."""

import re
from collections.abc import Sequence
from datetime import date
from itertools import takewhile
from typing import Literal, NamedTuple

from skillreview.formats import dates, markdown
from skillreview.formats.text import BOM, line_end
from skillreview.formats.versions import Version

_NUMBER = r"(?P<version>\d{1,9}\.\d{1,9}(?:\.\d{1,9})?(?:-[A-Za-z][0-9A-Za-z.]*)?)(?![.\d])"
_ENTRY = re.compile(
    rf"(?P<lead>#{{1,4}}[ \t]+|[-*+][ \t]+|\|(?:[^|]*\|)??[ \t]*)"
    rf"(?P<open>[*\[`]*(?:(?:version|release|版本)[ \t]*)?v?)(?!(?<!v){dates.PATTERN})"
    rf"{_NUMBER}(?P<close>[*\]`]*)",
    re.IGNORECASE,
)
_UNRELEASED = re.compile(r"#{1,4}[ \t]+\[?(?:unreleased|未发布|未發布|待发布)", re.IGNORECASE)
_BULLET = re.compile(r"([-*+])[ \t]+\S")
_LINK_DEFINITION = re.compile(r"\[[^\]]+\]:\s")
_OWN_NOTE = re.compile(r"[-*+] .*, round r[0-9a-f]+\)\s*$")
_ACTIVE_MARKUP = re.compile(r"[\\`|<]|(?<=\])(?=[(\[:])")

Kind = Literal["Added", "Changed", "Fixed", "Removed"]

# What each kind's heading may be called. A Chinese file that has none yet gets the first.
_OTHER_NAMES: dict[Kind, tuple[str, ...]] = {
    "Added": ("新增", "添加"),
    "Changed": ("变更", "更改", "修改", "调整", "patch changes"),
    "Fixed": ("修复", "修正", "fixes", "bug fixes"),
    "Removed": ("移除", "删除"),
}
_HEADINGS = {
    kind: re.compile(rf"#+[ \t]+({'|'.join([kind, *names])})\s*$", re.IGNORECASE)
    for kind, names in _OTHER_NAMES.items()
}


class _Entry(NamedTuple):
    row: int
    version: Version
    match: re.Match[str]


def versions(text: str) -> list[Version]:
    """The versions that have an entry, in the file's order."""
    return [entry.version for entry in _Changelog(text).entries]


def add_notes(
    text: str, version: Version | None, notes: Sequence[str], day: date, kind: Kind = "Changed"
) -> str:
    """Adds to the version's entry, making it if need be. No version means Unreleased."""
    changelog = _Changelog(text if text.strip(BOM + " \t\r\n") else text + "# Changelog\n")
    if version and (waiting := changelog.own_unreleased(version)):
        if not changelog.release_in_place(waiting, version, day):
            earlier = changelog.take_out(waiting)
            changelog = _Changelog(changelog.text())
            changelog.add(version, earlier, day, "Changed")
        changelog = _Changelog(changelog.text())
    changelog.add(version, list(map(_as_text, notes)), day, kind)
    return changelog.text()


def _is_kind(line: str) -> bool:
    return any(heading.match(line) for heading in _HEADINGS.values())


def _as_text(note: str) -> str:
    """One line, in which a reviewer's words can open no link, tag, code span or table cell."""
    return _ACTIVE_MARKUP.sub(lambda found: "\\" + found[0], " ".join(note.split()))


class _Changelog:
    def __init__(self, text: str) -> None:
        self.bom = BOM * text.startswith(BOM)
        self.carriage_return = line_end(text)[:-1]
        self.lines = text.removeprefix(BOM).split("\n")
        stripped = [line.rstrip() for line in self.lines]
        self.prose = markdown.prose(stripped)
        found = [
            _Entry(index, version, match)
            for index, line in enumerate(self.prose)
            if (match := _ENTRY.match(line)) and (version := Version.parse(match["version"]))
        ]
        # Where headings name versions, a bullet that starts with one is only a note.
        self.entries = [entry for entry in found if entry.match["lead"][0] == "#"] or found
        self.bullet = next((m[1] for line in self.prose if (m := _BULLET.match(line))), "-")

    def text(self) -> str:
        return self.bom + "\n".join(self.lines)

    def own_unreleased(self, version: Version) -> list[int]:
        """The rows of our notes under Unreleased, which a new version takes along."""
        index = self._heading_of(None)
        if index is None or self._heading_of(version) is not None:
            return []
        rows = range(index + 1, self._section_end(index))
        above_entries = takewhile(lambda row: not self.entries or row != self.entries[0].row, rows)
        return [row for row in above_entries if _OWN_NOTE.match(self.prose[row])]

    def release_in_place(self, own: list[int], version: Version, day: date) -> bool:
        """Where Unreleased holds nothing else, the version's heading goes in below its own."""
        index = self._heading_of(None) or 0
        is_on_top = not self.entries or self.entries[0].row > index
        has_headings = not self.entries or self._level(self.entries[0].row) == self._level(index)
        body = self.lines[index + 1 : self._section_end(index)]
        notes = [line for line in body if line.strip() and not _is_kind(line)]
        if not (is_on_top and has_headings and len(notes) == len(own)):
            return False
        self._insert(index + 1, ["", self._entry_line(version, day)])
        return True

    def take_out(self, own: list[int]) -> list[str]:
        """Returns their notes. A kind's heading that held only these goes with them."""
        notes, gone = [self.lines[row][2:].strip() for row in own], set(own)
        for heading in filter(lambda row: _is_kind(self.prose[row]), range(own[-1])):
            rows = range(heading + 1, self._section_end(heading))
            if own[-1] in rows and all(row in gone or not self.lines[row].strip() for row in rows):
                is_spaced = not self.lines[heading - 1].strip()
                gone.update(range(heading - is_spaced, rows.stop))
        self.lines = [line for row, line in enumerate(self.lines) if row not in gone]
        return notes

    def add(self, version: Version | None, notes: list[str], day: date, kind: Kind) -> None:
        shape = self.entries[0].match["lead"][0] if self.entries else "#"
        if shape == "|":
            self._add_row(version, notes, day)
        elif shape != "#":
            heading = self._entry_line(version, day)
            self._insert(self._place(version), [f"{heading}: {note}" for note in notes])
        elif (index := self._heading_of(version)) is not None:
            self._add_to_section(index, notes, kind)
        elif self._is_plain_list():
            label = f"{version or 'Unreleased'} ({day})"
            first = next(i for i, line in enumerate(self.prose) if _BULLET.match(line))
            self._insert(first, [f"{self.bullet} {label}: {note}" for note in notes])
        else:
            self._add_section(version, notes, day, kind)

    def _is_plain_list(self) -> bool:
        has_sections = self.entries or any(line.startswith("##") for line in self.prose)
        return not has_sections and any(map(_BULLET.match, self.prose))

    def _heading_of(self, version: Version | None) -> int | None:
        if version is None:
            return next((i for i, line in enumerate(self.prose) if _UNRELEASED.match(line)), None)
        return next((entry.row for entry in self.entries if entry.version == version), None)

    def _place(self, version: Version | None) -> int:
        """Where a new entry goes: newest first, below Unreleased."""
        if self.entries:
            return self.entries[0].row
        if (unreleased := self._heading_of(None)) is not None:
            return self._section_end(unreleased)
        sections = (i for i, line in enumerate(self.prose) if line.startswith("## "))
        return next(sections, self._body_end())

    def _body_end(self) -> int:
        end = len(self.lines)
        while end and (
            not self.lines[end - 1].strip() or _LINK_DEFINITION.match(self.prose[end - 1])
        ):
            end -= 1
        return end

    def _level(self, index: int) -> int:
        heading = markdown.HEADING.match(self.prose[index])
        return len(heading[1]) if heading else 0

    def _section_end(self, index: int) -> int:
        """The index after the section's last line of text."""
        later = range(index + 1, len(self.lines))
        end = next((i for i in later if 0 < self._level(i) <= self._level(index)), self._body_end())
        while end - 1 > index and self.lines[end - 1].strip() in ("", "---"):
            end -= 1
        return end

    def _entry_line(self, version: Version | None, day: date) -> str:
        """The start of an entry, spelt like the newest one."""
        if not self.entries:
            return f"## [{version}] - {day}" if version else "## [Unreleased]"
        match = self.entries[0].match
        lead, opening, closing = match["lead"], match["open"], match["close"]
        if opening.startswith("**") and "**" not in closing:
            closing = "**"
        if version is None:
            return lead + re.sub(r"[^*\[`]", "", opening) + "Unreleased" + closing
        line = f"{lead}{opening}{version}{closing}"
        rest = re.sub(r"^\(\w+://[^)]*\)", "", match.string[match.end() :])
        found = dates.DATE.search(rest)
        if found is None:
            return line
        before = rest[: found.start()]
        if re.search(r"\w", before):
            before = " - "
        after = {"(": ")", "（": "）", "[": "]"}.get(before[-1:], "")
        return line + before + dates.spelt_like(found[0], day) + after

    def _add_section(
        self, version: Version | None, notes: list[str], day: date, kind: Kind
    ) -> None:
        body = [f"{self.bullet} {note}" for note in notes]
        spaced = True
        if self.entries:
            newest = self.entries[0].row
            spaced = not "".join(self.lines[newest + 1 : newest + 2]).strip()
            if subsections := self._subsections(newest):
                body = self._subsection(subsections[0], body, kind)
        elif len(self.lines) <= 2:
            body = [f"### {kind}", "", *body]
        self._insert_block(
            self._place(version), [self._entry_line(version, day), *[""] * spaced, *body]
        )

    def _subsections(self, index: int) -> list[int]:
        return [i for i in range(index + 1, self._section_end(index)) if self._level(i)]

    def _subsection(self, model: int, bullets: list[str], kind: Kind) -> list[str]:
        """The kind's heading in the file's own word and spacing, with the bullets below it."""
        fallback = kind if self.prose[model].isascii() else _OTHER_NAMES[kind][0]
        word = next((m[1] for line in self.prose if (m := _HEADINGS[kind].match(line))), fallback)
        spaced = not "".join(self.lines[model + 1 : model + 2]).strip()
        return ["#" * self._level(model) + f" {word}", *[""] * spaced, *bullets]

    def _add_to_section(self, index: int, notes: list[str], kind: Kind) -> None:
        bullets = [f"{self.bullet} {note}" for note in notes]
        subsections = self._subsections(index)
        own = next((i for i in subsections if _HEADINGS[kind].match(self.prose[i])), None)
        end = self._section_end(index if own is None else own)
        if end == index + 1 and self.entries:  # an empty section follows the newest entry
            subsections = self._subsections(self.entries[0].row)
        if subsections and own is None:
            self._insert_block(end, self._subsection(subsections[0], bullets, kind))
        elif _BULLET.match(self.prose[end - 1]) or self.prose[end - 1].startswith((" ", "\t")):
            self._insert(end, bullets)
        else:
            self._insert_block(end, bullets)

    def _add_row(self, version: Version | None, notes: list[str], day: date) -> None:
        match = self.entries[0].match
        models = re.split(r"(?<!\\)\|", match.string.strip()[1:].removesuffix("|"))
        version_column = match["lead"].count("|") - 1
        cells = [""] * len(models)
        cells[version_column] = (
            f"{match['open']}{version}{match['close']}" if version else "Unreleased"
        )
        for column, model in enumerate(models):
            if column != version_column and (found := dates.DATE.fullmatch(model.strip())):
                cells[column] = dates.spelt_like(found[0], day)
        free = [column for column, cell in enumerate(cells) if not cell] or [version_column]
        widest = max(free, key=lambda column: len(models[column].strip()))
        cells[widest] = f"{cells[widest]} {'; '.join(notes)}".strip()
        self._insert(self._place(version), ["| " + " | ".join(cells) + " |"])

    def _insert_block(self, index: int, block: list[str]) -> None:
        """Inserts lines with a blank one on each side that has text."""
        above = index > 0 and bool(self.lines[index - 1].strip())
        below = index < len(self.lines) and bool(self.lines[index].strip())
        self._insert(index, [*[""] * above, *block, *[""] * below])

    def _insert(self, index: int, lines: list[str]) -> None:
        added = [line + self.carriage_return for line in lines]
        if index == len(self.lines):  # the file has no final newline, and stays so
            self.lines[-1] += self.carriage_return
            added[-1] = lines[-1]
        self.lines[index:index] = added
