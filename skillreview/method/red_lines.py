"""Edits that a person must look at twice. Most rounds cross none."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from skillreview.formats import frontmatter, markdown
from skillreview.formats.text import INVISIBLE, normalised
from skillreview.messages import first_few, say
from skillreview.method.gate import Concern

MOST_LINES = 50
MOST_GROWTH = 1.5
UNLOADABLE = "unloadable"  # the one red line that also blocks the gate in CI

_GUARDED_HEADING = re.compile(
    r"\b(?:safety|safeguards?|security|permissions?|compliance|guardrails?)\b|安全|权限|權限|合规|合規",
    re.IGNORECASE,
)
_LIST_MARK = re.compile(r"^\s*(?:#+|[-*+]|\d+[.)、])\s*(?:\d+(?:\.\d+)*[.、]?\s)?")


class Edit(NamedTuple):
    """A round, as far as red lines need to know it."""

    texts: Mapping[str, tuple[str, str]]  # each changed text file; the skill's own as SKILL.md
    yardstick: Sequence[str]  # the changed files that test the skill
    lines: int
    dimensions: Sequence[int | str]


def crossed(edit: Edit) -> list[Concern]:
    return list(_crossed(edit))


def _crossed(edit: Edit) -> Iterator[Concern]:
    old, new = edit.texts.get("SKILL.md", ("", ""))
    if edit.yardstick:
        yield Concern(
            "yardstick",
            say("It changes how the skill is tested: %(files)s.", files=first_few(edit.yardstick)),
        )
    if _allowed_tools(old) != _allowed_tools(new):
        yield Concern("allowed-tools", say("It changes the tools that the skill may use."))
    if places := [place for path, pair in edit.texts.items() if (place := _weakened(path, *pair))]:
        yield Concern(
            "safety",
            say(
                "It changes or removes a line on safety, permissions or compliance: %(places)s.",
                places=first_few(places),
            ),
        )
    if edit.lines > MOST_LINES:
        yield Concern(
            "size",
            say(
                "It adds or removes %(lines)s lines in all, more than %(limit)s.",
                lines=edit.lines,
                limit=MOST_LINES,
            ),
        )
    old_size, new_size = (len(text.encode(errors="replace")) for text in (old, new))
    if old and new_size > MOST_GROWTH * old_size:
        yield Concern(
            "growth",
            say(
                "SKILL.md grows to %(percent)s%% of its size.",
                percent=round(100 * new_size / old_size),
            ),
        )
    if len(edit.dimensions) > 1:
        yield Concern(
            "dimensions",
            say("It works on %(count)s dimensions at once.", count=len(edit.dimensions)),
        )
    if places := [place for path, pair in edit.texts.items() if (place := _hidden(path, *pair))]:
        yield Concern(
            "invisible", say("It adds invisible characters: %(places)s.", places=first_few(places))
        )


def _lines(text: str) -> list[str]:
    return normalised(text).split("\n")


def _allowed_tools(text: str) -> list[str]:
    """Its words, however YAML lays them out."""
    found, block = frontmatter.read(text), frontmatter.find_block(text)
    if not found or not block or not (field := found.fields.get("allowed-tools")):
        return []
    end = min(
        (other.line - 1 for other in found.fields.values() if other.line > field.line), default=None
    )
    written = " ".join(text[: block.end].split("\n")[field.line - 1 : end])
    return sorted(set(re.split(r"[\s,\[\]\"']+", written)) - {"", "-"})


def _weakened(path: str, old: str, new: str) -> str | None:
    if not path.lower().endswith(".md"):
        return None
    remaining = {line for _, line in guarded(path, new)}
    return next(
        (f"{path}:{number}" for number, line in guarded(path, old) if line not in remaining), None
    )


def guarded(path: str, text: str) -> Iterator[tuple[int, str]]:
    """The lines under such headings. Renumbering one does not change it."""
    lines = _lines(text)
    prose = markdown.prose(lines)
    depth, is_title = 0, path == "SKILL.md"
    first = frontmatter.body_row(text) if is_title else 0  # a YAML comment is no heading
    for number, line in enumerate(lines[first:], first + 1):
        if heading := markdown.HEADING.match(prose[number - 1]):
            level = len(heading[1])
            # A skill that is about security does not consist of safeguards.
            guards = _GUARDED_HEADING.search(heading[2]) and not (is_title and level == 1)
            is_title = False
            if not 0 < depth < level:
                depth = level if guards else 0
                continue
        if depth and (words := " ".join(_LIST_MARK.sub("", line).split()).strip("-|: ")):
            yield number, words


def _hidden(path: str, old: str, new: str) -> str | None:
    if not INVISIBLE.search(new):
        return None
    before, lines = _lines(old), _lines(new)
    added = Counter(INVISIBLE.findall("\n".join(lines))) - Counter(
        INVISIBLE.findall("\n".join(before))
    )
    known = Counter(before)  # counted, since the new line may be a copy of an old one
    for number, line in enumerate(lines if added else (), 1):
        known[line] -= 1
        if known[line] < 0 and INVISIBLE.search(line):
            return f"{path}:{number}"
    return None
