"""Which issues are alike, in English or Chinese, and so count as one that recurs."""

import re
import unicodedata
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from itertools import chain

from skillreview.formats.text import CJK

RECURS = 0.55
WORTH_OFFERING = 0.3
# Only this many of the latest groups with a word are compared, so the work grows with the issues.
_GROUPS_A_WORD = 30
_COMPARED = 5

_WORDS = re.compile(rf"((?:(?=\w)[{CJK}])+)|[^\W_{CJK}]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|s)$")
_DOUBLED = re.compile(r"([a-z])\1$")
_FILLER = re.compile(
    r"a|an|and|are|as|at|be|been|but|by|did|do|does|for|from|get|gets|got|had|has|have|in|into|is"
    r"|it|its|no|not|of|on|or|than|that|the|then|there|this|to|was|were|when|with"
)
_PARTICLES = re.compile("[的了被把是着]|会(?![议计话员])")


def terms(text: str) -> frozenset[str]:
    """Word stems, and for Chinese each two characters in a row."""
    found: set[str] = set()
    for match in _WORDS.finditer(unicodedata.normalize("NFKC", text[:1_000]).casefold()):
        if run := _PARTICLES.sub("", match[1] or ""):
            found.update(run[start : start + 2] for start in range(max(1, len(run) - 1)))
        elif not match[1] and not _FILLER.fullmatch(match[0]):
            found.add(_DOUBLED.sub(r"\1", _ENDING.sub("", match[0])))
    return frozenset(found)


def likeness(first: frozenset[str], second: frozenset[str]) -> float:
    """Dice's coefficient. One shared word is chance, unless it is all that both say."""
    shared = len(first & second)
    return (
        2 * shared / (len(first) + len(second)) if shared > 1 or (shared and first == second) else 0
    )


def groups(symptoms: Sequence[str]) -> list[int]:
    """For each symptom, the position of the first one that it repeats, or else its own."""
    leaders: dict[str, deque[int]] = defaultdict(lambda: deque(maxlen=_GROUPS_A_WORD))
    all_terms, found = list(map(terms, symptoms)), []
    exact: dict[frozenset[str], int] = {}
    for position, own in enumerate(all_terms):
        if (group := exact.get(own)) is None:
            sharing = Counter(chain.from_iterable(leaders[term] for term in sorted(own)))
            near = sharing.most_common(_COMPARED)
            best, group = max(
                ((likeness(own, all_terms[other]), other) for other, _ in near), default=(0, 0)
            )
            if best < RECURS:
                group = position
                for term in own:
                    leaders[term].append(position)
        if own:
            exact[own] = group
        found.append(group)
    return found
