"""Undoes one round on today's files, past later edits and renames."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from skillreview.decisions.draft import Changes, Draft
from skillreview.formats import layout
from skillreview.formats.text import in_style_of, is_utf8, printable
from skillreview.formats.versions import read_version, with_version_of
from skillreview.library.snapshot import Snapshot, digest
from skillreview.messages import Refused, Unreadable, say
from skillreview.vcs.merge import Overlap, merge_lines
from skillreview.vcs.objects import Entry
from skillreview.vcs.process import to_bytes, to_text

CURRENT, ORIGINAL = "current", "original"


class Hunk(NamedTuple):
    """Lines that the round changed and someone changed again. The answer is their new text."""

    id: str
    path: str
    line: int
    above: str
    current: str
    after_round: str
    original: str
    below: str


class FileConflict(NamedTuple):
    """A file that cannot be merged by lines. The answer is CURRENT or ORIGINAL."""

    id: str
    path: str
    current: Entry | None
    original: Entry | None


class Conflict(Refused):
    def __init__(self, round_id: str, questions: list[Hunk | FileConflict]) -> None:
        super().__init__(
            say(
                "There is a conflict: later edits overlap round %(round)s in %(files)s. "
                "Nothing was "
                "written. Resolve it on the round's page, or revert the later rounds with it.",
                round=round_id,
                files=", ".join(dict.fromkeys(printable(question.path) for question in questions)),
            )
        )
        self.questions = questions


class Undo:
    """An answer's id covers the text that was asked about, so it cannot apply to any other."""

    def __init__(self, draft: Draft, commit: str, answers: Mapping[str, str]) -> None:
        self.draft, self.commit, self.answers = draft, commit, answers
        self.questions: list[Hunk | FileConflict] = []

    def changes(self, before: Snapshot, after: Snapshot, current: Snapshot) -> Changes:
        originals, results = _by_role(before), _by_role(after)
        changes: Changes = {}
        for name in sorted(originals.keys() | results.keys()):
            original, result = originals.get(name), results.get(name)
            if original == result or (name not in results and name in after.listing):
                continue
            is_skill_file = name == "SKILL.md"
            path = layout.join(
                current.folder, (current.file_name or name) if is_skill_file else name
            )
            if result and self.draft.entry(path) is None:
                moved = self._renames.get(layout.join(after.folder, name), path)
                owner = next(filter(self.draft.has_skill, layout.parents(moved)), current.folder)
                if owner == current.folder:  # another skill's file is not ours
                    path = moved
            changes[path] = self._undo_file(path, original, result, is_skill_file)
        return changes | self._carried_edits(originals, results, current)

    @cached_property
    def _renames(self) -> dict[str, str]:
        changes = self.draft.mirror.compare(self.commit, self.draft.commit)
        return {change.old_path: change.path for change in changes}

    def _carried_edits(
        self, originals: dict[str, Entry], results: dict[str, Entry], current: Snapshot
    ) -> Changes:
        """Where the round only renamed a file, later edits to it go back to the old name."""
        removed = {entry: name for name, entry in originals.items() if name not in results}
        changes: Changes = {}
        for name, entry in results.items():
            old_name = removed.get(entry) if name not in originals else None
            if old_name and name in current.listing and old_name not in current.listing:
                path = layout.join(current.folder, name)
                changes |= {
                    path: None,
                    layout.join(current.folder, old_name): current.listing[name],
                }
                self.questions = [asked for asked in self.questions if asked.path != path]
        return changes

    def _undo_file(
        self, path: str, original: Entry | None, result: Entry | None, is_skill_file: bool
    ) -> Entry | None:
        current = self.draft.entry(path)
        if current == original:
            return current
        if current == result and not is_skill_file:
            return original
        sides = [self._mergeable(entry) for entry in (current, result, original)]
        ours, base, theirs = sides
        if current is None or result is None or original is None or None in sides:
            return original if current == result else self._ask_about_file(path, current, original)
        assert ours is not None and base is not None and theirs is not None
        if in_style_of(theirs, base) == theirs:  # the round did not itself change the line ends
            base, theirs = (
                side if base == ours else in_style_of(side, ours) for side in (base, theirs)
            )
        # The version is never undone, unless the round lost it: then it comes back.
        holds_version = is_skill_file and any(read_version(to_text(side)) for side in (ours, base))
        if holds_version:
            base, theirs = _with_version_of(base, ours), _with_version_of(theirs, ours)
        parts: list[bytes | Overlap] = [theirs] if ours == base else merge_lines(ours, base, theirs)
        overlaps = any(isinstance(part, Overlap) for part in parts)
        if overlaps and not all(map(is_utf8, (ours, base, theirs))):
            return self._ask_about_file(path, current, original)
        merged = self._joined(path, parts)
        mode = original.mode if current.mode == result.mode else current.mode
        return self.draft.blob(_with_version_of(merged, ours) if holds_version else merged, mode)

    def _mergeable(self, entry: Entry | None) -> bytes | None:
        try:
            data = self.draft.objects.read(entry.id) if entry and entry.is_file else None
        except Unreadable:
            return None
        return None if data is None or b"\0" in data else data

    def _joined(self, path: str, parts: list[bytes | Overlap]) -> bytes:
        pieces, line = [], 1
        for index, part in enumerate(parts):
            if isinstance(part, bytes):
                pieces.append(part)
                line += part.count(b"\n")
                continue
            above, below = (
                to_text(p) for p in parts[index - 1 : index + 2] if isinstance(p, bytes)
            )
            current, after_round, original = (side.decode() for side in part)
            id = digest(path, str(index), current, after_round, original)[:16]
            hunk = Hunk(id, path, line, above, current, after_round, original, below)
            if hunk.id not in self.answers:
                self.questions.append(hunk)
            pieces.append(self.answers.get(hunk.id, hunk.current).encode())
            line += part.ours.count(b"\n")
        return b"".join(pieces)

    def _ask_about_file(
        self, path: str, current: Entry | None, original: Entry | None
    ) -> Entry | None:
        question = FileConflict(
            digest(path, str(current), str(original))[:16], path, current, original
        )
        answer = self.answers.get(question.id)
        if answer is None:
            self.questions.append(question)
        return original if answer == ORIGINAL else current


def _by_role(skill: Snapshot) -> dict[str, Entry]:
    """The skill's file is SKILL.md here, however each version spells it."""
    files = skill.reviewed_files.items()
    return {"SKILL.md" if path == skill.file_name else path: entry for path, entry in files}


def _with_version_of(data: bytes, source: bytes) -> bytes:
    return to_bytes(with_version_of(to_text(data), to_text(source)))
