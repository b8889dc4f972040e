"""Our own bare copy of a repository. Commits are built here, and it can be thrown away."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from skillreview.messages import Refused, say
from skillreview.vcs.objects import Entry, Objects, Person
from skillreview.vcs.process import NO_TEMPLATE, Git, Result, object_id, to_bytes

BUILT = "refs/skillreview/built"


class FileChange(NamedTuple):
    old_path: str
    old: Entry | None
    path: str
    new: Entry | None


class Merge(NamedTuple):
    other: str
    tree: str
    conflicts: list[str]


class Mirror:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.git = Git(f"--git-dir={path}")

    @property
    def identity(self) -> str | None:
        """Tells a mirror from its successor, if it is deleted and cloned again."""
        try:
            made = (self.path / "HEAD").stat()
        except FileNotFoundError:
            return None
        return f"{made.st_ino}-{made.st_ctime_ns}"

    def objects(self) -> Objects:
        identity = self.identity
        return Objects(self.git, (self.path, identity) if identity else None)

    def exists(self) -> bool:
        return (self.path / "HEAD").exists()

    @property
    def lock(self) -> FileLock:
        """For this machine's processes, while one writes refs."""
        return FileLock(self.path.with_suffix(".lock"), is_singleton=True)

    @property
    def edition(self) -> str:
        """Which state of the index it has all the commits of."""
        with suppress(FileNotFoundError):
            edition, _, identity = (self.path / "edition").read_text("ascii").partition(" ")
            return edition if identity == self.identity else ""
        return ""

    @contextmanager
    def reaching(self, edition: str) -> Iterator[None]:
        """Notes the edition afterwards. The note is void if the mirror was deleted meanwhile."""
        identity = self.identity
        yield
        with suppress(FileNotFoundError):
            (self.path / "edition").write_text(f"{edition} {identity}", "ascii")

    def has_all(self, commits: Iterable[str]) -> bool:
        if not self.exists():
            return False
        with self.objects() as objects:
            return all(map(objects.has_commit, commits))

    def discard_if_shallower_than(self, source: Git) -> bool:
        """A fetch would not bring in history that the source has gained below our boundary."""
        ours = self.path / "shallow"
        if ours.exists():
            theirs = Path(
                source.run("rev-parse", "--path-format=absolute", "--git-path", "shallow").text
            )
            boundary = set(theirs.read_bytes().split()) if theirs.exists() else set()
            if not set(ours.read_bytes().split()) <= boundary:
                shutil.rmtree(self.path)
                return True
        return False

    def update(self, source: str, branches: Mapping[str, str]) -> dict[str, str]:
        """Follows the source's branches wherever they went, and returns their tips."""
        with self.lock:
            return self._update(source, branches)

    def _update(self, source: str, branches: Mapping[str, str]) -> dict[str, str]:
        if not self.exists():
            self._clone(source)
        if (tips := self.git.branches()) == branches:
            return tips
        # We hold our own lock, so one of git's here is from a killed process.
        for leftover in self.path.glob("refs/heads/**/*.lock"):
            leftover.unlink(missing_ok=True)
        options = ("--quiet", "--prune", "--no-tags", "--update-shallow", "--no-write-fetch-head")
        self.git.run("fetch", *options, "--", source, "+refs/heads/*:refs/heads/*")
        return self.git.branches()

    def _clone(self, source: str) -> None:
        unfinished = self.path.with_suffix(f".{os.getpid()}")
        unfinished.parent.mkdir(parents=True, exist_ok=True)
        for folder in (unfinished, self.path):
            shutil.rmtree(folder, ignore_errors=True)
        Git().run("clone", "--bare", "--quiet", NO_TEMPLATE, "--", source, str(unfinished))
        unfinished.rename(self.path)

    def commits(self, tips: Iterable[str], without: Iterable[str] = ()) -> list[str]:
        """Parents first."""
        wanted = [*map(object_id, tips), *(f"^{object_id(tip)}" for tip in without)]
        listing = self.git.run(
            "rev-list", "--date-order", "--reverse", "--stdin", feed=_lines(wanted)
        )
        return listing.text.split()

    def changes(self, commits: list[str]) -> Iterator[tuple[str, list[FileChange]]]:
        """What each commit changed, in one pass. Merges and empty commits are left out."""
        options = ("-r", "-z", "-M", "--root", "--stdin")
        return _parse_changes(self.git.run("diff-tree", *options, feed=_lines(commits)))

    def compare(self, old: str, new: str) -> list[FileChange]:
        listing = self.git.run("diff-tree", "-r", "-z", "-M", object_id(old), object_id(new))
        return next(_parse_changes(listing), ("", []))[1]

    def files(self, commit: str) -> dict[str, Entry]:
        listing = self.git.run("ls-tree", "-r", "-z", object_id(commit))
        lines = (line.partition("\t") for line in listing.fields)
        return {path: Entry(about[:6], about.rpartition(" ")[2]) for about, _, path in lines}

    def resolve(self, hash: str) -> str | None:
        """The commit that a whole or abbreviated hash names."""
        if not re.fullmatch(r"[0-9a-f]{4,64}", hash):
            return None
        return (
            self.git.attempt("rev-parse", "--verify", "--quiet", f"{hash}^{{commit}}").text or None
        )

    def mentioning(self, text: str, tip: str) -> list[str]:
        """The newest few commits whose messages hold this text."""
        options = ("--max-count=20", "--fixed-strings", f"--grep={text[:200]}")
        return self.git.run("rev-list", *options, object_id(tip)).text.split()

    def merge_base(self, first: str, second: str) -> str | None:
        return self.git.attempt("merge-base", object_id(first), object_id(second)).text or None

    def check_descends(self, commit: str, tip: str, branch: str) -> None:
        if self.merge_base(tip, commit) != tip:
            raise Refused(say("The new commit does not descend from %(branch)s.", branch=branch))

    def push(self, target: str, branch: str, tip: str, commit: str, *options: str) -> Result:
        """The target takes it only while its branch is at exactly `tip`."""
        ref = f"refs/heads/{branch}"
        options += ("--porcelain", "--no-follow-tags", "--no-signed")
        lease, refspec = f"--force-with-lease={ref}:{tip}", f"{object_id(commit)}:{ref}"
        return self.git.attempt("push", *options, lease, "--", target, refspec)

    def commit(
        self,
        parent: str | None,
        changes: Mapping[str, Entry | None],
        blobs: Mapping[str, bytes],
        message: str,
        author: Person,
        time: datetime,
        merge: Merge | None = None,
    ) -> str:
        """`blobs` holds the content of those entries that git does not have yet."""
        name, email = (re.sub(r"[<>\n\0]", "", part) for part in author)
        signature = f"{name} <{email}> {int(time.timestamp())} {time.strftime('%z')}"
        stream = [to_bytes(f"commit {BUILT}\nmark :1\ncommitter {signature}\n")]
        stream.append(_data(to_bytes(message.replace("\0", ""))))
        if parent:
            stream.append(f"from {object_id(parent)}\n".encode())
        if merge:
            stream.append(f'merge {merge.other}\nM 040000 {merge.tree} ""\n'.encode())
        # Deletions go first, in case a file and a folder trade names.
        for path, entry in sorted(changes.items(), key=lambda change: change[1] is not None):
            if entry is None:
                stream.append(b"D %s\n" % _quoted(path))
            elif entry.id in blobs:
                stream.append(b"M %s inline %s\n" % (entry.mode.encode(), _quoted(path)))
                stream.append(_data(blobs[entry.id]))
            else:
                stream.append(
                    f"M {entry.mode} {object_id(entry.id)} ".encode() + _quoted(path) + b"\n"
                )
        stream.append(b"\nget-mark :1\ndone\n")
        options = ("-c", "core.ignoreCase=false", "fast-import", "--quiet", "--force", "--done")
        with FileLock(self.path / "building.flock"):
            (self.path / f"{BUILT}.lock").unlink(missing_ok=True)
            return self.git.run(*options, feed=b"".join(stream)).text

    def merge(self, ours: str, theirs: str) -> Merge:
        options = ("--write-tree", "--name-only", "--no-messages", "-z")
        merged = self.git.attempt("merge-tree", *options, object_id(ours), object_id(theirs))
        if merged.status > 1 or not merged.fields:  # 1 means conflicts
            raise merged.failure()
        return Merge(theirs, merged.fields[0], list(filter(None, merged.fields[1:])))


def _lines(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _data(data: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(data), data)


def _quoted(path: str) -> bytes:
    return b'"%s"' % re.sub(rb'[\\"\n]', lambda found: b"\\%03o" % found[0][0], to_bytes(path))


def _parse_changes(listing: Result) -> Iterator[tuple[str, list[FileChange]]]:
    commit = ""
    changes: list[FileChange] = []
    fields = iter(listing.fields)
    for field in fields:
        if not field.startswith(":"):
            if changes:
                yield commit, changes
            commit, changes = field, []
            continue
        old_mode, mode, old_id, id, status = field[1:].split()
        old_path = next(fields)
        path = next(fields) if status.startswith("R") else old_path
        old = None if status == "A" else Entry(old_mode, old_id)
        changes.append(FileChange(old_path, old, path, None if status == "D" else Entry(mode, id)))
    if changes:
        yield commit, changes
