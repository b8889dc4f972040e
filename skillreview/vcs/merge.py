"""A three-way merge of one file's lines, by git."""

import re
import secrets
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from skillreview.vcs.process import Git

_MOST_CONFLICTS_COUNTED = 127  # git's exit status is their number; above this it is an error


class Overlap(NamedTuple):
    ours: bytes
    base: bytes
    theirs: bytes


def merge_lines(ours: bytes, base: bytes, theirs: bytes) -> list[bytes | Overlap]:
    # A random label tells git's markers from any that the file itself holds.
    label = secrets.token_hex(8)
    size = 1 + max(map(len, re.findall(rb"(?m)^=+", b"\n".join((ours, base, theirs)))), default=6)
    merged = _merge_file(
        (ours, base, theirs), "--diff3", f"--marker-size={size}", *("-L", label) * 3
    )
    pieces = re.split(rb"(?m)^(?:[<|>]+ %s|={%d})\r?\n" % (label.encode(), size), merged)
    parts: list[bytes | Overlap] = [pieces[0]]
    for index in range(1, len(pieces), 4):
        sides = pieces[index : index + 3]
        if index + 4 == len(pieces) and not pieces[-1]:
            sides = list(map(_without_added_line_end, sides, (ours, base, theirs), strict=True))
        parts += [Overlap(*sides), pieces[index + 3]]
    return parts


def union(ours: bytes, base: bytes, theirs: bytes) -> bytes:
    """Where both sides added lines at one place, both stay."""
    return _merge_file((ours, base, theirs), "--union")


def _merge_file(sides: tuple[bytes, bytes, bytes], *options: str) -> bytes:
    names = ("ours", "base", "theirs")
    with TemporaryDirectory() as folder:
        for name, data in zip(names, sides, strict=True):
            Path(folder, name).write_bytes(data)
        merged = Git("-C", folder).attempt("merge-file", "-p", *options, *names)
    if not 0 <= merged.status <= _MOST_CONFLICTS_COUNTED:
        raise merged.failure()
    return merged.output


def _without_added_line_end(side: bytes, whole: bytes) -> bytes:
    """Git ends each side with a newline, even where the file had none."""
    return side if whole.endswith(b"\n") else re.sub(rb"\r?\n\Z", b"", side)
