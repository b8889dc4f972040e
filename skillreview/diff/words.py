"""Which words of a pair of lines changed."""

import re
from typing import NamedTuple

from rapidfuzz.distance import Indel

from skillreview.formats.text import CJK

MOST_COMPARISONS = 400_000_000  # token pairs; RapidFuzz needs one bit for each

_TOKEN = re.compile(rf"[^\W{CJK}]+|[ \t]+|.", re.DOTALL)


class Span(NamedTuple):
    text: str
    changed: bool


def tokens(line: str) -> list[str]:
    """Latin text by word, and Chinese, Japanese and Korean by character."""
    return _TOKEN.findall(line)


def mark(old: str, new: str) -> tuple[list[Span], list[Span]]:
    old_tokens, new_tokens = tokens(old), tokens(new)
    if len(old_tokens) * len(new_tokens) > MOST_COMPARISONS:
        old_tokens, new_tokens = _sentences(old), _sentences(new)
    if len(old_tokens) * len(new_tokens) > MOST_COMPARISONS:
        return [Span(old, True)], [Span(new, True)]
    old_spans: list[Span] = []
    new_spans: list[Span] = []
    steps = Indel.opcodes(old_tokens, new_tokens).as_list()
    for index, (tag, old_start, old_end, new_start, new_end) in enumerate(steps):
        old_text = "".join(old_tokens[old_start:old_end])
        # One shared space or character between two changes is chance, and breaks up a phrase.
        is_chance = 0 < index < len(steps) - 1 and len(old_text) == 1
        changed = tag != "equal" or is_chance
        _extend(old_spans, old_text, changed)
        _extend(new_spans, "".join(new_tokens[new_start:new_end]), changed)
    return old_spans, new_spans


def _sentences(line: str) -> list[str]:
    return re.split(r"(?<=[.,;。，；])", line)


def _extend(spans: list[Span], text: str, changed: bool) -> None:
    if spans and spans[-1].changed == changed:
        spans[-1] = Span(spans[-1].text + text, changed)
    elif text:
        spans.append(Span(text, changed))
