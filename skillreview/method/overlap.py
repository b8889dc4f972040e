"""Skills whose descriptions compete for one request, or whose bodies are near copies."""

import re
import sys
from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, combinations, count
from math import hypot, log
from string import punctuation
from typing import NamedTuple

from skillreview.formats.text import CJK
from skillreview.method.triage import terms

COMPETES = 0.35
IS_COPY = 0.5
SMALL_FAMILY = 6  # a larger one is listed against its first member only
LEAST_SHARED_TERMS = 3

_SKETCH = 200
_CLUES = 16
_LEADERS_A_CLUE = 40
_COMPARED = 6

_TOKEN = re.compile(rf"[{CJK}]|[^\W{CJK}]+")
_MARKS_AS_SPACES = bytes.maketrans(punctuation.encode(), b" " * len(punctuation))
_LEAD_BYTES = [bytes([byte]) for byte in range(0xE3, 0xF0)]  # of CJK characters, in UTF-8
_SENTENCE = re.compile(r"(?<=[.;!?])\s+|[。；\n]")
# From here on, a sentence names a neighbour in order to keep clear of it.
_DISCLAIMS = re.compile(
    r"\b(?:do not|don't|never|not) (?:use|trigger|invoke|for|intended)|\bskip (?:if|when)"
    r"|^(?:for|if) .*\b(?:see|use) \S+|[^,]*\binstead\W*$|不适用|不用于|不触发|不要用"
    r"|不处理|请用|改用",
    re.IGNORECASE,
)
_STOCK_WORDS = terms(
    "use used user users skill skills ask asks want wants need needs mention mentions say says "
    "trigger triggers also any all should whenever including like such e g etc about help "
    "you your my our this these their they i or if even can will how what which into "
    "使用 用户 当用 时使 适用 用于 触发 发词 技能 需要 场景 支持 包括 以及 进行 时触 "
    "户说 户需 要时 户提 提到 户要 要求"
)

Weights = Mapping[str, float]


class Sketch(NamedTuple):
    """The hashes of a text's runs of four words or Chinese characters, below an edge."""

    hashes: list[int]  # ascending
    edge: int


class Overlap(NamedTuple):
    first: int
    second: int
    descriptions: float
    bodies: float

    @property
    def similarity(self) -> float:
        return max(self.descriptions, self.bodies)

    @property
    def is_copy(self) -> bool:
        return self.bodies >= IS_COPY


class Sketcher:
    def __init__(self) -> None:
        # Tuples of numbers hash alike in every process, and those of strings do not.
        self._numbers: dict[bytes, int] = defaultdict(count().__next__)

    def __call__(self, body: str) -> Sketch:
        data = body.encode().lower().translate(_MARKS_AS_SPACES)
        for lead in _LEAD_BYTES:  # several times faster than a regular expression
            data = data.replace(lead, b" " + lead)
        words = list(map(self._numbers.__getitem__, data.split()))
        runs = zip(words, words[1:], words[2:], words[3:], strict=False)
        edge = 2 * sys.maxsize * _SKETCH // max(_SKETCH, len(words)) - sys.maxsize
        return Sketch(sorted(set(filter(edge.__gt__, map(hash, runs)))), edge)


def shared_share(first: Sketch, second: Sketch) -> float:
    """Jaccard's index: exact for short texts, and else over the range that both sketches cover."""
    both, edge = len(set(first.hashes).intersection(second.hashes)), min(first.edge, second.edge)
    return both and both / (
        bisect_left(first.hashes, edge) + bisect_left(second.hashes, edge) - both
    )


def claims(description: str) -> frozenset[str]:
    """The terms by which a description asks for requests."""
    sentences = (_DISCLAIMS.split(each)[0] for each in _SENTENCE.split(description[:2_000]))
    return terms(" ".join(sentences)) - _STOCK_WORDS


