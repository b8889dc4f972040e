"""The background half of `serve`: Celery workers, and a watcher that gives them work."""

import logging
import time
from itertools import count
from threading import Thread

from celery.worker import WorkController
from filelock import Timeout

from skillreview.celery import QUEUES, new_app, request
from skillreview.jobs.sync.observation import observe
from skillreview.messages import UserError
from skillreview.models import Landing, Repository

SECONDS_BETWEEN_LOOKS = 1.0
LOOKS_BETWEEN_FULL_SYNCS = 10

logger = logging.getLogger(__name__)


def start() -> None:
    for queue in QUEUES:
        worker = WorkController(
            app=new_app(),  # an app holds one choice of queues, so workers cannot share it
            hostname=f"{queue}@embedded",
            queues=[queue],
            pool="threads",
            concurrency=2,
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
        except Exception:
            logger.exception("Could not check the repositories for changes")
        time.sleep(SECONDS_BETWEEN_LOOKS)


def _look_at(repository: Repository, is_due: bool) -> None:
    try:
        with repository.lock().acquire(blocking=False):
            repository.refresh_from_db()
    except Timeout:
        return  # a job or a command is at work on it
    if repository.landings.filter(status=Landing.Status.PENDING).exists():
        request("land", repository.pk)
    elif is_due or _has_changed(repository):
        request("sync", repository.pk)


def _has_changed(repository: Repository) -> bool:
    if repository.error:
        return False
    try:
        seen = observe(repository, look_for_new_logs=False)
    except UserError:
        return True
    return seen.fingerprint != repository.fingerprint or not repository.mirror.exists()
