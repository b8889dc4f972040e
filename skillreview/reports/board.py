"""Issues, ranked and in their columns."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet

from skillreview.formats.issues import FINISHED
from skillreview.method import triage
from skillreview.models import Issue, Repository, Round, Skill, Stage
from skillreview.models.issue import TRIAGE_ORDER
from skillreview.reports import links
from skillreview.reports.filtering import UrlFilters
from skillreview.reports.lookup import about, skills_called

CARDS_A_PAGE = 12
MOST_OFFERED = 3
UNFINISHED = (Stage.OPEN, Stage.TRIAGED, Stage.HAS_EVAL)
_PLACE = re.compile(r"(\d)\.(\d{1,9})\.(\d{1,17})\.([\w-]+)", re.ASCII)


@dataclass(frozen=True)
class Filters(UrlFilters):
    q: str = ""
    skill: str = ""
    severity: str = ""
    source: str = ""

    def issues(self, repository: Repository) -> QuerySet[Issue]:
        found = repository.issues.all()
        if repository.excludes:
            found = found.exclude(skill__is_excluded=True)
        for word in self.q.casefold().split()[:8]:
            found = found.filter(text__contains=word)
        if self.skill:
            skills = skills_called(repository, self.skill)
            found = found.filter(about(skills) | Q(skill_name=self.skill))
        exact = {"severity": self.severity, "source": self.source}
        return found.filter(**{name: value for name, value in exact.items() if value})


class Column(NamedTuple):
    stage: Stage
    total: int
    cards: list[Issue]
    more_after: str  # where the next page starts, which moving cards does not shift


class Board:
    def __init__(self, repository: Repository, filters: Filters) -> None:
        self._issues = filters.issues(repository)
        self.in_review: dict[int, Round] = links.in_review(repository)

    def stage_of(self, issue: Issue) -> Stage:
        return Stage.IN_REVIEW if issue.pk in self.in_review else Stage(issue.stage)

    def counts(self) -> dict[str, int]:
        stored = dict(self._issues.values_list("stage").annotate(count=Count("*")))
        waiting = list(self._issues.filter(id__in=self.in_review).values_list("stage", flat=True))
        counts = {stage.value: stored.get(stage, 0) - waiting.count(stage) for stage in Stage}
        return counts | {Stage.IN_REVIEW.value: len(waiting)}

    def column(self, stage: Stage, total: int, after: str = "") -> Column:
        if stage == Stage.IN_REVIEW:
            found = self._issues.filter(id__in=self.in_review)
        else:
            found = self._issues.filter(stage=stage).exclude(id__in=self.in_review)
        if place := _PLACE.fullmatch(after):
            rank, recurrence, id, day = place.groups()
            later = Q(day__gt=day) | Q(day=day, id__gt=id)
            later = Q(recurrence__lt=recurrence) | Q(later, recurrence=recurrence)
            found = found.filter(Q(rank__gt=rank) | Q(later, rank=rank))
        cards = list(found.defer("text", "superseded").order_by(*TRIAGE_ORDER)[: CARDS_A_PAGE + 1])
        if len(cards) <= CARDS_A_PAGE:
            return Column(stage, total, cards, "")
        last = cards[-2]
        return Column(
            stage, total, cards[:-1], f"{last.rank}.{last.recurrence}.{last.pk}.{last.day}"
        )

    def top(self) -> Issue | None:
        """What to work on next: the first in triage order that has no waiting round."""
        found = self._issues.exclude(id__in=self.in_review).filter(
            stage__in=UNFINISHED, skill__isnull=False
        )
        return found.defer("text", "superseded").order_by(*TRIAGE_ORDER).first()


def ranked(found: QuerySet[Issue]) -> QuerySet[Issue]:
    return found.alias(is_done=Q(stage__in=FINISHED)).order_by("is_done", *TRIAGE_ORDER)


def similar(skill: Skill, symptom: str, without: int = 0) -> list[Issue]:
    wanted = triage.terms(symptom)
    rows = skill.issues.exclude(pk=without).values_list("id", "symptom") if wanted else ()
    alike = sorted(
        ((triage.likeness(wanted, triage.terms(text)), id) for id, text in rows), reverse=True
    )
    ids = [id for likeness, id in alike[:MOST_OFFERED] if likeness >= triage.WORTH_OFFERING]
    return sorted(Issue.objects.filter(id__in=ids), key=lambda issue: ids.index(issue.pk))
