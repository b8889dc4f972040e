"""Commits stacked on a branch's tip, before any ref moves."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import NamedTuple

from skillreview import limits
from skillreview.formats import layout
from skillreview.formats.text import decode
from skillreview.library.snapshot import Revision
from skillreview.messages import Refused, Unreadable, say
from skillreview.vcs.mirror import Mirror
from skillreview.vcs.objects import FILE, FOLDER, Entry, Objects, Person
from skillreview.vcs.process import to_bytes

Changes = dict[str, Entry | None]


class DraftCommit(NamedTuple):
    message: str
    files: dict[str, tuple[Entry | None, Entry | None]]


class Draft(Revision):
    """Reads as the tip with the commits applied. Unless `writes` is set, git is left untouched."""

    def __init__(self, mirror: Mirror, objects: Objects, tip: str, *, writes: bool) -> None:
        super().__init__(objects, tip)
        self.mirror, self.writes = mirror, writes
        self.head = tip
        self.commits: list[DraftCommit] = []
        self._changed: Changes = {}

    def entry(self, path: str) -> Entry | None:
        return self._changed[path] if path in self._changed else super().entry(path)

    def has_skill(self, folder: str) -> bool:
        is_touched = any(
            layout.split(p)[0] == folder and layout.is_skill_file(p) for p in self._changed
        )
        return self.skill(folder).file_name is not None if is_touched else super().has_skill(folder)

    def files(self, folder: str) -> dict[str, Entry]:
        prefix = layout.join(folder, "")
        changed = {
            layout.relative(path, folder): entry
            for path, entry in self._changed.items()
            if path.startswith(prefix) and not layout.is_own(path)
        }
        return {path: entry for path, entry in (super().files(folder) | changed).items() if entry}

    def text(
        self, path: str, limit: int = limits.TEXT_BYTES, decode: Callable[[bytes], str] = decode
    ) -> str:
        """A file that we are about to edit. One that is missing reads as empty."""
        entry = self.entry(path)
        if entry and not entry.is_file:
            raise _in_the_way(path)
        try:
            return decode(self.objects.read(entry.id, limit)) if entry else ""
        except Unreadable as error:
            raise cannot_edit(path, error) from None

    def blob(self, data: bytes, mode: str = FILE) -> Entry:
        return self.objects.stage(data, mode, len(self.commit))

    def edited(self, path: str, text: str) -> Changes:
        entry = self.entry(path)
        return {path: self.blob(to_bytes(text), entry.mode if entry else FILE)}

    def add(self, changes: Changes, message: str, author: Person, time: datetime) -> bool:
        """Adds a commit, unless it would change nothing."""
        changes = {path: entry for path, entry in changes.items() if entry != self.entry(path)}
        if not changes:
            return False
        self._check_paths(changes)
        if self.writes:
            self.head = self.mirror.commit(
                self.head, changes, self.objects.unwritten, message, author, time
            )
        files = {path: (self.entry(path), entry) for path, entry in changes.items()}
        self.commits.append(DraftCommit(message, files))
        self.assume(changes)
        return True

    def assume(self, changes: Changes) -> None:
        """From now on it reads as if a commit had made these."""
        self._changed |= changes

    def _check_paths(self, changes: Mapping[str, Entry | None]) -> None:
        """Git would silently replace a link, file or folder that stands in a new file's way."""
        for path in (path for path, entry in changes.items() if entry):
            if any(changes.get(f"{path}/{below}", True) for below in self.files(path)):
                raise _in_the_way(path)
            for folder in layout.parents(path):
                entry = changes[folder] if folder in changes else self.entry(folder)
                if entry and entry.mode != FOLDER:
                    raise _in_the_way(folder)


def cannot_edit(path: str, error: Unreadable) -> Refused:
    return Refused(
        say(
            "%(file)s must change, but cannot be read. %(cause)s "
            "Nothing was written. Commit a fix, then try again.",
            file=error.problem(path).place,
            cause=error.message,
        )
    )


def _in_the_way(path: str) -> Refused:
    return Refused(
        say(
            "%(path)s is a symbolic link, or not the kind of file that belongs there, and "
            "skillreview will not write through it. Nothing was written. Replace it, "
            "then try again.",
            path=path,
        )
    )
