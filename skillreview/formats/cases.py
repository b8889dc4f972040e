"""Eval cases, in the shapes that evals.json, test-prompts.json and trigger sets come in."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import islice
from typing import Any, Literal, NamedTuple

from skillreview import limits
from skillreview.formats import json_text, log_cells
from skillreview.formats.json_text import listed
from skillreview.formats.log_cells import Risk
from skillreview.formats.text import as_text
from skillreview.messages import Message, Unreadable, say

Source = Literal["fixture", "target", "command", "model", "routing", "chain"]
Fields = Mapping[str, Any]

LISTS = ("evals", "test_cases", "prompts", "cases")
PROMPTS = ("prompt", "query", "input", "text")
EXPECTATIONS = (
    "expectations",
    "assertions",
    "expected",
    "expected_behavior",
    "expected_behaviors",
    "validation_points",
)
_PROHIBITIONS = ("must_not", "anti_patterns", "unexpected_behaviors", "forbidden_signals")
_TRIGGERS = {"should_trigger": True, "should_not_trigger": False, "near_neighbor": False}
_DECIDING_KEYS = {
    *PROMPTS,
    *EXPECTATIONS,
    *_PROHIBITIONS,
    *("fixture", "target", "command", "chain", "files", "type", "risk", "severity", "grader"),
    *("checks", "expected_output", "expected_tools", "forbidden_tools", "should_trigger"),
}
MOST_STEPS = 10
TRANSFER_KINDS = ("learning", "shifted-context", "shortcut-trap", "composition")
_TEXT_CHECKS = ("contains", "not_contains", "regex", "heading")
_CHECKS = (*_TEXT_CHECKS, "schema", "script", "tools", "not_tools")
_INTERPRETER = re.compile(r"(?:.*/)?(?:env|python[\d.]*|(?:ba|z)?sh|node|ruby|perl)")
_SCRIPT = re.compile(r"[^-].*\.(?:py|sh|bash|[cm]?js|ts|rb|pl)")
_REMARKS = {
    "id",
    "name",
    "description",
    "text",
    "note",
    "notes",
    "comment",
    "reason",
    "message",
    "type",
}
_OTHER_NAMES = {
    "min": "at_least",
    "max": "at_most",
    "json_schema": "schema",
    "expected_tools": "tools",
    "forbidden_tools": "not_tools",
    "threshold": "at_least",
}


class Check(NamedTuple):
    kind: str
    value: Any  # text; a list for a script or tools; a schema, or its file's path
    at_least: float | None = None
    at_most: float | None = None


class Expectation(NamedTuple):
    text: str
    is_forbidden: bool = False


class Step(NamedTuple):
    """One skill's part in a chain."""

    skill: str
    prompt: str = ""
    trigger: str = ""  # a request that must choose this skill, among the chain's
    command: tuple[str, ...] = ()
    needs: tuple[Check, ...] = ()  # of what it is handed
    checks: tuple[Check, ...] = ()

    @property
    def asks_model(self) -> bool:
        return bool(self.trigger) or not self.command


@dataclass(frozen=True)
class Case:
    id: str
    file: str
    place: tuple[str | int, ...]  # in the file's JSON
    digest: str  # of all its text
    title: str = ""
    prompt: str = ""
    type: str = "regression"
    risk: Risk | None = None
    source: Source = "model"
    path: str = ""  # of the fixture or target
    command: tuple[str, ...] = ()
    chain: tuple[Step, ...] = ()
    transfer: str = "learning"
    inputs: tuple[str, ...] = ()
    checks: tuple[Check, ...] = ()
    expectations: tuple[Expectation, ...] = ()
    context: str = ""  # prose on the right output, where other checks decide
    needs_person: bool = False
    fault: Message | None = None  # why it cannot be run

    @property
    def asks_model(self) -> bool:
        return bool(self.expectations) and not self.needs_person

    @property
    def needs_opinion(self) -> bool:
        """Objective checks alone cannot pass it."""
        return self.needs_person or bool(self.expectations) or not self.checks

    @property
    def runs_commands(self) -> bool:
        return self.source == "command" or any(step.command for step in self.chain)

    @property
    def runs_scripts(self) -> bool:
        return self.runs_commands or any(check.kind == "script" for check in self.checks)

    @property
    def checkers(self) -> list[str]:
        """The scripts and schemas that its checks name."""
        words = [program_of(check.value) for check in self.checks if check.kind == "script"]
        words += [c.value for c in self.checks if c.kind == "schema" and isinstance(c.value, str)]
        return [posixpath.normpath(word) for word in words]


def program_of(words: Sequence[str]) -> str:
    """The script that a command runs, past any interpreter and its options."""
    is_interpreted = _INTERPRETER.fullmatch(words[0])
    rest = " ".join(words[1:]).split() if "-c" in words else words[1:]
    scripts = [word for word in rest if _SCRIPT.fullmatch(word)]
    if is_interpreted and not scripts and not {"-c", "-m", "-e"} & set(words):
        scripts = [word for word in rest if not word.startswith("-")]
    is_itself = not is_interpreted and ("/" in words[0] or _SCRIPT.fullmatch(words[0]))
    return posixpath.normpath(words[0] if is_itself or not scripts else scripts[0])


