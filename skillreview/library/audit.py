"""What a library's skills show when they are read together. It needs no model."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from skillreview.formats import frontmatter, layout
from skillreview.formats.text import BYTES_PER_TOKEN, decode, printable
from skillreview.library.survey import find_skills
from skillreview.messages import Problem, Unreadable
from skillreview.method import overlap
from skillreview.method.mentions import Mention, mentions
from skillreview.vcs.objects import Entry, Objects

LARGEST_LISTED = 5


class Member(NamedTuple):
    path: str
    name: str
    description: str
    sketch: overlap.Sketch
    mentions: list[Mention]


class Reference(NamedTuple):
    skill: str
    name: str
    line: int


class Audit(NamedTuple):
    members: list[Member]
    overlaps: list[overlap.Overlap]
    same_names: dict[str, list[str]]
    references: list[Reference]  # to skills that are there
    missing: list[Reference]
    problems: list[Problem]

    @property
    def context(self) -> dict[str, Any]:
        """What an agent holds before any skill is loaded, in estimated tokens."""
        tokens = {
            member.path: round(
                len(f"{member.name}: {member.description}".encode()) / BYTES_PER_TOKEN
            )
            for member in self.members
        }
        largest = Counter(tokens).most_common(LARGEST_LISTED)
        return {
            "skills": len(tokens),
            "tokens": sum(tokens.values()),
            "largest": [{"skill": path, "tokens": count} for path, count in largest],
        }


def audit(objects: Objects, files: Mapping[str, Entry], excludes: Iterable[str]) -> Audit:
    found = find_skills(path for path, entry in files.items() if entry.is_file)
    sketcher, members, problems = overlap.Sketcher(), [], []
    for folder, skill in found.items():
        if printable(folder) != folder or layout.is_excluded(folder, excludes):
            continue
        path = layout.join(folder, skill.file_name)
        try:
            members.append(_member(folder, decode(objects.read(files[path].id)), sketcher))
        except Unreadable as error:
            problems.append(error.problem(path))
    by_name = defaultdict(list)
    for member in members:
        by_name[member.name.casefold()].append(member.path)
    known = {*by_name, *(layout.split(folder)[1].casefold() for folder in found)}
    named = [
        Reference(member.path, name, line)
        for member in members
        for name, line in dict(reversed(member.mentions)).items()
        if name != member.name.casefold()
    ]
    return Audit(
        members,
        overlap.overlaps([m.description for m in members], [m.sketch for m in members]),
        {name: paths for name, paths in by_name.items() if len(paths) > 1},
        [reference for reference in named if reference.name in known],
        [reference for reference in named if reference.name not in known],
        problems,
    )


def _member(folder: str, text: str, sketcher: overlap.Sketcher) -> Member:
    fields = frontmatter.read(text)
    name, description = (
        " ".join(fields.text(k).split()) if fields else "" for k in ("name", "description")
    )
    return Member(
        folder,
        name or layout.split(folder)[1],
        description,
        sketcher(frontmatter.body(text)),
        mentions(text),
    )
