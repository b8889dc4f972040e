from celery import Celery


def new_app() -> Celery:
    app = Celery("skillreview", include=["skillreview.jobs.tasks"], set_as_current=False)
    app.config_from_object("django.conf:settings", namespace="CELERY")
    return app


app = new_app()


def request(job: str, *ids: int) -> None:
    """Each job has a queue of its own name, so that a click never waits behind other work."""
    app.send_task(job, ids, queue=job)
