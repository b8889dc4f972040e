"""Reads a submitted SKILL.md, or a whole folder, as the files of the skill's next version."""

import os
from pathlib import Path

from skillreview import limits
from skillreview.decisions.draft import Draft
from skillreview.decisions.proposal import as_saved_in
from skillreview.formats import layout
from skillreview.formats.text import decode, printable
from skillreview.library.disk import Folder, read_file
from skillreview.library.snapshot import Snapshot
from skillreview.messages import BadInput, Problem, Unreadable, cannot_read, say
from skillreview.models import (
    Repository,
)
from skillreview.vcs.objects import EXECUTABLE, FILE, LINK, Entry


def read(repository: Repository, draft: Draft, current: Snapshot, path: Path) -> dict[str, Entry]:
    if path.is_dir():
        return _read_folder(repository, draft, current, path)
    return _read_one(draft, current, path)


def _read_one(draft: Draft, current: Snapshot, path: Path) -> dict[str, Entry]:
    name = current.file_name or "SKILL.md"
    entry = as_saved_in(draft, current, name, _skill_text(path), current.listing[name].mode)
    return current.reviewed_files | {name: entry}


def _read_folder(
    repository: Repository, draft: Draft, current: Snapshot, path: Path
) -> dict[str, Entry]:
    folder = Folder(path)
    skill_file = layout.find_name(folder.files, "SKILL.md")
    if skill_file is None:
        raise BadInput(say("%(path)s has no SKILL.md.", path=str(path)))
    if len(folder.files) > limits.SUBMITTED_FILES:
        raise BadInput(
            say(
                "%(path)s has more than %(limit)s files.",
                path=str(path),
                limit=limits.SUBMITTED_FILES,
            )
        )
    if folder.problems:
        raise _unreadable(folder.problems[0])
    files = {}
    for name, target in folder.links.items():
        files[name] = draft.blob(os.fsencode(target), LINK)
        if files[name] != current.listing.get(name):
            raise BadInput(
                say(
                    "%(path)s is a symbolic link. Put the file itself there.", path=str(path / name)
                )
            )
    # What git would not add, such as a .env file, must not reach a commit this way either.
    new = {
        layout.join(current.folder, name): name
        for name in folder.files
        if name not in current.listing
    }
    ignored = {new[path] for path in repository.source.ignored(list(new))} - {skill_file}
    size = 0
    for name in sorted(set(folder.files) - ignored):
        file = folder.root / name
        try:
            if printable(name) != name:
                raise Unreadable(say("Its name is not UTF-8. Rename it."))
            data = (
                _skill_text(file)
                if name == skill_file
                else folder.read(name, limits.SUBMITTED_BYTES)
            )
        except Unreadable as error:
            raise _unreadable(error.problem(str(file))) from None
        if (size := size + len(data)) > limits.SUBMITTED_BYTES:
            raise BadInput(
                say(
                    "%(path)s is larger than %(limit)s MiB.",
                    path=str(path),
                    limit=limits.SUBMITTED_BYTES // limits.MIB,
                )
            )
        files[name] = as_saved_in(
            draft, current, name, data, _mode(file, current.listing.get(name))
        )
    return files


def _mode(file: Path, known: Entry | None) -> str:
    # Copies often lose the executable bit, so a file that exists keeps its own.
    if known and known.is_file:
        return known.mode
    return EXECUTABLE if file.stat().st_mode & 0o100 else FILE


def _skill_text(path: Path) -> bytes:
    try:
        data = read_file(path, limits.TEXT_BYTES)
        if not decode(data).strip():
            raise Unreadable(say("It is empty."))
    except Unreadable as error:
        raise _unreadable(error.problem(str(path))) from None
    return data


def _unreadable(problem: Problem) -> BadInput:
    return BadInput(cannot_read(problem.place, problem.message))
