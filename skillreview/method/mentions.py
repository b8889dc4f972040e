"""The other skills that a skill's text sends an agent to."""

import re
from itertools import takewhile
from typing import NamedTuple

from skillreview.formats import markdown

_NAME = r"[a-z][a-z0-9]*(?:-[a-z0-9]+)+"
_MARKED = rf"(?:`|\*\*)/?({_NAME})(?:`|\*\*)"
# A word in code style is a skill's name only where the sentence calls it one.
_MENTION = re.compile(
    rf"{_MARKED} ?(?:skill\b(?![ -](?:dir|folder|file|name|path))|技能)"
    rf"|\b(?:the|use|see|invoke|call|run|load) skill {_MARKED}"
    rf"|(?:调用|使用|参见) ?(?:技能|skill) ?{_MARKED}"
    rf"|\b(?:see|use|invoke|call|run|load) the ({_NAME}) skill\b"
    r"|(?<![\w./])\.\./([\w-]+)/skill\.md"
)
_RELATED = re.compile(r"#+ +(?:related skills|相关 ?(?:技能|skills?))\s*$")
_LISTED = re.compile(r"[-*+] +(?:`|\*\*)/?([a-z][a-z0-9-]*)(?:`|\*\*)")


class Mention(NamedTuple):
    name: str
    line: int


def mentions(text: str) -> list[Mention]:
    lines = text.lower().split("\n")
    found = [
        Mention(match[match.lastindex or 0], number)
        for number, line in enumerate(lines, 1)
        if "skill" in line or "技能" in line
        for match in _MENTION.finditer(line)
    ]
    for heading in (row for row, line in enumerate(lines) if _RELATED.match(line)):
        section = takewhile(lambda row: lines[row][:1] != "#", range(heading + 1, len(lines)))
        found += [Mention(m[1], row + 1) for row in section if (m := _LISTED.match(lines[row]))]
    prose = markdown.prose(lines) if found else []
    return [mention for mention in found if prose[mention.line - 1]]
