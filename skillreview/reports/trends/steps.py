"""Puts rounds and logged scores on one line."""

from collections.abc import Sequence
from datetime import UTC, datetime

from skillreview.reports.trends.facts import Step

_LONG_AGO = datetime.min.replace(tzinfo=UTC)


def merged(rounds: Sequence[Step], logged: Sequence[Step]) -> list[Step]:
    """Each comes in its own order, which holds even where its times step backwards."""
    by_key, named = {step.round: step for step in rounds}, {step.round for step in logged}
    joined = [
        own._replace(
            time=step.time,
            imported=step.imported,
            imported_of=step.imported_of,
            is_dry_run=step.is_dry_run,
            logged=step.logged,
            place=step.place,
            file=step.file,
        )
        if (own := by_key.get(step.round)) and step.round
        else step
        for step in logged
    ]
    latest: dict[str, datetime] = {}
    timed = []
    for step in [*(step for step in rounds if not step.round or step.round not in named), *joined]:
        latest[step.file] = max(latest.get(step.file, _LONG_AGO), step.time or _LONG_AGO)
        timed.append((latest[step.file], step))
    return [step for _, step in sorted(timed, key=lambda pair: pair[0])]
