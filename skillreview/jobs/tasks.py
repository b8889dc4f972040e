"""Celery's view of the jobs. A message holds only an id, so losing or repeating one is harmless."""

from contextlib import suppress

from celery import shared_task

from skillreview.jobs import auditing, notices, round_scores
from skillreview.jobs.asking import work_off
from skillreview.jobs.grading import grade_due
from skillreview.jobs.land import land_pending
from skillreview.jobs.sync import sync
from skillreview.messages import UserError
from skillreview.models import Repository, Task
from skillreview.models.asking import FOR_COMMAND


@shared_task(name="sync")
def sync_repository(repository_id: int) -> None:
    # A sync leaves its error on the repository, where pages show it.
    with suppress(UserError, Repository.DoesNotExist):
        sync(Repository.objects.get(pk=repository_id))


@shared_task(name="land")
def land_decisions(repository_id: int) -> None:
    with suppress(Repository.DoesNotExist):
        land_pending(Repository.objects.get(pk=repository_id))


@shared_task(name="grade")
def grade_cases(repository_id: int) -> None:
    with suppress(Repository.DoesNotExist):
        grade_due(Repository.objects.get(pk=repository_id))


@shared_task(name="score")
def score_rounds(repository_id: int) -> None:
    with suppress(Repository.DoesNotExist):
        round_scores.score_all(Repository.objects.get(pk=repository_id))


@shared_task(name="audit")
def audit_library(repository_id: int) -> None:
    with suppress(Repository.DoesNotExist):
        auditing.refresh(Repository.objects.get(pk=repository_id))


@shared_task(name="notify")
def send_notices(repository_id: int) -> None:
    with suppress(Repository.DoesNotExist):
        notices.send(Repository.objects.get(pk=repository_id))


@shared_task(name="ask")
def ask_models() -> None:
    work_off(Task.objects.exclude(FOR_COMMAND))
