"""Dimension 6: pointing only to files that exist."""

import posixpath
import re
from collections.abc import Collection, Iterator
from urllib.parse import unquote

from skillreview.formats import layout, markdown
from skillreview.messages import say
from skillreview.method.checks import Deduction
from skillreview.method.document import Document

MOST_LISTED = 20

_LINK = re.compile(r"\]\(<?([^()\s<>#?]++)[^()\n]*+\)")
_FOLDERS = ("references/", "reference/", "scripts/", "assets/", "templates/")
_BUNDLED = re.compile(
    f"(?:{'|'.join(_FOLDERS)})"
    r"[\w./-]{0,200}\w\.[A-Za-z][A-Za-z0-9]{0,9}(?![A-Za-z0-9_*{<-]|\.\w)"
)
_PART_OF_LONGER_PATH = re.compile(r"[A-Za-z0-9_/\\~$>}@-]")
_PLACEHOLDER = re.compile(r"[:{}$*~…%\[]|^/|\.\.\.|xxx|path/to|\byour[-_]")
_OUTSIDE = re.compile(
    r"(?<![\w./-])(?:\.\./)++\w[\w./-]{0,200}\.[A-Za-z][A-Za-z0-9]{0,9}(?![\w/*{<-])", re.ASCII
)
_CODE_SPAN = re.compile(r"`[^`]*`")


def check(document: Document, files: Collection[str]) -> Iterator[Deduction]:
    known = {*files, *(folder for path in files for folder in layout.parents(path))}
    examples = document.rows("example")
    missing: dict[str, int] = {}
    for row in document.whole.rows_with(("](", *_FOLDERS)):
        line, prose = document.lines[row], document.cased_prose[row]
        paths = list(_linked(prose))
        if row not in examples:
            # Code often works on the user's project, whose scripts/ folder is not the skill's.
            paths += [path for path in _mentioned(line) if prose or path.split("/")[0] in known]
        for path in paths:
            if path not in known:
                missing.setdefault(path, row)
    for count, (path, row) in enumerate(list(missing.items())[:MOST_LISTED]):
        yield Deduction(
            "missing-file",
            row,
            3 if count == 0 else int(count < 7),
            say("%(path)s is not in the skill's folder.", path=path),
            say("Add the file, correct the path, or drop the reference."),
        )


def outside(text: str) -> list[str]:
    """The files that it names by a path which leaves its folder. They cost no points."""
    prose = "\n".join(markdown.prose(text.split("\n"))) if "../" in text else ""
    return [
        path for path in dict.fromkeys(_OUTSIDE.findall(prose)) if not _PLACEHOLDER.search(path)
    ]


def _linked(line: str) -> Iterator[str]:
    if "](" not in line:
        return
    for target in _LINK.findall(_CODE_SPAN.sub("", line)):
        path = posixpath.normpath(unquote(target))
        # A score depends on the skill's own folder alone, so links that leave it go unchecked.
        is_file_name = "." in path or "/" in path
        if is_file_name and not path.startswith("..") and not _PLACEHOLDER.search(path):
            yield path


def _mentioned(line: str) -> Iterator[str]:
    for match in _BUNDLED.finditer(line):
        before = line[max(0, match.start() - 3) : match.start()]
        if before.endswith("./") and not before.endswith("../"):
            before = before[:-2]
        is_link_text = before.rstrip("`").endswith("[")
        if is_link_text or _PART_OF_LONGER_PATH.fullmatch(before[-1:]):
            continue
        if not _PLACEHOLDER.search(match[0]):
            yield posixpath.normpath(match[0])
