"""Finds every phrase of a rubric's lists in a single pass."""

from collections import defaultdict
from functools import lru_cache

from ahocorasick_rs import AhoCorasick, Implementation

from skillreview.method.rubric import Rubric

Span = tuple[int, int]

_WORD_CHARACTERS = frozenset("abcdefghijklmnopqrstuvwxyz0123456789_")


def find(text: str, rubric: Rubric) -> defaultdict[str, list[Span]]:
    """By the name of the list. The text is in lower case, and starts and ends with a line end."""
    automaton, phrases = _automaton(rubric)
    found = defaultdict(list)
    for index, start, end in automaton.find_matches_as_indexes(text, overlapping=True):
        name, starts_word, ends_word = phrases[index]
        if not (
            (ends_word and text[end] in _WORD_CHARACTERS)
            or (starts_word and text[start - 1] in _WORD_CHARACTERS)
        ):
            found[name].append((start, end))
    return found


@lru_cache(maxsize=4)
def _automaton(rubric: Rubric) -> tuple[AhoCorasick, list[tuple[str, bool, bool]]]:
    listed = [(name, phrase) for name, phrases in rubric.phrases.items() for phrase in phrases]
    patterns = [phrase.removesuffix("*") for _, phrase in listed]
    return AhoCorasick(patterns, implementation=Implementation.DFA), [
        (name, phrase[0] in _WORD_CHARACTERS, phrase[-1] in _WORD_CHARACTERS)
        for name, phrase in listed
    ]
