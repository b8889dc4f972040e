"""What came of running cases. Each row is keyed by what it depends on, and not by a commit."""

from typing import Any, Self

from django.db import models
from django.utils import timezone

from skillreview.messages import Message
from skillreview.models.asking import Call
from skillreview.models.repository import Repository
lazy from skillreview.formats.traces import Leg, Output
lazy from skillreview.library.exam import Sitting
lazy from skillreview.library.snapshot import digest
lazy from skillreview.method.lift import Lift
lazy from skillreview.method.marks import Mark

PASTED = "pasted"


def _marks(stored: list[Any]) -> list[Mark]:
    return [
        Mark(grader, Message(*claim), result, detail and Message(*detail))
        for grader, claim, result, detail in stored
    ]


class Trial(models.Model):
    """One output, with the marks of the objective checks."""

    repository = models.ForeignKey(
        Repository, models.CASCADE, related_name="trials", db_index=False
    )
    key = models.TextField()  # Sitting.key
    output_key = models.TextField(db_index=True)  # so that a new check costs no new output
    runner = models.TextField()  # fixture, target, command, pasted, or a model
    is_by_model = models.BooleanField()
    repeat = models.IntegerField()
    text = models.TextField(default="")
    tools = models.JSONField(null=True)
    legs_data = models.JSONField(null=True)
    output_digest = models.TextField(default="")
    error = models.JSONField(null=True)  # why there is no output
    marks_data = models.JSONField(null=True)  # null until it is checked
    call = models.ForeignKey(Call, models.PROTECT, null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["repository", "key", "runner", "repeat"], name="one_trial_a_repeat"
            )
        ]

    @classmethod
    def of(cls, repository: Repository, sitting: Sitting, runner: str, repeat: int) -> Self:
        return cls(
            repository=repository,
            key=sitting.key,
            output_key=sitting.output_key,
            runner=runner,
            repeat=repeat,
            is_by_model=not sitting.is_free and runner != PASTED,
        )

    @property
    def marks(self) -> list[Mark]:
        return _marks(self.marks_data or [])

    @property
    def legs(self) -> list[Leg]:
        return [
            Leg(skill, text, failure, cause and Message(*cause))
            for skill, text, failure, cause in self.legs_data or ()
        ]

    @property
    def output(self) -> Output:
        return Output(self.text, self.tools, self.legs or None)

    def set_output(self, output: Output) -> None:
        self.text, self.tools, self.legs_data = output
        self.output_digest, self.error, self.marks_data = digest(output.text), None, None


class Opinion(models.Model):
    """A model's or a person's grade of an output. A person's counts, and the model's stays."""

    repository = models.ForeignKey(
        Repository, models.CASCADE, related_name="opinions", db_index=False
    )
    key = models.TextField()  # exam.opinion_key
    by = models.TextField()
    is_person = models.BooleanField()
    repeat = models.IntegerField(default=1)
    marks_data = models.JSONField()
    call = models.ForeignKey(Call, models.PROTECT, null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["repository", "key"])]

    @property
    def marks(self) -> list[Mark]:
        return _marks(self.marks_data)


class StoredLift(models.Model):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="lifts", db_index=False)
    digest = models.TextField()  # of the skill's content and yardstick
    runner = models.TextField()
    cases = models.IntegerField()
    with_skill = models.IntegerField()
    without_skill = models.IntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["repository", "digest"], name="one_lift_a_version")
        ]

    @property
    def lift(self) -> Lift:
        return Lift(self.cases, self.with_skill, self.without_skill)
