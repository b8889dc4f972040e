"""What graders say of an output, and the result that follows."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from skillreview.formats import markdown
from skillreview.formats.cases import Check
from skillreview.formats.record import Result
from skillreview.formats.traces import Output
from skillreview.messages import Message, say, verbatim

_WORST_FIRST: tuple[Result, ...] = ("fail", "error", "pending", "pass")


class Mark(NamedTuple):
    grader: str  # rule, script, trajectory, model or human
    claim: Message
    result: Result
    detail: Message | None = None


class Attempt(NamedTuple):
    """One output with its grading."""

    result: Result
    is_by_model: bool = False  # so a repeat may differ


class Standing(NamedTuple):
    """One case on one version, over all its repeats."""

    attempts: Sequence[Attempt] = ()
    objective: Sequence[Attempt] = ()  # the same, by the objective checks that have run

    def count(self, result: Result) -> int:
        return sum(attempt.result == result for attempt in self.attempts)

    @property
    def is_flaky(self) -> bool:
        return bool(self.count("pass") and self.count("fail"))

    @property
    def is_measured(self) -> bool:
        return self.result in ("pass", "fail")

    @property
    def is_by_model(self) -> bool:
        return any(attempt.is_by_model for attempt in self.attempts)

    @property
    def result(self) -> Result:
        found = {attempt.result for attempt in self.attempts}
        order: tuple[Result, ...] = ("fail", "pass", "error")
        return next((result for result in order if result in found), "pending")


def worst(results: Iterable[Result]) -> Result:
    """Nothing checked is not a pass."""
    return min(results, key=_WORST_FIRST.index, default="pending")


def unmarked(check: Check) -> Mark:
    value = check.value
    if check.kind == "script":
        claim = say("%(script)s accepts it", script=" ".join(value))
        if bounds := [
            f"{sign} {n:g}"
            for sign, n in (("≥", check.at_least), ("≤", check.at_most))
            if n is not None
        ]:
            claim = say(
                "%(script)s gives %(bounds)s", script=" ".join(value), bounds=", ".join(bounds)
            )
        return Mark("script", claim, "pending")
    if check.kind == "tools":
        return Mark(
            "trajectory", say("Calls, in this order: %(tools)s", tools=", ".join(value)), "pending"
        )
    if check.kind == "not_tools":
        return Mark("trajectory", say("Never calls: %(tools)s", tools=", ".join(value)), "pending")
    if check.kind == "triggers":
        return Mark(
            "rule",
            say("The skill is chosen") if value else say("The skill is not chosen"),
            "pending",
        )
    if check.kind == "schema":
        return Mark("rule", say("Fits the JSON Schema"), "pending")
    claims = {
        "contains": say("Contains “%(text)s”", text=value),
        "not_contains": say("Does not contain “%(text)s”", text=value),
        "regex": say("Matches %(text)s", text=value),
        "heading": say("Has the heading “%(text)s”", text=value),
    }
    return Mark("rule", claims[check.kind], "pending")


def mark(check: Check, holds: bool, detail: str = "") -> Mark:
    return unmarked(check)._replace(
        result="pass" if holds else "fail", detail=verbatim(detail) if detail else None
    )


def by_rule(check: Check, output: Output) -> Mark:
    """The checks that need no other process. The rest stay pending."""
    if check.kind in ("contains", "not_contains"):
        is_there = check.value.replace("\r\n", "\n") in output.text
        return mark(check, is_there == (check.kind == "contains"))
    if check.kind == "heading":
        return mark(check, _has_heading(output.text, check.value))
    if check.kind == "triggers":
        return mark(check, output.text.startswith("yes") == check.value)
    if check.kind not in ("tools", "not_tools"):
        return unmarked(check)
    if output.tools is None:
        return unmarked(check)._replace(
            detail=say("This output does not say which tools were called.")
        )
    called = (tool.lower() for tool in output.tools)
    wanted = [tool.lower() for tool in check.value]
    holds = (
        all(tool in called for tool in wanted)
        if check.kind == "tools"
        else set(wanted).isdisjoint(called)
    )
    return mark(check, holds, ", ".join(output.tools)[:300])


def _has_heading(text: str, wanted: str) -> bool:
    """At any level, unless the check gives one with its own hashes."""
    stated = markdown.HEADING.match(wanted)
    level, title = stated.groups() if stated else ("", wanted)
    headings = filter(None, map(markdown.HEADING.match, markdown.prose(text.split("\n"))))
    return any(_title(found[2]) == _title(title) and level in ("", found[1]) for found in headings)


def _title(text: str) -> str:
    return " ".join(text.strip("#*:： \t").split()).casefold()
