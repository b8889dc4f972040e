"""Tells an outside address when a round or a checkpoint needs a person."""

import json
import logging
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.urls import reverse
from django.utils import timezone

from skillreview.jobs.sync.run import batches
from skillreview.models import Repository, Round, Run, State
from skillreview.models.locks import named_lock

SECONDS_TO_ANSWER = 10
AFTER_A_FAILURE = timedelta(minutes=1)
MOST_LISTED = 50

logger = logging.getLogger(__name__)


def _rounds(repository: Repository) -> QuerySet[Round]:
    return Round.objects.visible_in(repository).filter(state=State.REVIEW, is_noticed=False)


def _runs(repository: Repository) -> QuerySet[Run]:
    waiting = repository.runs.filter(step__in=[Run.Step.CONFIRM, Run.Step.SIGN_OFF])
    return waiting.exclude(noticed_step=F("step"))


def is_due(repository: Repository) -> bool:
    failed_at = repository.notice_failed_at
    if not repository.notice_url or (failed_at and timezone.now() - failed_at < AFTER_A_FAILURE):
        return False
    return _rounds(repository).exists() or _runs(repository).exists()


def send(repository: Repository) -> None:
    """One request for all that is new. After a failure it is sent again, so it may arrive twice."""
    import httpx2  # slow to import, and most installations never need it

    with named_lock(f"notices-{repository.pk}"):
        repository.refresh_from_db()
        if not is_due(repository):
            return
        newest = _rounds(repository).order_by("id").last()
        rounds, runs = (
            _rounds(repository).filter(id__lte=newest.pk if newest else 0),
            list(_runs(repository)),
        )
        ids = list(rounds.values_list("id", flat=True))
        body = json.dumps(_notice(repository, rounds, runs)).encode()
        headers = {
            "Content-Type": "application/json",
            "X-Skillreview-Signature": repository.signature(body),
        }
        try:
            with httpx2.stream(
                "POST",
                repository.notice_url,
                content=body,
                headers=headers,
                timeout=SECONDS_TO_ANSWER,
            ) as answer:
                failure = "" if answer.is_success else f"HTTP {answer.status_code}"
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            failure = type(error).__name__  # its text may hold the address, which is a secret
        if failure:
            logger.warning("A notice for %s failed: %s", repository.slug, failure)
        with transaction.atomic():
            repository.update(
                notice_failure=failure, notice_failed_at=timezone.now() if failure else None
            )
            for batch in () if failure else batches(ids):
                Round.objects.filter(id__in=batch).update(is_noticed=True)
            for run in () if failure else runs:
                Run.objects.filter(pk=run.pk).update(noticed_step=run.step)


def _notice(repository: Repository, rounds: QuerySet[Round], runs: list[Run]) -> dict[str, object]:
    def link(name: str, *arguments: object) -> str:
        return settings.PUBLIC_URL + reverse(name, args=[repository.slug, *arguments])

    count = rounds.count()
    return {
        # Chat services read markup here, so it holds nothing that came from the repository.
        "text": f"New rounds to review: {count}. Checkpoints waiting: {len(runs)}. {link('inbox')}",
        "repository": repository.slug,
        "count": count,
        "rounds": [
            {"id": r.key, "skill": r.skill.path, "subject": r.subject, "url": link("round", r.key)}
            for r in rounds.select_related("skill").order_by("id")[:MOST_LISTED]
        ],
        "checkpoints": [
            {"run": run.pk, "step": run.step, "url": link("run", run.pk)} for run in runs
        ],
    }
