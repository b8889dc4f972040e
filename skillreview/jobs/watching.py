"""Asks for work that waits. After a crash or a lost message, this is how it resumes."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from itertools import count
from threading import Thread

from django.conf import settings
from django.db import close_old_connections
from django.utils import timezone

from skillreview.actions import asking, issues, runs
from skillreview.celery import request
from skillreview.jobs import grading, notices, round_scores
from skillreview.jobs.asking import slots
from skillreview.jobs.sync.observation import seems_unchanged
from skillreview.messages import UserError
from skillreview.models import Landing, ModelSettings, Repository, Run, Task, TeamRubric, copies
from skillreview.models.asking import FOR_COMMAND
from skillreview.models.locks import Taken, is_free, named_lock

SECONDS_BETWEEN_LOOKS = 1.0
LOOKS_BETWEEN_FULL_SYNCS = 10
AFTER_AN_OUTAGE = timedelta(seconds=3)

logger = logging.getLogger(__name__)


def repeat(work: Callable[[int], None]) -> None:
    def loop() -> None:
        last_error = ""
        for look in count():
            try:
                close_old_connections()
                work(look)
                last_error = ""
            except Exception as error:
                if last_error != (last_error := repr(error)):
                    logger.exception("Could not look for work, and will go on trying")
            time.sleep(SECONDS_BETWEEN_LOOKS)

    Thread(target=loop, name=work.__name__, daemon=True).start()


def watch(look: int) -> None:
    with suppress(Taken), named_lock("watcher", wait=False):
        for repository in Repository.objects.listed():
            _look_at(repository, is_due=look % LOOKS_BETWEEN_FULL_SYNCS == 0)
        _look_at_tasks()


def follow(look: int) -> None:
    """Keeps this machine's copies fresh, so that a page need not wait for them."""
    TeamRubric.adopt()
    copies.patience.set(SECONDS_BETWEEN_LOOKS)
    for repository in Repository.objects.listed().only("path"):
        with suppress(UserError):
            copies.caught_up(repository)


def _look_at(repository: Repository, is_due: bool) -> None:
    try:
        with repository.lock(wait=False):
            repository.refresh_from_db()
    except Taken:
        return  # a job or a command is at work on it
    issues.publish_if_quiet(repository)
    if repository.landings.filter(status=Landing.Status.PENDING).exists():
        if not (repository.is_remote and repository.error) or _is_time(repository, AFTER_AN_OUTAGE):
            request("land", repository.pk)
    elif _needs_sync(repository, is_due):
        request("sync", repository.pk)
    if grading.is_due(repository) and is_free(grading.lock_name(repository)):
        request("grade", repository.pk)
    is_unscored = round_scores.unscored(repository.rounds.all()).exists() and not repository.error
    if is_unscored and is_free(round_scores.lock_name(repository)):
        request("score", repository.pk)
    if notices.is_due(repository):
        request("notify", repository.pk)


def _is_time(repository: Repository, pause: timedelta) -> bool:
    return repository.checked_at is None or timezone.now() - repository.checked_at > pause


def _needs_sync(repository: Repository, is_due: bool) -> bool:
    if repository.is_remote:
        return _is_time(repository, timedelta(seconds=settings.SECONDS_BETWEEN_FETCHES))
    if is_due or repository.error:
        return is_due
    try:
        return not (seems_unchanged(repository) and repository.own_mirror.exists())
    except UserError:
        return True


def _look_at_tasks() -> None:
    """Starts what was asked for, which after a restart is how it resumes."""
    settings = ModelSettings.load()
    for repository in Repository.objects.listed() if settings.judges_automatically else ():
        asking.judge_new_rounds(repository)
    for run in Run.objects.filter(step__in=[*Run.WORKING, Run.Step.REVIEW], halt=""):
        runs.look_after(run)
    pending = Task.objects.filter(status=Task.Status.PENDING).order_by()
    for batch in set(pending.filter(FOR_COMMAND).values_list("batch", flat=True)):
        if is_free(batch):  # its command died
            pending.filter(batch=batch).update(status=Task.Status.CANCELLED)
    waiting = pending.exclude(FOR_COMMAND).values("id")[: settings.at_once]
    for _ in zip(waiting, filter(is_free, slots(settings)), strict=False):
        request("ask")
