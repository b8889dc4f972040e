from django.db import models

from skillreview.method.rubric import Rubric, Scores
from skillreview.models.repository import Repository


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

    # For lists. All are null where SKILL.md cannot be read.
    RANKING = ["total", "top_dimension", "top_gap", "scored_by"]
    scored_by = models.TextField(default="")  # a model; empty for the static checks
    total = models.FloatField(null=True)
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
                fields=["repository", "total", "path"],
                condition=models.Q(is_present=True, is_excluded=False),
                name="weakest_first",
            )
        ]

    def rank_by(self, scores: Scores, rubric: Rubric, model: str = "") -> None:
        self.total, self.scored_by = rubric.total(scores).points, model
        self.top_dimension, _, self.top_gap = rubric.gaps(scores)[0]
