"""Scores by round. Each source is a series of its own, since their numbers do not compare."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date
from itertools import pairwise

from django.utils import timezone
from django.utils.translation import gettext as _

from skillreview.formats.log_cells import is_dry_run, outcome
from skillreview.method.gate import DryRuns
from skillreview.models import State
from skillreview.reports.trends import charts, climb
from skillreview.reports.trends.facts import Facts, Step
from skillreview.reports.trends.parts import Chart, Column, Figure, Section, Table, readable

MOST_DATES_SHOWN = 5


def section(facts: Facts) -> Section:
    steps = facts.steps
    columns = [
        Column("date", _("Date")),
        Column("skill", _("Skill")),
        Column("title", _("Round or note")),
        Column("round", _("Id"), "round"),
        Column("state", _("State"), "state"),
        Column("static_before", _("Before"), "points"),
        Column("static", _("Static"), "points"),
        Column("model", _("Model"), "points"),
        Column("model_name", _("Scored by")),
        Column("imported", _("Imported"), "points"),
        Column("imported_of", _("Out of"), "points"),
        Column("logged", _("Logged as")),
        Column("dry_run", _("Dry run"), "flag"),
        Column("place", _("Log")),
    ]
    rows = [
        (
            _day(s),
            facts.skills[s.skill].name,
            s.title,
            s.round or None,
            s.state or None,
            s.static_before,
            s.static,
            s.model,
            s.model_name or None,
            s.imported,
            s.imported_of if s.imported is not None else None,
            s.logged or None,
            s.is_dry_run,
            s.place or None,
        )
        for s in steps
    ]
    note = (
        _(
            "Only the latest are shown. Choose a skill or dates, or export JSON or CSV, "
            "for the rest."
        )
        * facts.has_earlier_steps
    )
    found = Table("scores", _("Scores by round"), columns, rows, len(rows), note, is_folded=True)
    empty = _("No round or logged score falls in this range.")
    totals = climb.totals(facts)
    drawn = [*climb.chart(totals), *_charts(facts)]
    return Section("ratchet", _("The ratchet"), _summary(facts), [totals, found], empty, drawn)


def _day(step: Step) -> str | None:
    """A log's time mostly has no zone, so its date stays as it was written."""
    if step.time is None:
        return None
    day: date = step.time.date() if step.place else timezone.localdate(step.time)
    return day.isoformat()


def _summary(facts: Facts) -> list[str]:
    sentences, states = [], facts.states
    if facts.rounds:
        waiting = states[State.REVIEW] + states[State.LANDING]
        counts = {
            "all": len(facts.rounds),
            "kept": states[State.KEPT],
            "reverted": states[State.REVERTED],
            "waiting": waiting,
        }
        sentences.append(
            _(
                "Rounds with a diff: %(all)s. Kept: %(kept)s. Reverted: %(reverted)s. "
                "Awaiting review: %(waiting)s."
            )
            % readable(counts)
        )
        if dropped := states[State.DROPPED]:
            sentences.append(_("Dropped or replaced: %(count)s.") % readable({"count": dropped}))
        if others := len(facts.rounds) - counts["kept"] - counts["reverted"] - waiting - dropped:
            rest = _("In history or stale, with no decision: %(count)s.")
            sentences.append(rest % readable({"count": others}))
        if facts.scope.period:
            how = _("Those go by the day of the edit; the judges' figures, by the day of deciding.")
            sentences.append(how)
    modes = Counter(row.mode for row in facts.evals)
    for each in facts.log_counts:
        modes[each.mode] += each.rows
    logged = DryRuns(sum(count for mode, count in modes.items() if is_dry_run(mode)), modes.total())
    if logged.is_unreliable:
        sentences.append(
            _("The logged evidence is unreliable: %(dry)s of %(total)s rows are dry runs.")
            % readable(logged._asdict())
        )
    elif logged.dry:
        sentences.append(
            _("Dry runs: %(dry)s of %(total)s logged rows.") % readable(logged._asdict())
        )
    return sentences


