""".skill-meta.json. Installers and catalogues share the file, so edits touch only our values."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from skillreview.formats.text import BOM, line_end
from skillreview.formats.versions import Version
from skillreview.messages import Unreadable, say

_SEPARATORS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class Meta(NamedTuple):
    version: Version | None
    version_text: str | None
    is_ours: bool


class _Member(NamedTuple):
    key: str
    key_start: int
    key_end: int
    value_start: int
    value_end: int


def read_object(text: str) -> dict[str, object]:
    """A JSON object. A file with nothing in it counts as an empty one."""
    try:
        data = json.loads(text.removeprefix(BOM).rstrip() or "{}")
    except json.JSONDecodeError as error:
        message = say("It is not valid JSON: %(cause)s.", cause=error.msg)
        raise Unreadable(message, error.lineno) from None
    except (RecursionError, ValueError):
        raise Unreadable(say("Its JSON is nested too deeply, or has too long a number.")) from None
    if not isinstance(data, dict):
        raise Unreadable(say("It must hold a JSON object, in braces."), 1)
    return data


def read(text: str) -> Meta:
    data = read_object(text)
    written = None if data.get("version") is None else str(data["version"])
    return Meta(Version.parse(written or ""), written, "skill_name" in data)


def update(text: str, values: Mapping[str, object]) -> str:
    """Sets top-level keys. Every other byte stays as it is."""
    if not read_object(text):
        body = json.dumps(values, indent=2, ensure_ascii=False) + "\n"
        return BOM * text.startswith(BOM) + body.replace("\n", line_end(text))
    for key, value in values.items():
        text = _set(text, key, value)
    return text


def _set(text: str, key: str, value: object) -> str:
    members = list(_members(text))
    first, last = members[0], members[-1]
    lead = text[text.index("{") + 1 : first.key_start]
    indent = lead.rpartition("\n")[2] if "\n" in lead else None
    written = json.dumps(value, indent=indent, ensure_ascii=False)
    written = written.replace("\n", line_end(text) + (indent or ""))
    # With a repeated key, JSON readers take the last.
    if member := next((m for m in reversed(members) if m.key == key), None):
        return text[: member.value_start] + written + text[member.value_end :]
    colon = text[first.key_end : first.value_start]
    if indent is None:
        gap = " " if colon.endswith(" ") else ""
    else:
        gap = line_end(text) + indent
    added = f",{gap}{json.dumps(key)}{colon}{written}"
    return text[: last.value_end] + added + text[last.value_end :]


def _members(text: str) -> Iterator[_Member]:
    key_start = _skip_separators(text, text.index("{") + 1)
    while text[key_start] != "}":
        key, key_end = _DECODER.raw_decode(text, key_start)
        value_start = _skip_separators(text, key_end)
        value_end = _DECODER.raw_decode(text, value_start)[1]
        yield _Member(key, key_start, key_end, value_start, value_end)
        key_start = _skip_separators(text, value_end)


def _skip_separators(text: str, offset: int) -> int:
    match = _SEPARATORS.match(text, offset)
    return match.end() if match else offset
