"""Issues opened against issues fixed, and how long things wait."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, timedelta
from statistics import median

from django.utils import timezone
from django.utils.translation import gettext as _

from skillreview.formats.issues import FINISHED
from skillreview.models.issue import UNDATED
from skillreview.reports.trends import charts
from skillreview.reports.trends.facts import Facts
from skillreview.reports.trends.parts import Chart, Column, Row, Section, readable, reading, table

MOST_WEEKS = 60
LEAST_TIMED_DAYS = 0.001  # zero means the same date, where no time of day is known


def section(facts: Facts) -> Section:
    since, until = (
        str(day or default) for day, default in ((facts.scope.since, "0"), (facts.scope.until, "9"))
    )
    opened = [issue for issue in facts.issues if since <= issue.opened <= until]
    done = [issue for issue in facts.issues if issue.stage == "fixed"]
    fixed = [issue for issue in done if since <= issue.fixed <= until]
    rows = _by_period(
        Counter(issue.opened for issue in opened), Counter(issue.fixed for issue in fixed)
    )
    columns = [
        Column("from", _("From")),
        Column("opened", _("Opened"), "count"),
        Column("fixed", _("Fixed"), "count"),
    ]
    undated = {
        "opened": sum(issue.opened == UNDATED for issue in facts.issues),
        "fixed": sum(issue.fixed == UNDATED for issue in done),
    }
    note = (
        _("Left out for lack of a date: %(opened)s opened, %(fixed)s fixed.") % readable(undated)
        if any(undated.values())
        else ""
    )
    to_fix = [
        (date.fromisoformat(i.fixed) - date.fromisoformat(i.opened)).days
        for i in fixed
        if i.opened <= i.fixed
    ]
    hours = (each.hours_waited for each in facts.decisions if each.hours_waited is not None)
    waited = [max(LEAST_TIMED_DAYS, each / 24) for each in hours]
    waits: list[tuple[str, str, Sequence[float]]] = [
        ("to_fix", _("From an issue to its fix"), to_fix),
        ("to_decide", _("From a round to its decision"), waited),
        ("waiting", _("Rounds that wait now"), _days_waiting(facts)),
    ]
    times = [
        Column("wait", _("Wait"), "code"),
        Column("what", _("What")),
        Column("count", _("Count"), "count"),
        Column("median_days", _("Median"), "days"),
        Column("longest_days", _("Longest"), "days"),
    ]
    tables = [
        table("issues", _("Issues opened and fixed"), columns, rows, note=note)._replace(
            is_folded=True
        ),
        table(
            "waits",
            _("Waiting times"),
            times,
            [
                (key, name, len(days), round(median(days), 3), round(max(days), 3))
                for key, name, days in waits
                if days
            ],
        ),
    ]
    has_dates = facts.scope.since or facts.scope.until
    counted = opened if has_dates else facts.issues
    counts = {
        "open": sum(issue.stage not in FINISHED for issue in counted),
        "fixed": len(fixed if has_dates else done),
    }
    sentence = (
        _("Issues opened in this period and unfinished: %(open)s. Fixed: %(fixed)s.")
        if has_dates
        else _("Issues unfinished: %(open)s. Fixed: %(fixed)s.")
    )
    summary = [sentence % readable(counts)] * bool(counted or fixed)
    if to_fix:
        took = _("A fix takes %(time)s, at the median. Fixes with both dates known: %(count)s.")
        summary.append(
            took % {"time": reading("days", median(to_fix)), "count": f"{len(to_fix):,}"}
        )
    return Section(
        "backlog",
        _("Backlog"),
        summary,
        tables,
        _("No issue is logged, and no round waits."),
        _charts(rows, note),
    )


def _days_waiting(facts: Facts) -> list[float]:
    now, made = timezone.now(), (each.moment for each in facts.rounds if each.state == "review")
    return [max(LEAST_TIMED_DAYS, (now - moment) / timedelta(days=1)) for moment in made if moment]


def _by_period(opened: Counter[str], fixed: Counter[str]) -> list[Row]:
    """By week, or by month over a long time. A quiet period among them really is zero."""
    days = {text: date.fromisoformat(text) for text in (*opened, *fixed)}
    if not days:
        return []
    first, last = min(days.values()), max(days.values())
    is_weekly = last - first < timedelta(weeks=MOST_WEEKS)

    def start_of(day: date) -> date:
        return day - timedelta(day.weekday()) if is_weekly else day.replace(day=1)

    periods, start = {}, start_of(first)
    while start <= last:
        periods[start] = [0, 0]
        start = start_of(start + timedelta(7 if is_weekly else 31))
    for text, day in days.items():
        periods[start_of(day)][0] += opened[text]
        periods[start_of(day)][1] += fixed[text]
    return [(start.isoformat(), *counts) for start, counts in periods.items()]


def _charts(rows: Sequence[Row], note: str) -> list[Chart]:
    traces = [
        charts.bars(name, color, [], [])
        | {"orientation": "v", "x": [row[0] for row in rows], "y": [row[place] for row in rows]}
        for place, name, color in ((1, _("Opened"), "amber"), (2, _("Fixed"), "good"))
    ]
    largest = max((count for row in rows for count in row[1:]), default=0)
    figure = charts.figure(
        traces,
        {"type": "category", "nticks": 8},
        charts.whole_numbers(largest),
        barmode="group",
        bargap=0.3 if len(rows) > 4 else 0.8,
    )
    note += " " * bool(note) + _("A date starts its week or, over a long time, its month.")
    return [Chart(_("Issues opened and fixed"), figure, note)] * bool(rows)
