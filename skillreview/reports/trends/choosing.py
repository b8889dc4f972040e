"""The dates and skills that a person asks a report to cover."""

from collections.abc import Sequence
from datetime import date

from skillreview.formats import log_cells
from skillreview.messages import BadInput, say
from skillreview.models import Repository
from skillreview.reports.lookup import skills_called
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
    names = [name.strip() for name in names]
    for name in names:
        if not (found := skills_called(repository, name).values_list("id", flat=True)):
            raise BadInput(
                say("There is no skill or folder of skills called %(skill)s.", skill=name[:200])
            )
        ids.update(found)
    return Scope(since, until, sorted(ids), names=names)
