from typing import NamedTuple

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.urls import reverse

from skillreview.library.exam import Pair
from skillreview.messages import Refused, say
from skillreview.models import (
    Grading,
    Purpose,
    Repository,
    Round,
    Skill,
    Task,
)
from skillreview.reports import case_work, review
from skillreview.reports.case_work import Order
from skillreview.vcs.objects import Objects
from skillreview.web.pages import get_round


class Scope(NamedTuple):
    """Whose cases a request is about: a round's, or else those of the skill today."""

    skill: Skill
    round: Round | None

    @classmethod
    def of(cls, request: HttpRequest, repository: Repository, skill_id: int) -> Scope:
        key = request.GET.get("round")
        round = get_round(repository, key) if key else None
        return cls(
            round.skill if round else get_object_or_404(repository.skills, pk=skill_id), round
        )

    @property
    def order(self) -> Order:
        return (
            case_work.for_round(self.round)
            if self.round
            else Order(self.skill.repository.tip, self.skill.path)
        )

    def pairs(self, objects: Objects) -> list[Pair]:
        if self.round and review.versions(objects, self.round) is None:
            raise Refused(say("This round has no diff, so there is nothing to grade."))
        return self.order.pairs(objects)

    @property
    def url(self) -> str:
        slug = self.skill.repository.slug
        if self.round:
            return reverse("round", args=[slug, self.round.key]) + "#evals"
        return reverse("skill", args=[slug, self.skill.pk]) + "?tab=evals#details"

    @property
    def cases_url(self) -> str:
        return reverse("case", args=[self.skill.repository.slug, self.skill.pk])

    @property
    def query(self) -> str:
        return f"round={self.round.key}" if self.round else ""

    @property
    def tasks(self) -> QuerySet[Task]:
        return self.skill.tasks.filter(purpose=Purpose.GRADE, round=self.round)

    @property
    def is_due(self) -> bool:
        return (self.round or self.skill).grading != Grading.DONE

    @property
    def is_asking(self) -> bool:
        return self.tasks.filter(status=Task.Status.PENDING).exists()

    @property
    def is_busy(self) -> bool:
        return self.is_due or self.is_asking
