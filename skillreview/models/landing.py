import logging
from uuid import uuid4

from django.db import models, transaction
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from skillreview.messages import Message, UserError, say
from skillreview.models.repository import Repository
from skillreview.models.round import Round
from skillreview.vcs.objects import Person
lazy from skillreview.decisions.undo import Conflict

logger = logging.getLogger(__name__)

_LOGGED = {
    "keep": say("Kept %(what)s. %(reason)s"),
    "revert": say("Reverted %(what)s. %(reason)s"),
    "merge": say("Merged %(what)s."),
}


def new_key() -> str:
    return uuid4().hex[:16]


class Landing(models.Model):
    """A write that a person asked for. This row is the job; Celery only says when to look."""

    class Kind(models.TextChoices):
        KEEP = "keep", _("Keep")
        REVERT = "revert", _("Revert")
        MERGE = "merge", _("Merging a branch")
        CASE = "case", _("Saving a case")
        RESULTS = "results", _("Logging results")
        ISSUES = "issues", _("Publishing the board")
        SCAFFOLD = "scaffold", _("Creating missing files")
        YARDSTICK = "yardstick", _("Saving goals and prompts")
        SUBMIT = "submit", _("Submitting a round")
        RETIRE = "retire", _("Proposing a retirement")

    class Status(models.TextChoices):
        PENDING = "pending"
        LANDED = "landed"
        REFUSED = "refused"

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="landings")
    key = models.TextField(default=new_key)  # the decision's id in the records
    kind = models.TextField(choices=Kind)
    rounds = models.ManyToManyField(Round, related_name="landings")
    seen = models.JSONField(default=dict)  # each round's edit, or the tip of the branch to merge
    reviewer_name = models.TextField()
    reviewer_email = models.TextField()
    reason = models.TextField(default="")
    step = models.TextField(default="patch")
    acknowledged = models.JSONField(default=list)
    details = models.JSONField(default=dict)
    commit = models.TextField(default="")  # saved before it is published, to recognise it later
    answers = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)

    status = models.TextField(choices=Status, default=Status.PENDING, db_index=True)
    refusal = models.JSONField(null=True)
    refusal_kind = models.TextField(default="")  # the error's class, where a caller can help
    has_conflict = models.BooleanField(default=False)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]

    @property
    def reviewer(self) -> Person:
        return Person(self.reviewer_name, self.reviewer_email)

    def finish(self, error: UserError | None = None) -> None:
        refusal = error.message if error else None
        self.status = self.Status.REFUSED if refusal else self.Status.LANDED
        self.refusal, self.refusal_kind = refusal, type(error).__name__ if error else ""
        self.has_conflict, self.finished_at = isinstance(error, Conflict), timezone.now()
        with transaction.atomic():
            self.save()
            Round.objects.filter(landings=self).settle(by=self.reviewer_name)
            self.repository.announce_change()
            self._log()
            if error is None:
                self._queue_issue_edits()

    def _log(self) -> None:
        logger.info(
            "Landing %s (%s) of %s: %s", self.pk, self.kind, self.repository.slug, self.status
        )
        if self.status == self.Status.LANDED and self.kind in _LOGGED:
            about = self.rounds.values_list("key", "skill__name", "subject")
            named = [f"{key} ({skill}: {subject[:80]})" for key, skill, subject in about]
            values = {"what": ", ".join(named or self.seen), "reason": self.reason}
            message = Message(_LOGGED[self.kind].template, values)
            self.repository.note(message, f"{self.reviewer_name} <{self.reviewer_email}>")

    def _queue_issue_edits(self) -> None:
        """Those that the commit could not hold, because their file has uncommitted lines."""
        for path, by_key in self.details.get("issue_edits", {}).items():
            for issue in self.repository.issues.filter(file=path, key__in=by_key):
                if any(
                    issue.fields.get(name) != value for name, value in by_key[issue.key].items()
                ):
                    issue.edit(by_key[issue.key], self.reviewer)
