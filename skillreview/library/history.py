"""Reads commits as what they did to skills: rounds, reverts and moves."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, pairwise, takewhile
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from skillreview.formats import layout
from skillreview.formats.layout import FileClass
from skillreview.formats.text import printable
from skillreview.formats.versions import without_version
from skillreview.library.snapshot import Revision, digest
from skillreview.messages import Unreadable
from skillreview.vcs.mirror import FileChange, Mirror
from skillreview.vcs.objects import Commit, Entry, Objects, renames
from skillreview.vcs.process import to_text

_MOST_LINE_PAIRS = 10**9
BY_REVIEWER = "Reverted-Round"  # a trailer: a reviewer resolved any conflict in this revert

_BY_REVIEWER = re.compile(rf"^{BY_REVIEWER}: ", re.MULTILINE)
_REVERTS = re.compile(r"This reverts commit ([0-9a-f]{7,64})\b")
_REVERT_SUBJECT = re.compile(r'(?:Revert|Reapply) "(.*)"|revert\b', re.IGNORECASE)

Pair = tuple[Entry | None, Entry | None]


class Edit(NamedTuple):
    """What changed in one skill between two commits."""

    folder: str
    folder_before: str
    changes_content: bool
    fingerprint: str  # the same for the same edit on another base
    added: int
    removed: int
    lines: frozenset[str]  # those added or removed, where they were asked for


class Revert(NamedTuple):
    commit: str
    target: str
    target_subject: str
    folder: str


class Move(NamedTuple):
    commit: str
    old: str
    new: str


@dataclass
class History:
    rounds: list[tuple[Commit, Edit]] = field(default_factory=list)
    reverts: list[Revert] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    deleted_logs: dict[str, tuple[str, str]] = field(default_factory=dict)  # its commit and blob


class HistoryReader:
    def __init__(self, mirror: Mirror, objects: Objects, skill_folders: Iterable[str]) -> None:
        self.mirror, self.objects = mirror, objects
        self.history = History()
        # Folders that ever held a skill. Only these are looked up, commit by commit.
        self._folders = set(skill_folders)

    def read(self, id: str, changes: list[FileChange]) -> None:
        commit = self.objects.commit(id)
        self._note_folders(changes)
        # The first commit of a shallow clone names a parent that is not there.
        if not commit.parents or not self.objects.has_commit(commit.parents[0]):
            return
        for change in changes:
            if (
                change.old
                and change.old.is_file
                and not change.new
                and layout.is_results_log(change.path)
            ):
                self.history.deleted_logs[change.path] = (id, change.old.id)
        self.history.moves += [Move(id, old, new) for old, new in _moves(changes).items()]
        targets = self._revert_targets(commit)
        undone = self._edits_of([target for target, _ in targets])
        wanted = {"with_lines": bool(targets), "with_whole": bool(targets)}
        for edit in self.edits(commit.parents[0], id, changes, **wanted):
            name = layout.split(edit.folder)[1]
            own = [other for other in undone if layout.split(other.folder)[1] == name]
            # A squash, or an amended or partial revert, is no plain undoing, and needs a review.
            is_only_revert = bool(targets) and (
                _mirrors(edit, own) or _BY_REVIEWER.search(commit.message)
            )
            if is_only_revert or any(edit.lines & other.lines for other in undone):
                self.history.reverts += [Revert(id, *target, edit.folder) for target in targets]
            if edit.changes_content and not is_only_revert:
                self.history.rounds.append((commit, edit))

    def _edits_of(self, commits: list[str]) -> list[Edit]:
        whole = list(filter(None, map(self.mirror.resolve, commits)))
        return [
            edit
            for id, changes in (self.mirror.changes(whole) if whole else ())
            for parent in filter(self.objects.has_commit, self.objects.commit(id).parents[:1])
            for edit in self.edits(parent, id, changes, with_lines=True, with_whole=True)
        ]

    def edits(
        self,
        base: str,
        commit: str,
        changes: list[FileChange],
        *,
        with_lines: bool = False,
        with_whole: bool = False,
    ) -> list[Edit]:
        """One for each skill that exists on both sides, and changed in more than bookkeeping.

        `with_whole` adds those that come or go. By itself, such a commit is no round.
        """
        self._note_folders(changes)
        before, after = Revision(self.objects, base), Revision(self.objects, commit)
        moves = _moves(changes)
        origins = {new: old for old, new in moves.items()}
        pairs: dict[str, dict[str, list[Entry | None]]] = defaultdict(
            lambda: defaultdict(lambda: [None, None])
        )
        for old_path, old, path, new in changes:
            if old and (folder := self._owner(before, old_path, old, after)):
                pairs[moves.get(folder, folder)][layout.relative(old_path, folder)][0] = old
            if new and (folder := self._owner(after, path, new, before)):
                pairs[folder][layout.relative(path, folder)][1] = new
        found = []
        for folder, files in pairs.items():
            folder_before = origins.get(folder, folder)
            in_place = all(entry and entry.is_file for entry in files.get("SKILL.md", [None]))
            if printable(folder + folder_before) != folder + folder_before:
                continue
            stays = in_place or (before.has_skill(folder_before) and after.has_skill(folder))
            if stays or with_whole:
                changed = {path: (old, new) for path, (old, new) in files.items() if old != new}
                if edit := self._edit(folder, folder_before, changed, with_lines):
                    found.append(edit if stays else edit._replace(changes_content=False))
        return found

    def _note_folders(self, changes: list[FileChange]) -> None:
        paths = (path for change in changes for path in (change.old_path, change.path))
        self._folders.update(layout.split(path)[0] for path in paths if layout.is_skill_file(path))

    def _owner(self, revision: Revision, path: str, entry: Entry, other: Revision) -> str | None:
        if layout.is_own(path):
            return None
        if entry.is_file and layout.is_skill_file(path):
            return layout.split(path)[0]
        candidates = (folder for folder in layout.parents(path) if folder in self._folders)
        owner = next(filter(revision.has_skill, candidates), None)
        # The commit that releases a retirement may be the first to have the meta file.
        with_meta = {
            folder
            for folder in takewhile(lambda folder: folder != owner, layout.parents(path))
            if layout.classify(layout.relative(path, folder)) is FileClass.BOOKKEEPING
            and any(side.has_file(folder, layout.META) for side in (revision, other))
        }
        return None if layout.is_left_behind(path, with_meta) else owner

    def _edit(
        self, folder: str, folder_before: str, files: dict[str, Pair], with_lines: bool
    ) -> Edit | None:
        parts: list[str] = []
        lines: set[str] = set()
        changes_content, added, removed = False, 0, 0
        renamed = set(chain(*renames(files).items()))
        for path, (old, new) in sorted(files.items()):
            file_class = layout.classify(path)
            if file_class is FileClass.BOOKKEEPING:
                continue
            old_lines, new_lines = self._lines(path, old), self._lines(path, new)
            modes = f"{old and old.mode} {new and new.mode}"
            if old_lines == new_lines and old and new and old.mode == new.mode:
                continue
            changes_content |= file_class is FileClass.CONTENT
            if with_lines:
                counts = Counter(line.strip(" \t\r\0\ufeff") for line in new_lines)
                counts.subtract(line.strip(" \t\r\0\ufeff") for line in old_lines)
                lines.update(line for line, count in counts.items() if count and line)
            if path not in renamed and not (old and new):  # a whole file, its version included
                added += len(self._lines("", new))
                removed += len(self._lines("", old))
            elif path not in renamed:
                shared = _shared_lines(old_lines, new_lines)
                added, removed = added + len(new_lines) - shared, removed + len(old_lines) - shared
            # Pairs of neighbouring lines place an edit without depending on the rest of the file.
            old_pairs, new_pairs = (
                set(pairwise(["", *lines, ""])) for lines in (old_lines, new_lines)
            )
            sides = (sorted(old_pairs - new_pairs), sorted(new_pairs - old_pairs))
            parts += [path, modes, repr(sides), str(len(new_lines) - len(old_lines))]
        if not parts:
            return None
        return Edit(
            folder, folder_before, changes_content, digest(*parts), added, removed, frozenset(lines)
        )

    def _lines(self, path: str, entry: Entry | None) -> list[str]:
        if entry is None:
            return []
        try:
            data = self.objects.read(entry.id) if entry.is_file else b"\0"
        except Unreadable:
            return [entry.id]
        if b"\0" in data:
            return [entry.id]
        text = without_version(to_text(data)) if layout.is_skill_file(path) else to_text(data)
        lines = text.split("\n")
        return lines[:-1] if not lines[-1] else [*lines[:-1], lines[-1] + "\0"]

    def _revert_targets(self, commit: Commit) -> list[tuple[str, str]]:
        named = _REVERTS.findall(commit.message)
        says_revert = _REVERT_SUBJECT.match(commit.subject)
        targets = []
        for hash in named:
            target = self.mirror.resolve(hash)
            if target and self.mirror.merge_base(target, commit.id) == target:
                parents = self.objects.commit(target).parents
                merged = (
                    self.mirror.commits([target], parents[:1]) if len(parents) > 1 else [target]
                )
                targets += [(id, "") for id in merged]
            elif says_revert:  # after a rebase, the message still names the old hash
                subject = says_revert[1] or ""
                alike = self.mirror.mentioning(subject, commit.parents[0]) if subject else []
                rebased = (id for id in alike if self.objects.commit(id).subject == subject)
                targets.append((next(rebased, hash), subject))
            # Otherwise this is a squash, whose message only quotes a revert's.
        return targets


def _mirrors(edit: Edit, undone: list[Edit]) -> bool:
    """Whether an edit changes the lines that those did, and no more."""
    lines = frozenset().union(*(other.lines for other in undone))
    is_within = edit.added <= sum(o.removed for o in undone) and edit.removed <= sum(
        o.added for o in undone
    )
    # Of several commits, later ones may have changed an earlier one's lines again.
    return (
        bool(undone)
        and is_within
        and (edit.lines == lines if len(undone) == 1 else edit.lines <= lines)
    )


def _shared_lines(old: list[str], new: list[str]) -> int:
    if len(old) * len(new) > _MOST_LINE_PAIRS:  # the exact count takes quadratic time
        return (Counter(old) & Counter(new)).total()
    return LCSseq.similarity(old, new)


def _moves(changes: list[FileChange]) -> dict[str, str]:
    """Skill folders that moved. Git pairs files by likeness, which a rewritten SKILL.md lacks."""
    touched = [c for c in changes if c.old_path != c.path or not (c.old and c.new)]
    left = {
        layout.split(c.old_path)[0] for c in touched if c.old and layout.is_skill_file(c.old_path)
    }
    came = {layout.split(c.path)[0] for c in touched if c.new and layout.is_skill_file(c.path)}
    moved = sorted(
        (c for c in touched if c.old and c.new), key=lambda c: not layout.is_skill_file(c.path)
    )
    pairs = [(layout.owner(c.old_path, left), layout.owner(c.path, came)) for c in moved]
    by_name = {layout.split(folder)[1]: folder for folder in sorted(came)}
    pairs += [(folder, by_name.get(layout.split(folder)[1])) for folder in sorted(left)]
    moves = {}
    for old, new in pairs:
        if old and new and old in left and new in came and printable(old + new) == old + new:
            left.remove(old)
            came.remove(new)
            moves[old] = new
    return {old: new for old, new in moves.items() if old != new}
