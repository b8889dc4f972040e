"""Reads commits, trees and blobs through one `git cat-file` process. Threads must not share it."""

import hashlib
import re
from collections.abc import Hashable
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple, Self

from skillreview import limits
from skillreview.messages import Refused, Unreadable, say
from skillreview.vcs.process import Git, object_id, to_text

FILE, EXECUTABLE, LINK, FOLDER, SUBMODULE = "100644", "100755", "120000", "40000", "160000"

_SIGNATURE = re.compile(r"^(author|committer) (.*?) ?<(.*)> (\d+) ", re.MULTILINE)
_LAST_TIMESTAMP = 253_402_000_000  # the year 9999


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


class MissingObject(Refused):
    def __init__(self, id: str) -> None:
        super().__init__(say("%(id)s is no longer in the repository.", id=id[:10]))


class Objects:
    def __init__(self, git: Git) -> None:
        self._process = git.start("cat-file", "--batch")
        self.unwritten: dict[str, bytes] = {}
        self.remembered: dict[Hashable, object] = {}  # what callers worked out from these objects
        self.tree = lru_cache(maxsize=2048)(self._tree)
        self.size = lru_cache(maxsize=2048)(self._size)
        self.commit = lru_cache(maxsize=64)(self._commit)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.remembered.clear()
        self._process.communicate()

    def read(self, id: str, limit: int = limits.TEXT_BYTES) -> bytes:
        if id in self.unwritten:
            limits.check_size(len(self.unwritten[id]), limit)
            return self.unwritten[id]
        replies = self._process.stdout
        try:
            self._process.stdin.write(object_id(id).encode() + b"\n")
            self._process.stdin.flush()
        except BrokenPipeError:
            raise MissingObject(id) from None
        header = replies.readline().split()
        if len(header) != 3:
            raise MissingObject(id)
        size = int(header[2])
        if size > limit:
            for start in range(0, size + 1, limits.MIB):
                replies.read(min(limits.MIB, size + 1 - start))
            limits.check_size(size, limit)
        data: bytes = replies.read(size)
        replies.read(1)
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
