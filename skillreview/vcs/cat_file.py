"""`git cat-file` processes. A few are kept for reuse, since starting one is slow for a page."""

import atexit
from collections.abc import Hashable
from threading import Lock

from skillreview import limits
from skillreview.messages import Refused, say
from skillreview.vcs.process import Git, object_id

MOST_IDLE = 4
MOST_READS = 2_000  # git's caches grow with each

_idle: list[CatFile] = []
_idle_lock = Lock()


class MissingObject(Refused):
    def __init__(self, id: str) -> None:
        super().__init__(say("%(id)s is no longer in the repository.", id=id[:10]))


class CatFile:
    """It also finds objects that arrive after its start."""

    def __init__(self, git: Git, store: Hashable) -> None:
        self._process = git.start("cat-file", "--batch")
        self._store, self._reads, self._owes_reply = store, 0, False

    @classmethod
    def take(cls, git: Git, store: Hashable) -> CatFile:
        """`store` tells one object store from any other. With None, nothing is reused."""
        with _idle_lock:
            for each in reversed(_idle):
                if each._store == store and each._process.poll() is None:
                    _idle.remove(each)
                    return each
        return cls(git, store)

    def release(self) -> None:
        if self._store is None or self._owes_reply or self._reads > MOST_READS:
            self.end()
            return
        with _idle_lock:
            _idle.append(self)
        end_idle(leaving=MOST_IDLE)

    def end(self) -> None:
        self._process.communicate()

    def read(self, id: str, limit: int) -> bytes:
        request, replies = object_id(id).encode() + b"\n", self._process.stdout
        self._reads, self._owes_reply = self._reads + 1, True
        try:
            self._process.stdin.write(request)
            self._process.stdin.flush()
        except BrokenPipeError:
            raise MissingObject(id) from None
        header = replies.readline().split()
        if len(header) != 3:
            self._owes_reply = not header  # git has ended
            raise MissingObject(id)
        size = int(header[2])
        if size > limit:
            for start in range(0, size + 1, limits.MIB):
                replies.read(min(limits.MIB, size + 1 - start))
            limits.check_size(size, limit)
        data: bytes = replies.read(size)
        replies.read(1)
        self._owes_reply = False
        return data


@atexit.register
def end_idle(leaving: int = 0) -> None:
    with _idle_lock:
        while len(_idle) > leaving:
            _idle.pop(0).end()