def read(text: str, file: str) -> list[Case]:
    """A case that makes no sense has a fault, and hides no other."""
    found = list(islice(_entries(json_text.read(text)), limits.CASES + 1))
    if len(found) > limits.CASES:
        raise Unreadable(say("It has more than %(limit)s cases.", limit=f"{limits.CASES:,}"))
    cases = []
    for number, (place, entry) in enumerate(found, 1):
        fields = entry if isinstance(entry, dict) else {"prompt": entry}
        id = " ".join(as_text(_first(fields, "id", "eval_id", "case_id", "name")).split())[:200]
        digest = sha256(json.dumps(entry, sort_keys=True).encode()).hexdigest()
        prompt = as_text(_first(fields, *PROMPTS))
        title = as_text(_first(fields, "name", "scenario")) or prompt
        about: dict[str, Any] = {
            "title": " ".join(title.split())[:200],
            "prompt": prompt,
            "type": log_cells.case_type(as_text(_first(fields, "type", "eval_type"))),
            "risk": log_cells.risk(as_text(_first(fields, "risk", "severity"))),
        }
        try:
            json_text.check_letter_case(fields, _DECIDING_KEYS)
            about |= _running(fields, place, prompt, "trigger" in file.lower())
        except Unreadable as error:
            about["fault"] = error.message
        cases.append(Case(id or str(number), file, place, digest, **about))
    return cases


def no_list() -> Unreadable:
    return Unreadable(
        say("It must be a list of cases, or hold one under: %(keys)s.", keys=", ".join(LISTS))
    )


def _entries(data: Any) -> Iterator[tuple[tuple[str | int, ...], Any]]:
    if isinstance(data, list):
        yield from (((index,), entry) for index, entry in enumerate(data))
        return
    names = [*LISTS, *_TRIGGERS] if isinstance(data, dict) else []
    json_text.check_letter_case(data if names else {}, names)
    names = [name for name in names if isinstance(data.get(name), list)]
    if not names and data != {}:
        raise no_list()
    for name in names:
        yield from (((name, index), entry) for index, entry in enumerate(data[name]))


def _running(
    fields: Fields, place: tuple[str | int, ...], prompt: str, in_trigger_set: bool
) -> dict[str, Any]:
    checks, expectations = _checks(fields)
    context = as_text(fields.get("expected_output"))
    if context and not checks and not expectations:
        expectations, context = [Expectation(context)], ""
    grader = as_text(_first(fields, "grader", "grader_mode")).lower()
    found = _source(fields) | {
        "inputs": tuple(_path(path) for path in listed(fields.get("files"))),
        "checks": tuple(checks),
        "expectations": tuple(expectations),
        "context": context,
        "transfer": _transfer(fields),
        "needs_person": "human" in grader or "manual" in grader,
    }
    if "source" in found:
        return found
    if not prompt.strip():
        raise Unreadable(say("The case has no prompt, fixture, target or command."))
    triggers = _should_trigger(fields, place)
    # With the skill loaded regardless, "it must not trigger" could not be tested.
    if triggers is not None and not checks and (not triggers or in_trigger_set or not expectations):
        check = Check("triggers", triggers)
        return {"source": "routing", "checks": (check,), "expectations": ()}
    return found


def _should_trigger(fields: Fields, place: tuple[str | int, ...]) -> bool | None:
    if (stated := log_cells.result(as_text(fields.get("should_trigger")))) in ("pass", "fail"):
        return stated == "pass"
    words = [place[0], *(fields.get(key) for key in ("type", "expected_outcome", "case_type"))]
    names = (re.sub(r"[ -]", "_", as_text(word).lower()) for word in words)
    return next((_TRIGGERS[name] for name in names if name in _TRIGGERS), None)


def _source(fields: Fields) -> dict[str, Any]:
    named = [
        key
        for key in ("fixture", "target", "command", "chain")
        if fields.get(key) not in (None, "")
    ]
    if len(named) > 1:
        raise Unreadable(
            say("The case names more than one output: %(keys)s.", keys=", ".join(named))
        )
    if named == ["chain"]:
        steps = listed(fields["chain"])
        if not 1 < len(steps) <= MOST_STEPS:
            raise Unreadable(say("A chain is a list of 2 to %(limit)s steps.", limit=MOST_STEPS))
        return {"source": "chain", "chain": tuple(map(_step, steps))}
    if named == ["command"]:
        return {"source": "command", "command": tuple(_words(fields["command"]))}
    return {"source": named[0], "path": _path(fields[named[0]])} if named else {}


