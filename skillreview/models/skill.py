from django.db import models

from skillreview.method.rubric import Rubric, Scores
from skillreview.models.repository import Grading, Repository
lazy from skillreview.models.round import Round

RETIRE = "Retire "  # how the title of a retirement starts
IS_RETIREMENT = models.Q(source="upkeep", subject__startswith=RETIRE)


class Skill(models.Model):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="skills")
    path = models.TextField()
    name = models.TextField()
    description = models.TextField(default="")
    version = models.TextField(default="")
    # A skill that was deleted, or that only a log or another branch names, still has a history.
    is_present = models.BooleanField(default=False)
    is_excluded = models.BooleanField(default=False)
    fingerprint = models.TextField(default="")

    score_key = models.TextField(default="", db_index=True)  # finds a model's scores
    size = models.IntegerField(default=0)  # of SKILL.md, for estimates

    case_count = models.IntegerField(default=0)
    trigger_count = models.IntegerField(default=0)
    digest = models.TextField(default="")  # where it has cases; finds its lift
    performance = models.SmallIntegerField(null=True)  # dimension 8
    failures = models.IntegerField(default=0)  # of high-risk regression cases, as last counted
    failures_digest = models.TextField(default="")  # the version that they were counted on
    grading = models.TextField(choices=Grading, default=Grading.DONE, db_index=True)

    # For lists. All are null where SKILL.md cannot be read.
    RANKING = [
        "scores",
        "total",
        "measured",
        "share",
        "performance",
        "top_dimension",
        "top_gap",
        "scored_by",
    ]
    scored_by = models.TextField(default="")  # a model; empty for the static checks
    scores = models.TextField(default="")  # joined by commas
    total = models.FloatField(null=True)
    measured = models.SmallIntegerField(null=True)
    share = models.FloatField(null=True)  # of the measured points, so that totals compare
    top_dimension = models.SmallIntegerField(null=True)
    top_gap = models.FloatField(null=True)
    runtime_ties = models.IntegerField(null=True)

    pinned_commit = models.TextField(default="")
    pinned_folder = models.TextField(default="")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["repository", "path"], name="one_skill_a_path")
        ]
        indexes = [
            models.Index(
                fields=["repository", "share", "path"],
                condition=models.Q(is_present=True, is_excluded=False),
                name="weakest_first",
            ),
            models.Index(fields=["repository", "-top_gap", "path"], name="widest_gap_first"),
            models.Index(fields=["repository"], condition=models.Q(failures__gt=0), name="failing"),
        ]

    @property
    def retirement(self) -> Round | None:
        """The round whose revert would bring it back."""
        if self.is_present:
            return None
        stands = models.Q(state="kept") | models.Q(state="landing", verdict="keep")
        kept = self.rounds.filter(stands, IS_RETIREMENT)
        return kept.in_order().last()

    @property
    def failing(self) -> int:
        return self.failures * (self.failures_digest == self.digest)

    def grade_soon(self) -> None:
        """A new result may bear on the skill, and on any of its waiting rounds."""
        idle = models.Q(grading__in=[Grading.DONE, Grading.RUNNING])
        Skill.objects.filter(idle, pk=self.pk).update(grading=Grading.DUE)
        self.rounds.filter(idle, state="review").update(grading=Grading.DUE)

    def with_performance(self, scores: Scores) -> dict[int, int | None]:
        return {**scores, 8: self.performance}

    def rank_by(self, scores: Scores, rubric: Rubric, model: str = "") -> None:
        scores = self.with_performance(scores)
        self.total, self.measured = rubric.total(scores)
        self.scores = ",".join(str(scores[dimension] or "") for dimension in sorted(scores))
        self.share, self.scored_by = self.total / (self.measured or 1), model
        self.top_dimension, _, self.top_gap = rubric.gaps(scores)[0]
