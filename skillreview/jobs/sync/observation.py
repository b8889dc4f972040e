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


class Observation(NamedTuple):
    branches: dict[str, str]
    checked_out: str
    owner: Person
    stamps: dict[str, tuple[int, int] | None]  # of the logs and issue files in the checkout
    fingerprint: str

    @property
    def local_logs(self) -> list[str]:
        return list(filter(is_results_log, self.stamps))


def observe(repository: Repository, *, look_for_new_logs: bool = True) -> Observation:
    """Looking for new logs walks the whole checkout, so the watcher does it less often."""
    source = repository.source
    branches, checked_out = source.branches(), printable(source.current_branch())
    owner, logs = repository.owner, repository.local_logs
    if look_for_new_logs:
        owner, logs = source.owner(), [log for log in source.local_logs() if printable(log) == log]
    settings = (
        repository.branch,
        repository.opened_branches,
        repository.excludes,
        team_rubric.current().version,
    )
    stamps = {log: _stamp(f"{repository.path}/{log}") for log in logs}
    fingerprint = digest(repr((branches, checked_out, tuple(owner), stamps, settings)))
    return Observation(branches, checked_out, owner, stamps, fingerprint)


def _stamp(path: str) -> tuple[int, int] | None:
    with suppress(OSError):
        status = os.stat(path)  # noqa: PTH116 (thousands, each second)
        return status.st_ctime_ns, status.st_size
    return None
