"""What both back ends take and give."""

from pathlib import Path
from typing import NamedTuple

from skillreview.llm.answers import Answer
from skillreview.llm.prices import Usage
from skillreview.messages import Message, Refused, say


class Question(NamedTuple):
    instructions: str
    parts: list[str]  # the most widely shared first
    answer: type[Answer] | None  # None asks for free text
    is_repeated: bool = False  # so worth caching
    shares_instructions: bool = False  # with other questions, so those are worth caching
    folder: Path | None = None  # what an agent finds in its working directory

    @property
    def text(self) -> str:
        return "\n\n".join([self.instructions, *self.parts])

    @property
    def size(self) -> int:
        return len(self.text.encode())


class Reply(NamedTuple):
    text: str = ""
    usage: Usage | None = None  # None where the back end did not say
    model: str = ""  # a compatible server may answer with another than was asked for


class CallFailed(Refused):
    """No answer. It is never a vote or a score."""

    def __init__(
        self,
        code: str,
        message: Message,
        reply: Reply = Reply(),  # noqa: B008
        *,
        retry_after: float | None = None,
        stops_all: bool = False,
    ) -> None:
        super().__init__(message)
        self.code, self.reply = code, reply
        self.retry_after = retry_after  # None if trying again would not help
        self.stops_all = stops_all  # every other call would fail the same way


def timed_out(seconds: int, reply: Reply | None = None) -> CallFailed:
    message = say("The call timed out after %(seconds)s s.", seconds=seconds)
    return CallFailed("timeout", message, reply or Reply())
