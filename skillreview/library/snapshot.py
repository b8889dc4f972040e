"""A repository at one commit, and one skill in it."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from hashlib import sha256

from skillreview.formats import frontmatter, layout
from skillreview.formats.layout import FileClass
from skillreview.formats.text import printable
from skillreview.formats.versions import Version, read_version, without_version
from skillreview.messages import Unreadable, say
from skillreview.vcs.objects import FILE, FOLDER, Entry, Objects
from skillreview.vcs.process import to_bytes, to_text
lazy from skillreview.formats.record import Digests
lazy from skillreview.library import survey, team_rubric
lazy from skillreview.method.static import Assessment, SkillText, assess

_REMEMBERED_ASSESSMENTS = 512
_assessments: dict[str, Assessment | None] = {}


class Revision:
    def __init__(self, objects: Objects, commit: str) -> None:
        self.objects, self.commit = objects, commit

    def entry(self, path: str) -> Entry | None:
        entry: Entry | None = Entry(FOLDER, self.objects.commit(self.commit).tree)
        for name in path.split("/") if path != layout.ROOT else ():
            is_folder = entry is not None and entry.mode == FOLDER
            entry = self.objects.tree(entry.id).get(name) if entry and is_folder else None
        return entry

    def has_skill(self, folder: str) -> bool:
        return self.has_file(folder, "SKILL.md")

    def has_file(self, folder: str, wanted: str) -> bool:
        """In any letter case."""
        entry = self.entry(folder)
        names = self.objects.tree(entry.id) if entry and entry.mode == FOLDER else {}
        name = layout.find_name(names, wanted)
        return name is not None and names[name].is_file

    def files(self, folder: str) -> dict[str, Entry]:
        """Every file below a folder, by its path from there."""
        entry = self.entry(folder)
        return dict(self._walk(entry.id)) if entry and entry.mode == FOLDER else {}

    def skill(self, folder: str) -> Snapshot:
        return Snapshot(self.objects, folder, self.files(folder), self)

    def _walk(self, tree: str) -> Iterator[tuple[str, Entry]]:
        pending = [("", tree)]
        while pending:
            prefix, tree = pending.pop()
            for name, entry in self.objects.tree(tree).items():
                if entry.mode != FOLDER:
                    yield prefix + name, entry
                elif name != layout.OWN_FOLDER:
                    pending.append((f"{prefix}{name}/", entry.id))


class Snapshot:
    """One version of a skill. Paths are relative to its folder."""

    def __init__(
        self,
        objects: Objects,
        folder: str,
        listing: Mapping[str, Entry],
        library: Revision | None = None,
    ) -> None:
        self.objects, self.folder, self.listing = objects, folder, listing
        self.library = library  # where the skills that it hands off to are found
        name = self.find("SKILL.md")
        self.file_name = name if name and listing[name].is_file else None

    def among(self, library: Revision | None) -> Snapshot:
        return Snapshot(self.objects, self.folder, self.listing, library)

    def with_files(self, files: Mapping[str, bytes | None]) -> Snapshot:
        """A version that is in no commit. None deletes a file."""
        listing = {path: entry for path, entry in self.listing.items() if path not in files}
        width = len(next(iter(self.listing.values())).id) if self.listing else 40
        for path, data in files.items():
            if data is not None:
                mode = self.listing[path].mode if path in self.listing else FILE
                listing[path] = self.objects.stage(data, mode, width)
        return Snapshot(self.objects, self.folder, listing, self.library)

    def find(self, name: str) -> str | None:
        return layout.find_name(self.listing, name)

    def spelling_of(self, path: str) -> str:
        return (self.file_name or path) if path.lower() == "skill.md" else path

    def read(self, path: str) -> bytes:
        """A link reads as empty: its target is never opened."""
        entry = self.listing[path]
        return self.objects.read(entry.id) if entry.is_file else b""

    @cached_property
    def own_files(self) -> dict[str, Entry]:
        """Without the files of skills that are, or were, nested in this one."""
        nested, with_meta = self._subfolders_with(layout.is_skill_file), self._meta_folders
        return {
            path: entry
            for path, entry in self.listing.items()
            if not (nested and layout.owner(path, nested))
            and not (with_meta and layout.is_left_behind(path, with_meta))
        }

    def is_nested(self, path: str) -> bool:
        """Whether a file written there would be another skill's, on a disk that ignores case."""
        is_inside = layout.owner(path.lower(), self._lowered_skill_folders) is not None
        return is_inside or layout.is_left_behind(path, self._meta_folders)

    @cached_property
    def _lowered_skill_folders(self) -> set[str]:
        return {folder.lower() for folder in self._subfolders_with(layout.is_skill_file)}

    @cached_property
    def _meta_folders(self) -> set[str]:
        return self._subfolders_with(layout.is_meta_file)

    def _subfolders_with(self, is_wanted: Callable[[str], bool]) -> set[str]:
        return {
            layout.split(path)[0]
            for path, entry in self.listing.items()
            if "/" in path and is_wanted(path) and entry.is_file
        }

    @cached_property
    def reviewed_files(self) -> dict[str, Entry]:
        """What a round can change and a revert undoes: all but the bookkeeping."""
        own = self.own_files.items()
        return {p: entry for p, entry in own if layout.classify(p) is not FileClass.BOOKKEEPING}

    @cached_property
    def raw_text(self) -> str | None:
        """SKILL.md in a form that encodes back to the same bytes, whatever they are."""
        try:
            return to_text(self.read(self.file_name)) if self.file_name else None
        except Unreadable:
            return None

    @property
    def version(self) -> Version | None:
        return read_version(self.raw_text or "")

    @cached_property
    def introduction(self) -> tuple[str, str]:
        """Its name and description: all that an agent sees before it loads the skill."""
        fields = frontmatter.read(printable(self.raw_text or ""))
        return (fields.text("name"), fields.text("description")) if fields else ("", "")

    @cached_property
    def digests(self) -> Digests:
        lines: dict[FileClass, list[str]] = {FileClass.CONTENT: [], FileClass.YARDSTICK: []}
        for path, (mode, id) in sorted(self.reviewed_files.items()):
            if path == self.file_name and self.raw_text is not None:
                id = digest(without_version(self.raw_text))
            lines[layout.classify(path)].append(f"{mode} {id} {path}")
        content, yardstick = (digest(*class_lines) for class_lines in lines.values())
        return Digests(content=content, yardstick=yardstick)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with any file, bookkeeping included."""
        return digest(self.folder, *(f"{p} {e.id}" for p, e in sorted(self.listing.items())))

    def reading(self) -> survey.Reading:
        if self.file_name is None:
            gone = Unreadable(say("There is no SKILL.md here."))
            return survey.Reading(None, [gone.problem(self.folder)])
        found = survey.FoundSkill(self.folder, self.file_name, sorted(self.listing))
        return survey.read_skill(found, lambda path: self.read(layout.relative(path, self.folder)))

    def text(self) -> SkillText | None:
        return self.reading().text

    def assessment(self) -> Assessment | None:
        """None where SKILL.md cannot be read."""
        rubric = team_rubric.current()
        key = rubric.version + self.fingerprint
        if (known := _assessments.get(key)) is not None:
            return known
        if len(_assessments) >= _REMEMBERED_ASSESSMENTS:
            _assessments.clear()
        text = self.text()
        found = _assessments[key] = assess(text, rubric) if text else None
        return found


def digest(*parts: str) -> str:
    return sha256(to_bytes("\0".join(parts))).hexdigest()
