"""What all the standing rounds add up to over time, which no one skill's line can show."""

from datetime import datetime
from itertools import accumulate
from math import ceil

from django.utils import timezone
from django.utils.translation import gettext as _

from skillreview.reports.trends import charts
from skillreview.reports.trends.facts import Facts
from skillreview.reports.trends.parts import Chart, Column, Table, table

MOST_POINTS = 40


def totals(facts: Facts) -> Table:
    """It has no rows while rounds await their scores, since a part would pass for the whole."""
    rounds = () if facts.is_one_skill or facts.unscored else facts.rounds
    gone = {each.skill for each in rounds if each.stands and each.gain is None}
    scored = [each for each in rounds if each.stands and each.skill not in gone]
    sums = list(accumulate(each.gain or 0 for each in scored))
    counts = range(len(scored), 0, -(ceil(len(scored) / MOST_POINTS) or 1))
    rows = [(n, _day(scored[n - 1].moment), round(sums[n - 1], 1)) for n in reversed(counts)]
    columns = [
        Column("rounds", _("Rounds"), "count"),
        Column("date", _("Date")),
        Column("gain", _("Gain"), "gain"),
    ]
    note = _(
        "Static points, over the skills that have a gain to show. Reverted rounds are left out."
    )
    found = table("running_gain", _("Gain, added up"), columns, rows, note=note)
    return found._replace(is_folded=True)


def chart(found: Table) -> list[Chart]:
    if len(found.rows) < 2:
        return []
    counts, days, gains = zip((0, None, 0), *found.rows, strict=True)
    trace = charts.line(_("Static check"), "accent", counts, gains, hovertext=days)
    x = {"title": {"text": _("Rounds")}} | charts.whole_numbers(counts[-1])
    return [Chart(found.title, charts.figure([trace], x, {}), found.note)]


def _day(moment: datetime | None) -> str | None:
    return timezone.localdate(moment).isoformat() if moment else None
