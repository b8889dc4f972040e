"""Merges a reviewed branch. Decisions on both sides write the same files, which is no conflict."""

from contextlib import suppress
from datetime import datetime

from skillreview import limits
from skillreview.formats import layout, meta
from skillreview.formats.layout import FileClass
from skillreview.formats.text import decode
from skillreview.formats.versions import highest, is_newer, read_version, write_version
from skillreview.library.snapshot import Revision
from skillreview.messages import Refused, Unreadable, say
from skillreview.vcs.merge import merge_lines, union
from skillreview.vcs.mirror import Mirror
from skillreview.vcs.objects import Entry, Person
from skillreview.vcs.process import to_bytes, to_text


def merge(
    mirror: Mirror, ours: str, theirs: str, message: str, author: Person, time: datetime
) -> str:
    """A fast-forward where possible, else a merge commit. It moves no branch."""
    base = mirror.merge_base(ours, theirs)
    if base == ours:
        return theirs
    merged = mirror.merge(ours, theirs)
    with mirror.objects() as objects:
        sides = [Revision(objects, commit) for commit in (ours, base or ours, theirs)]
        resolved = {path: _resolve(sides, path) for path in merged.conflicts}
        if left := [path for path, entry in resolved.items() if entry is None]:
            raise Refused(
                say(
                    "The branches conflict in %(files)s. Nothing was written. Merge them with git.",
                    files=", ".join(left[:5]),
                )
            )
        return mirror.commit(ours, resolved, objects.unwritten, message, author, time, merged)


def _resolve(sides: list[Revision], path: str) -> Entry | None:
    entries = [side.entry(path) for side in sides]
    mine, _, other = entries
    if not (mine and other and mine.is_file and other.is_file):
        return None
    if layout.is_own(path):
        return mine
    objects = sides[0].objects
    ours, base, theirs = (objects.read(e.id, limits.LOG_BYTES) if e else b"" for e in entries)
    folder = next(filter(sides[0].has_skill, layout.parents(path)), layout.ROOT)
    data = None
    if layout.is_skill_file(path):
        data = _with_higher_version(to_text(ours), to_text(base), to_text(theirs))
    elif layout.classify(layout.relative(path, folder)) is FileClass.BOOKKEEPING:
        data = _later_json(ours, theirs) if path.endswith(".json") else union(ours, base, theirs)
    return None if data is None else objects.stage(data, mine.mode, len(mine.id))


def _with_higher_version(*texts: str) -> bytes | None:
    version = highest(map(read_version, texts))
    parts = merge_lines(*(to_bytes(write_version(t, version) if version else t) for t in texts))
    return parts[0] if len(parts) == 1 and isinstance(parts[0], bytes) else None


def _later_json(ours: bytes, theirs: bytes) -> bytes | None:
    """The chosen branch's file, with the higher of the two versions."""
    with suppress(Unreadable):
        mine, other = meta.read(decode(ours)), meta.read(decode(theirs))
        if is_newer(other.version, mine.version):
            return meta.update(decode(ours), {"version": other.version_text}).encode()
        return ours
    return None
