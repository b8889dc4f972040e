"""The dates and skills that a person asks a report to cover."""

from collections.abc import Sequence
from datetime import date

from django.db.models import Q

from skillreview.formats import log_cells
from skillreview.messages import BadInput, say
from skillreview.models import Repository
from skillreview.reports.trends.facts import Scope


def day(text: str) -> date | None:
    if text and (moment := log_cells.time(text)) is None:
        raise BadInput(say("%(text)s is not a date such as 2026-07-31.", text=text))
    return moment.date() if text and moment else None


def scope(
    repository: Repository | None, since: date | None, until: date | None, names: Sequence[str]
) -> Scope:
    """A name is a skill's, also one that only a log has; or a folder, for all the skills in it."""
    if since and until and since > until:
        raise BadInput(say("The range ends before it starts."))
    if repository is None or not names:
        return Scope(since, until)
    ids: set[int] = set()
    for name in (name.strip().removeprefix("./").rstrip("/") or "." for name in names):
        if not (found := _skill_ids(repository, name)):
            raise BadInput(
                say("There is no skill or folder of skills called %(skill)s.", skill=name[:200])
            )
        ids.update(found)
    return Scope(since, until, sorted(ids), names=[name.strip() for name in names])


def _skill_ids(repository: Repository, name: str) -> list[int]:
    """A path comes before a name, and a name before a folder of skills."""
    by_name = Q(name=name) | Q(path__endswith=f"/{name}")
    folders = Q(path__startswith=f"{name}/"), Q(path__contains=f"/{name}/")
    for test in (Q(path=name), by_name, *folders):
        if ids := list(repository.skills.filter(test).values_list("id", flat=True)):
            return ids
    return []
