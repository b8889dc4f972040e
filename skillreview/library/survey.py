"""Finds the skills among a set of files, and reads what scoring needs."""

import posixpath
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from skillreview.formats import layout, meta
from skillreview.formats.text import decode
from skillreview.messages import Problem, Unreadable, say
from skillreview.method.static import SkillText

ReadFile = Callable[[str], bytes]  # raises Unreadable


class FoundSkill(NamedTuple):
    folder: str
    file_name: str
    files: list[str]  # every path below the folder, nested skills included


class Reading(NamedTuple):
    text: SkillText | None
    problems: list[Problem]


def find_skills(paths: Iterable[str]) -> dict[str, FoundSkill]:
    by_folder: dict[str, list[str]] = {}
    for path in paths:
        folder, name = layout.split(path)
        by_folder.setdefault(folder, []).append(name)
    skills = {
        folder: FoundSkill(folder, file_name, [])
        for folder, names in sorted(by_folder.items())
        if (file_name := layout.find_name(names, "SKILL.md")) and not layout.is_own(f"{folder}/")
    }
    for folder, names in by_folder.items():
        if layout.is_own(f"{folder}/"):
            continue
        for above in (folder, *layout.parents(folder)):
            if above in skills:
                prefix = "" if above == folder else layout.relative(folder, above) + "/"
                skills[above].files.extend(prefix + name for name in names)
    for skill in skills.values():
        skill.files.sort()
    return skills


def read_skill(skill: FoundSkill, read: ReadFile, root_name: str | None = None) -> Reading:
    problems = []

    def text_of(name: str | None, check: Callable[[str], object] = str) -> str | None:
        if name is None:
            return None
        path = layout.join(skill.folder, name)
        try:
            text = decode(read(path))
            check(text)
        except Unreadable as error:
            problems.append(error.problem(path))
            return None
        return text

    text = text_of(skill.file_name)
    readme_name = layout.find_name(skill.files, "README.md")
    readme = text_of(readme_name)
    text_of(layout.find_name(skill.files, layout.META), meta.read)
    if text is None:
        return Reading(None, problems)
    folder_name = root_name if skill.folder == layout.ROOT else layout.split(skill.folder)[1]
    return Reading(
        SkillText(text, skill.files, folder_name, skill.file_name, readme or "", readme_name or ""),
        problems,
    )


def link_problems(targets: Mapping[str, str]) -> Iterator[Problem]:
    """No link is followed. What one inside the library points to is found at its own path."""
    for path, target in targets.items():
        resolved = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
        if resolved.split("/")[0] in ("", "..") or resolved[1:2] == ":":
            message = say(
                "It is a symbolic link to %(target)s, outside the library, and was not followed. "
                "Copy the files in to have them reviewed.",
                target=target,
            )
            yield Problem(path, None, message)
        elif layout.is_skill_file(path) and not layout.is_skill_file(resolved):
            message = say(
                "It is a symbolic link to %(target)s. Put the file itself here to have "
                "it reviewed.",
                target=target,
            )
            yield Problem(path, None, message)
