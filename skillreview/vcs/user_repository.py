"""The user's own repository. We read it, and move a branch forward; we never edit its files."""

import getpass
import os
from pathlib import Path
from typing import Self

from skillreview.formats.layout import ISSUES, is_issue_file, is_results_log
from skillreview.messages import BadInput, Refused, say
from skillreview.vcs.mirror import BUILT, Mirror
from skillreview.vcs.objects import Person
from skillreview.vcs.process import (
    NO_TEMPLATE,
    RECEIVE_WITHOUT_HOOKS,
    Git,
    Result,
    object_id,
    to_bytes,
)


class TryAgain(Refused):
    """The branch moved, or another git command was at work."""


class UserRepository:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.git = _git_at(path)

    @classmethod
    def find(cls, path: Path) -> Self:
        """The repository that holds this folder."""
        path = path.expanduser().resolve()
        if not path.is_dir():
            raise BadInput(say("%(path)s is not a folder. Check the path.", path=str(path)))
        git = Git("-C", str(path))
        found = git.attempt("rev-parse", "--is-bare-repository", "--absolute-git-dir")
        if "not a git repository" in found.errors:
            raise BadInput(
                say(
                    "%(path)s is not a git repository. Run `git init` there and commit "
                    "your skills, "
                    "or score the files as they are with `skillreview scan`.",
                    path=str(path),
                )
            )
        if found.status:
            raise BadInput(found.failure().message)
        is_bare, _, git_folder = found.output.removesuffix(b"\n").partition(b"\n")
        if is_bare == b"true":
            return cls(Path(os.fsdecode(git_folder)))
        return cls(Path(os.fsdecode(git.run("rev-parse", "--show-toplevel").output[:-1])))

    @classmethod
    def create(cls, path: Path) -> Self:
        options = ("--quiet", NO_TEMPLATE, "--initial-branch=main", "--object-format=sha1")
        Git().run("init", *options, "--", str(path))
        return cls(path)

    def check_out_first_commit(self, commit: str) -> None:
        self.git.run("merge", "--quiet", "--ff-only", object_id(commit))
        self.git.run("update-ref", "-d", BUILT)

    @property
    def is_bare(self) -> bool:
        return not (self.path / ".git").exists()

    def branches(self) -> dict[str, str]:
        if self.is_bare and not (self.path / "HEAD").exists():
            raise BadInput(
                say(
                    "There is no git repository at %(path)s any more. "
                    "Put it back, or add it again from its new place.",
                    path=str(self.path),
                )
            )
        branches = self.git.branches()
        if not branches:
            raise empty(str(self.path))
        return branches

    def check_complete(self) -> None:
        """A partial clone fetches old files on demand, which our mirror cannot do."""
        if not self.git.attempt("config", "--get-regexp", r"^remote\..*\.promisor$").output:
            return
        listing = self.git.run("rev-list", "--objects", "--quiet", "--missing=print", "--branches")
        if listing.output:
            raise BadInput(
                say(
                    "%(path)s is a partial clone, and lacks files from its history. "
                    "Run `git fetch --refetch --no-filter` there, then try again.",
                    path=str(self.path),
                )
            )

    def current_branch(self) -> str:
        return self.git.attempt("symbolic-ref", "--quiet", "HEAD").text.removeprefix("refs/heads/")

    @property
    def git_folder(self) -> Path:
        return Path(self.git.run("rev-parse", "--absolute-git-dir").text)

    def commit_of(self, name: str) -> str:
        options = ("--verify", "--quiet", "--end-of-options")
        if not (found := self.git.attempt("rev-parse", *options, f"{name}^{{commit}}").text):
            raise BadInput(
                say(
                    "There is no commit %(name)s in %(path)s. Check the name, or fetch it.",
                    name=name[:200],
                    path=str(self.path),
                )
            )
        return object_id(found)

    def owner(self) -> Person:
        return identity(self.git)

    def local_logs(self) -> list[str]:
        """Results logs and issue files in the checkout: tracked, untracked and ignored."""
        if self.is_bare:
            return []
        options = (
            "-z",
            "--cached",
            "--others",
            "--deduplicate",
            "--exclude=node_modules/",
            "--exclude=.venv/",
        )
        found = self.git.run(
            "ls-files", *options, "--", ":(icase)*results.tsv", f":(icase)*{ISSUES}"
        ).fields
        logs = {path: self.path / path for path in filter(is_results_log, found)}
        plain = [path for path, file in logs.items() if file.is_file() and file.resolve() == file]
        return [*plain, *filter(is_issue_file, found)]

    def commit_file(self, path: str, message: str, author: Person) -> None:
        """Commits one file as it stands. Whatever else is staged stays so."""
        identity = ("-c", f"user.name={author.name}", "-c", f"user.email={author.email}")
        target = ("--", f":(literal){path}")
        self.git.run("add", "--force", "--intent-to-add", *target)
        self.git.run(
            *identity,
            "commit",
            "--quiet",
            "--only",
            "--no-gpg-sign",
            f"--message={message}",
            *target,
        )

    def create_branch(self, name: str, commit: str) -> None:
        self.git.run("update-ref", f"refs/heads/{name}", object_id(commit), "")  # only if it is new

    def ignored(self, paths: list[str]) -> list[str]:
        if self.is_bare or not paths:
            return []
        feed = to_bytes("".join(f"./{path}\0" for path in paths))
        found = self.git.attempt("check-ignore", "-z", "--stdin", feed=feed)
        return [path.removeprefix("./") for path in found.fields]

    def publish(self, mirror: Mirror, branch: str, tip: str, commit: str) -> None:
        """Moves the branch from exactly `tip` to `commit` in one ref update, or not at all."""
        mirror.check_descends(commit, tip, branch)
        if checkout := self._checkout_of(branch):
            if not checkout.is_dir():
                raise Refused(
                    say(
                        "%(branch)s is checked out at %(path)s, which is gone. Nothing "
                        "was written. "
                        "Run `git worktree prune`, then try again.",
                        branch=branch,
                        path=str(checkout),
                    )
                )
            self._fast_forward(_git_at(checkout), mirror, branch, tip, commit)
            return
        options = []
        if not self.is_bare:  # a checkout's hooks can be files that an agent wrote
            options.append(RECEIVE_WITHOUT_HOOKS)
        pushed = mirror.push(str(self.path), branch, tip, commit, *options)
        if pushed.status:
            has_moved = self.branches().get(branch) != tip or self._checkout_of(branch)
            raise moved(branch) if has_moved else _refusal(pushed)

    def _checkout_of(self, branch: str) -> Path | None:
        folder = self.path
        for field in self.git.run("worktree", "list", "--porcelain", "-z").fields:
            if field.startswith("worktree "):
                folder = Path(field.removeprefix("worktree "))
            elif field == f"branch refs/heads/{branch}":
                # For a submodule, git lists its own folder in place of the checkout.
                return self.path if self.current_branch() == branch else folder
            elif field == "detached" and _is_rebasing(_git_at(folder), branch):
                raise Refused(
                    say(
                        "%(branch)s is in the middle of a rebase. Nothing was written. "
                        "Finish or abort the rebase, then try again.",
                        branch=branch,
                    )
                )
        return None

    def _fast_forward(self, git: Git, mirror: Mirror, branch: str, tip: str, commit: str) -> None:
        # Moving the ref alone would make the user's next commit undo the decision.
        options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        git.run(
            "-c", "protocol.version=2", "fetch", *options, "--", str(mirror.path), object_id(commit)
        )
        head = git.run("rev-parse", "HEAD", "--symbolic-full-name", "HEAD").text.split("\n")
        if head != [tip, f"refs/heads/{branch}"]:
            raise moved(branch)
        own_options_off = ("-c", f"branch.{branch}.mergeOptions=") if "=" not in branch else ()
        options = ("--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore")
        merged = git.attempt(*own_options_off, "merge", *options, commit)
        if merged.status:
            raise moved(branch) if "fast-forward" in merged.errors else _refusal(merged)


