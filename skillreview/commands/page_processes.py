"""Where workers run elsewhere, several processes share the server's socket, to use more cores."""

import os
from collections.abc import Callable
from threading import Thread

from django.conf import settings
from django.db import connections

MOST = 4


def count() -> int:
    is_stateless = settings.IS_SHARED and settings.HAS_BROKER
    return min(os.process_cpu_count() or 1, MOST) if is_stateless and hasattr(os, "fork") else 1


def start_others(serve: Callable[[], None]) -> None:
    """Call it before any thread starts. If one of them dies, the rest take its visitors."""
    connections.close_all()  # or they would share one
    listening_end, parents_end = os.pipe()
    for _ in range(count() - 1):
        if os.fork() == 0:
            os.close(parents_end)
            Thread(target=serve, daemon=True).start()
            os.read(listening_end, 1)  # returns when the parent has ended, even by a kill
            os._exit(0)
