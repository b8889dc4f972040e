"""Where machines share a database, each has its own mirror. This keeps it up to date."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path

from skillreview.messages import Refused, say
from skillreview.vcs.mirror import Mirror
from skillreview.vcs.remote import Unreachable
lazy from skillreview.decisions.draft import Draft
lazy from skillreview.models import Repository

# A page sets this, and a job waits for as long as it takes.
patience: ContextVar[float | None] = ContextVar("patience", default=None)

_pool = ThreadPoolExecutor(4, "copy")
_fetching: dict[Path, Future[dict[str, str]]] = {}


def caught_up(repository: Repository) -> Mirror:
    """A submitted round's commit is on no remote. Built again, it has the same hash."""
    mirror, rows = repository.own_mirror, type(repository).objects.filter(pk=repository.pk)
    if rows.values_list("edition", flat=True).first() in (None, "", mirror.edition):
        return mirror
    edition, tips = rows.values_list("edition", "branches").get()
    if not mirror.has_all(tips.values()):
        _fetch(mirror, repository.path)
    with mirror.reaching(edition), mirror.objects() as objects:
        for round in repository.rounds.filter(origin="submit").defer("record_data").in_order():
            if not objects.has_commit(round.commit) and objects.has_commit(round.base):
                with suppress(Refused):
                    round.rebuild(Draft(mirror, objects, round.base, writes=True))
    return mirror


def _fetch(mirror: Mirror, source: str) -> None:
    """One that is under way may have begun before the push, so another follows it."""
    seconds = patience.get()
    try:
        if running := _fetching.get(mirror.path):
            running.exception(seconds)
        _fetching[mirror.path] = running = _pool.submit(mirror.update, source, {})
        running.result(seconds)
    except TimeoutError:
        raise Refused(
            say("This server is still copying the latest commits. Reload in a moment.")
        ) from None
    except Refused as error:
        raise Unreachable(error.message) from None
