"""The red lines that the step from one version of a skill to another crosses."""

from collections.abc import Sequence
from contextlib import suppress

from skillreview.formats import frontmatter
from skillreview.formats.text import decode, printable
from skillreview.library.exam import Exam
from skillreview.library.snapshot import Snapshot
from skillreview.messages import Message, Unreadable, say
from skillreview.method import red_lines
from skillreview.method.checks import frontmatter as frontmatter_rules
from skillreview.method.gate import Concern
from skillreview.vcs.objects import renames

_FATAL = ("frontmatter-missing", "frontmatter-invalid", "name-missing", "description-missing")


def crossed(
    exam: Exam, after: Snapshot, lines: int, dimensions: Sequence[int | str]
) -> list[Concern]:
    before = exam.skill
    if before.file_name and not after.file_name:
        return [Concern("retire", say("It retires the skill, with its cases and checkers."))]
    old, new = before.reviewed_files, after.reviewed_files
    changed = sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))
    own = (before.file_name, after.file_name)
    moved = renames({path: (old.get(path), new.get(path)) for path in changed})
    # An agent reads a safeguard in Markdown, so one that leaves Markdown is gone.
    intact = {path for pair in moved.items() if pair[1].lower().endswith(".md") for path in pair}
    edited = (path for path in changed if path not in own and path not in intact)
    pairs = {"SKILL.md": own} | {printable(path): (path, path) for path in edited}
    texts = {name: (_text(before, pair[0]), _text(after, pair[1])) for name, pair in pairs.items()}
    yardstick = [printable(path) for path in changed if exam.is_yardstick(path)]
    found = red_lines.crossed(red_lines.Edit(texts, yardstick, lines, dimensions))
    if (fault := _why_unloadable(after)) and not (before.file_name and _why_unloadable(before)):
        message = say("Agents may no longer be able to load it. %(cause)s", cause=fault)
        found.insert(0, Concern(red_lines.UNLOADABLE, message))
    return found


def _why_unloadable(skill: Snapshot) -> Message | None:
    if not skill.file_name:
        return None
    try:
        fields = frontmatter.read(decode(skill.read(skill.file_name)))
    except Unreadable as error:
        return error.message
    findings = frontmatter_rules.check(fields, None)
    return next((each.message for each in findings if each.rule in _FATAL), None)


def _text(skill: Snapshot, path: str | None) -> str:
    with suppress(Unreadable):
        data = skill.read(path) if path and path in skill.listing else b""
        is_binary = b"\0" in data and path != skill.file_name
        return "" if is_binary else data.decode(errors="replace")
    return ""
