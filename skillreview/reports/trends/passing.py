"""Pass rates by version, from the logs of eval results."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

from django.utils.translation import gettext as _

from skillreview.formats.log_cells import is_dry_run
from skillreview.method.lift import wilson
from skillreview.reports.trends import charts
from skillreview.reports.trends.facts import EvalFact, Facts, SkillKey
from skillreview.reports.trends.parts import (
    Chart,
    Column,
    Row,
    Section,
    Table,
    readable,
    share,
    shortened,
    table,
)

VERSIONS_IN_GRID = 8

Versions = dict[str, dict[str, EvalFact]]  # oldest first, each with the latest row of each case


def section(facts: Facts) -> Section:
    by_skill: dict[SkillKey, Versions] = defaultdict(lambda: defaultdict(dict))
    for row in facts.evals:
        by_skill[row.skill][_version(row)][row.case] = row
    columns = [
        Column("type", _("Cases")),
        Column("dry_run", _("Dry run"), "flag"),
        Column("passed", _("Passed"), "count"),
        Column("measured", _("Measured"), "count"),
        Column("pending", _("No result"), "count"),
        Column("rate", _("Rate"), "share"),
        Column("low", _("Low (95%)"), "share"),
        Column("high", _("High (95%)"), "share"),
    ]
    rows = [
        (facts.skills[skill].name, version, *rate)
        for skill, versions in by_skill.items()
        for version, cases in versions.items()
        for rate in _rates(cases.values())
    ]
    most = facts.scope.most_rows
    tables = [
        table(
            "pass_rates",
            _("Pass rates by version"),
            [Column("skill", _("Skill")), Column("version", _("Version")), *columns],
            rows[::-1] if most and len(rows) > most else rows,
            most,
        )._replace(is_folded=True)
    ]
    if len(by_skill) == 1:
        (versions,) = by_skill.values()
        over_time: list[Row] = [row[1:] for row in rows]
        tables.append(_grid(versions, most))
    else:
        over_time = _by_month(facts.evals)
        tables.append(
            table(
                "pass_rates_by_month",
                _("Pass rates by month"),
                [Column("month", _("Month")), *columns],
                over_time,
                note=_("Each case's last result of the month. Choose a skill to see each version."),
            )
        )
    latest = [
        row for versions in by_skill.values() for row in next(reversed(versions.values())).values()
    ]
    empty = _("No eval result is logged yet. Run a skill's cases, and its next keep logs them.")
    return Section(
        "passing",
        _("Pass rates"),
        _summary(latest),
        [*tables, _flaky(facts)],
        empty,
        _charts(over_time),
    )


def _version(row: EvalFact) -> str:
    return row.version or (row.time.date().isoformat() if row.time else _("undated"))


def _rates(rows: Iterable[EvalFact]) -> list[Row]:
    """Dry runs have rates of their own, and a case with no result counts in none."""
    counts: dict[tuple[str, bool], Counter[str]] = defaultdict(Counter)
    for row in rows:
        counts[row.type, is_dry_run(row.mode)][row.result] += 1
    rates: list[Row] = []
    for (kind, is_dry), results in sorted(
        counts.items(), key=lambda pair: (pair[0][0] != "regression", pair[0][1])
    ):
        passed, measured = results["pass"], results["pass"] + results["fail"]
        interval = (
            [round(bound, 4) for bound in wilson(passed, measured)] if measured else [None, None]
        )
        rates.append(
            (kind, is_dry, passed, measured, results["pending"], share(passed, measured), *interval)
        )
    return rates


def _by_month(rows: Sequence[EvalFact]) -> list[Row]:
    months: dict[str, dict[tuple[SkillKey, str], EvalFact]] = defaultdict(dict)
    for row in rows:
        months[f"{row.time.year}-{row.time.month:02}" if row.time else _("undated")][
            row.skill, row.case
        ] = row
    return [(month, *rate) for month in sorted(months) for rate in _rates(months[month].values())]


def _grid(versions: Versions, most: int | None) -> Table:
    shown = list(versions)[-VERSIONS_IN_GRID:]
    cases = dict.fromkeys(case for version in reversed(shown) for case in versions[version])
    columns = [
        Column("case", _("Case")),
        *(Column(f"at {version}", version, "result") for version in shown),
    ]
    rows = [(case, *(_cell(versions[version].get(case)) for version in shown)) for case in cases]
    return table(
        "cases_by_version",
        _("Cases by version"),
        columns,
        sorted(rows, key=lambda row: row[-1] == "pass"),
        most,
    )


def _cell(row: EvalFact | None) -> str | None:
    if row is None:
        return None
    if is_dry_run(row.mode):
        return f"{row.result}, dry run"
    return "flaky" if row.is_flaky else row.result


def _flaky(facts: Facts) -> Table:
    """One flip may be a fix or a break. Two on the same version are neither."""
    runs: dict[tuple[SkillKey, str, str], list[EvalFact]] = defaultdict(list)
    for row in facts.evals:
        if row.result != "pending" and not is_dry_run(row.mode):
            runs[row.skill, row.case, _version(row)].append(row)
    rows = [
        (facts.skills[skill].name, case, version, len(found))
        for (skill, case, version), found in runs.items()
        if found[-1].is_flaky
        or (len(found) > 2 and len(list(groupby(row.result for row in found))) > 2)
    ]
    columns = [
        Column("skill", _("Skill")),
        Column("case", _("Case")),
        Column("version", _("Version")),
        Column("rows", _("Logged runs"), "count"),
    ]
    return table("flaky_cases", _("Flaky cases"), columns, rows, shortened(facts.scope.most_rows))


def _summary(latest: list[EvalFact]) -> list[str]:
    real = Counter(row.result for row in latest if not is_dry_run(row.mode))
    measured = real["pass"] + real["fail"]
    other = len(latest) - measured
    counts = readable({"passed": real["pass"], "measured": measured, "other": other})
    if not measured:
        return [
            _(
                "No case has a real result on its latest logged version; dry runs or "
                "pending: %(other)s."
            )
            % counts
        ] * bool(latest)
    sentence = (
        _("When they were last logged, %(passed)s of %(measured)s measured cases passed.") % counts
    )
    others = _("Dry runs or pending: %(other)s.") % counts
    return [f"{sentence} {others}" if other else sentence]


def _charts(rows: Sequence[Row]) -> list[Chart]:
    labels = list(dict.fromkeys(row[0] for row in rows))[-60:]
    names = {"regression": _("Regression"), "capability": _("Capability")}
    traces = []
    for kind, is_dry in dict.fromkeys((row[1], row[2]) for row in rows if row[4]):
        by_label = {
            row[0]: row[3:] for row in rows if (row[1], row[2]) == (kind, is_dry) and row[4]
        }
        points: list[Any] = [by_label.get(label) for label in labels]
        traces.append(
            charts.line(
                _("%(name)s, dry run") % {"name": names[kind]} if is_dry else names[kind],
                "muted" if is_dry else "accent" if kind == "regression" else "teal",
                list(map(charts.text, labels)),
                [point and point[3] for point in points],
                error_y={
                    "type": "data",
                    "array": [point and round(point[5] - point[3], 4) for point in points],
                    "arrayminus": [point and round(point[3] - point[4], 4) for point in points],
                    "thickness": 1,
                },
                marker={
                    "symbol": ("circle" if kind == "regression" else "square") + "-open" * is_dry,
                    "size": 9,
                },
                line={"dash": "dot" if is_dry else "solid"},
                hovertext=[f"{point[0]} / {point[1]}" if point else "" for point in points],
                hoverinfo="text",
            )
        )
    x = {"type": "category", "categoryarray": list(map(charts.text, labels))}
    figure = charts.figure(
        traces,
        x,
        {"tickformat": ".0%", "range": [-0.04, 1.06]},
        scattermode="group",
        scattergap=0.85,
    )
    note = _(
        "These are logged results, which Keep adds to. A skill's Evals tab has today's. "
        "Whiskers are 95% Wilson intervals."
    )
    return [Chart(_("Pass rates"), figure, note)] * bool(traces)
