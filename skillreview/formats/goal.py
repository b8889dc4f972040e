"""A skill's goal, at references/goals/goal.json: a command's number, named criteria, or both."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError, model_validator

from skillreview.formats import json_text, meta
from skillreview.messages import Unreadable, say

FILE = "references/goals/goal.json"

Words = Annotated[str, Field(min_length=1, max_length=2_000, pattern=r"^[^\x00]*$")]


class Goal(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    description: Annotated[str, Field(max_length=4_000)] = ""
    command: Annotated[list[Words], Field(max_length=50)] = []
    at_least: FiniteFloat | None = None
    at_most: FiniteFloat | None = None
    criteria: Annotated[list[Words], Field(max_length=10)] = []
    pass_mark: Annotated[float, Field(gt=0, le=100)] = 80

    @model_validator(mode="after")
    def _has_one_threshold(self) -> Self:
        if bool(self.command) != (self.at_least is not None) + (self.at_most is not None):
            raise ValueError("a command needs one threshold, at_least or at_most")
        return self

    @property
    def is_vague(self) -> bool:
        return bool(self.description) and not self.is_measured

    @property
    def is_measured(self) -> bool:
        return bool(self.command or self.criteria)

    @property
    def needs_judges(self) -> bool:
        return bool(self.criteria) or not self.command

    @property
    def threshold(self) -> float:
        return next(n for n in (self.at_least, self.at_most, self.pass_mark) if n is not None)


def checked(values: dict[str, Any]) -> Goal:
    try:
        return Goal.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = ": ".join([*map(str, fault["loc"]), fault["msg"].removeprefix("Value error, ")])
        raise Unreadable(say("The goal cannot be used: %(cause)s.", cause=cause)) from None


def read(text: str) -> Goal:
    values = json_text.read_object(text)
    json_text.check_letter_case(values, Goal.model_fields)
    return checked(values)


def write(text: str, goal: Goal) -> str:
    """Other keys stay, and so do ours that are already right."""
    old, values = json_text.read_object(text), goal.model_dump()
    wanted = {
        key: value for key, value in values.items() if value not in (None, [], "") or key in old
    }
    wanted = {key: value for key, value in wanted.items() if key != "pass_mark" or goal.criteria}
    return meta.update(text, {key: value for key, value in wanted.items() if old.get(key) != value})


def as_asked(
    description: str,
    command: list[str],
    at_least: float | None,
    at_most: float | None,
    criteria: list[str],
    target: float,
) -> dict[str, Any]:
    """Empty where nothing was asked. `target` stands in for a threshold and is the pass mark."""
    if not (description.strip() or command or criteria) and at_least is None and at_most is None:
        return {}
    at_least = target if command and at_least is None and at_most is None else at_least
    values = {
        "description": description,
        "command": command,
        "criteria": criteria,
        "pass_mark": target,
    }
    return checked(values | {"at_least": at_least, "at_most": at_most}).model_dump()
