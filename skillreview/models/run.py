"""An optimisation run: a lane for each skill, and each lane's attempts."""

from django.db import models
from django.db.models import Sum
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from skillreview.messages import as_stored
from skillreview.method.optimising import BUDGETS, STOPS, Outcome, Reading
from skillreview.models.repository import Repository
from skillreview.models.round import Round
from skillreview.models.skill import Skill
lazy from skillreview.formats.goal import Goal


class Feedback(models.TextChoices):
    BOTH = "both", _("Failures and successes")
    FAILURES = "failures", _("Failures only")
    SUCCESSES = "successes", _("Successes only")


class Run(models.Model):
    class Step(models.TextChoices):
        BASELINE = "baseline", _("Measuring the baseline")
        CONFIRM = "confirm", _("Waiting for you to confirm")
        ROUNDS = "rounds", _("Making rounds")
        REVIEW = "review", _("Waiting for your decisions")
        REGRESSION = "regression", _("Running the full regression")
        SIGN_OFF = "sign-off", _("Waiting for you to sign off")
        DONE = "done", _("Finished")
        CANCELLED = "cancelled", _("Cancelled")

    WORKING = (Step.BASELINE, Step.ROUNDS, Step.REGRESSION)
    ENDED = (Step.DONE, Step.CANCELLED)

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="runs")
    created_at = models.DateTimeField(default=timezone.now)
    request = models.TextField()  # a digest of what was asked, so that asking again resumes it
    branch = models.TextField(default="")  # of its own; empty for the chosen one
    preset = models.TextField()
    feedback = models.TextField(choices=Feedback)
    rivals = models.SmallIntegerField()
    most_rounds = models.IntegerField()
    most_tokens = models.BigIntegerField()
    most_dollars = models.FloatField(null=True)
    is_confirmed = models.BooleanField(default=False)
    target = models.JSONField(null=True)  # of a single proposed fix

    step = models.TextField(choices=Step, default=Step.BASELINE, db_index=True)
    batch = models.TextField()  # of its tasks, which says whether a command is doing them
    halt = models.TextField(default="")  # why it is paused
    halt_cause = models.JSONField(null=True)
    noticed_step = models.TextField(default="")
    signed_by = models.TextField(default="")

    class Meta:
        ordering = ["id"]

    def spent(self, *, counting_open_calls: bool = True) -> tuple[int, float]:
        calls = (
            self.calls.all()
            if counting_open_calls
            else self.calls.exclude(open_until__gt=timezone.now())
        )
        found = calls.aggregate(
            tokens=Sum("run_tokens", default=0), dollars=Sum("charged_dollars", default=0)
        )
        return found["tokens"], found["dollars"]

    @property
    def tip(self) -> str:
        return str(self.repository.branches.get(self.branch) or self.repository.tip)


class Lane(models.Model):
    run = models.ForeignKey(Run, models.CASCADE, related_name="lanes")
    skill = models.ForeignKey(Skill, models.CASCADE, related_name="lanes")
    goal_data = models.JSONField(default=dict)
    prompts = models.JSONField(null=True)  # drafted, where the skill has no cases
    held_out = models.JSONField(null=True)  # a Split
    baseline = models.JSONField(null=True)
    readings = models.JSONField(default=dict)  # the goal judge's marks, by version
    wants_rewrite = models.BooleanField(default=False)
    stop = models.TextField(default="")
    stop_cause = models.JSONField(null=True)
    comparison = models.JSONField(
        null=True
    )  # test prompts side by side; set once its rounds are over
    final = models.JSONField(null=True)
    sharper_goal = models.JSONField(null=True)

    class Meta:
        ordering = ["id"]

    @property
    def goal(self) -> Goal:
        return Goal.model_validate(self.goal_data)

    @property
    def is_out_of_budget(self) -> bool:
        trouble = (self.final or {}).get("trouble")
        return self.stop in BUDGETS or any(trouble == as_stored(STOPS[code]) for code in BUDGETS)

    def update(self, **values: object) -> None:
        Lane.objects.filter(pk=self.pk).update(**values)
        self.refresh_from_db(fields=list(values))


class Attempt(models.Model):
    """One try at a round. Each answer is stored here as it is paid for."""

    lane = models.ForeignKey(Lane, models.CASCADE, related_name="attempts")
    number = models.IntegerField()
    started_at = models.DateTimeField(default=timezone.now)
    parent = models.ForeignKey(Round, models.SET_NULL, related_name="+", null=True)
    base = models.TextField()  # the commit that it builds on
    target = models.JSONField(null=True)
    proposal = models.JSONField(null=True)
    edits = models.JSONField(null=True)
    round = models.OneToOneField(Round, models.SET_NULL, related_name="attempt", null=True)
    reading_data = models.JSONField(default=list)
    merit = models.JSONField(default=list)
    outcome_data = models.JSONField(null=True)
    note = models.JSONField(null=True)  # why it has no round, or why that was dropped

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["lane", "number"], name="one_attempt_a_number")
        ]

    @property
    def is_rewrite(self) -> bool:
        return (self.target or {}).get("kind") == "rewrite"

    @property
    def reading(self) -> Reading:
        return Reading(*self.reading_data)

    @property
    def outcome(self) -> Outcome:
        return Outcome(*self.outcome_data or ())
