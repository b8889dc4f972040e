"""Text that a person or an agent typed, made fit to store."""

from skillreview import limits
from skillreview.formats.text import as_text
from skillreview.messages import BadInput, say


def plain(text: str) -> str:
    return as_text(text).replace("\r\n", "\n").strip()


def checked(name: str, text: str) -> str:
    if len(text := plain(text)) > limits.REASON_CHARACTERS:
        raise BadInput(
            say(
                "The %(name)s is longer than %(limit)s characters.",
                name=name,
                limit=limits.REASON_CHARACTERS,
            )
        )
    return text