def weighed(descriptions: Sequence[str]) -> list[Weights]:
    """Unit vectors in which a term counts for less, the more descriptions have it."""
    distinct = {text: claims(text) for text in dict.fromkeys(descriptions)}
    holders = Counter(chain.from_iterable(distinct.values()))
    vectors = {}
    for text, own in distinct.items():
        # The constant keeps a library of two from discounting all that they share.
        weights = {
            term: log(1 + (len(distinct) + 20) / (holders[term] + 1)) for term in sorted(own)
        }
        length = hypot(*weights.values())
        vectors[text] = {term: weight / length for term, weight in weights.items()}
    return [vectors[text] for text in descriptions]


def cosine(first: Weights, second: Weights) -> float:
    shared = sorted(first.keys() & second.keys())
    if len(shared) < LEAST_SHARED_TERMS and 3 * len(shared) < 2 * max(len(first), len(second)):
        return 0
    return min(1.0, sum(first[term] * second[term] for term in shared))


def overlaps(descriptions: Sequence[str], bodies: Sequence[Sketch]) -> list[Overlap]:
    """By position, the most alike first."""
    vectors = weighed(descriptions)

    def by_description(first: int, second: int) -> float:
        return cosine(vectors[first], vectors[second])

    def by_body(first: int, second: int) -> float:
        return shared_share(bodies[first], bodies[second])

    copies = _families((sketch.hashes[:_CLUES] for sketch in bodies), by_body, IS_COPY)
    # One member speaks for a large family of copies.
    spoken_for = {each for family in copies if len(family) > SMALL_FAMILY for each in family[1:]}
    clues = ([] if at in spoken_for else list(vector) for at, vector in enumerate(vectors))
    rivals = _families(clues, by_description, COMPETES)
    found = [
        Overlap(*pair, round(by_description(*pair), 2), round(by_body(*pair), 2))
        for pair in {*_pairs(copies), *_pairs(rivals)}
    ]
    return sorted(
        (each for each in found if each.is_copy or each.descriptions >= COMPETES),
        key=lambda each: (-each.similarity, each),
    )


def _families(
    clues: Iterable[Sequence[Hashable]], likeness: Callable[[int, int], float], least: float
) -> list[list[int]]:
    """Each is compared with a few that share its clues, so the work grows with the library."""
    holders: dict[Hashable, deque[int]] = defaultdict(lambda: deque(maxlen=_LEADERS_A_CLUE))
    leader_of: dict[int, int] = {}
    families: dict[int, list[int]] = {}
    for at, own in enumerate(clues):
        near = Counter(chain.from_iterable(holders[clue] for clue in own)).most_common(_COMPARED)
        scored = sorted((-likeness(at, other), other) for other, _ in near)
        alike = [other for score, other in scored if -score >= least]
        leader = leader_of[at] = leader_of[alike[0]] if alike else at
        if leader != at and likeness(at, leader) < least:
            leader = leader_of[at] = alike[0]
        family = families.setdefault(leader, [leader])
        family += [at] * (leader != at)
        if len(family) <= SMALL_FAMILY:
            for clue in own:
                holders[clue].append(at)
    return list(families.values())


def _pairs(families: Iterable[list[int]]) -> Iterator[tuple[int, int]]:
    for family in families:
        if len(family) <= SMALL_FAMILY:
            yield from combinations(family, 2)
        else:
            yield from ((family[0], other) for other in family[1:])


def marked(description: str, other: str) -> list[tuple[str, bool]]:
    """A description in pieces, each with whether the other one claims it too."""
    shared, pieces = claims(description) & claims(other), list[tuple[str, bool]]()
    for found in re.finditer(rf"{_TOKEN.pattern}|.", description, re.DOTALL):
        is_chinese = re.match(f"[{CJK}]", found[0])
        around = description[max(0, found.start() - 1) : found.end() + 1]
        own = {t for t in terms(around) if found[0] in t} if is_chinese else terms(found[0])
        is_shared = not shared.isdisjoint(own)
        joined = pieces.pop()[0] if pieces and pieces[-1][1] == is_shared else ""
        pieces.append((joined + found[0], is_shared))
    return pieces
