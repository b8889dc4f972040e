import logging

from celery import Celery
from kombu.exceptions import OperationalError

# By queue. Model calls have one more than the most that may be in flight.
THREADS = {"land": 2, "sync": 2, "grade": 2, "score": 1, "audit": 1, "notify": 1, "ask": 33}

logger = logging.getLogger(__name__)


def new_app() -> Celery:
    app = Celery("skillreview", include=["skillreview.jobs.tasks"], set_as_current=False)
    app.config_from_object("django.conf:settings", namespace="CELERY")
    return app


app = new_app()


def request(job: str, *ids: int) -> None:
    """Each job has its own queue. The work is in a row, so a lost message only delays it."""
    try:
        with app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
            app.send_task(job, ids, queue=job, connection=broker, retry=False)
    except OperationalError as error:
        logger.warning("The broker did not take a message, so the job will start later: %s", error)


def broker_answers() -> bool:
    try:
        with app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
    except OperationalError:
        return False
    return True
