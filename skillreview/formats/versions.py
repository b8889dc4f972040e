"""Version numbers, and their copies in a SKILL.md's frontmatter.

The frontmatter is edited as text: a YAML round trip would change other bytes, and some real
frontmatters are not valid YAML.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal, NamedTuple, Self

from skillreview.formats.frontmatter import find_block

Step = Literal["patch", "minor", "major"]

# A year comes first in a calendar version, which has no next patch.
NUMBER = r"(?!\d{4})\d{1,3}(?:(?:\.\d{1,9}){1,2}(?:[-+][0-9A-Za-z][0-9A-Za-z.+-]*)?)?"

_MOST_COPIES = 10  # editing one copies the whole text
_VERSION = re.compile(rf"[vV]?({NUMBER})", re.ASCII)
_PRERELEASE = re.compile(r"-(?:alpha|beta|rc|pre|dev|draft|snapshot|\d)", re.IGNORECASE)
_KEY = r"""["']?version["']?[ \t]*:"""
_VALUE = rf"""[ \t]*["']?[vV]?({NUMBER})["']?[ \t]*+"""
_LINE_END = r"(?:#.*)?\r?\n"
_TOP_LEVEL = re.compile(rf"^{_KEY}{_VALUE}{_LINE_END}", re.MULTILINE | re.ASCII)
_METADATA = re.compile(r"^metadata[ \t]*:(.*\n)((?:[ \t#}].*\n|\r?\n)*)", re.MULTILINE)
_IN_BRACES = re.compile(rf"(?<=[{{,])\s*{_KEY}{_VALUE}(?=\s*[,}}])", re.ASCII)
_FIRST_INDENT = re.compile(r"^([ \t]+)[^\s#]", re.MULTILINE)
_EMPTY_METADATA = re.compile(r"^metadata[ \t]*:[ \t]*\r?\n(?![ \t])", re.MULTILINE)


class Version(NamedTuple):
    major: int
    minor: int
    patch: int
    suffix: str = ""

    @classmethod
    def parse(cls, text: str) -> Self | None:
        match = _VERSION.fullmatch(text.strip())
        if not match:
            return None
        numbers = re.split(r"[-+]", match[1])[0]
        major, minor, patch, *_ = map(int, f"{numbers}.0.0".split("."))
        return cls(major, minor, patch, match[1][len(numbers) :])

    def bumped(self, step: Step) -> Version:
        is_variant = self.suffix.startswith("-") and not self._is_prerelease  # such as -zh
        variant = self.suffix if is_variant else ""
        if step == "major":
            return Version(self.major + 1, 0, 0, variant)
        if step == "minor":
            return Version(self.major, self.minor + 1, 0, variant)
        return Version(self.major, self.minor, self.patch + (not self._is_prerelease), variant)

    @property
    def rank(self) -> tuple[int, int, int, bool, str]:
        """For comparing: 1.2.0-beta comes before 1.2.0."""
        return self.major, self.minor, self.patch, not self._is_prerelease, self.suffix

    @property
    def _is_prerelease(self) -> bool:
        return _PRERELEASE.match(self.suffix) is not None

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}.{self.patch}{self.suffix}"


FIRST_VERSION = Version(0, 1, 0)


def highest(versions: Iterable[Version | None]) -> Version | None:
    return max(filter(None, versions), key=lambda version: version.rank, default=None)


def is_newer(version: Version | None, than: Version | None) -> bool:
    return version is not None and (than is None or version.rank > than.rank)


def has_own_scheme(skill_text: str) -> bool:
    """Whether it has a version field that is no version number to us, such as a date."""
    block = find_block(skill_text)
    if block is None or read_version(skill_text):
        return False
    head = skill_text[block.start : block.end]
    metadata = _METADATA.search(head)
    indent = _FIRST_INDENT.search(metadata[2]) if metadata else None
    places = [("", head), *([(indent[1], metadata[2])] if metadata and indent else [])]
    return any(re.search(rf"(?m)^{lead}{_KEY}[ \t]*[\"']?[^\s#\"']", text) for lead, text in places)


def read_version(skill_text: str) -> Version | None:
    return next((Version.parse(copy[1]) for copy in _copies(skill_text)), None)


def write_version(skill_text: str, version: Version) -> str:
    """Sets every copy that exists, keeping its quotes and its "v". Adds none."""
    for copy in sorted(_copies(skill_text), key=re.Match.start, reverse=True):
        if Version.parse(copy[1]) != version:
            skill_text = skill_text[: copy.start(1)] + str(version) + skill_text[copy.end(1) :]
    return skill_text


def without_version(skill_text: str) -> str:
    """The text that digests see, which no version bump changes."""
    copies = sorted(_copies(skill_text), key=re.Match.start, reverse=True)
    for copy in copies:
        skill_text = skill_text[: copy.start()] + skill_text[copy.end() :]
    if block := find_block(skill_text):
        head = _EMPTY_METADATA.sub("", skill_text[: block.end])
        return head + skill_text[block.end :]
    return skill_text


def with_version_of(skill_text: str, source_text: str) -> str:
    """The text with the version fields that the source has, and no others."""
    ours, theirs = _copies(skill_text), _copies(source_text)
    if len(ours) == len(theirs):
        for mine, other in sorted(zip(ours, theirs, strict=True), key=lambda c: -c[0].start()):
            skill_text = skill_text[: mine.start(1)] + other[1] + skill_text[mine.end(1) :]
        return skill_text
    skill_text = without_version(skill_text)
    for copy in sorted(theirs, key=re.Match.start):
        skill_text = _with_copy(skill_text, copy)
    return skill_text


def _with_copy(text: str, copy: re.Match[str]) -> str:
    """Puts a version line where it stands in its own file: before the same field, or last."""
    block = find_block(text)
    if block is None or copy.re is _IN_BRACES:
        return text
    source, line, start, end = copy.string, copy[0], block.start, block.end
    if copy.re is not _TOP_LEVEL:
        if metadata := _METADATA.search(text, start, end):
            start, end = metadata.span(2)
        else:
            line = "metadata:" + ("\r\n" if line.endswith("\r\n") else "\n") + line
    next_key = source[copy.end() :].partition("\n")[0].partition(":")[0]
    found = text.find(f"\n{next_key}:", start - 1, end)
    at = found + 1 if found >= 0 else end
    return text[:at] + line + text[at:]


def _copies(text: str) -> list[re.Match[str]]:
    return list(islice(_every_copy(text), _MOST_COPIES))


def _every_copy(text: str) -> Iterator[re.Match[str]]:
    block = find_block(text)
    if block is None or text.find("version", block.start, block.end) < 0:
        return
    yield from _TOP_LEVEL.finditer(text, block.start, block.end)
    metadata = _METADATA.search(text, block.start, block.end)
    if metadata is None:
        return
    if (metadata[1] + metadata[2]).lstrip().startswith("{"):
        start, depth = metadata.start(1), 0
        for copy in _IN_BRACES.finditer(text, start, metadata.end()):
            depth += text.count("{", start, copy.start()) - text.count("}", start, copy.start())
            start = copy.start()
            if depth == 1:
                yield copy
    elif indent := _FIRST_INDENT.search(metadata[2]):
        # Only a direct child counts: a deeper `version` belongs to something else.
        child = re.compile(f"^{indent[1]}{_KEY}{_VALUE}{_LINE_END}", re.MULTILINE | re.ASCII)
        yield from child.finditer(text, *metadata.span(2))
