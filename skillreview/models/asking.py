"""Work for models: what was asked, each call that it took, and what came of it."""

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from skillreview.library import team_rubric
from skillreview.llm.prices import Usage
from skillreview.messages import Message, say
from skillreview.method.rubric import NAMES
from skillreview.models.health import Study
from skillreview.models.issue import Issue
from skillreview.models.repository import Repository
from skillreview.models.round import Round
from skillreview.models.run import Run
from skillreview.models.skill import Skill

# How the names of batches start, where no page asked for them.
AUTOMATIC, COMMAND = "automatic-", "command-"
# A command does its own tasks, since the server may have another key, or none.
FOR_COMMAND = models.Q(batch__startswith=COMMAND)


class Purpose(models.TextChoices):
    JUDGE = "judge", _("Judging")
    SCORE = "score", _("Scoring")
    GRADE = "grade", _("Evals")
    DRAFT = "draft", _("Drafting checks")
    RUN = "run", _("Run")
    PLAN = "plan", _("Drafting prompts and goals")
    PROPOSE = "propose", _("Proposing")
    BUILD = "build", _("Building")
    GOAL = "goal", _("Marking a goal")
    PRUNE = "prune", _("Pruning")
    ROUTING = "routing", _("Routing")
    TRANSFER = "transfer", _("Transfer")
    NEW_SKILL = "new-skill", _("Drafting a skill")
    CHECK = "check", _("Connection check")


class Task(models.Model):
    """One panel, score, case or check. As with a landing, the row is the job."""

    class Status(models.TextChoices):
        PENDING = "pending"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="tasks")
    batch = models.TextField(db_index=True)  # shared by the tasks of one request
    purpose = models.TextField(choices=Purpose)
    skill = models.ForeignKey(Skill, models.CASCADE, related_name="tasks", null=True)
    round = models.ForeignKey(Round, models.CASCADE, related_name="tasks", null=True)
    model = models.TextField()  # for a panel, empty unless a person chose one
    run = models.ForeignKey(Run, models.CASCADE, related_name="tasks", null=True)
    study = models.ForeignKey(Study, models.CASCADE, related_name="tasks", null=True)
    issue = models.ForeignKey(Issue, models.CASCADE, related_name="tasks", null=True)
    least_judges = models.IntegerField(default=0)
    details = models.JSONField(default=dict)
    status = models.TextField(choices=Status, default=Status.PENDING, db_index=True)
    error = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    @property
    def failure(self) -> Message | None:
        if self.status == self.Status.CANCELLED:
            return say("It was cancelled. What had been paid for is kept.")
        return Message(*self.error) if self.error else None

    def is_wanted(self) -> bool:
        return Task.objects.filter(pk=self.pk, status=Task.Status.PENDING).exists()


class Call(models.Model):
    """One attempt. It is stored, with its reservation, before anything is sent."""

    batch = models.TextField(db_index=True)
    purpose = models.TextField(choices=Purpose)
    skill_name = models.TextField()  # text, since what was spent outlives a removed repository
    repository = models.ForeignKey(Repository, models.SET_NULL, related_name="calls", null=True)
    skill = models.ForeignKey(Skill, models.SET_NULL, related_name="calls", null=True)
    round = models.ForeignKey(Round, models.SET_NULL, related_name="calls", null=True)
    model = models.TextField()
    run = models.ForeignKey(Run, models.SET_NULL, related_name="calls", null=True)
    run_tokens = models.BigIntegerField(default=0)  # as charged, or for an agent, by its text
    is_command = models.BooleanField()
    day = models.DateField(db_index=True)
    started_at = models.DateTimeField(default=timezone.now)
    # By then the call has timed out, even if its process died and never said so.
    open_until = models.DateTimeField(null=True)

    # What counts against the budget: the most that the call can use, until its usage is known.
    charged_tokens = models.BigIntegerField()
    charged_dollars = models.FloatField()

    input_tokens = models.BigIntegerField(null=True)
    cache_write_tokens = models.BigIntegerField(null=True)
    cache_read_tokens = models.BigIntegerField(null=True)
    output_tokens = models.BigIntegerField(null=True)
    dollars = models.FloatField(null=True)  # null is unknown

    retry_at = models.DateTimeField(null=True)  # the server asked the whole batch to wait
    error_code = models.TextField(default="")
    error = models.JSONField(null=True)

    @property
    def usage(self) -> Usage | None:
        counts = (
            self.input_tokens,
            self.cache_write_tokens,
            self.cache_read_tokens,
            self.output_tokens,
        )
        return None if None in counts else Usage(*(count or 0 for count in counts))


class Transcript(models.Model):
    """Apart from the call, so that adding up a day's calls does not read their text."""

    call = models.OneToOneField(Call, models.CASCADE, primary_key=True, related_name="transcript")
    prompt = models.TextField()
    reply = models.TextField(default="")


class Vote(models.Model):
    """It belongs to the two texts that were compared, so a rebased round has it too."""

    panel = models.TextField()
    judge = models.IntegerField()
    new_first = models.BooleanField()
    backend = models.TextField()
    model = models.TextField()  # as asked for, so that the judge's other order uses the same
    data = models.JSONField()  # a record's PanelVote
    call = models.OneToOneField(Call, models.PROTECT)

    class Meta:
        ordering = ["judge", "new_first"]
        constraints = [
            models.UniqueConstraint(fields=["panel", "judge", "new_first"], name="one_vote_a_seat")
        ]


class ModelScore(models.Model):
    key = models.TextField()  # evidence.score_key
    asked = models.TextField()
    model = models.TextField()  # the one that answered
    marks = models.JSONField()  # by dimension: score, explanation, fix, and a quote that occurs
    invented_quotes = models.IntegerField()
    call = models.OneToOneField(Call, models.PROTECT)
    shown_at = models.DateTimeField(
        default=timezone.now
    )  # of several models' scores, the last shows

    class Meta:
        ordering = ["shown_at", "id"]
        constraints = [models.UniqueConstraint(fields=["key", "asked"], name="one_score_a_model")]

    @property
    def scores(self) -> dict[int, int | None]:
        return {d: self.marks[str(d)]["score"] if str(d) in self.marks else None for d in NAMES}

    def show(self) -> None:
        """Makes these the scores that rank every skill with this content."""
        self.shown_at = timezone.now()
        self.save(update_fields=["shown_at"])
        for skill in Skill.objects.filter(score_key=self.key):
            skill.rank_by(self.scores, team_rubric.current(), self.model)
            skill.save(update_fields=Skill.RANKING)
