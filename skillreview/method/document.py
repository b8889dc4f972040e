"""A SKILL.md taken apart once, for all the static checks to share."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate, starmap
from typing import NamedTuple

from skillreview.formats import frontmatter, markdown
from skillreview.formats.text import normalised
from skillreview.method import phrases
from skillreview.method.phrases import Span
from skillreview.method.rubric import Rubric

MOST_HITS_A_LINE = 20

_LIST_ITEM = re.compile(r"[\s>]*(?:[-*+•]\s|\d{1,3}(?:[.)]\s|[、．）])|[❌🚫])")
_QUOTED = re.compile(r'`[^`]*`|"[^"]*"|“[^“”]*”|「[^「」]*」|『[^『』]*』|(?<!\w)\'[^\']*\'(?!\w)')
_LABEL = re.compile(r"\s*(?:\*\*[^*]{1,60}\*\*[:：]?|[^|.。]{1,60}[:：])\s*$")


class Hit(NamedTuple):
    row: int  # a line's index, from 0
    start: int
    end: int


class Section(NamedTuple):
    """A heading, or a label such as "Never:", with the rows that it introduces."""

    row: int
    end: int
    level: int  # 0 for a label


class Lines:
    """A text that is searched whole, which is much faster than line by line."""

    def __init__(self, lines: list[str]) -> None:
        self.text = "\n".join(["", *lines, ""])  # so that a pattern can look for a line's start
        self._breaks = list(accumulate([len(line) + 1 for line in lines], initial=0))

    def row_at(self, offset: int) -> int:
        """A line's row includes the break before it."""
        return bisect_right(self._breaks, offset) - 1

    def rows_at(self, spans: list[Span]) -> frozenset[int]:
        breaks = self._breaks
        return frozenset([bisect_right(breaks, start) - 1 for start, _ in spans])

    def hit(self, start: int, end: int) -> Hit:
        row = self.row_at(start)
        margin = self._breaks[row] + 1
        return Hit(row, start - margin, end - margin)

    def rows_matching(self, pattern: re.Pattern[str]) -> list[int]:
        return [self.row_at(match.start()) for match in pattern.finditer(self.text)]

    def rows_with(self, clues: Iterable[str]) -> list[int]:
        rows = set()
        for clue in clues:
            offset = self.text.find(clue)
            while offset >= 0:
                rows.add(row := self.row_at(offset))
                offset = self.text.find(clue, self._breaks[row + 1] + 1)
        return sorted(rows)


class Document:
    def __init__(self, text: str, rubric: Rubric) -> None:
        self.rubric = rubric
        self.source = normalised(text)
        self.first_row = first = frontmatter.body_row(self.source)
        self.body = frontmatter.body(self.source)
        self.source_lines, lowered = self.source.split("\n"), self.source.lower().split("\n")
        self.lines = [""] * first + self.source_lines[first:]
        self.code_blocks = markdown.code_blocks(self.lines)
        self.cased_prose = markdown.without_code(self.lines, self.code_blocks)
        self.prose = markdown.without_code([""] * first + lowered[first:], self.code_blocks)
        # Both are in lower case. The first has the frontmatter and the code too.
        self.whole, self.whole_prose = Lines(lowered), Lines(self.prose)
        self._hits: dict[str, list[Hit]] = {}
        self._rows: dict[str, frozenset[int]] = {}
        self._quotes: dict[int, list[int]] = {}

    @cached_property
    def size(self) -> int:
        """In UTF-8 bytes, by which English and Chinese say about as much as each other."""
        return len(self.body.strip().encode(errors="replace"))

    @cached_property
    def _spans(self) -> defaultdict[str, list[Span]]:
        return phrases.find(self.whole_prose.text, self.rubric)

    def has(self, phrase_list: str) -> bool:
        return bool(self._spans[phrase_list])

    def hits(self, phrase_list: str) -> list[Hit]:
        if phrase_list not in self._hits:
            found = self._hits[phrase_list] = []
            for hit in starmap(self.whole_prose.hit, self._spans[phrase_list]):
                # Checks look over a hit's whole line, which for an endless one would be quadratic.
                if len(found) < MOST_HITS_A_LINE or found[-MOST_HITS_A_LINE].row != hit.row:
                    found.append(hit)
        return self._hits[phrase_list]

    def rows(self, phrase_list: str) -> frozenset[int]:
        if phrase_list not in self._rows:
            self._rows[phrase_list] = self.whole_prose.rows_at(self._spans[phrase_list])
        return self._rows[phrase_list]

    def quote(self, hit: Hit) -> str:
        return self.prose[hit.row][hit.start : hit.end]

    def is_quoted(self, hit: Hit) -> bool:
        quotes = self._quotes.get(hit.row)
        if quotes is None:
            found = _QUOTED.finditer(self.prose[hit.row])
            quotes = self._quotes[hit.row] = [edge for quote in found for edge in quote.span()]
        return bisect_right(quotes, hit.start) % 2 == 1

    def is_item(self, row: int) -> bool:
        """A list item, or a table row below the header."""
        line = self.prose[row]
        if line.lstrip().startswith("|"):
            following = self.prose[row + 1] if row + 1 < len(self.prose) else ""
            return not (markdown.TABLE_RULE.match(line) or markdown.TABLE_RULE.match(following))
        return _LIST_ITEM.match(line) is not None

    @cached_property
    def headings(self) -> dict[int, Section]:
        found = [
            (row, len(match[1]))
            for row, line in enumerate(self.prose)
            if "#" in line and (match := markdown.HEADING.match(line))
        ]
        sections, ends = {}, [len(self.prose)] * 7
        for row, level in reversed(found):
            sections[row] = Section(row, ends[level], level)
            ends[level:] = [row] * (7 - level)
        return dict(reversed(sections.items()))

    def sections_titled(self, *phrase_lists: str) -> Iterator[Section]:
        """Sections whose title has one of the phrases. The skill's own title is not one."""
        first = next(iter(self.headings.values()), None)
        title_row = first.row if first and first.level == 1 else None
        covered = 0
        for row in sorted(set().union(*map(self.rows, phrase_lists)) - {title_row}):
            if row >= covered and (section := self.headings.get(row) or self._label(row)):
                covered = section.end
                yield section

    def _label(self, row: int) -> Section | None:
        if not _LABEL.match(self.prose[row]) or self.is_item(row):
            return None
        end = row + 1
        while end < len(self.prose) and (
            self.prose[end][:1] in ("", " ", "\t", "|") or self.is_item(end)
        ):
            end += 1
        return Section(row, end, 0)
