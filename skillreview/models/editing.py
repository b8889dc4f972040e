"""What people write in the browser, short of a round or a decision."""

from django.db import models
from django.utils import timezone

from skillreview.models.round import Round
from skillreview.models.skill import Skill


class Sketch(models.Model):
    """A round that is being written. It is saved at each pause in the typing."""

    skill = models.ForeignKey(Skill, models.CASCADE, related_name="sketches")
    author = models.TextField(default="")  # their email; empty for the server's owner
    origin = models.TextField()  # the editor's query: what it started from
    hypothesis = models.JSONField(default=dict)
    files = models.JSONField(default=dict)  # each an EditedFile
    saves = models.IntegerField(default=0)
    tab = models.TextField(default="")  # the page that saved it last
    saved_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["skill", "author", "origin"], name="one_sketch_an_origin"
            )
        ]


class Comment(models.Model):
    round = models.ForeignKey(Round, models.CASCADE, related_name="comments")
    author = models.TextField()
    text = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
