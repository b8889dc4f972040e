"""Files in a folder on disk."""

import os
from io import FileIO
from pathlib import Path

from skillreview import limits
from skillreview.formats import layout
from skillreview.messages import Problem, Unreadable, say

_NEVER_SKILLS = {".git", layout.OWN_FOLDER, "node_modules", "__pycache__", ".DS_Store"}


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.files: list[str] = []
        self.links: dict[str, str] = {}
        self.problems: list[Problem] = []
        pending = [layout.ROOT]
        while pending:
            folder = pending.pop()
            try:
                pending += self._list(folder)
            except OSError as error:
                self.problems.append(cannot_open(error).problem(folder))

    def read(self, path: str, limit: int = limits.TEXT_BYTES) -> bytes:
        """A link reads as empty: its target is never opened."""
        return b"" if path in self.links else read_file(f"{self.root}/{path}", limit)

    def _list(self, folder: str) -> list[str]:
        with os.scandir(f"{self.root}/{folder}") as listing:
            entries = [entry for entry in listing if entry.name not in _NEVER_SKILLS]
        if any(entry.name == "pyvenv.cfg" for entry in entries):
            return []
        subfolders = []
        for entry in entries:
            path = layout.join(folder, entry.name)
            if entry.is_symlink():
                self.links[path] = self._target(Path(entry.path))
            elif entry.is_dir():
                subfolders.append(path)
            elif entry.is_file():
                self.files.append(path)
        return subfolders

    def _target(self, link: Path) -> str:
        target = link.readlink()
        if target.is_relative_to(self.root):
            target = Path(os.path.relpath(target, link.parent))
        return target.as_posix()


def read_file(path: Path | str, limit: int) -> bytes:
    try:
        with FileIO(path) as file:
            limits.check_size(os.fstat(file.fileno()).st_size, limit)
            return file.readall()
    except OSError as error:
        raise cannot_open(error) from None


def cannot_open(error: OSError) -> Unreadable:
    return Unreadable(say("It could not be opened: %(cause)s.", cause=error.strerror or str(error)))
