"""Files edited in the browser, laid over the skill as it is now."""

import posixpath
from collections.abc import Mapping
from typing import NamedTuple, TypedDict

from skillreview import limits
from skillreview.decisions.draft import Draft
from skillreview.decisions.proposal import as_saved_in
from skillreview.formats import layout
from skillreview.formats.layout import FileClass
from skillreview.formats.text import decode, normalised
from skillreview.library.snapshot import Snapshot
from skillreview.messages import BadInput, Unreadable, say
from skillreview.vcs.cat_file import MissingObject
from skillreview.vcs.merge import Overlap, merge_lines
from skillreview.vcs.objects import FILE, Entry, Objects


class EditedFile(TypedDict, total=False):
    base: str  # the blob that was opened; empty for a new file
    text: str | None  # None deletes it
    blob: list[str]  # in place of the text: the entry of a file that cannot be edited as text


class Laid(NamedTuple):
    files: dict[str, Entry]
    # Files changed in git at the same place, where the edit's side was taken. Each is under a
    # token for that version of it, so that going on with one's own covers only what was shown.
    conflicts: dict[str, str]


def editable(objects: Objects, entry: Entry | None) -> str:
    """As a text area holds it. Raises Unreadable for what one would damage."""
    if entry is None:
        return ""
    text = normalised(decode(objects.read(entry.id)))
    if not entry.is_file or "\0" in text or "\r" in text:
        raise Unreadable(say("It is not plain text, so it cannot be edited here."))
    return text


def checked_path(skill: Snapshot, typed: str) -> str:
    path = posixpath.normpath(typed.strip().replace("\\", "/"))
    if path in skill.reviewed_files:
        return path
    parts = path.lower().split("/")
    if (
        not {"", ".", "..", ".git", layout.OWN_FOLDER}.isdisjoint(parts)
        or skill.is_nested(path)
        or layout.is_skill_file(path)
        or not path.isprintable()
        or len(path.encode()) > 240
    ):
        raise BadInput(say("%(path)s is not a path inside the skill.", path=typed[:200]))
    in_the_way = (
        name for name in skill.listing if name.startswith(f"{path}/") or path.startswith(f"{name}/")
    )
    if other := next(in_the_way, None):
        raise BadInput(
            say("%(path)s cannot be a file, because of %(other)s.", path=path, other=other)
        )
    if layout.classify(path) is FileClass.BOOKKEEPING:
        raise BadInput(
            say("%(path)s is bookkeeping, which decisions write and rounds do not.", path=path)
        )
    return skill.find(path) or path


def lay_over(draft: Draft, skill: Snapshot, edits: Mapping[str, EditedFile]) -> Laid:
    """What others have committed since a file was opened is merged in, and never overwritten."""
    laid = Laid(dict(skill.reviewed_files), {})
    for path, edit in edits.items():
        current = skill.listing.get(path)
        has_moved = (current.id if current else "") != edit["base"]
        conflict = {f"{current.id if current else ''}:{path}": path}
        if (text := edit.get("text")) is None:
            laid.conflicts.update(conflict if has_moved and current else {})
            laid.files.pop(path, None)
            laid.files.update({path: Entry(*edit["blob"])} if "blob" in edit else {})
            continue
        limits.check_size(len(text.encode()), limits.TEXT_BYTES)
        if has_moved:
            text, is_clean = _merged(draft.objects, text, edit["base"], current)
            laid.conflicts.update({} if is_clean else conflict)
        laid.files[path] = as_saved_in(
            draft, skill, path, text.encode(), current.mode if current and current.is_file else FILE
        )
    return laid


def _merged(objects: Objects, text: str, base: str, current: Entry | None) -> tuple[str, bool]:
    try:
        old, theirs = (
            editable(objects, entry) for entry in (Entry(FILE, base) if base else None, current)
        )
    except Unreadable, MissingObject:
        return text, False
    if current is None:
        return text, False
    parts = merge_lines(text.encode(), old.encode(), theirs.encode())
    merged = b"".join(part.ours if isinstance(part, Overlap) else part for part in parts)
    return merged.decode(), len(parts) == 1


def of_round(before: Snapshot, after: Snapshot) -> dict[str, EditedFile]:
    """A submitted round's files, as edits that a person can go on with."""
    old, new = before.reviewed_files, after.reviewed_files
    edits: dict[str, EditedFile] = {}
    for path in (
        path for path in sorted(old.keys() | new.keys()) if old.get(path) != new.get(path)
    ):
        edits[path] = edit = EditedFile(base=old[path].id if path in old else "")
        try:
            edit["text"] = editable(after.objects, new[path]) if path in new else None
        except Unreadable:
            edit["blob"] = list(new[path])
    return edits


def brought_up_to(skill: Snapshot, edits: Mapping[str, EditedFile]) -> dict[str, EditedFile]:
    """With today's changes merged in. A file that has a conflict keeps its base, and so asks."""
    found = dict(edits)
    for path, edit in edits.items():
        if (text := edit.get("text")) is not None and (current := skill.listing.get(path)):
            text, is_clean = _merged(skill.objects, text, edit["base"], current)
            found[path] = EditedFile(base=current.id if is_clean else edit["base"], text=text)
    return found
