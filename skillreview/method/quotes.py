"""Checks what a model quotes against the text. Models invent quotes."""

import re
import unicodedata
from bisect import bisect_right
from itertools import accumulate

SHORTEST_QUOTE = 4

_IGNORED = re.compile(r"[\s*`\ufeff]+")


class Quotable:
    """Spacing, emphasis, letter case and the width of punctuation may differ."""

    def __init__(self, text: str) -> None:
        lines = [_essence(line) for line in text.split("\n")]
        self._text = "".join(lines)
        self._ends = list(accumulate(map(len, lines)))

    def line_of(self, quote: str) -> int | None:
        wanted = _essence(quote)
        offset = self._text.find(wanted) if len(wanted) >= SHORTEST_QUOTE else -1
        return bisect_right(self._ends, offset) + 1 if offset >= 0 else None


def _essence(text: str) -> str:
    return _IGNORED.sub("", unicodedata.normalize("NFKC", text)).casefold()
