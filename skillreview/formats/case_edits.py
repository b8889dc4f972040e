"""Adds to a file of cases, in that file's own shape."""

import re
from collections.abc import Container, Mapping, Sequence
from typing import Any

from skillreview.formats import cases, json_text
from skillreview.formats.cases import Case

_NUMBERED = re.compile(r"(.*?)(\d{1,9})")


def next_id(text: str, skill_name: str, taken: Container[str]) -> int | str:
    """It goes on from the highest id in the style of the last."""
    ids = [entry["id"] for entry in _list(text)[1] if isinstance(entry, dict) and "id" in entry]
    numbered = [found for id in ids if (found := _NUMBERED.fullmatch(str(id)))]
    prefix, width = (numbered[-1][1], len(numbered[-1][2])) if numbered else (f"{skill_name}-", 3)
    number = 1 + max((int(found[2]) for found in numbered if found[1] == prefix), default=len(ids))
    is_integer = bool(ids) and type(ids[-1]) is int and not prefix
    while (id := f"{prefix}{number:0{1 if is_integer else width}}") in taken:
        number += 1
    return number if is_integer else id


def add(text: str, skill_name: str, fields: Mapping[str, Any]) -> str:
    """`prompt` and `expectations` take the names and forms that the file's last case has."""
    path, entries = _list(text)
    last = next((entry for entry in reversed(entries) if isinstance(entry, dict)), {})
    case = {}
    for key, value in fields.items():
        if key == "prompt":
            key = next((name for name in cases.PROMPTS if name in last), key)
        elif key == "expectations":
            key = next((name for name in cases.EXPECTATIONS if name in last), key)
            value = _in_form_of(last.get(key), value)
        case[key] = value
    if (data := json_text.read(text)) == {}:
        return json_text.anew(text, {"skill_name": skill_name, "evals": [case]})
    if path and not isinstance(data.get(path[0]), list):
        raise cases.no_list()
    return json_text.put(text, [*path, len(entries)], case)


def amend(text: str, case: Case, fields: Mapping[str, Any]) -> str:
    """Checks are added to those that it has, and other keys replace its own."""
    entry = json_text.get(text, case.place)
    if not isinstance(entry, dict):
        return json_text.put(text, case.place, {"prompt": entry, **fields})
    for key, value in fields.items():
        old = entry.get(key)
        if key == "checks" and isinstance(old, list):
            new = [check for check in value if check not in old]
            for index, check in enumerate(new, len(old)):
                text = json_text.put(text, [*case.place, key, index], check)
        elif key == "checks" and old:
            text = json_text.put(text, [*case.place, key], [old, *value])
        elif value != old:
            text = json_text.put(text, [*case.place, key], value)
    return text


def _list(text: str) -> tuple[list[str], list[Any]]:
    data = json_text.read(text)
    if isinstance(data, list):
        return [], data
    name = next((name for name in cases.LISTS if isinstance(data.get(name), list)), None)
    return ([name], data[name]) if name else (["evals"], [])


def _in_form_of(model: Any, lines: Sequence[str]) -> Any:
    if isinstance(model, str) and len(lines) == 1:
        return lines[0]
    if isinstance(model, list) and model and isinstance(model[0], dict):
        key = "description" if "description" in model[0] else "text"
        return [{key: line} for line in lines]
    return list(lines)
