from celery import Celery

app = Celery("skillreview", include=["skillreview.jobs.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")

QUEUES = ("land", "sync")


def request(job: str, repository_id: int) -> None:
    """Each job has a queue of its own name, so that a click never waits behind other work."""
    app.send_task(job, [repository_id], queue=job)