def _step(item: Any) -> Step:
    fields = item if isinstance(item, dict) else {"skill": item}
    if unknown := sorted(fields.keys() - {*Step._fields, *_REMARKS}):
        raise Unreadable(
            say(
                "A step has the key %(key)s, which would be ignored.", key=as_text(unknown[0])[:100]
            )
        )
    if not isinstance(fields.get("skill"), str) or not fields["skill"].strip():
        raise Unreadable(say("Each step of a chain names a skill."))
    checks = {}
    for key in ("needs", "checks"):
        found, prose = _checks({"checks": fields.get(key)})
        if prose or any(check.kind not in _TEXT_CHECKS for check in found):
            raise Unreadable(
                say("A step's checks are one of: %(keys)s.", keys=", ".join(_TEXT_CHECKS))
            )
        checks[key] = tuple(found)
    return Step(
        posixpath.normpath(as_text(fields["skill"]).strip()),
        as_text(fields.get("prompt")),
        as_text(fields.get("trigger")),
        tuple(_words(fields["command"])) if fields.get("command") else (),
        **checks,
    )


def _transfer(fields: Fields) -> str:
    words = (as_text(fields.get(key)).lower() for key in ("transfer", "category", "type"))
    named = (re.sub(r"[ _]", "-", word) for word in words)
    default = "composition" if fields.get("chain") else "learning"
    return next((name for name in named if name in TRANSFER_KINDS), default)


def _checks(fields: Fields) -> tuple[list[Check], list[Expectation]]:
    checks = _objective(
        {k: v for k, v in fields.items() if k in ("expected_tools", "forbidden_tools") and v}
    )
    expectations = []
    for key in ("checks", *EXPECTATIONS, *_PROHIBITIONS):
        for item in listed(fields.get(key)):
            is_object, is_forbidden = isinstance(item, dict), key in _PROHIBITIONS
            if is_object and not is_forbidden and (found := _objective(item)):
                checks += found
                continue
            prose = _first(item, "text", "description") if is_object else item
            if key == "checks" and not isinstance(prose, str):
                raise Unreadable(
                    say(
                        "The check %(check)s has none of: %(keys)s.",
                        check=as_text(item)[:100],
                        keys=", ".join(_CHECKS),
                    )
                )
            if text := as_text(prose or item).strip():
                expectations.append(Expectation(text, is_forbidden))
    return checks, expectations


def _objective(item: Fields) -> list[Check]:
    if "value" in item and isinstance(item.get("type"), str):
        item = {
            item["type"].replace("-", "_") if key == "value" else key: value
            for key, value in item.items()
        }
    item = {_OTHER_NAMES.get(key, key): value for key, value in item.items()}
    checks = []
    for kind in (kind for kind in _CHECKS if kind in item):
        value = item[kind]
        values = [as_text(each) for each in listed(value)]
        if (value in ({}, True) and kind == "schema") or not values or not all(values):
            raise Unreadable(say("The %(kind)s check is empty, so it could not fail.", kind=kind))
        if kind in _TEXT_CHECKS:
            checks += [Check(kind, each) for each in values]
        elif kind == "script":
            bounds = (_bound(item.get(key)) for key in ("at_least", "at_most"))
            checks.append(Check(kind, _words(value), *bounds))
        elif kind == "schema":
            checks.append(Check(kind, _path(value) if isinstance(value, str) else value))
        else:
            checks.append(Check(kind, values))
    bounds_allowed = ("at_least", "at_most") if "script" in item else ()
    if checks and (unknown := sorted(item.keys() - {*_CHECKS, *_REMARKS, *bounds_allowed})):
        raise Unreadable(
            say(
                "A check has the key %(key)s, which would be ignored.",
                key=as_text(unknown[0])[:100],
            )
        )
    return checks


def _bound(value: Any) -> float | None:
    number = log_cells.number(as_text(value))
    if number is None and value is not None:
        raise Unreadable(
            say("The threshold %(value)s is not a number.", value=as_text(value)[:100])
        )
    return number


def _words(value: Any) -> list[str]:
    if isinstance(value, str) and len(value) > limits.COMMAND_CHARACTERS:  # shlex is quadratic
        limit = f"{limits.COMMAND_CHARACTERS:,}"
        raise Unreadable(say("A command is longer than %(limit)s characters.", limit=limit))
    try:
        words = (
            shlex.split(as_text(value))
            if isinstance(value, str)
            else list(map(as_text, listed(value)))
        )
    except ValueError:
        words = []
    if not words or not words[0]:
        raise Unreadable(say("%(value)s is not a command.", value=as_text(value)[:100]))
    return words


def _path(value: Any) -> str:
    path = posixpath.normpath(as_text(value).strip().replace("\\", "/"))
    if not isinstance(value, str) or path.partition("/")[0] in ("", ".", ".."):
        raise Unreadable(say("%(path)s is not a path inside the skill.", path=as_text(value)[:200]))
    return path


def _first(fields: Fields, *keys: str) -> Any:
    return next((fields[key] for key in keys if fields.get(key) not in (None, "")), None)
