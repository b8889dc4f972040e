"""What `serve` and `worker` do before they settle down."""

import logging
import os
import signal

from django.conf import settings

from skillreview.llm import agent


def prepare() -> None:
    if settings.IS_SHARED or settings.HAS_BROKER:
        logging.getLogger("skillreview").setLevel(logging.INFO)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, _exit)


def _exit(*_: object) -> None:
    # Jobs are safe to kill, and a normal exit would wait for a long sync to end.
    agent.stop_all()
    os._exit(0)