def identity(git: Git, *scope: str) -> Person:
    """Who git would name as the author of a commit made here."""
    listing = git.attempt("config", *scope, "-z", "--get-regexp", r"^user\.(name|email)$")
    values = dict(field.partition("\n")[::2] for field in listing.fields)
    name = os.environ.get("GIT_AUTHOR_NAME") or values.get("user.name") or getpass.getuser()
    email = os.environ.get("GIT_AUTHOR_EMAIL") or values.get("user.email")
    return Person(name, email or f"{getpass.getuser()}@localhost")


def _git_at(path: Path) -> Git:
    # The ceiling keeps git from using an outer repository if this one has gone.
    return Git("-C", str(path), environment={"GIT_CEILING_DIRECTORIES": str(path.parent)})


def _is_rebasing(git: Git, branch: str) -> bool:
    folder = git.attempt("rev-parse", "--absolute-git-dir").text
    names = Path(folder).glob("rebase-*/head-name") if folder else ()
    return any(name.read_text("utf-8").strip() == f"refs/heads/{branch}" for name in names)


def empty(path: str) -> BadInput:
    return BadInput(
        say(
            "%(path)s is empty: it has no branch with a commit. Commit a skill, then try again.",
            path=path,
        )
    )


def moved(branch: str) -> TryAgain:
    return TryAgain(say("%(branch)s kept moving. Nothing was written. Try again.", branch=branch))


def _refusal(result: Result) -> Refused:
    if "would be overwritten" in result.errors or "would lose untracked" in result.errors:
        files = [line.strip() for line in result.errors.split("\n") if line.startswith("\t")]
        return Refused(
            say(
                "This decision would change %(files)s, where you have uncommitted work. "
                "Nothing was written. Commit it, stash it or move it away, then try again.",
                files=", ".join(files),
            )
        )
    if any(words in result.errors for words in ("not concluded", "unmerged files")):
        return Refused(
            say(
                "Your checkout is in the middle of a merge, a revert or a cherry-pick. "
                "Nothing was written. Finish or abort it, then try again."
            )
        )
    if ".lock'" in result.errors:
        return TryAgain(
            say(
                "Another git command holds a lock in this repository. Nothing was written. "
                "Let it finish, or remove the lock if it crashed: %(cause)s",
                cause=result.errors.partition("\n")[0],
            )
        )
    return result.failure()
