"""A quick look at the user's repository, to tell whether a sync has anything to do."""

import os
from contextlib import suppress
from typing import NamedTuple

from skillreview.formats.layout import is_results_log
from skillreview.formats.text import printable
from skillreview.library import team_rubric
from skillreview.library.snapshot import digest
from skillreview.models import Repository
from skillreview.vcs.objects import Person

MOST_WATCHED = 200  # files, each second


class Observation(NamedTuple):
    branches: dict[str, str]
    checked_out: str
    owner: Person
    stamps: dict[str, tuple[int, int] | None]  # of the logs and issue files in the checkout
    fingerprint: str

    @property
    def local_logs(self) -> list[str]:
        return list(filter(is_results_log, self.stamps))


def observe(repository: Repository) -> Observation:
    """It walks the whole checkout, so the watcher mostly asks `seems_unchanged`."""
    source = repository.source
    found = (log for log in source.local_logs() if printable(log) == log)
    logs = sorted(found, key=lambda log: not is_results_log(log))
    watched = _glance(repository, source.owner(), logs)
    rest = _stamps(repository, logs[MOST_WATCHED:])
    return watched._replace(
        stamps=watched.stamps | rest, fingerprint=f"{watched.fingerprint} {digest(repr(rest))}"
    )


def seems_unchanged(repository: Repository) -> bool:
    seen = _glance(repository, repository.owner, repository.local_logs)
    return repository.fingerprint.startswith(seen.fingerprint)


def _glance(repository: Repository, owner: Person, logs: list[str]) -> Observation:
    source = repository.source
    branches, checked_out = source.branches(), printable(source.current_branch())
    settings = (
        repository.branch,
        repository.opened_branches,
        repository.excludes,
        team_rubric.current().version,
    )
    stamps = _stamps(repository, logs[:MOST_WATCHED])
    fingerprint = digest(repr((branches, checked_out, tuple(owner), stamps, settings)))
    return Observation(branches, checked_out, owner, stamps, fingerprint)


def _stamps(repository: Repository, logs: list[str]) -> dict[str, tuple[int, int] | None]:
    return {log: _stamp(f"{repository.path}/{log}") for log in logs}


def _stamp(path: str) -> tuple[int, int] | None:
    with suppress(OSError):
        status = os.stat(path)  # noqa: PTH116 (there may be thousands)
        return status.st_ctime_ns, status.st_size
    return None
