"""Two edits of one text, put together where git's merge finds them too close."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Indel

from skillreview.diff import lines
from skillreview.diff.words import MOST_COMPARISONS, tokens


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


def combined(base: str, one: str, other: str) -> str | None:
    """Only a suggestion, since edits this close may depend on each other."""
    for split, least_between in ((lines.split, 0), (tokens, 2)):
        old, *sides = map(split, (base, one, other))
        if len(old) * max(map(len, sides)) > MOST_COMPARISONS:
            return None
        edits = sorted((edit, index) for index in (0, 1) for edit in _edits(old, sides[index]))
        if all(
            side == next_side or _are_apart(edit, following, least_between)
            for (edit, side), (following, next_side) in pairwise(edits)
        ):
            for edit, _ in reversed(edits):
                old[edit.start : edit.end] = [edit.text]
            return "".join(old)
    return None


def _edits(old: list[str], new: list[str]) -> Iterator[_Edit]:
    start = new_start = 0
    for end, new_end, size in Indel.opcodes(old, new).as_matching_blocks():
        if (start, new_start) != (end, new_end):
            yield _Edit(start, end, "".join(new[new_start:new_end]))
        start, new_start = end + size, new_end + size


def _are_apart(first: _Edit, second: _Edit, least_between: int) -> bool:
    """Two insertions at one place have no order."""
    return second.start - first.end >= least_between and first.start != second.end
