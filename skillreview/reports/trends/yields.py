"""How many candidates end up kept, and what that costs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from operator import attrgetter

from django.utils.translation import gettext as _

from skillreview.formats.log_cells import Dimension, is_dry_run, outcome
from skillreview.reports.trends import charts
from skillreview.reports.trends.facts import Facts
from skillreview.reports.trends.parts import (
    Chart,
    Column,
    Row,
    Section,
    Table,
    readable,
    reading,
    share,
    shortened,
    skill_column,
    table,
)

_FATES = ("kept", "kept_then_reverted", "reverted", "dropped", "undecided")


def section(facts: Facts) -> Section:
    by_dimension: dict[Dimension | None, Counter[str]] = defaultdict(Counter)
    by_source: dict[Dimension | None, Counter[str]] = defaultdict(Counter)
    kinds = Counter(map(attrgetter("state", "was_kept", "source", "dimensions"), facts.rounds))
    for (state, was_kept, source, dimensions), count in kinds.items():
        fate = state if state in _FATES else "undecided"
        if state == "reverted" and was_kept:
            fate = "kept_then_reverted"
        by_source[source][fate] += count
        for each in _dimensions(dimensions):
            by_dimension[each][fate] += count
    names = (_("Kept"), _("Kept, then reverted"), _("Reverted"), _("Dropped"), _("No decision"))
    columns = [
        Column("candidates", _("Candidates"), "count"),
        *(Column(fate, name, "count") for fate, name in zip(_FATES, names, strict=True)),
        Column("yield", _("Kept, of those decided"), "share"),
    ]
    dimension, logged = Column("dimension", _("Dimension"), "dimension"), _logged(facts)
    note = _("A round with several dimensions counts in each. A dash is for those that name none.")
    own = table(
        "yield_by_dimension",
        _("Rounds by dimension"),
        [dimension, *columns],
        _rows(by_dimension),
        note=note,
    )
    tables = [
        own._replace(is_folded=True),
        logged,
        table(
            "yield_by_source",
            _("Rounds by source"),
            [Column("source", _("Source"), "source"), *columns],
            _rows(by_source),
        ),
        _costs(facts),
    ]
    colors = ("good", "amber", "bad", "muted", "line-strong")
    found = [
        _chart(own, colors, slice(2, 7)),
        _chart(logged, ("good", "bad", "line-strong"), slice(2, 5)),
    ]
    return Section(
        "yield",
        _("Yield"),
        _summary(facts),
        tables,
        _("No round falls in this range."),
        list(filter(None, found)),
    )


def _dimensions(tags: str) -> list[Dimension | None]:
    return [int(tag) if tag.isdecimal() else tag for tag in tags.split()] or [None]


def _in_order(groups: Iterable[Dimension | None]) -> list[Dimension | None]:
    return sorted(groups, key=lambda group: (group is None, str(group)))


def _rows(groups: Mapping[Dimension | None, Counter[str]]) -> list[Row]:
    return [
        (
            group,
            counts.total(),
            *(counts[fate] for fate in _FATES),
            share(counts["kept"], counts.total() - counts["undecided"]),
        )
        for group in _in_order(groups)
        for counts in [groups[group]]
    ]


def _logged(facts: Facts) -> Table:
    groups: dict[Dimension | None, Counter[str]] = defaultdict(Counter)
    for kind, status, dimensions, mode, count in facts.log_counts:
        for each in _dimensions(dimensions) if kind == "round" else ():
            groups[each].update(
                {"all": count, outcome(status): count, "dry": count * is_dry_run(mode)}
            )
    columns = [
        Column("dimension", _("Dimension"), "dimension"),
        Column("candidates", _("Candidates"), "count"),
        Column("logged_keep", _("Logged keep"), "count"),
        Column("logged_revert", _("Logged revert"), "count"),
        Column("other", _("Other words"), "count"),
        Column("dry_runs", _("Dry runs"), "count"),
    ]
    rows = [
        (group, *(groups[group][key] for key in ("all", "keep", "revert", "", "dry")))
        for group in _in_order(groups)
    ]
    note = _("These are the optimiser's own words, and not a reviewer's decisions.")
    return table("logged_yield", _("Log rows by dimension"), columns, rows, note=note)._replace(
        is_folded=True
    )


def _costs(facts: Facts) -> Table:
    columns = [
        Column("round", _("Id"), "round"),
        skill_column(facts),
        Column("title", _("Round")),
        Column("calls", _("Calls"), "count"),
        Column("tokens", _("Tokens"), "count"),
        Column("dollars", _("Cost"), "dollars"),
        Column("unpriced", _("Unpriced calls"), "count"),
    ]
    rows = [(cost.round, facts.skills[cost.skill].path, *cost[2:]) for cost in facts.costs]
    note = _("Only calls made from this data folder are known.")
    return table(
        "costs", _("What kept rounds cost"), columns, rows, shortened(facts.scope.most_rows), note
    )


def _summary(facts: Facts) -> list[str]:
    sentences = []
    words: Counter[str] = Counter()
    for each in (each for each in facts.log_counts if each.kind == "round"):
        words[outcome(each.status)] += each.rows
    if words:
        counts = {"all": words.total(), "keep": words["keep"], "revert": words["revert"]}
        sentences.append(
            _(
                "Rounds in the optimisers' logs: %(all)s. Logged as keep: %(keep)s; as "
                "revert: %(revert)s."
            )
            % readable(counts)
        )
    kept, spent = facts.states["kept"], facts.spent
    if kept and spent and spent.tokens is not None:
        is_priced = spent.dollars is not None and not spent.unpriced
        values = {
            "tokens": f"{spent.tokens // kept:,}",
            "cost": reading("dollars", (spent.dollars or 0) / kept)
            if is_priced
            else _("an unknown sum"),
        }
        sentences.append(
            _("All model calls come to %(tokens)s tokens and %(cost)s for each kept round.")
            % values
        )
    return sentences


def _chart(found: Table, colors: tuple[str, ...], counts: slice) -> Chart | None:
    if not found.rows:
        return None
    labels = [
        _("None named") if row[0] is None else reading("dimension", row[0]) for row in found.rows
    ]
    series = zip(
        found.columns[counts],
        colors,
        zip(*(row[counts] for row in found.rows), strict=True),
        strict=True,
    )
    traces = [
        charts.bars(column.label, color, labels, list(values))
        for column, color, values in series
        if any(values)
    ]
    x = charts.whole_numbers(max(row[1] for row in found.rows)) | {"showgrid": True}
    y = {"type": "category", "autorange": "reversed", "showgrid": False, "ticksuffix": " "}
    return Chart(
        found.title,
        charts.figure(traces, x, y, barmode="stack", bargap=0.35 if len(labels) > 3 else 0.7),
    )
