"""The background half of `serve`: Celery workers, and a watcher that gives them work."""

import logging
import sys
import time
from itertools import count
from threading import Thread

from celery.worker import WorkController
from filelock import Timeout

from skillreview.actions import asking, issues, runs
from skillreview.celery import new_app, request
from skillreview.jobs import grading, round_scores
from skillreview.jobs.asking import slots
from skillreview.jobs.sync.observation import observe
from skillreview.messages import UserError
from skillreview.models import Landing, ModelSettings, Repository, Run, Task
from skillreview.models.asking import FOR_COMMAND
from skillreview.models.locks import is_free
from skillreview.models.model_settings import MOST_AT_ONCE

THREADS = {"land": 2, "sync": 2, "grade": 2, "score": 1, "audit": 1, "ask": MOST_AT_ONCE + 1}
SECONDS_BETWEEN_LOOKS = 1.0
LOOKS_BETWEEN_FULL_SYNCS = 10

logger = logging.getLogger(__name__)


def start() -> None:
    # A page gives up the interpreter at each query, and would wait 5 ms for it behind a busy job.
    sys.setswitchinterval(0.0005)
    for queue, threads in THREADS.items():
        worker = WorkController(
            app=new_app(),  # an app holds one choice of queues, so workers cannot share it
            hostname=f"{queue}@embedded",
            queues=[queue],
            pool="threads",
            concurrency=threads,
            prefetch_multiplier=0,  # with a limit, the in-memory broker stalls for seconds
            without_heartbeat=True,
            without_mingle=True,
            without_gossip=True,
        )
        Thread(target=worker.start, name=f"worker-{queue}", daemon=True).start()
    Thread(target=_watch, name="watcher", daemon=True).start()


def _watch() -> None:
    for look in count():
        try:
            for repository in Repository.objects.all():
                _look_at(repository, is_due=look % LOOKS_BETWEEN_FULL_SYNCS == 0)
            _look_at_tasks()
        except Exception:
            logger.exception("Could not check the repositories for changes")
        time.sleep(SECONDS_BETWEEN_LOOKS)


def _look_at(repository: Repository, is_due: bool) -> None:
    try:
        with repository.lock().acquire(blocking=False):
            repository.refresh_from_db()
    except Timeout:
        return  # a job or a command is at work on it
    issues.publish_if_quiet(repository)
    if repository.landings.filter(status=Landing.Status.PENDING).exists():
        request("land", repository.pk)
    elif is_due or _has_changed(repository):
        request("sync", repository.pk)
    if grading.is_due(repository) and is_free(grading.lock_name(repository)):
        request("grade", repository.pk)
    is_unscored = round_scores.unscored(repository.rounds.all()).exists() and not repository.error
    if is_unscored and is_free(round_scores.lock_name(repository)):
        request("score", repository.pk)


def _look_at_tasks() -> None:
    """Starts what was asked for, which after a restart is how it resumes."""
    settings = ModelSettings.load()
    for repository in Repository.objects.all() if settings.judges_automatically else ():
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


def _has_changed(repository: Repository) -> bool:
    if repository.error:
        return False
    try:
        seen = observe(repository, look_for_new_logs=False)
    except UserError:
        return True
    return seen.fingerprint != repository.fingerprint or not repository.mirror.exists()
