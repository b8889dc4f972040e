"""The report as a file, for the page's downloads and the command alike."""

import json

from skillreview.formats.text import BOM
from skillreview.reports.trends import exports
from skillreview.reports.trends.facts import Scope
from skillreview.reports.trends.parts import Report
from skillreview.web import report_html

FORMATS = {
    "html": "text/html",
    "md": "text/markdown",
    "json": "application/json",
    "csv": "text/csv",
}
ROWS_TO_READ = 1_000


def for_format(scope: Scope, format: str) -> Scope:
    """Programs get every row."""
    return scope._replace(most_rows=ROWS_TO_READ if format in ("html", "md") else None)


def write(report: Report, scope: Scope, format: str, *, is_file: bool) -> str:
    if format == "html":
        return report_html.whole_file(report, scope.period)
    if format == "csv":
        text = exports.as_csv(report)
        return BOM * (is_file and not text.isascii()) + text  # without it, Excel garbles Chinese
    if format == "md":
        return exports.as_markdown(report, scope.period)
    return json.dumps(exports.as_json(report), ensure_ascii=not is_file) + "\n"
