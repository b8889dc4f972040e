"""The report's tables as HTML, and the whole of it as one file that needs no server."""

from html import escape
from typing import Any
from urllib.parse import quote

from django.conf import settings
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.safestring import SafeString, mark_safe

from skillreview.reports.trends.parts import Column, Report, Table

LONGEST_CELL = 200
_ASSETS = {
    "styles": ("app.css", "vendor/plotly/plotly.css"),
    "scripts": ("vendor/plotly/plotly.min.js", "charts.js"),
}


def body(report: Report, root: str = "") -> SafeString:
    """`root` is the repository's address, where links can lead anywhere."""
    sections = [
        (section, [(table, rows(table, root)) for table in section.tables if table.rows])
        for section in report.sections
    ]
    is_blank = not any(section.summary for section in report.sections)
    if is_blank:  # saying so once is enough
        sections = [(section, tables) for section, tables in sections if tables]
    context = {"report": report, "sections": sections, "root": root, "is_blank": is_blank}
    return render_to_string("parts/report.html", context)


def whole_file(report: Report, period: str) -> str:
    folder = settings.ASSETS / "static"
    assets = {
        name: mark_safe("\n".join((folder / file).read_text("utf-8") for file in files))
        for name, files in _ASSETS.items()
    }
    licence = (folder / "vendor/plotly/LICENSE").read_text("utf-8")
    context = {
        "report": report,
        "body": body(report),
        "period": period,
        "day": timezone.localdate(),
        "licence": licence,
    }
    return render_to_string("report.html", context | assets)


def rows(table: Table, root: str) -> SafeString:
    shown = table.shown
    head = "".join(
        f"<th{' class=number' * column.is_number}>{escape(column.label)}</th>"
        for _, column in shown
    )
    lines = (
        "".join(_cell(column, row[place], root) for place, column in shown) for row in table.rows
    )
    listed = "".join(f"<tr>{line}</tr>" for line in lines)
    return mark_safe(f"<thead><tr>{head}</tr></thead><tbody>{listed}</tbody>")


def _cell(column: Column, value: Any, root: str) -> str:
    text = escape(column.read(value)[:LONGEST_CELL])
    if column.kind == "score":
        return f'<td class="heat heat-{round(value) if value else "none"}">{text}</td>'
    if column.is_number:
        tone = "" if column.key != "gain" or not value else " up" if value > 0 else " down"
        return f'<td class="number{tone}">{text}</td>'
    if value is not None and column.kind == "result":
        text = f'<span class="tag {value if value.isalpha() else ""}">{text}</span>'
    elif value is not None and root and column.kind in ("round", "skill"):
        path = (
            f"rounds/{quote(value)}/" if column.kind == "round" else f"trends/?skill={quote(value)}"
        )
        name = escape(column.read(value).rpartition("/")[2])
        text = f'<a href="{escape(root)}{path}" title="{text}">{name}</a>'
    return f"<td>{text}</td>"
