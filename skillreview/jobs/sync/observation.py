"""A quick look at the user's repository, to tell whether a sync has anything to do."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillreview.formats.text import printable
from skillreview.library import team_rubric
from skillreview.library.snapshot import digest
from skillreview.models import Repository
from skillreview.vcs.objects import Person


class Observation(NamedTuple):
    branches: dict[str, str]
    checked_out: str
    owner: Person
    local_logs: list[str]
    fingerprint: str


def observe(repository: Repository, *, look_for_new_logs: bool = True) -> Observation:
    """Looking for new logs walks the whole checkout, so the watcher does it less often."""
    source = repository.user_repository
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
    stamps = [_stamp(source.path / log) for log in logs]
    fingerprint = digest(repr((branches, checked_out, tuple(owner), logs, stamps, settings)))
    return Observation(branches, checked_out, owner, logs, fingerprint)


def _stamp(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_ctime_ns, status.st_size
    return None
