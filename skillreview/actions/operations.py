"""A repository's team settings, and retrying work that failed."""

from urllib.parse import urlsplit

from django.db import transaction
from django.db.models import QuerySet

from skillreview.messages import BadInput, say
from skillreview.models import Landing, Repository, State, Task
from skillreview.models.landing import new_key
from skillreview.models.people import new_secret

# A refused decision is made again on its round's page, with the evidence as it is by then.
RETRIED_WRITES = [
    Landing.Kind.ISSUES,
    Landing.Kind.CASE,
    Landing.Kind.RESULTS,
    Landing.Kind.SCAFFOLD,
    Landing.Kind.YARDSTICK,
]


def renew_hook_secret(repository: Repository) -> str:
    repository.change(hook_secret=new_secret())
    return repository.hook_secret


@transaction.atomic
def set_notice_url(repository: Repository, url: str) -> None:
    """Notices start from now, and never reach back."""
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna")  # as a look-up would: "a..b" raises
        is_valid = parts.scheme in ("http", "https") and bool(host) and parts.port != 0
    except ValueError:
        is_valid = False
    if url and not (is_valid and url.isprintable() and len(url) <= 2_000):
        raise BadInput(say("Give an address that starts with https:// or http://."))
    if url and not repository.notice_url:
        repository.rounds.filter(state=State.REVIEW).update(is_noticed=True)
    repository.change(notice_url=url)
    repository.update(
        notice_failure="", notice_failed_at=None, hook_secret=repository.hook_secret or new_secret()
    )


def failed_tasks(repository: Repository) -> QuerySet[Task]:
    """A run is resumed on its own page."""
    return repository.tasks.filter(status=Task.Status.FAILED, run=None)


@transaction.atomic
def retry_tasks(repository: Repository, batch: str) -> int:
    count = (
        failed_tasks(repository)
        .filter(batch=batch)
        .update(status=Task.Status.PENDING, error=None, batch=new_key())
    )
    repository.announce_change()
    return count


def retry_write(landing: Landing) -> None:
    Landing.objects.filter(
        pk=landing.pk, status=Landing.Status.REFUSED, kind__in=RETRIED_WRITES
    ).update(status=Landing.Status.PENDING, refusal=None, refusal_kind="", finished_at=None)
