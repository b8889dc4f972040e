"""Library upkeep: what the audit found, the studies that people asked for, and logged uses."""

from typing import Any

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from skillreview.messages import Message
from skillreview.models.repository import Repository
from skillreview.models.round import Round
from skillreview.models.skill import Skill


class Chained(models.Model):
    """A case of the skill at `caller` chains the one at `folder`, if there is one."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="chained")
    caller = models.TextField(db_index=True)
    folder = models.TextField(db_index=True)


class LibraryAudit(models.Model):
    repository = models.OneToOneField(Repository, models.CASCADE, related_name="audit")
    stamp = models.TextField()  # of what it read
    context = models.JSONField()  # what the descriptions cost
    mentions = models.JSONField()  # by a skill's name, the skills that send an agent to it


class HealthFinding(models.Model):
    class Kind(models.TextChoices):
        """Worst first. A measured failure comes before whatever reading alone can show."""

        HAND_OFF = "hand-off", _("Broken hand-off")
        HARMFUL = "harmful", _("Harmful text")
        FAILED_USE = "failed-use", _("Failed in use")
        MISROUTED = "misrouted", _("Misrouted")
        NO_LIFT = "no-lift", _("No lift")
        UNCOVERED = "uncovered", _("Uncovered tasks")
        SAME_NAME = "same-name", _("Same name")
        COPY = "copy", _("Near copy")
        COMPETES = "competes", _("Competing descriptions")
        MISSING = "missing", _("Missing skill")  # it may be installed from elsewhere

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="findings")
    kind = models.TextField(choices=Kind)
    path = models.TextField()
    others = models.JSONField(default=list)
    message_data = models.JSONField()
    line = models.IntegerField(null=True)

    class Meta:
        ordering = ["id"]

    @property
    def message(self) -> Message:
        return Message(*self.message_data)


class Study(models.Model):
    """Cases put to variants of a skill or of the library, all frozen at one commit."""

    class Kind(models.TextChoices):
        PRUNE = "prune", _("Pruning")
        ROUTING = "routing", _("Routing")
        TRANSFER = "transfer", _("Lift and transfer")
        NEW_SKILL = "new-skill", _("A new skill")

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="studies")
    kind = models.TextField(choices=Kind)
    skill = models.ForeignKey(Skill, models.CASCADE, related_name="studies", null=True)
    round = models.ForeignKey(Round, models.CASCADE, related_name="studies", null=True)
    commit = models.TextField()
    digest = models.TextField(default="")  # of the skill at that commit
    options = models.JSONField(default=dict)
    result: models.JSONField[Any, Any] = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    @property
    def is_outdated(self) -> bool:
        return bool(self.skill and self.digest and self.skill.digest != self.digest)


class Use(models.Model):
    """A real task, and how it went. With no skill, nothing covered it."""

    class Outcome(models.TextChoices):
        SUCCESS = "success", _("Succeeded")
        FAILURE = "failure", _("Failed")
        UNCOVERED = "uncovered", _("No skill")

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="uses", db_index=False)
    skill = models.ForeignKey(Skill, models.CASCADE, related_name="uses", null=True)
    version = models.TextField(default="")
    task = models.TextField()
    context = models.TextField(default="")
    outcome = models.TextField(choices=Outcome)
    note = models.TextField(default="")
    is_sample = models.BooleanField(default=False)  # the demo's
    issue_key = models.TextField(default="")
    drafted = models.ForeignKey(Round, models.SET_NULL, related_name="+", null=True)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["repository", "outcome", "skill"])]
