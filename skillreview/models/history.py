"""What git and the results logs say, kept so that a sync reads only what is new."""

from django.db import models

from skillreview.formats.log_cells import is_dry_run
from skillreview.models.repository import Repository
from skillreview.models.round import Round
from skillreview.models.skill import Skill


class Revert(models.Model):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="reverts")
    commit = models.TextField()
    target = models.TextField()
    target_subject = models.TextField()  # set where the target's hash is not in the history
    folder = models.TextField()
    position = models.BigIntegerField()


class Move(models.Model):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="moves")
    commit = models.TextField()
    old = models.TextField()
    new = models.TextField()
    position = models.BigIntegerField()


class LogRow(models.Model):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="log_rows")
    key = models.TextField()  # changes with the row's place or its round
    identity = models.TextField()
    skill = models.ForeignKey(Skill, models.CASCADE, related_name="log_rows")
    round = models.ForeignKey(Round, models.CASCADE, related_name="log_rows", null=True)
    file = models.TextField()
    line = models.IntegerField()
    kind = models.TextField()
    status = models.TextField()
    case = models.TextField()
    commit = models.TextField()
    time = models.DateTimeField(null=True)
    time_text = models.TextField()
    old_score = models.FloatField(null=True)
    new_score = models.FloatField(null=True)
    max_score = models.FloatField(null=True)
    note = models.TextField()
    mode = models.TextField()
    dimension_tags = models.TextField(default="")
    version = models.TextField(default="")
    case_type = models.TextField(default="")
    is_flaky = models.BooleanField(default=False)
    is_copy = models.BooleanField(default=False)  # the same row, for another skill of its commit

    class Meta:
        ordering = ["file", "line"]
        indexes = [
            models.Index(
                fields=["repository", "is_copy", "kind", "status", "dimension_tags", "mode"]
            ),
            models.Index(
                fields=["repository", "file", "line"],
                condition=models.Q(new_score__isnull=False),
                name="scored_rows",
            ),
        ]

    @property
    def is_dry_run(self) -> bool:
        return is_dry_run(self.mode)
