"""Carries out what people decided. Recovery after a crash is this same code."""

import logging
import time

from django.db import DatabaseError, InterfaceError

from skillreview.jobs.sync import sync
from skillreview.jobs.sync.run import Progress
from skillreview.messages import Refused, UserError, say
from skillreview.models import Landing, Repository
from skillreview.vcs.remote import Unreachable
from skillreview.vcs.user_repository import TryAgain
lazy from skillreview.jobs import board, deciding, writes
lazy from skillreview.jobs.publishing import publish

ATTEMPTS = 6
MOST_AT_ONCE = 50

logger = logging.getLogger(__name__)

_PENDING = Landing.Status.PENDING


def catch_up(repository: Repository, progress: Progress | None = None) -> None:
    """Syncs, and lands whatever is waiting to land."""
    with repository.lock():
        sync(repository, progress)
        land_pending(repository)


def land_pending(repository: Repository) -> None:
    """While a remote is down, all of it goes on waiting."""
    most = MOST_AT_ONCE
    with repository.lock():
        while batch := _next_batch(repository, most):
            try:
                _land(repository, batch)
            except Unreachable as error:
                repository.report(error.message)
                return
            except DatabaseError, InterfaceError:
                raise
            except Exception as error:
                if len(batch) > 1:
                    most = 1  # so that only the one at fault is refused
                else:
                    _refuse(batch[0], error)


def _next_batch(repository: Repository, most: int) -> list[Landing]:
    """Decisions on skills that have nothing to do with each other share one ref update."""
    pending = list(
        repository.landings.filter(status=_PENDING).prefetch_related("rounds__skill")[:most]
    )
    if len(pending) < 2:
        return pending
    chained = {path for pair in repository.chained.values_list("caller", "folder") for path in pair}
    batch: dict[str, Landing] = {}
    for landing in pending:
        round = next(iter(landing.rounds.all()), None)
        if not round or round.branch != repository.indexed_branch or round.skill.path in chained:
            break
        batch.setdefault(round.skill.path, landing)
    return list(batch.values()) or pending[:1]


def _refuse(landing: Landing, error: Exception) -> None:
    if not isinstance(error, UserError):
        logger.info("Landing %s failed", landing.pk, exc_info=error)
        error = Refused(say("It could not land: %(cause)s", cause=repr(error)))
    landing.refresh_from_db()
    if landing.status != _PENDING:
        return
    landing.finish(error)
    if landing.kind == Landing.Kind.ISSUES and not landing.details:
        board.take_back(landing.repository, error.message)


def _land(repository: Repository, batch: list[Landing]) -> None:
    pending = repository.landings.filter(pk__in=[each.pk for each in batch], status=_PENDING)
    for attempt in range(1, ATTEMPTS + 1):
        # The sync asks git whether these have landed already, and if so finishes them.
        sync(repository)
        if not (batch := list(pending.all())):
            return
        try:
            publish(repository, *_build(repository, batch))
            break
        except TryAgain:
            if attempt == ATTEMPTS:
                raise
            time.sleep(0.1 * attempt)
    if batch[0].kind == Landing.Kind.ISSUES:
        repository.update(fingerprint="")  # edits that changed nothing must be settled too
    try:
        sync(repository)
    except Unreachable:
        raise  # it stays in flight, and the next sync finds it in git
    except UserError:
        pass  # it has landed all the same, and a later sync will see that
    for landing in pending.all():
        landing.finish()


def _build(repository: Repository, batch: list[Landing]) -> tuple[str, str]:
    first = batch[0]
    if first.kind == Landing.Kind.MERGE:
        return deciding.build_merge(repository, first)
    if first.kind not in (Landing.Kind.KEEP, Landing.Kind.REVERT):
        branch, commit = writes.build(repository, first)
        if commit != repository.branches[branch]:
            Landing.objects.filter(pk=first.pk).update(commit=commit)
        return branch, commit
    branch, head = repository.indexed_branch, ""
    with repository.mirror.objects() as objects:
        for landing in batch:
            try:
                branch, head = deciding.build(objects, landing, head)
            except Unreachable:
                raise
            except UserError as error:
                _refuse(landing, error)
    return branch, head or repository.branches[branch]
