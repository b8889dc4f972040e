"""What a model is shown of a skill: its content, without bookkeeping or yardstick."""

import re
from collections.abc import Container
from contextlib import suppress

from skillreview.formats import layout
from skillreview.formats.frontmatter import find_block
from skillreview.formats.layout import FileClass
from skillreview.formats.text import decode, normalised, printable
from skillreview.formats.versions import without_version
from skillreview.library.exam import Exam
from skillreview.library.snapshot import Snapshot, digest
from skillreview.messages import Refused, Unreadable, cannot_read

SKILL_FILE = "SKILL.md"
SHOWN_BYTES = 40_000

_REFERENCE = re.compile(r"references?/.*|(?!readme|license|\.).*\.md", re.IGNORECASE | re.DOTALL)
_DATED_FIELD = re.compile(
    r"(?im)^[ \t]*(?:version|(?:last.?)?(?:updated|modified)(?:.?at)?) *:.*\d.*\n"
)


def content_files(skill: Snapshot) -> dict[str, str]:
    """The name that a model sees for each file, with its real one."""
    paths = (path for path in skill.own_files if layout.classify(path) is FileClass.CONTENT)
    return {SKILL_FILE if path == skill.file_name else printable(path): path for path in paths}


def listed_files(skill: Snapshot) -> list[str]:
    """Also those that the text may point to, so that a model does not think them missing."""
    return [printable(path) for path in skill.reviewed_files]


def loaded_files(skill: Snapshot) -> dict[str, str]:
    """What a runner with no tools is given: SKILL.md, and the text that it may point to."""
    files = content_files(skill)
    names = [n for n in sorted(files) if _REFERENCE.fullmatch(n) and n != SKILL_FILE]
    return {name: files[name] for name in (SKILL_FILE, *names) if name in files}


def shown(
    skill: Snapshot, hidden: Container[str] = (), *, with_scripts: bool = False
) -> dict[str, str]:
    """SKILL.md as it is, and then as many of its other files as fit. None is cut."""
    exam, room = Exam(skill), SHOWN_BYTES
    scripts = {
        name: path
        for name, path in content_files(skill).items()
        if name.startswith("scripts/") and with_scripts
    }
    files, texts = scripts | loaded_files(skill), {}
    for name in sorted(files, key=lambda name: name != SKILL_FILE):
        path = files[name]
        entry = skill.listing[path]
        size = skill.objects.size(entry.id) if entry.is_file else room + 1
        if name == SKILL_FILE or (
            size <= room and path not in hidden and not exam.is_yardstick(path)
        ):
            with suppress(Refused):
                texts[name] = normalised(text_of(skill, path))
                room -= size
    return texts


def text_of(skill: Snapshot, path: str) -> str:
    """The file as it is, line for line."""
    entry = skill.listing[path]
    try:
        data = skill.read(path)
        if not entry.is_file or b"\0" in data:
            return f"(not text; its id is {entry.id[:12]})\n"
        return decode(data)
    except Unreadable as error:
        file = printable(layout.join(skill.folder, path))
        raise Refused(cannot_read(file, error.message)) from None


def as_shown(name: str, text: str) -> str:
    """A version or a date would tell a judge which one is new, and line ends tell it nothing."""
    text = normalised(text)
    if name != SKILL_FILE:
        return text
    text = without_version(text)
    end = block.end if (block := find_block(text)) else 0
    return _DATED_FIELD.sub("", text[:end]) + text[end:]


def compared_texts(before: Snapshot, after: Snapshot) -> tuple[dict[str, str], dict[str, str]]:
    """SKILL.md and every other content file that differs, on each side."""
    old, new = content_files(before), content_files(after)
    same = {
        name
        for name in old
        if name in new and before.listing[old[name]].id == after.listing[new[name]].id
    }
    same.discard(SKILL_FILE)
    return (
        {name: text_of(before, path) for name, path in old.items() if name not in same},
        {name: text_of(after, path) for name, path in new.items() if name not in same},
    )


def score_key(skill: Snapshot) -> str:
    """The same for as long as a scoring prompt would be."""
    return digest(as_shown(SKILL_FILE, skill.raw_text or ""), *sorted(listed_files(skill)))
