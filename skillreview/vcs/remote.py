"""A repository on a git host. Git reaches it with its own credentials, which we never see."""

import re
from urllib.parse import quote, urlsplit

from skillreview.messages import BadInput, Refused, say
from skillreview.vcs.mirror import Mirror
from skillreview.vcs.objects import Person
from skillreview.vcs.process import Git, Result
from skillreview.vcs.user_repository import TryAgain, empty, identity, moved

SECONDS_TO_ANSWER = 30

_HOST = r"(?:[a-z0-9][a-z0-9.-]*|\[[0-9a-f:]+\])"
_USER = r"(?:\w[\w.-]*@)"
_URL = re.compile(
    rf"(?:(?:https?|git)://{_HOST}(?::\d+)?/|ssh://{_USER}?{_HOST}(?::\d+)?/|file:///|{_USER}{_HOST}:)"
    r"(?!-)[^\x00-\x1f?#]+",
    re.IGNORECASE,
)


class Unreachable(Refused):
    """Whatever waited for it goes on waiting."""


class Declined(Refused):
    """The host will not take a push to that branch."""


def is_url(text: str) -> bool:
    return bool(re.match(rf"[a-z][a-z0-9+]*://|{_USER}{_HOST}:", text, re.IGNORECASE))


def checked(url: str) -> str:
    """The address is not repeated, since what is wrong with it may be a password."""
    if len(url) > 500 or not url.isprintable() or not _URL.fullmatch(url):
        raise BadInput(
            say(
                "Give an https, ssh, git or file address with no password, token or query in it. "
                "Git signs in by its own credential helper or SSH key."
            )
        )
    return url.rstrip("/")


def compare_page(url: str, base: str, head: str) -> str | None:
    """Where a person opens the pull request."""
    parts = urlsplit(url if "://" in url else "ssh://" + url.replace(":", "/", 1))
    if not parts.hostname:
        return None
    site = (
        f"{parts.scheme}://{parts.netloc}"
        if parts.scheme.startswith("http")
        else f"https://{parts.hostname}"
    )
    project, base, head = site + parts.path.removesuffix(".git"), quote(base), quote(head)
    if parts.hostname == "bitbucket.org":
        return f"{project}/branches/compare/{head}%0D{base}"
    return f"{project}/{'-/' * ('gitlab' in parts.hostname)}compare/{base}...{head}"


class Remote:
    """It answers what a sync asks of a `UserRepository`, as one with no checkout."""

    def __init__(self, url: str) -> None:
        self.url = url

    def branches(self) -> dict[str, str]:
        lines = (line.partition("\trefs/heads/") for line in self._list("--heads"))
        branches = {name: tip for tip, _, name in lines if name and name.isprintable()}
        if not branches:
            raise empty(self.url)
        return branches

    def default_branch(self) -> str:
        found = re.match(r"ref: refs/heads/(.*)\tHEAD", self._list("--symref", "HEAD")[0])
        return found[1] if found else ""

    def current_branch(self) -> str:
        return ""

    def owner(self) -> Person:
        return identity(Git(), "--global")

    def local_logs(self) -> list[str]:
        return []

    def ignored(self, paths: list[str]) -> list[str]:
        return []

    def publish(self, mirror: Mirror, branch: str, tip: str, commit: str) -> None:
        """Moves the branch from exactly `tip`, or makes it where that is empty."""
        if tip:
            mirror.check_descends(commit, tip, branch)
        self.replace(mirror, branch, tip, commit)

    def replace(self, mirror: Mirror, branch: str, tip: str, commit: str) -> None:
        pushed = mirror.push(self.url, branch, tip, commit)
        if not pushed.status:
            return
        if self.branches().get(branch, "") != tip:
            raise moved(branch)
        if re.search(r"cannot lock ref|failed to (?:lock|update ref)", pushed.text + pushed.errors):
            raise TryAgain(pushed.failure().message)
        if "[remote rejected]" in pushed.text:
            raise Declined(pushed.failure().message)
        if re.search(
            r"(?i)denied|not allowed|read.only|\b40[13]\b|Username|Authentication", pushed.errors
        ):
            raise pushed.failure()
        raise self._unreachable(pushed)

    def _list(self, option: str, *patterns: str) -> list[str]:
        try:
            listing = Git().attempt(
                "ls-remote", option, "--", self.url, *patterns, seconds=SECONDS_TO_ANSWER
            )
        except Refused as error:
            raise Unreachable(error.message) from None
        if listing.status:
            raise self._unreachable(listing)
        return listing.text.split("\n")

    def _unreachable(self, result: Result) -> Unreachable:
        cause = result.errors.partition("\n")[0][:300]
        return Unreachable(say("%(url)s cannot be reached: %(cause)s", url=self.url, cause=cause))
