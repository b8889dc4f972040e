"""Where machines share a database, each has its own mirror. This keeps it up to date."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING

from django.db import connection

from skillreview.decisions.draft import Draft
from skillreview.messages import Refused, say
from skillreview.vcs.mirror import Mirror
from skillreview.vcs.remote import Unreachable

if TYPE_CHECKING:
    from skillreview.models import Repository

# A page sets this, and a job waits for as long as it takes.
patience: ContextVar[float | None] = ContextVar("patience", default=None)

_pool = ThreadPoolExecutor(4, "copy")
_copying: dict[int, Future[None]] = {}


def caught_up(repository: "Repository") -> Mirror:
    mirror, rows = repository.own_mirror, type(repository).objects.filter(pk=repository.pk)
    if rows.values_list("edition", flat=True).first() in ("", mirror.edition):
        return mirror
    if (seconds := patience.get()) is None:
        _copy(rows.get())
        return mirror
    try:
        in_background(repository).result(seconds)
    except TimeoutError:
        raise Refused(
            say("This server is still copying the latest commits. Reload in a moment.")
        ) from None
    return (
        mirror
        if rows.values_list("edition", flat=True).first() == mirror.edition
        else caught_up(repository)
    )


def in_background(repository: "Repository") -> Future[None]:
    def work() -> None:
        try:
            _copy(type(repository).objects.get(pk=repository.pk))
        finally:
            connection.close()

    if repository.pk not in _copying or _copying[repository.pk].done():
        _copying[repository.pk] = _pool.submit(work)
    return _copying[repository.pk]


def _copy(repository: "Repository") -> None:
    """A submitted round's commit is on no remote. Built again, it has the same hash."""
    mirror = repository.own_mirror
    with mirror.lock:
        if mirror.edition == repository.edition:
            return
        if not mirror.has_all(repository.branches.values()):
            try:
                mirror.update(repository.path, {})
            except Refused as error:
                raise Unreachable(error.message) from None
        with mirror.objects() as objects:
            for round in repository.rounds.filter(origin="submit").defer("record_data").in_order():
                if not objects.has_commit(round.commit) and objects.has_commit(round.base):
                    with suppress(Refused):
                        round.rebuild(Draft(mirror, objects, round.base, writes=True))
        mirror.edition = repository.edition
