"""One SKILL.md with the lines of another that it lacks. None of its own lines changes."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from skillreview.formats import frontmatter, markdown
from skillreview.formats.text import line_end, normalised
from skillreview.method import pruning

MOST_BLOCKS_COMPARED = 50


class _Piece(NamedTuple):
    """A line; or what must stay whole, such as a code block."""

    rows: range
    text: str


Passage = list[_Piece]


def woven(ours: str, theirs: str) -> str:
    """A line counts as known only under the same heading: "Always" and "Never" may share one."""
    theirs = normalised(theirs)
    other = theirs.split("\n")
    (our_opening, *known), (opening, *sections) = _passages(ours), _passages(theirs)
    whole = {frozenset(_texts(section)) for section in known}
    by_heading = defaultdict(list)
    for section in reversed(known):
        by_heading[section[0].text].append(section)
    body = [piece for piece in opening if not piece.text.startswith("# ")]
    pairs, appended = [], []
    if _texts(body) & _texts(our_opening):
        pairs.append((our_opening, body))
    elif body:
        first, *rest = _stripped(_lines(other, opening))
        appended.append(["#" * first.startswith("# ") + first, *rest])
    for section in (each for each in sections if _texts(each) not in whole):
        if alike := by_heading[section[0].text]:  # a repeated heading pairs off in order
            pairs.append((alike.pop(), section))
        else:
            appended.append(_lines(other, section))

    added: dict[int, list[str]] = defaultdict(list)
    for own, passage in pairs:
        for row, pieces in _lacking(own, passage):
            added[row] += _lines(other, pieces)
    below_text = ours.rstrip().count("\n") + 1
    added[below_text] += [line for passage in appended for line in ["", *_stripped(passage)]]
    return _with_lines(ours, added)


def _with_lines(text: str, added: dict[int, list[str]]) -> str:
    """Each list goes in above its row."""
    end, lines = line_end(text), text.split("\n")
    ended = [
        *(line + "\n" for line in lines[:-1]),
        lines[-1] + end * bool(added.get(len(lines))),
        "",
    ]
    return "".join(
        "".join(new + end for new in added.get(row, ())) + line for row, line in enumerate(ended)
    )


def _passages(text: str) -> list[Passage]:
    """Its introduction, and then its sections."""
    lines, sections = text.split("\n"), pruning.units(text, {})
    place = {row: number for number, unit in enumerate(sections, 1) for row in unit.rows}
    passages: list[Passage] = [[] for _ in range(len(sections) + 1)]
    closed = (block for block in markdown.code_blocks(lines) if block.stop <= len(lines))
    ends = {block.start: block.stop for block in closed}
    row = frontmatter.body_row(text)
    while row < len(lines):
        is_table_head = row + 1 < len(lines) and markdown.TABLE_RULE.match(lines[row + 1])
        rows = range(row, ends.get(row, row + 1 + bool(is_table_head)))
        if words := "\n".join(lines[each].strip() for each in rows).strip():
            passages[place.get(row, 0)].append(_Piece(rows, words))
        row = rows.stop
    return passages


def _lacking(own: Passage, other: Passage) -> Iterator[tuple[int, Passage]]:
    """Each run of new pieces, with the row that it goes in above."""
    known, start = _texts(own), 0
    blocks = [piece.text for piece in own if "\n" in piece.text][:MOST_BLOCKS_COMPARED]
    other = [piece._replace(text=_holder(piece.text, blocks)) for piece in other]
    sides = ([piece.text for piece in side] for side in (own, other))
    for ours, theirs, size in LCSseq.editops(*sides).as_matching_blocks():
        if not _texts(between := other[start:theirs]) <= known:
            yield own[ours - 1].rows.stop if ours else own[0].rows.start, between
        start = theirs + size


def _holder(text: str, blocks: list[str]) -> str:
    """A block counts as the known one that has all its lines, in their order."""
    lines = text.split("\n")
    for block in blocks if len(lines) > 1 and text not in blocks else ():
        if LCSseq.similarity(lines, block.split("\n")) == len(lines):
            return block
    return text


def _texts(passage: Passage) -> set[str]:
    return {piece.text for piece in passage}


def _lines(lines: list[str], pieces: Passage) -> list[str]:
    """Each piece with the blank line that stood above it."""
    found = []
    for rows, _ in pieces:
        is_spaced = rows.start > 0 and not lines[rows.start - 1].strip()
        found += lines[rows.start - is_spaced : rows.stop]
    return found


def _stripped(lines: list[str]) -> list[str]:
    return "\n".join(lines).strip().split("\n")
