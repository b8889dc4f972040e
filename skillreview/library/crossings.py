"""The red lines that the step from one version of a skill to another crosses."""

from collections.abc import Sequence
from contextlib import suppress

from skillreview.formats.text import printable
from skillreview.library.exam import Exam
from skillreview.library.snapshot import Snapshot
from skillreview.messages import Unreadable, say
from skillreview.method import red_lines
from skillreview.method.gate import Concern


def crossed(
    exam: Exam, after: Snapshot, lines: int, dimensions: Sequence[int | str]
) -> list[Concern]:
    before = exam.skill
    if before.file_name and not after.file_name:
        return [Concern("retire", say("It retires the skill, with its cases and checkers."))]
    old, new = before.reviewed_files, after.reviewed_files
    changed = sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))
    own = (before.file_name, after.file_name)
    pairs = {"SKILL.md": own} | {printable(p): (p, p) for p in changed if p not in own}
    texts = {name: (_text(before, pair[0]), _text(after, pair[1])) for name, pair in pairs.items()}
    yardstick = [printable(path) for path in changed if exam.is_yardstick(path)]
    return red_lines.crossed(red_lines.Edit(texts, yardstick, lines, dimensions))


def _text(skill: Snapshot, path: str | None) -> str:
    with suppress(Unreadable):
        data = skill.read(path) if path and path in skill.listing else b""
        is_binary = b"\0" in data and path != skill.file_name
        return "" if is_binary else data.decode(errors="replace")
    return ""
