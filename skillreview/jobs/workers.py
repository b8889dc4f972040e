"""Celery workers in threads, one for each queue, so that a click waits for no other work."""

import os
import socket
import sys
from collections.abc import Mapping
from threading import Thread

from celery.worker import WorkController
from django.conf import settings

from skillreview.celery import THREADS, new_app
from skillreview.jobs import watching
from skillreview.models import Worker
from skillreview.models.operations import SECONDS_BETWEEN_BEATS

# Polling the in-memory broker is most of an idle server's work, so only awaited queues do it often.
SECONDS_BETWEEN_POLLS = {"land": 0.02, "sync": 0.05, "grade": 0.05, "ask": 0.05}

_name = f"{socket.gethostname()}:{os.getpid()}"


def start(threads: Mapping[str, int] = THREADS) -> None:
    # A page gives up the interpreter at each query, and would wait 5 ms for it behind a busy job.
    sys.setswitchinterval(0.0005)
    for queue, concurrency in threads.items():
        app = new_app()  # an app holds one choice of queues, so workers cannot share it
        if not settings.HAS_BROKER:
            pause = SECONDS_BETWEEN_POLLS.get(queue, 0.25)
            app.conf.broker_transport_options = {"polling_interval": pause}
        worker = WorkController(
            app=app,
            hostname=f"{queue}@{_name}",
            queues=[queue],
            pool="threads",
            concurrency=concurrency,
            prefetch_multiplier=0,  # with a limit, a worker with no event loop stalls for seconds
            use_eventloop=False,  # a process can have only one
            without_heartbeat=True,
            without_mingle=True,
            without_gossip=True,
        )
        Thread(target=worker.start, name=f"worker-{queue}", daemon=True).start()

    def beat(look: int) -> None:
        if look % SECONDS_BETWEEN_BEATS == 0:
            Worker.beat(_name, list(threads))

    watching.repeat(watching.watch)
    if settings.HAS_BROKER:
        watching.repeat(beat)
