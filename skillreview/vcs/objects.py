"""Reads commits, trees and blobs through one `git cat-file` process. Threads must not share it."""

import hashlib
import re
from collections.abc import Hashable, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple, Self

from skillreview import limits
from skillreview.messages import Unreadable
from skillreview.vcs.cat_file import CatFile, MissingObject
from skillreview.vcs.process import Git, to_text

FILE, EXECUTABLE, LINK, FOLDER, SUBMODULE = "100644", "100755", "120000", "40000", "160000"

_SIGNATURE = re.compile(r"^(author|committer) (.*?) ?<(.*)> (\d+) ", re.MULTILINE)
_LAST_TIMESTAMP = 253_402_000_000  # the year 9999
_SMALL_BYTES, _MOST_SMALL = 128 * 1024, 64  # a page reads the same few files many times


class Entry(NamedTuple):
    mode: str
    id: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


class Person(NamedTuple):
    name: str
    email: str


class Commit(NamedTuple):
    id: str
    tree: str
    parents: list[str]
    author: Person
    authored_at: datetime
    committed_at: datetime
    message: str

    @property
    def subject(self) -> str:
        return self.message.strip().partition("\n")[0].strip()

    @property
    def body(self) -> str:
        return self.message.strip().partition("\n")[2].strip()


class Objects:
    def __init__(self, git: Git, store: Hashable = None) -> None:
        self._source = CatFile.take(git, store)
        self.unwritten: dict[str, bytes] = {}
        self._small: dict[str, bytes] = {}
        self.tree = lru_cache(maxsize=2048)(self._tree)
        self.size = lru_cache(maxsize=2048)(self._size)
        self.commit = lru_cache(maxsize=64)(self._commit)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._source.release()
        del self._source  # another thread may take it now

    def read(self, id: str, limit: int = limits.TEXT_BYTES) -> bytes:
        data = self.unwritten.get(id, self._small.get(id))
        if data is not None:
            limits.check_size(len(data), limit)
            return data
        data = self._source.read(id, limit)
        if len(data) <= _SMALL_BYTES:
            if len(self._small) >= _MOST_SMALL:
                self._small.clear()
            self._small[id] = data
        return data

    def _size(self, id: str) -> int:
        """For estimates: a blob past the limit counts as the limit."""
        try:
            return len(self.read(id))
        except Unreadable:
            return limits.TEXT_BYTES

    def has_commit(self, id: str) -> bool:
        try:
            self.commit(id)
        except MissingObject:
            return False
        return True

    def stage(self, data: bytes, mode: str = FILE, id_length: int = 40) -> Entry:
        """The entry that this blob will have once a commit holds it. It can be read meanwhile."""
        digest = hashlib.sha1 if id_length == 40 else hashlib.sha256
        id = digest(b"blob %d\0%s" % (len(data), data)).hexdigest()
        self.unwritten[id] = data
        return Entry(mode, id)

    def _commit(self, id: str) -> Commit:
        raw = self.read(id, limits.LOG_BYTES)
        if not raw.startswith(b"tree "):
            raise MissingObject(id)
        head, _, message = raw.decode(errors="replace").replace("\0", "").partition("\n\n")
        signed = {
            role: (Person(name, email), datetime.fromtimestamp(min(int(at), _LAST_TIMESTAMP), UTC))
            for role, name, email, at in _SIGNATURE.findall(head)
        }
        unsigned = (Person("", ""), datetime.fromtimestamp(0, UTC))
        parents = re.findall(r"^parent (\w+)$", head, re.MULTILINE)
        author, authored_at = signed.get("author", unsigned)
        committed_at = signed.get("committer", unsigned)[1]
        return Commit(
            id, head[5 : 5 + len(id)], parents, author, authored_at, committed_at, message
        )

    def _tree(self, id: str) -> dict[str, Entry]:
        pattern = rb"(?s)0?(\d+) ([^\0]+)\0(.{%d})" % (len(id) // 2)
        return {
            to_text(name): Entry(mode.decode(), raw_id.hex())
            for mode, name, raw_id in re.findall(pattern, self.read(id, limits.LOG_BYTES))
        }


def renames(files: Mapping[str, tuple[Entry | None, Entry | None]]) -> dict[str, str]:
    """From the old path to the new, for files that moved with no other change."""
    gone = {old: path for path, (old, new) in files.items() if new is None}
    return {
        gone.pop(new): path for path, (old, new) in files.items() if old is None and new in gone
    }
