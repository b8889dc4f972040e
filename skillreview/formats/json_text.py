"""JSON files, read whole and edited in place: an edit leaves every other byte as it is."""

import json
import re
from collections.abc import Container, Mapping, Sequence
from functools import reduce
from operator import getitem
from typing import Any, NamedTuple

from skillreview import limits
from skillreview.formats.text import BOM, line_end
from skillreview.messages import Unreadable, say

Path = Sequence[str | int]

_SEPARATORS = re.compile(r"[\ufeff\s,:]*")
_INDENT = re.compile(r"[ \t]*")
_FIRST_INDENT = re.compile(r"\n([ \t]+)\S")
_DECODER = json.JSONDecoder()


class _Child(NamedTuple):
    key: str | int
    start: int
    colon: str  # with its spaces; empty in an array
    value_start: int
    end: int


def read(text: str) -> Any:
    """A file with nothing in it counts as an empty object."""
    try:
        data = json.loads(text.removeprefix(BOM).rstrip() or "{}")
    except json.JSONDecodeError as error:
        message = say("It is not valid JSON: %(cause)s.", cause=error.msg)
        raise Unreadable(message, error.lineno) from None
    except RecursionError, ValueError:
        raise Unreadable(say("Its JSON is nested too deeply, or has too long a number.")) from None
    if text.count("[") + text.count("{") > limits.JSON_NESTING:
        _check_nesting(data)
    return data


def _check_nesting(data: Any) -> None:
    """What the parser just manages would overflow the stack of whatever walks it next."""
    level = [data]
    for _ in range(limits.JSON_NESTING):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
    if level:
        raise Unreadable(
            say("Its JSON is nested more than %(limit)s levels deep.", limit=limits.JSON_NESTING)
        )


def check_letter_case(fields: Mapping[str, Any], known: Container[str]) -> None:
    """Other keys are passed over, so "Risk" for "risk" would be lost without a word."""
    for key in fields:
        if (wanted := key.lower()) not in fields and wanted in known:
            raise Unreadable(say("Write the key %(key)s as %(wanted)s.", key=key, wanted=wanted))


def dumped(value: object, **layout: Any) -> str:
    """Half of a surrogate pair, which JSON allows, can be saved only as an escape."""
    return (
        json.dumps(value, ensure_ascii=False, **layout).encode(errors="backslashreplace").decode()
    )


def read_object(text: str) -> dict[str, Any]:
    if not isinstance(data := read(text), dict):
        raise Unreadable(say("It must hold a JSON object, in braces."), 1)
    return data


def get(text: str, path: Path) -> Any:
    return reduce(getitem, path, read(text))


def listed(value: Any) -> list[Any]:
    """People write one value where a list belongs."""
    return value if isinstance(value, list) else [] if value is None else [value]


def anew(text: str, value: object) -> str:
    """A whole file, with the BOM and line ends of the one that it replaces."""
    body = dumped(value, indent=2) + "\n"
    return BOM * text.startswith(BOM) + body.replace("\n", line_end(text))


def put(text: str, path: Path, value: object) -> str:
    """Sets a key or an item. A new key, or an index past the end, goes last."""
    start = _skip(text, 0)
    for key in path[:-1]:
        start = _children(text, start)[key].value_start
    children, key = _children(text, start), path[-1]
    found = _FIRST_INDENT.search(text)
    unit = found[1] if found else None
    if not children:
        whole = [value] if text[start] == "[" else {key: value}
        margin = _INDENT.match(text, text.rfind("\n", 0, start) + 1)
        written = _written(text, whole, unit, margin[0] if margin else "")
        return text[:start] + written + text[_skip(text, start + 1) + 1 :]
    first = min(children.values(), key=lambda child: child.start)
    lead = text[start + 1 : _skip(text, start + 1)]
    indent = lead.rpartition("\n")[2] if "\n" in lead else None
    # A list with each item on one line goes on that way.
    is_one_line = indent is None or (
        text[start] == "[" and "\n" not in text[first.start : first.end]
    )
    written = _written(text, value, None if is_one_line else unit or "", indent or "")
    if child := children.get(key):
        return text[: child.value_start] + written + text[child.end :]
    if indent is None:
        gap = "" if first.colon and not first.colon.endswith(" ") else " "
    else:
        gap = line_end(text) + indent
    name = dumped(key) + first.colon if first.colon else ""
    end = max(child.end for child in children.values())
    return f"{text[:end]},{gap}{name}{written}{text[end:]}"


def _written(text: str, value: object, unit: str | None, margin: str) -> str:
    return dumped(value, indent=unit).replace("\n", line_end(text) + margin)


def _children(text: str, opening: int) -> dict[str | int, _Child]:
    """Of a repeated key, the last counts, as it does for JSON readers."""
    found: dict[str | int, _Child] = {}
    start = _skip(text, opening + 1)
    while text[start] not in "]}":
        key, key_end = (
            _DECODER.raw_decode(text, start) if text[opening] == "{" else (len(found), start)
        )
        value_start = _skip(text, key_end)
        end = _DECODER.raw_decode(text, value_start)[1]
        found[key] = _Child(key, start, text[key_end:value_start], value_start, end)
        start = _skip(text, end)
    return found


def _skip(text: str, offset: int) -> int:
    match = _SEPARATORS.match(text, offset)
    return match.end() if match else offset
