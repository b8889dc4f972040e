"""Whether the parts of an installation answer."""

from django.conf import settings
from django.db import DatabaseError, InterfaceError

from skillreview import celery
from skillreview.models import Worker


def unserved_queues() -> list[str]:
    """With no broker, the server is its own worker."""
    served = {queue for worker in Worker.alive() for queue in worker.queues}
    return [queue for queue in celery.THREADS if queue not in served and settings.HAS_BROKER]


def answers() -> dict[str, bool]:
    try:
        found = {"database": True, "workers": not unserved_queues()}
    except DatabaseError, InterfaceError:
        found = {"database": False, "workers": False}
    return found | {"broker": celery.broker_answers()}
