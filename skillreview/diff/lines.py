"""Aligns the lines of two texts, and folds away what did not change."""

from collections.abc import Iterator
from itertools import groupby, zip_longest
from typing import NamedTuple

from rapidfuzz.distance import Indel

from skillreview.diff import words
from skillreview.diff.words import Span

CONTEXT = 3
LEAST_SIMILARITY = 0.35  # low enough to pair 可以跳过 with 禁止跳过
MOST_LINE_PAIRS = 10_000
MOST_LINES = 30_000
COMPARED_CHARACTERS = 2_000


class Line(NamedTuple):
    number: int
    spans: list[Span]  # with the line end, so that a change to it shows


class Row(NamedTuple):
    old: Line | None
    new: Line | None
    changed: bool


class Fold(NamedTuple):
    lines: int


class TooLong(Exception):
    pass


def split(text: str) -> list[str]:
    """Only at \\n, as git does: `splitlines` would also cut at U+2028 and form feeds."""
    *lines, last = text.split("\n")
    return [line + "\n" for line in lines] + [last] * bool(last)


def compare(old_text: str, new_text: str, *, whole: bool = True) -> list[Row | Fold]:
    """Unless it is whole, lines far from any change are only counted."""
    old, new = split(old_text), split(new_text)
    if max(len(old), len(new)) > MOST_LINES:
        raise TooLong
    rows: list[Row | Fold] = []
    runs = list(blocks(old, new))
    for index, (changed, olds, news) in enumerate(runs):
        head, tail = CONTEXT * (index > 0), CONTEXT * (index < len(runs) - 1)
        if changed:
            rows += _changed(old, new, olds, news)
        elif whole or (hidden := len(olds) - head - tail) <= 1:
            rows += _same(old, olds, news)
        else:
            rows += [*_same(old, olds[:head], news[:head]), Fold(hidden)]
            rows += _same(old, olds[head + hidden :], news[head + hidden :])
    return rows


def _same(old: list[str], olds: range, news: range) -> Iterator[Row]:
    for i, j in zip(olds, news, strict=True):
        spans = [Span(old[i], False)]
        yield Row(Line(i + 1, spans), Line(j + 1, spans), False)


def _changed(old: list[str], new: list[str], olds: range, news: range) -> Iterator[Row]:
    i, j = olds.start, news.start
    for a, b in [*_pairs(old, new, olds, news), (olds.stop, news.stop)]:
        removed = [Line(k + 1, [Span(old[k], False)]) for k in range(i, a)]
        added = [Line(k + 1, [Span(new[k], False)]) for k in range(j, b)]
        yield from (Row(left, right, True) for left, right in zip_longest(removed, added))
        if a < olds.stop:
            old_spans, new_spans = words.mark(old[a], new[b])
            yield Row(Line(a + 1, old_spans), Line(b + 1, new_spans), True)
        i, j = a + 1, b + 1


def blocks(old: list[str], new: list[str]) -> Iterator[tuple[bool, range, range]]:
    """Runs of lines: whether they differ, and where they are in each text."""
    # Numbers, since RapidFuzz compares anything else by its hash.
    numbers: dict[str, int] = {}
    old_ids, new_ids = (
        [numbers.setdefault(line, len(numbers)) for line in side] for side in (old, new)
    )
    for changed, group in groupby(
        Indel.opcodes(old_ids, new_ids), lambda step: step.tag != "equal"
    ):
        steps = list(group)
        first, last = steps[0], steps[-1]
        yield changed, range(first.src_start, last.src_end), range(first.dest_start, last.dest_end)


def _pairs(old: list[str], new: list[str], olds: range, news: range) -> list[tuple[int, int]]:
    """The lines that are edits of each other: the most similar set that keeps their order."""
    if not olds or not news:
        return []
    old_tokens, new_tokens = (
        {i: [t for t in words.tokens(side[i][:COMPARED_CHARACTERS]) if t.strip()] for i in indexes}
        for side, indexes in ((old, olds), (new, news))
    )

    def similarity(i: int, j: int) -> float:
        return Indel.normalized_similarity(
            old_tokens[i], new_tokens[j], score_cutoff=LEAST_SIMILARITY
        )

    if len(olds) * len(news) > MOST_LINE_PAIRS:
        return [(i, j) for i, j in zip(olds, news, strict=False) if similarity(i, j)]
    best = [[0.0] * (len(news) + 1) for _ in range(len(olds) + 1)]
    for a in reversed(range(len(olds))):
        for b in reversed(range(len(news))):
            best[a][b] = max(
                best[a + 1][b], best[a][b + 1], best[a + 1][b + 1] + similarity(olds[a], news[b])
            )
    pairs, a, b = [], 0, 0
    while a < len(olds) and b < len(news):
        if best[a][b] == best[a + 1][b]:
            a += 1
        elif best[a][b] == best[a][b + 1]:
            b += 1
        else:
            pairs.append((olds[a], news[b]))
            a, b = a + 1, b + 1
    return pairs
