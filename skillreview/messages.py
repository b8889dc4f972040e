"""Text for people, and the errors that carry it.

A message keeps its template apart from its values, so that code without Django can write it, the
database can store it, and a page can translate it later.
"""

import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple


class Message(NamedTuple):
    template: str
    values: dict[str, Any]

    def __str__(self) -> str:
        return render(self)


def render(message: Sequence[Any], translate: Callable[[str], str] = str) -> str:
    """A message, or one that was stored as JSON. A value may be a message too."""
    template, values = message
    return translate(template) % {
        name: render(value, translate) if isinstance(value, list | tuple) else value
        for name, value in values.items()
    }


def as_stored(message: Message) -> Any:
    return json.loads(json.dumps(message))


def say(template: str, /, **values: str | int | Message) -> Message:
    """Mark a literal template for translation. Write values as %(name)s, and a percent as %%."""
    return Message(template, values)


def verbatim(text: str) -> Message:
    """Someone else's words, which are not ours to translate."""
    return Message("%(text)s", {"text": text})


def cannot_read(file: str, cause: str | Message) -> Message:
    return say("%(file)s cannot be read. %(cause)s", file=file, cause=cause)


class Problem(NamedTuple):
    """A file, or one line of it, that could not be read."""

    file: str
    line: int | None
    message: Message

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class UserError(Exception):
    """A failure that a person can act on. Its message names the cause and the way on."""

    exit_status = 1

    def __init__(self, message: Message) -> None:
        super().__init__(message)
        self.message = message


class Refused(UserError):
    """The request made sense, but carrying it out would be wrong or did not work."""


class BadInput(UserError):
    exit_status = 2


class Unreadable(BadInput):
    """A file's content is at fault. The caller knows which file, and adds its name."""

    def __init__(self, message: Message, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line

    def problem(self, file: str) -> Problem:
        return Problem(file, self.line, self.message)


def first_few(names: Sequence[str], most: int = 3) -> str:
    more = len(names) - most
    return ", ".join(names[:most]) + f" (+{more})" * (more > 0)
