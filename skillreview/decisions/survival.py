"""Whether a round's edit is still in the skill, so that a changelog claims nothing untrue."""

from collections import Counter
from collections.abc import Container, Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise

from rapidfuzz import fuzz, process

from skillreview.diff.words import mark, tokens
from skillreview.formats.text import BOM
from skillreview.formats.versions import without_version
from skillreview.library.snapshot import Snapshot
from skillreview.messages import Unreadable
from skillreview.vcs.process import to_bytes, to_text

MOST_LINES_FOLLOWED, LONGEST_FOLLOWED = 20, 2_000
LEAST_LIKENESS = 50  # of two versions of one line, out of 100
DISTINCT_BYTES = 20  # a phrase of this size is known again in any line

Step = tuple[Snapshot, Snapshot]  # a skill before and after a round


def is_lost(step: Step, later: Iterable[Step], today: Snapshot, living: Container[str]) -> bool:
    """An edit that a later round replaced lives on in that one, for as long as that one does.

    `living` has the fingerprints of the results of rounds that are known not to be lost.
    """
    edit, later = _Edit(*step), iter(later)
    while not edit.shows_in(today):
        heirs = (each for each in later if edit.shows_in(each[0]) and not edit.shows_in(each[1]))
        if (heir := next(heirs, None)) is None:
            return True
        if heir[1].fingerprint in living:
            break
        edit = _Edit(*heir)
    return False


def comes_back(step: Step, today: Snapshot, then: Snapshot) -> bool:
    edit = _Edit(*step)
    return edit.shows_in(then, by_words=False) and not edit.shows_in(today, by_words=False)


class _Edit:
    def __init__(self, before: Snapshot, after: Snapshot) -> None:
        old, new = before.reviewed_files, after.reviewed_files
        self._paths = {path for path, _ in old.items() ^ new.items()}
        self._known_paths = old.keys() | new.keys()
        self._before, result = self._lines(before, self._paths), self._lines(after, self._paths)
        differing = {line for line, _ in self._before.items() ^ result.items()}
        self._added = [line for line in differing if result[line] > self._before[line]]
        self._removed = [line for line in differing if result[line] < self._before[line]]

    def shows_in(self, skill: Snapshot, *, by_words: bool = True) -> bool:
        """Any of its lines will do. An edit that only moves lines or spaces always shows."""
        lines = self._lines(skill, self._paths | self._other_names(skill))
        if self._added:
            is_whole = any(lines[line] > self._before[line] for line in self._added)
            return is_whole or (by_words and self._shows_in_words(lines))
        return not self._removed or any(lines[line] < self._before[line] for line in self._removed)

    def _shows_in_words(self, lines: Counter[str]) -> bool:
        """A conflict that was settled by hand can keep its words, in a line that it never wrote."""
        newer = [line for line in lines if line not in self._before]
        for line in sorted(self._added)[:MOST_LINES_FOLLOWED]:
            old = _closest(line, self._removed)
            if old and lines[old] < self._before[old] and _lives_on(old, line, newer):
                return True
        return False

    def _other_names(self, skill: Snapshot) -> set[str]:
        """Where an edited file has gone, any new file may be the same one, renamed."""
        files = skill.reviewed_files.keys()
        return files - self._known_paths if self._paths - files else set()

    @staticmethod
    def _lines(skill: Snapshot, paths: set[str]) -> Counter[str]:
        lines: Counter[str] = Counter()
        for path in {skill.spelling_of(path) for path in paths} & skill.listing.keys():
            with suppress(Unreadable):
                lines.update(_counted(skill.read(path), path == skill.file_name))
        return lines


def _lives_on(old: str, new: str, newer: list[str]) -> bool:
    """Whether one of the newer lines has what `new` added to `old`, by its words or its phrases."""
    today, own = _closest(new, newer), _words(new) - _words(old)
    if today and own and own <= _words(today) - _words(old):
        return True
    phrases = _phrases(old, new)
    is_distinct = len(to_bytes("".join(phrases))) >= DISTINCT_BYTES
    return bool(phrases) and any(
        all(_count(phrase, line) > _count(phrase, old) for phrase in phrases)
        for line in (newer if is_distinct else filter(None, [today]))
    )


def _phrases(old: str, new: str) -> list[str]:
    """What an edit added or, if it only cut, the words that it brought together."""
    before, after = mark(f"\n{old}\n", f"\n{new}\n")
    if added := [span.text.strip() for span in after if span.changed and span.text.strip()]:
        return added
    kept = [tokens(span.text) for span in before if not span.changed]
    return ["".join([*left[-2:], *right[:2]]) for left, right in pairwise(kept)]


def _count(phrase: str, line: str) -> int:
    """Of whole words, so that 5 is not found in 50."""
    phrase, line = ("\0{}\0".format("\0".join(tokens(each))) for each in (phrase, f"\n{line}\n"))
    return line.count(phrase)


def _closest(line: str, others: list[str]) -> str | None:
    if len(line) > LONGEST_FOLLOWED:
        return None
    found = process.extractOne(line, others, scorer=fuzz.ratio, score_cutoff=LEAST_LIKENESS)
    return found[0] if found else None


def _words(line: str) -> Counter[str]:
    return Counter(filter(str.strip, tokens(line)))


@lru_cache(maxsize=4)
def _counted(data: bytes, is_skill_file: bool) -> Counter[str]:
    text = to_text(data).removeprefix(BOM)
    lines = (without_version(text) if is_skill_file else text).split("\n")
    return Counter(filter(None, map(str.strip, lines)))
