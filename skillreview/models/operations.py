"""What machines that share a database tell each other."""

from datetime import timedelta

from django.db import models
from django.utils import timezone

from skillreview.library import team_rubric

SECONDS_BETWEEN_BEATS = 5


class Worker(models.Model):
    name = models.TextField(unique=True)
    queues = models.JSONField()
    seen_at = models.DateTimeField()

    @classmethod
    def beat(cls, name: str, queues: list[str]) -> None:
        """One statement, so that it waits for no long transaction."""
        now = timezone.now()
        if not cls.objects.filter(name=name).update(seen_at=now):
            cls.objects.create(name=name, queues=queues, seen_at=now)
            cls.objects.filter(seen_at__lt=now - timedelta(days=1)).delete()

    @classmethod
    def alive(cls) -> models.QuerySet[Worker]:
        return cls.objects.filter(
            seen_at__gt=timezone.now() - timedelta(seconds=4 * SECONDS_BETWEEN_BEATS)
        )


class TeamRubric(models.Model):
    """The rubric's file, for the other machines and for a backup."""

    text = models.TextField()

    @classmethod
    def share(cls) -> None:
        if text := team_rubric.stored():
            cls.objects.update_or_create(pk=1, defaults={"text": text})

    @classmethod
    def adopt(cls) -> None:
        if (shared := cls.objects.first()) and shared.text != team_rubric.stored():
            team_rubric.store(shared.text)
