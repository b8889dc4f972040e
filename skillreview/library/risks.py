"""The risk that a skill's cases state, for a log's rows that state none."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from skillreview import limits
from skillreview.formats import cases, frontmatter, layout
from skillreview.formats.log_cells import Risk
from skillreview.formats.results_log import Row
from skillreview.formats.text import decode
from skillreview.library.disk import Folder, read_file
from skillreview.messages import Unreadable

_SKILL_FILE = "[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]"


class StatedRisks:
    """Where the cases cannot be found or read, there is no risk, and that counts as high."""

    def __init__(self, log: Path) -> None:
        self._folder = log.resolve().parent
        self._by_skill = cache(self._read)
        self._library = cache(self._find_skills)

    def of(self, row: Row) -> Risk | None:
        return self._by_skill(row.skill.lower()).get(row.case)

    def _read(self, skill: str) -> dict[str, Risk | None]:
        own = self._folder.parent if self._folder.name in ("evals", "eval") else self._folder
        has_skill_file = any(own.glob(_SKILL_FILE))
        is_own = not skill or skill in _names(own)
        folders = [own] if is_own else self._library().get(skill, [] if has_skill_file else [own])
        if len(folders) != 1:
            return {}
        paths = [
            p.relative_to(folders[0]).as_posix()
            for glob in ("*.json", "eval*/*.json")
            for p in folders[0].glob(glob)
        ]
        risks: dict[str, Risk | None] = {}
        for file in reversed(layout.case_files(paths)):
            with suppress(Unreadable):
                found = cases.read(decode(read_file(folders[0] / file, limits.TEXT_BYTES)), file)
                risks |= {case.id: case.risk for case in reversed(found)}
        return risks

    def _find_skills(self) -> dict[str, list[Path]]:
        above = (self._folder, *self._folder.parents)
        root = next((folder for folder in above if (folder / ".git").exists()), self._folder)
        found: dict[str, list[Path]] = {}
        for folder in (
            (root / path).parent for path in Folder(root).files if layout.is_skill_file(path)
        ):
            for name in _names(folder):
                found.setdefault(name, []).append(folder)
        return found


def _names(folder: Path) -> set[str]:
    names = {folder.name.lower()}
    for file in folder.glob(_SKILL_FILE):
        with suppress(Unreadable):
            if fields := frontmatter.read(decode(read_file(file, limits.TEXT_BYTES))):
                names.add(fields.text("name").lower())
    return names
