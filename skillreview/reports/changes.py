"""The diffs that a page shows."""

from collections.abc import Mapping
from typing import NamedTuple

from skillreview.diff import lines
from skillreview.diff.lines import Fold, Row
from skillreview.formats import layout
from skillreview.formats.layout import FileClass
from skillreview.formats.text import decode, printable
from skillreview.library.snapshot import Snapshot
from skillreview.messages import Message, Unreadable, say
from skillreview.vcs.objects import SUBMODULE, Entry, Objects, renames

ROWS_AT_FIRST = 1_500
FILES_AT_FIRST = 40

Pairs = Mapping[str, tuple[Entry | None, Entry | None]]


class FileDiff(NamedTuple):
    path: str
    old: Entry | None
    new: Entry | None
    rows: list[Row | Fold] = []
    added: int | None = None
    removed: int | None = None
    note: Message | None = None  # why there are no rows
    is_deferred: bool = False
    is_renamed: bool = False

    @property
    def is_record(self) -> bool:
        return layout.is_own(self.path)

    @property
    def file_class(self) -> str:
        return layout.classify(self.path).value


def changed_files(before: Snapshot, after: Snapshot) -> Pairs:
    """SKILL.md first, and the bookkeeping last."""
    old, new = before.own_files, after.own_files
    paths = [path for path in old.keys() | new.keys() if old.get(path) != new.get(path)]
    first = after.file_name or before.file_name
    paths.sort(key=lambda p: (list(FileClass).index(layout.classify(p)), p != first, p))
    return {path: (old.get(path), new.get(path)) for path in paths}


def diffs(objects: Objects, files: Pairs) -> list[FileDiff]:
    """Past a page's worth, files are listed and load on request."""
    found, rows, notes = [], 0, _rename_notes(files)
    for count, (path, (old, new)) in enumerate(files.items()):
        diff = FileDiff(printable(path), old, new, is_deferred=True)
        if path in notes:
            diff = FileDiff(printable(path), old, new, note=notes[path], is_renamed=True)
        elif count < FILES_AT_FIRST and rows < ROWS_AT_FIRST:
            diff = file_diff(objects, path, old, new)
            rows += len(diff.rows)
            if len(diff.rows) > ROWS_AT_FIRST:
                diff = diff._replace(rows=[], is_deferred=True)
        found.append(diff)
    return found


def _rename_notes(files: Pairs) -> dict[str, Message]:
    notes = {}
    for old, new in renames(files).items():
        notes[new] = say("Renamed from %(path)s, unchanged.", path=printable(old))
        notes[old] = say("Renamed to %(path)s, unchanged.", path=printable(new))
    return notes


def file_diff(
    objects: Objects, path: str, old: Entry | None, new: Entry | None, *, whole: bool = False
) -> FileDiff:
    diff = FileDiff(printable(path), old, new)
    try:
        rows = lines.compare(_text(objects, old), _text(objects, new), whole=whole)
    except Unreadable as error:
        return diff._replace(note=error.message)
    except lines.TooLong:
        return diff._replace(
            note=say(
                "It has more than %(limit)s lines. Read this change with git.",
                limit=lines.MOST_LINES,
            )
        )
    changed = [row for row in rows if isinstance(row, Row) and row.changed]
    return diff._replace(
        rows=rows,
        added=sum(row.new is not None for row in changed),
        removed=sum(row.old is not None for row in changed),
    )


def _text(objects: Objects, entry: Entry | None) -> str:
    if entry is None:
        return ""
    data = entry.id.encode() if entry.mode == SUBMODULE else objects.read(entry.id)
    if b"\0" in data:
        raise Unreadable(say("It is a binary file."))
    return decode(data)
