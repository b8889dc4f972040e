"""Runs a case that chains skills, and says at which step, and how, it failed."""

import re
from collections.abc import Callable
from dataclasses import replace

from skillreview.formats import json_text
from skillreview.formats.cases import Case, Check, Step
from skillreview.formats.text import as_text
from skillreview.formats.traces import Leg, Output
from skillreview.library.exam import Exam, Sitting
from skillreview.library.snapshot import Snapshot
from skillreview.messages import Message, Refused, Unreadable, say
from skillreview.method.marks import Mark

SHOWN_CHARACTERS = 4_000

_PLACEHOLDER = re.compile(r"\{\{ *(request|output)((?:\.[\w-]+)*) *\}\}")

Produce = Callable[[Sitting], Output]
Checker = Callable[[Sitting, Output], list[Mark]]


class _Failed(Exception):
    def __init__(self, failure: str, cause: Message, text: str = "") -> None:
        self.failure, self.cause, self.text = failure, cause, text


def follow(chain: Sitting, produce: Produce, check: Checker) -> Output:
    """A model's outage is raised: it is no failure of the chain."""
    legs: list[Leg] = []
    handed = None
    for step, skill in zip(chain.case.chain, chain.members, strict=True):
        try:
            if skill is None:
                raise _Failed("selection", say("There is no such skill."))
            _select(chain, step, skill, produce)
            handed = _take(step, skill, chain.case.prompt, handed, produce, check)
        except _Failed as failed:
            last = Leg(step.skill, failed.text[:SHOWN_CHARACTERS], failed.failure, failed.cause)
            return Output(failed.text, None, [*legs, last])
        legs.append(Leg(step.skill, handed[:SHOWN_CHARACTERS]))
    return Output(handed or "", None, legs)


def _select(chain: Sitting, step: Step, skill: Snapshot, produce: Produce) -> None:
    if not step.trigger:
        return
    catalogue = tuple(sorted({(each.folder, *each.introduction) for each in chain.members if each}))
    case = Case("", "", (), "", prompt=step.trigger, checks=(Check("triggers", True),))
    chosen = produce(Sitting(Exam(skill), case, skill, "routing", catalogue=catalogue)).tools
    if not chosen:
        raise _Failed("selection", say("The model chose no skill."))
    if chosen != [skill.folder]:
        raise _Failed("selection", say("The model chose %(skill)s.", skill=chosen[0]))


def _take(
    step: Step, skill: Snapshot, request: str, handed: str | None, produce: Produce, check: Checker
) -> str:
    def sitting(checks: tuple[Check, ...]) -> Sitting:
        return Sitting(exam, replace(case, checks=checks), skill, case.source)

    exam = Exam(skill)
    case = Case("", "", (), "", source="command" if step.command else "model", command=step.command)
    given = request if handed is None else handed
    _require(
        check(sitting(step.needs), Output(given)),
        "input binding" if handed is None else "hand-off",
        given,
    )
    case = replace(case, prompt=_bound(step, request, handed))
    try:
        output = produce(sitting(step.checks))
    except Refused as error:
        if not step.command:
            raise
        raise _Failed("execution", error.message) from None
    _require(check(sitting(step.checks), output), "execution", output.text)
    return output.text


def _require(marks: list[Mark], failure: str, text: str) -> None:
    if errors := [mark for mark in marks if mark.result == "error"]:
        raise Refused(errors[0].detail or errors[0].claim)
    if unmet := [mark for mark in marks if mark.result != "pass"]:
        raise _Failed(failure, unmet[0].claim, text)


def _bound(step: Step, request: str, handed: str | None) -> str:
    """A step's input. With no place for it in the prompt, what was handed over comes last."""

    def value(placeholder: re.Match[str]) -> str:
        found: object = request if placeholder[1] == "request" else handed
        try:
            for key in placeholder[2].split(".")[1:]:
                found = (json_text.read(found) if isinstance(found, str) else found)[key]  # type: ignore[index]
        except Unreadable, LookupError, TypeError:
            found = None
        if found is None:
            cause = say("Nothing fills %(name)s.", name=placeholder[0])
            raise _Failed("input binding", cause, handed or "")
        return as_text(found)

    if _PLACEHOLDER.search(step.prompt):
        return _PLACEHOLDER.sub(value, step.prompt)
    if handed is None:
        return "\n\n".join(filter(None, [request, step.prompt]))
    if step.command:
        return "\n\n".join(filter(None, [step.prompt, handed]))
    return f"{step.prompt or request}\n\nThe previous step gave:\n\n{handed}"
