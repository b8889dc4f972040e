"""Checks what a model quotes against the text. Models invent quotes."""

import re
import unicodedata
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate

SHORTEST_QUOTE_BYTES = 4

_IGNORED = re.compile(r"[\s*`\ufeff]+")


def line_of(quote: str, text: str) -> int | None:
    """Spacing, emphasis, letter case and the width of punctuation may differ."""
    wanted, (essence, line_ends) = _essence(quote), _prepared(text)
    offset = essence.find(wanted) if len(wanted.encode()) >= SHORTEST_QUOTE_BYTES else -1
    return bisect_right(line_ends, offset) + 1 if offset >= 0 else None


@lru_cache(maxsize=64)
def _prepared(text: str) -> tuple[str, list[int]]:
    lines = [_essence(line) for line in text.split("\n")]
    return "".join(lines), list(accumulate(map(len, lines)))


def _essence(text: str) -> str:
    return _IGNORED.sub("", unicodedata.normalize("NFKC", text)).casefold()
