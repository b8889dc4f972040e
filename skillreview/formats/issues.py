"""skill-issues.jsonl: one issue on each line. An edit touches only that issue's line."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from hashlib import sha256
from itertools import islice
from math import isfinite
from typing import Any, NamedTuple

from skillreview import limits
from skillreview.formats import json_text, log_cells
from skillreview.formats.text import BOM, NOT_UTF8, as_text, check_is_text, line_end, printable
from skillreview.messages import Unreadable, say

Fields = Mapping[str, Any]

SEVERITIES = ("critical", "high", "medium", "low")
KNOWN_KEYS = {
    *("id", "date", "skill", "symptom", "expected", "root_cause", "severity", "source", "status"),
    *("converted_to_eval", "eval_id", "fixed_by", "fixed_at", "attempts", "seen_again"),
}
_LOWER_CASE_KEYS = KNOWN_KEYS - {"id"}  # with an "ID", the issue just gets an id of ours too
_FILLED_LINE = re.compile(rf"^{BOM}*+[^\S\n]*+(?!#|//).+", re.MULTILINE)
FINISHED = ("fixed", "wontfix")
_SEVERITY_WORDS = {
    "严重": "critical",
    "高": "high",
    "中": "medium",
    "低": "low",
    "p0": "critical",
    "p1": "high",
    "p2": "medium",
    "p3": "low",
}


class Line(NamedTuple):
    number: int
    key: str
    fields: Fields


class Issues(NamedTuple):
    lines: list[Line]
    faults: list[Unreadable]


def read(text: str, file: str) -> Issues:
    """A broken line hides no other. An issue with no id of its own gets one from what it says."""
    check_is_text(text)
    filled = list(islice(_FILLED_LINE.finditer(text), limits.ISSUES + 1))
    if len(filled) > limits.ISSUES:
        raise Unreadable(say("It has more than %(limit)s issues.", limit=f"{limits.ISSUES:,}"))
    objects, faults, number, offset = [], [], 1, 0
    for line in filled:
        number, offset = number + text.count("\n", offset, line.start()), line.start()
        try:
            objects.append((number, _object(line[0])))
        except Unreadable as fault:
            faults.append(Unreadable(fault.message, number))
    owners = {id: number for number, fields in reversed(objects) if (id := _own_id(fields))}
    repeats: Counter[str] = Counter()
    lines = []
    for number, fields in objects:
        key = _own_id(fields)
        while owners.get(key) != number:
            essence = json.dumps([file, *(fields.get(k) for k in ("date", "skill", "symptom"))])
            repeats[essence] += 1
            key = "i" + sha256(f"{essence}{repeats[essence]}".encode()).hexdigest()[:9]
            owners.setdefault(key, number)
        lines.append(Line(number, key, fields))
    return Issues(lines, faults)


def _object(line: str) -> Fields:
    if printable(line) != line:
        raise Unreadable(NOT_UTF8)
    if len(line) > limits.ISSUE_CHARACTERS:
        raise Unreadable(
            say("It is longer than %(limit)s characters.", limit=f"{limits.ISSUE_CHARACTERS:,}")
        )
    fields = json_text.read_object(line)
    json_text.check_letter_case(fields, _LOWER_CASE_KEYS)
    return _storable(fields)  # type: ignore[no-any-return]


def _storable(value: Any, depth: int = 0) -> Any:
    """Without what Python's JSON allows and a database's does not, such as NaN."""
    if isinstance(value, dict | list) and depth < limits.NESTING:
        if isinstance(value, list):
            return [_storable(item, depth + 1) for item in value]
        return {as_text(key): _storable(item, depth + 1) for key, item in value.items()}
    if isinstance(value, str):
        return as_text(value)
    is_number = isinstance(value, int) or (isinstance(value, float) and isfinite(value))
    return value if is_number else None


def _own_id(fields: Fields) -> str:
    return as_text(fields.get("id")).strip()[:100]


def edit(text: str, file: str, edits: Mapping[str, Fields]) -> str:
    """Sets fields by the issue's id, which is written too. A whole new issue is added last."""
    known = read(text, file).lines
    lines, remaining = text.split("\n"), dict(edits)
    for number, key, fields in known:
        changes = {
            k: v for k, v in remaining.pop(key, {}).items() if k not in fields or fields[k] != v
        }
        if changes and _own_id(fields) != key:
            changes["id"] = key
        for name, value in changes.items():
            lines[number - 1] = json_text.put(lines[number - 1], [name], value)
    text, end = "\n".join(lines), line_end(text)
    separators = (",", ":") if re.search(r'^[^\w\n]*"\w+":\S', text, re.MULTILINE) else None
    added = "".join(
        json_text.dumped(fields, separators=separators) + end
        for fields in remaining.values()
        if "id" in fields
    )
    is_open_ended = bool(added and text.strip(BOM)) and not text.endswith("\n")
    return text + end * is_open_ended + added


def status(fields: Fields) -> str:
    """The stored word. One that we do not know is unfinished."""
    word = as_text(fields.get("status")).strip().lower()[:100] or "open"
    return (
        "fixed" if word == "resolved" else "wontfix" if re.fullmatch(r"won.?t.?fix", word) else word
    )


def severity(fields: Fields) -> str:
    word = as_text(fields.get("severity")).strip().lower()[:100]
    return _SEVERITY_WORDS.get(word, word)


def case_ids(fields: Fields) -> list[str]:
    value = fields.get("eval_id")
    words = value if isinstance(value, list) else re.split("[,，]", as_text(value))
    return [id for word in words if (id := as_text(word).strip())]


def has_case(fields: Fields) -> bool:
    return (
        bool(case_ids(fields))
        or log_cells.result(as_text(fields.get("converted_to_eval"))) == "pass"
    )


def entries(fields: Fields, key: str) -> list[Any]:
    """A list of ours. What another tool put under that key stays, as its first entry."""
    return json_text.listed(fields.get(key))
