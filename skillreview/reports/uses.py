"""How real tasks went: by version, and over the whole library."""

from typing import Any, NamedTuple

from django.db.models import Count, Max, Q, QuerySet

from skillreview.method.lift import wilson
from skillreview.models import State, Use

_SUCCEEDED = Count("id", filter=Q(outcome=Use.Outcome.SUCCESS))


class Coverage(NamedTuple):
    tasks: int
    covered: int
    succeeded: int

    @property
    def uncovered(self) -> int:
        return self.tasks - self.covered

    @property
    def quality(self) -> float | None:
        """On the tasks that a skill covered."""
        return self.succeeded / self.covered if self.covered else None

    @property
    def overall(self) -> float | None:
        """On all tasks, where an uncovered one counts 0."""
        return self.succeeded / self.tasks if self.tasks else None


def coverage(uses: QuerySet[Use]) -> Coverage:
    return Coverage(
        **uses.aggregate(tasks=Count("id"), covered=Count("skill"), succeeded=_SUCCEEDED)
    )


def uncovered(uses: QuerySet[Use]) -> QuerySet[Use]:
    """Those that no draft stands for."""
    drafts = [State.REVIEW, State.LANDING, State.KEPT]
    return uses.filter(outcome=Use.Outcome.UNCOVERED).exclude(drafted__state__in=drafts)


def by_version(uses: QuerySet[Use], most: int | None = None) -> list[dict[str, Any]]:
    """The most recently used first."""
    rows = (
        uses.exclude(skill=None)
        .values("skill", "skill__path", "version")
        .annotate(uses=Count("id"), succeeded=_SUCCEEDED, last=Max("at"))
        .order_by("-last")
    )
    return [{**row, "interval": wilson(row["succeeded"], row["uses"])} for row in rows[:most]]


def as_json(use: Use) -> dict[str, Any]:
    return {
        "id": use.pk,
        "skill": use.skill.path if use.skill else None,
        "version": use.version or None,
        **{name: getattr(use, name) for name in ("task", "context", "outcome", "note")},
        "issue": use.issue_key or None,
        "at": use.at.isoformat(),
    }