def _charts(facts: Facts) -> list[Chart]:
    steps, most = facts.steps, facts.static_points
    series: list[tuple[str, str, Callable[[Step], tuple[float | None, float | None]]]] = [
        (_("Static check"), "accent", lambda s: (s.static, most)),
        (_("Model"), "teal", lambda s: (s.model, most)),
        (_("Imported"), "amber", lambda s: (None if s.is_dry_run else s.imported, s.imported_of)),
        (
            _("Imported, dry run"),
            "muted",
            lambda s: (s.imported if s.is_dry_run else None, s.imported_of),
        ),
    ]
    traces = [_trace(facts, name, color, list(map(value, steps))) for name, color, value in series]
    if any((stems := _stems(steps, traces[0]["x"], most))["array"] + stems["arrayminus"]):
        traces[0]["error_y"] = stems
    if not (traces := [trace for trace in traces if any(y is not None for y in trace["y"])]):
        return []
    firsts = {
        day: place for place, step in reversed(list(enumerate(steps, 1))) if (day := _day(step))
    }
    room, ticks = len(steps) / MOST_DATES_SHOWN, {-len(steps): ""}
    for day, place in sorted(firsts.items(), key=lambda pair: pair[1]):
        ticks |= {place: day} if place - max(ticks) >= room else {}
    end = len(steps)
    last = next((step.static for step in reversed(steps) if step.static is not None), None)
    if last is not None and facts.static_today is not None and facts.static_today != last:
        end += 1  # a revert is no round, so the line alone would end on a score that has gone
        traces.append(_today(end, facts.static_today, most))
    x = {
        "tickvals": list(ticks)[1:],
        "ticktext": list(ticks.values())[1:],
        "range": [0.4, end + 0.6],
    }
    note = _(
        "Each score is a share of the points that it measures. ▲ kept, ✕ reverted or dropped, ● "
        "undecided, ◆ the start or today. A score known only from a log is marked as the log says. "
        "Hollow marks are dry runs."
    )
    if facts.has_earlier_steps:
        note = (
            _("Only the latest %(count)s are drawn.") % readable({"count": len(steps)}) + " " + note
        )
    if "error_y" in traces[0]:
        note += " " + _("A stem leads from the static score before the round.")
    return [Chart(_("Scores by round"), charts.figure(traces, x, {"ticksuffix": "%"}), note)]


def _today(place: int, score: float, most: int) -> Figure:
    return charts.line(
        _("Today"),
        "accent",
        [place],
        [round(100 * score / most, 1)],
        mode="markers",
        marker={"symbol": "diamond", "size": 11},
        hovertext=[f"{score:g} / {most:g}"],
        hoverinfo="name+text",
    )


def _trace(
    facts: Facts, name: str, color: str, values: Sequence[tuple[float | None, float | None]]
) -> Figure:
    """A line joins only neighbouring scores of one skill, from one log. A round that did not start
    from the last static score, as after a revert or a dropped round, starts a new one."""
    is_dry, is_logged = color == "muted", color in ("muted", "amber")
    points: list[tuple[int | None, float | None, str, str, str]] = []
    follower, last = None, None
    for place, (step, (score, most)) in enumerate(zip(facts.steps, values, strict=True), 1):
        if score is None or not most:
            continue
        has_jumped = color == "accent" and step.static_before not in (None, last)
        if points and (has_jumped or follower != (place, step.skill, is_logged and step.file)):
            points.append((None, None, "circle", "", ""))
        follower, last = (place + 1, step.skill, is_logged and step.file), score
        about = [
            facts.skills[step.skill].name,
            step.title[:80],
            f"{score:g} / {most:g} · {_day(step) or ''}",
        ]
        hover = "<br>".join(map(charts.text, filter(None, about)))
        points.append(
            (
                place,
                round(100 * score / most, 1),
                _symbol(step) + "-open" * is_dry,
                hover,
                step.round,
            )
        )
    x, y, symbols, hovers, rounds = map(list, zip(*points, strict=True)) if points else ([],) * 5
    return charts.line(
        name,
        color,
        x,
        y,
        marker={"symbol": symbols, "size": 10 if len(facts.steps) < 80 else 7},
        line={"dash": "dot" if is_dry else "solid"},
        hovertext=hovers,
        hoverinfo="text",
        customdata=rounds,
    )


def _stems(steps: Sequence[Step], places: Sequence[int | None], most: int) -> Figure:
    """Where no line leads to a round, a stem shows what it changed."""

    def gain(step: Step) -> float:
        if step.static is None or step.static_before is None:
            return 0
        return round(100 * (step.static - step.static_before) / most, 1)

    gains = [
        gain(steps[place - 1]) if place and not previous else 0
        for previous, place in pairwise([None, *places])
    ]
    return {
        "type": "data",
        "symmetric": False,
        "array": [max(0, -each) for each in gains],
        "arrayminus": [max(0, each) for each in gains],
        "width": 0,
        "thickness": 1.5,
    }


def _symbol(step: Step) -> str:
    if not (step.round or step.place):
        return "diamond"  # where the skill started, which is no round
    fate = {"kept": "keep", "reverted": "revert", "dropped": "revert"}.get(step.state) or (
        outcome(step.logged) if step.state != State.REVIEW else ""
    )
    return {"keep": "triangle-up", "revert": "x"}.get(fate, "circle")
