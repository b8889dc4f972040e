"""The report as JSON, Markdown and CSV. Text from the repository stays text in each."""

import csv
import re
from io import StringIO
from typing import Any

from django.utils.translation import gettext as _

from skillreview.reports.trends.parts import Report, Table

_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$@#!]|(?<=:)/|(?<=www)\.", re.IGNORECASE)
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")


def as_json(report: Report) -> dict[str, Any]:
    return {
        "title": report.title,
        "summary": report.summary,
        "tables": {table.name: _records(table) for table in report.tables},
        "problems": [
            problem._asdict() | {"message": str(problem.message)} for problem in report.problems
        ],
    }


def _records(table: Table) -> list[dict[str, Any]]:
    keys = [column.key for column in table.columns]
    return [dict(zip(keys, row, strict=True)) for row in table.rows]


def as_csv(report: Report) -> str:
    """One sheet. The first column names each row's table, and other tables' columns are blank."""
    keys = dict.fromkeys(
        column.key for table in report.tables if table.rows for column in table.columns
    )
    output = StringIO()
    writer = csv.writer(output)
    writer.writerow(["table", "text", *map(_inert, keys)])
    notes = [("summary", sentence) for sentence in report.summary]
    for name, text in [*notes, *(("problem", f"{p.place}: {p.message}") for p in report.problems)]:
        writer.writerow([name, _inert(text), *[None] * len(keys)])
    for table in report.tables:
        writer.writerows(
            [table.name, None, *map(_inert, map(record.get, keys))] for record in _records(table)
        )
    return output.getvalue()


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def as_markdown(report: Report, period: str) -> str:
    blocks = [
        "# " + _("Evolution report") + f": {_plain(report.title)}" + f" ({period})" * bool(period),
        "\n".join(f"- {line}" for line in report.summary),
    ]
    for section in report.sections:
        blocks.append(f"## {section.title}")
        blocks += [
            block for table in section.tables if table.rows for block in _markdown_table(table)
        ] or [section.empty]
    if report.problems:
        listed = (
            f"- {_plain(f'{problem.place}: {problem.message}')}" for problem in report.problems
        )
        blocks += ["## " + _("Could not be read"), "\n".join(listed)]
    return "\n\n".join(blocks) + "\n"


def _markdown_table(table: Table) -> list[str]:
    shown = table.shown
    lines = [
        [_plain(column.label) for _place, column in shown],
        ["--:" if column.is_number else "---" for _place, column in shown],
        *(
            [
                c.read(row[place]) if c.is_number else _plain(c.read(row[place]))
                for place, c in shown
            ]
            for row in table.rows
        ),
    ]
    return list(
        filter(
            None,
            [
                f"### {table.title}",
                "\n".join(f"| {' | '.join(cells)} |" for cells in lines),
                table.remarks,
            ],
        )
    )


def _plain(text: str) -> str:
    return _MARKUP.sub(
        lambda found: {"<": "&lt;", ">": "&gt;", "&": "&amp;"}.get(found[0], f"\\{found[0]}"),
        " ".join(text.split()),
    )
