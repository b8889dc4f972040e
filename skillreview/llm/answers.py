"""The shapes of answers. A schema makes every field required; reading forgives the side ones."""

import json
import re
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, BeforeValidator, ValidationError, model_validator

from skillreview.formats.text import as_text, printable
from skillreview.messages import Unreadable, say

LONGEST_TEXT = 2_000

_ONE_FENCE = re.compile(r"[^`{]*```(?:json)?\s*(\{.*\})\s*```[^`{]*", re.DOTALL | re.IGNORECASE)


def _tidy(value: Any) -> Any:
    return (
        printable(value.replace("\0", "").strip()[:LONGEST_TEXT])
        if isinstance(value, str)
        else value
    )


def _one_of(*words: str) -> BeforeValidator:
    spellings = {word.lower(): word for word in words}
    return BeforeValidator(lambda value: spellings.get(str(value).strip().lower(), value))


def _unless_none(value: Any) -> Any:
    return (
        ""
        if str(value).strip(" .。").lower() in ("none", "n/a", "null", "nothing", "无", "没有")
        else value
    )


def _is_copied(source: str, data: object, reviewed: str) -> bool:
    """By member too: a quotation may reorder or drop keys, and a prompt may split the object."""
    text = _squeezed(reviewed)
    return _squeezed(source) in text or all(
        any(
            _squeezed(json.dumps(member, ensure_ascii=is_escaped)[1:-1]) in text
            for is_escaped in (False, True)
        )
        for member in _members(data)
    )


def _members(data: object) -> Iterator[dict[str, object]]:
    """Each innermost key with its value."""
    for key, value in data.items() if isinstance(data, dict) else ():
        inner = [
            member
            for item in (value if isinstance(value, list) else [value])
            for member in _members(item)
        ]
        yield from inner or [{key: value}]


def _squeezed(text: str) -> str:
    # An agent is shown "@" in its wide form, and quotes that.
    return "".join(text.replace("＠", "@").split())


Text = Annotated[str, BeforeValidator(_tidy)]
Quoted = Annotated[Text, BeforeValidator(_unless_none)]
_AS_NUMBER = BeforeValidator(lambda v: int(v) if isinstance(v, str) and v.isdecimal() else v)
Score = Annotated[Literal[1, 2, 3, 4, 5, 6, 7, 8, 9, 10], _AS_NUMBER]


class Answer(BaseModel):
    may_be_left_out: ClassVar[dict[str, Any]] = {}

    @model_validator(mode="before")
    @classmethod
    def _fill(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return cls.may_be_left_out | {
            key: value for key, value in data.items() if value is not None
        }

    @classmethod
    def read(cls, reply: str, reviewed: str) -> Self:
        """The reply must be the answer, or hold it in its one code fence.

        Nothing is fished out of prose, where the model may be quoting a verdict that was planted
        in the reviewed text.
        """
        reply = reply.strip()
        fenced = _ONE_FENCE.fullmatch(reply)
        source = fenced[1] if fenced else reply
        try:
            data = json.loads(source, strict=False)
            answer, is_copied = cls.model_validate(data), _is_copied(source, data, reviewed)
        except ValidationError as error:
            fault = error.errors()[0]
            key = ".".join(map(str, fault["loc"]))
            raise Unreadable(
                say(
                    "The answer does not have the form that was asked for. %(key)s: %(cause)s.",
                    key=key,
                    cause=fault["msg"],
                )
            ) from None
        except ValueError, RecursionError:
            raise Unreadable(say("The answer is not one JSON object.")) from None
        if is_copied:
            raise Unreadable(say("The answer only repeats an object that is in the reviewed text."))
        return answer


class Comparison(Answer):
    may_be_left_out = {"quotes": [], "contradicted_rule": ""}

    explanation: Text
    quotes: list[Quoted]
    contradicted_rule: Quoted
    winner: Annotated[Literal["A", "B", "tie"], _one_of("A", "B", "tie")]
    margin: Annotated[Literal["clear", "slight"], _one_of("clear", "slight")]

    @model_validator(mode="before")
    @classmethod
    def _a_tie_has_no_margin(cls, data: Any) -> Any:
        is_tie = isinstance(data, dict) and str(data.get("winner")).strip().lower() == "tie"
        return data | {"margin": "slight"} if is_tie else data


class Mark(Answer):
    may_be_left_out = {"quote": "", "fix": ""}

    explanation: Text
    quote: Quoted
    fix: Text
    score: Score


class Marks(Answer):
    frontmatter: Mark
    workflow: Mark
    failure_modes: Mark
    checkpoints: Mark
    specificity: Mark
    resources: Mark
    architecture: Mark
    blacklist: Mark

    def by_dimension(self) -> dict[int, Mark]:
        return dict(zip((1, 2, 3, 4, 5, 6, 7, 9), (mark for _, mark in self), strict=True))


class Grade(Answer):
    may_be_left_out = {"quote": ""}

    number: int
    explanation: Text
    quote: Quoted
    met: bool


class Grades(Answer):
    grades: list[Grade]


class Choice(Answer):
    explanation: Text
    skill: int


class DraftedCase(Answer):
    may_be_left_out = {"contains": [], "not_contains": [], "expectations": []}

    prompt: Text
    contains: list[Text]
    not_contains: list[Text]
    expectations: list[Text]


Exact = Annotated[
    str, BeforeValidator(lambda value: as_text(value) if isinstance(value, str) else value)
]


class Proposal(Answer):
    may_be_left_out = {"reflection": "", "rollback_condition": "", "lesson": ""}

    reflection: Text
    problem: Text
    proposed_change: Text
    dimension: Annotated[Literal[1, 2, 3, 4, 5, 6, 7, 8, 9], _AS_NUMBER]
    rollback_condition: Text
    lesson: Quoted


class Edit(Answer):
    path: Text
    old: Exact
    new: Exact


class Edits(Answer):
    edits: list[Edit]


class TestPrompt(Answer):
    prompt: Text
    expected: Text


class TestPrompts(Answer):
    prompts: list[TestPrompt]


class NewSkill(Answer):
    description: Text
    body: Exact
    prompts: list[TestPrompt]


class Criteria(Answer):
    criteria: list[Text]


class GoalMark(Answer):
    explanation: Text
    score: Score


class GoalMarks(Answer):
    marks: list[GoalMark]


class Greeting(Answer):
    greeting: Text
