"""Which skill a name in a log or an issue file means."""

import posixpath
from collections import defaultdict

from skillreview.formats import layout
from skillreview.jobs.sync.moves import Moves
from skillreview.jobs.sync.run import SyncRun


class SkillNames:
    def __init__(self, run: SyncRun) -> None:
        self._present, self._moves = run.present, Moves(run)
        self._by_name: dict[str, set[str]] = defaultdict(set)
        for path, name in run.repository.skills.values_list("path", "name"):
            if path in run.present or path in self._moves.by_folder:
                for spelling in (path, name, layout.split(path)[1]):
                    self._by_name[spelling.lower()].add(path)

    def paths(self, name: str, file: str) -> set[str]:
        name, present = name.lower(), self._present
        if not name:
            holder = layout.owner(file, present)
            return {holder} if holder else set(present) if len(present) == 1 else set()
        paths = self._by_name.get(name) or self._by_name.get(name.partition("/")[0], set())
        return {path if path in present else self._moves.path_today(path, 0) for path in paths}

    @staticmethod
    def nearest(paths: set[str], file: str) -> str | None:
        """Of skills that share a name, a line is about the one nearest to its file."""
        return max(sorted(paths), key=lambda p: len(posixpath.commonpath([p, file])), default=None)
