"""A round that was made here, and is not on the branch yet."""

from collections.abc import Mapping

from skillreview.decisions.draft import Changes, Draft
from skillreview.formats import layout
from skillreview.formats.text import in_style_of, is_utf8
from skillreview.formats.versions import is_newer, read_version, with_version_of
from skillreview.library.snapshot import Snapshot
from skillreview.messages import Unreadable
from skillreview.vcs.objects import Entry
from skillreview.vcs.process import to_bytes


def replace_files(draft: Draft, skill: Snapshot, files: Mapping[str, Entry]) -> Changes:
    """What makes these the skill's files. Its bookkeeping and nested skills stay."""
    wanted = Snapshot(draft.objects, skill.folder, files)
    changes: Changes = dict.fromkeys(skill.reviewed_files)
    changes |= {
        path: entry
        for path, entry in wanted.reviewed_files.items()
        if path in skill.own_files or not skill.is_nested(path)
    }
    if skill.file_name and wanted.file_name:
        del changes[wanted.file_name]
        entry = files[wanted.file_name]
        text, current = wanted.raw_text, skill.raw_text
        if text is not None and current is not None:
            proposed, version = read_version(text), skill.version
            # A copy taken before a release must not set the version back.
            if version and not is_newer(proposed, version):
                entry = draft.blob(to_bytes(with_version_of(text, current)), entry.mode)
        changes[skill.file_name] = entry
    return {layout.join(skill.folder, path): entry for path, entry in changes.items()}


def as_saved_in(draft: Draft, skill: Snapshot, path: str, data: bytes, mode: str) -> Entry:
    """An editor's choice of line ends or BOM is not part of the proposal."""
    try:
        model = skill.read(path) if path in skill.listing else b""
    except Unreadable:
        model = b""
    return draft.blob(in_style_of(data, model) if is_utf8(data) else data, mode)
