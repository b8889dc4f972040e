"""What a report is made of, and how its values read."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from skillreview.formats import layout
from skillreview.messages import Problem
from skillreview.method.rubric import LABELS
from skillreview.models import Source, State
from skillreview.reports.trends.facts import Facts

MOST_ROWS = 25

_NOT_MODELS = {
    "static": gettext_lazy("Static check"),
    "imported": gettext_lazy("Imported votes"),
    "supplied": gettext_lazy("Supplied votes"),
    "sample": gettext_lazy("Sample votes"),
}

Figure = dict[str, Any]
Row = Sequence[Any]


class Column(NamedTuple):
    key: str
    label: str
    kind: str = "text"
    root_name: str = ""  # of the skill whose path is only a dot

    def read(self, value: Any) -> str:
        return (
            self.root_name if self.root_name and value == layout.ROOT else reading(self.kind, value)
        )

    @property
    def is_number(self) -> bool:
        return self.kind in ("count", "points", "gain", "share", "dollars", "days", "score")


class Table(NamedTuple):
    name: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    total: int  # with the rows that were left out
    note: str = ""
    is_folded: bool = False
    means: int = 0  # rows at the top that sum up the others

    @property
    def shown(self) -> list[tuple[int, Column]]:
        """For people, without the columns that say nothing here."""
        return [
            (place, column)
            for place, column in enumerate(self.columns)
            if column.kind == "score"
            or (
                column.kind != "code"
                and any(row[place] is not None and row[place] is not False for row in self.rows)
            )
        ]

    @property
    def size(self) -> int:
        return self.total - self.means

    @property
    def remarks(self) -> str:
        more = _("%(shown)s of %(total)s rows are shown.") % {
            "shown": f"{len(self.rows) - self.means:,}",
            "total": f"{self.size:,}",
        }
        return f"{self.note} {more if len(self.rows) < self.total else ''}".strip()


class Chart(NamedTuple):
    title: str
    figure: Figure
    note: str = ""


class Section(NamedTuple):
    name: str
    title: str
    summary: list[str]
    tables: list[Table]
    empty: str  # what it says with no rows
    charts: Sequence[Chart] = ()


class Report(NamedTuple):
    title: str
    sections: list[Section]
    problems: list[Problem]

    @property
    def summary(self) -> list[str]:
        sentences = [sentence for section in self.sections for sentence in section.summary]
        return sentences or [_("There is nothing to report yet.")]

    @property
    def tables(self) -> list[Table]:
        return [table for section in self.sections for table in section.tables]


def table(
    name: str,
    title: str,
    columns: Sequence[Column],
    rows: Iterable[Row],
    most: int | None = None,
    note: str = "",
) -> Table:
    listed = list(rows)
    return Table(name, title, columns, list(islice(listed, most)), len(listed), note)


def skill_column(facts: Facts) -> Column:
    at_root = (skill.name for skill in facts.skills.values() if skill.path == layout.ROOT)
    return Column("skill", _("Skill"), "skill", next(at_root, ""))


def shortened(most_rows: int | None) -> int | None:
    """For a ranking, whose tail says little."""
    return None if most_rows is None else MOST_ROWS


def share(part: int, whole: int) -> float | None:
    return round(part / whole, 4) if whole else None


def _dimension(value: Any) -> str:
    return _(LABELS[value].template) if value in LABELS else str(value)


def _result(value: str) -> str:
    words = {
        "pass": _("pass"),
        "fail": _("fail"),
        "pending": _("no result"),
        "flaky": _("flaky"),
        "dry run": _("dry run"),
    }
    return ", ".join(words.get(word, word) for word in value.split(", "))


def _days(value: float) -> str:
    if value >= 1:
        return _("%(days)s d") % {"days": f"{value:.1f}".removesuffix(".0")}
    if value and 24 * value < 1:
        return _("under an hour")
    return _("%(hours).1f h") % {"hours": 24 * value} if value else _("under a day")


_READINGS: dict[str, Callable[[Any], str]] = {
    "count": lambda value: f"{value:,}",
    "points": lambda value: f"{value:g}",
    "score": lambda value: f"{value:g}",
    "gain": lambda value: f"{value:+g}".replace("-", "−") if value else "0",
    "share": lambda value: f"{value:.0%}",
    "dollars": lambda value: f"${value:,.4f}" if 0 < value < 0.1 else f"${value:,.2f}",
    "days": _days,
    "state": lambda value: str(State(value).label) if value in State.values else value,
    "source": lambda value: str(Source(value).label) if value in Source.values else value,
    "scorer": lambda value: str(_NOT_MODELS.get(value, value)),
    "dimension": _dimension,
    "result": _result,
    "flag": lambda value: _("Yes") if value else "",
}


def readable(counts: Mapping[str, int]) -> dict[str, str]:
    """For a sentence."""
    return {name: reading("count", count) for name, count in counts.items()}


def reading(kind: str, value: Any) -> str:
    """A missing value is a dash, and never a zero."""
    if value is None and kind == "skill":
        return _("Mean of all")
    return "–" if value is None else _READINGS.get(kind, str)(value)
