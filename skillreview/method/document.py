"""A SKILL.md taken apart once, for all the static checks to share."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick

from skillreview.formats import frontmatter, markdown
from skillreview.formats.text import normalised
from skillreview.method.rubric import Rubric

MOST_HITS_A_LINE = 20

_LIST_ITEM = re.compile(r"[\s>]*(?:[-*+•]\s|\d{1,3}(?:[.)]\s|[、．）])|[❌🚫])")
_QUOTED = re.compile(r'`[^`]*`|"[^"]*"|“[^“”]*”|「[^「」]*」|『[^『』]*』|(?<!\w)\'[^\']*\'(?!\w)')
_LABEL = re.compile(r"\s*(?:\*\*[^*]{1,60}\*\*[:：]?|[^|.。]{1,60}[:：])\s*$")
_WORD_CHARACTERS = frozenset("abcdefghijklmnopqrstuvwxyz0123456789_")


class Hit(NamedTuple):
    row: int  # a line's index, from 0
    start: int
    end: int


class Section(NamedTuple):
    """A heading, or a label such as "Never:", with the rows that it introduces."""

    row: int
    end: int
    level: int  # 0 for a label


class Document:
    def __init__(self, text: str, rubric: Rubric) -> None:
        text = normalised(text)
        self.rubric = rubric
        self.frontmatter = frontmatter.read(text)
        self.first_row = frontmatter.body_row(text)
        self.body = frontmatter.body(text)
        self.lines = [""] * self.first_row + self.body.split("\n")
        self.code_blocks = markdown.code_blocks(self.lines)
        self.cased_prose = markdown.without_code(self.lines, self.code_blocks)
        self.text = "\n".join(self.cased_prose).lower()
        self.prose = self.text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self.prose)]
        self._hits = self._find_phrases()

    @cached_property
    def size(self) -> int:
        """In UTF-8 bytes, by which English and Chinese say about as much as each other."""
        return len(self.body.strip().encode(errors="replace"))

    def hits(self, phrase_list: str) -> list[Hit]:
        return self._hits[phrase_list]

    def rows(self, phrase_list: str) -> set[int]:
        return {hit.row for hit in self._hits[phrase_list]}

    def row_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def quote(self, hit: Hit) -> str:
        return self.prose[hit.row][hit.start : hit.end]

    def is_quoted(self, hit: Hit) -> bool:
        quotes = self._quotes.get(hit.row)
        if quotes is None:
            found = _QUOTED.finditer(self.prose[hit.row])
            quotes = self._quotes[hit.row] = [edge for quote in found for edge in quote.span()]
        return bisect_right(quotes, hit.start) % 2 == 1

    @cached_property
    def _quotes(self) -> dict[int, list[int]]:
        return {}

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
            if "#" in line[:4] and (match := markdown.HEADING.match(line))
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

    def _find_phrases(self) -> dict[str, list[Hit]]:
        matcher, phrases = _matcher(self.rubric)
        text, starts = self.text + "\n", self._starts
        hits: dict[str, list[Hit]] = defaultdict(list)
        for index, start, end in matcher.find_matches_as_indexes(text, overlapping=True):
            name, bounded_left, bounded_right = phrases[index]
            if (bounded_left and text[start - 1] in _WORD_CHARACTERS) or (
                bounded_right and text[end] in _WORD_CHARACTERS
            ):
                continue
            row = bisect_right(starts, start) - 1
            found = hits[name]
            # Checks look over a hit's whole line, which for one endless line would be quadratic.
            if len(found) < MOST_HITS_A_LINE or found[-MOST_HITS_A_LINE].row != row:
                found.append(Hit(row, start - starts[row], end - starts[row]))
        return hits


@lru_cache(maxsize=4)
def _matcher(rubric: Rubric) -> tuple[AhoCorasick, list[tuple[str, bool, bool]]]:
    """One automaton finds every phrase of every list in a single pass."""
    listed = [(name, phrase) for name, phrases in rubric.phrases.items() for phrase in phrases]
    return AhoCorasick([phrase.removesuffix("*") for _, phrase in listed]), [
        (name, phrase[0] in _WORD_CHARACTERS, phrase[-1] in _WORD_CHARACTERS)
        for name, phrase in listed
    ]
