"""Results logs (*results.tsv). The header chooses the reader. We add only to logs of evals."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from skillreview import limits
from skillreview.formats import log_cells
from skillreview.formats.log_cells import Dimension, Risk, Tally
from skillreview.formats.text import BOM, line_end
from skillreview.messages import Unreadable, say

MAX_LINES_ABOVE_HEADER = 5
OWN_HEADER = (
    "date",
    "skill",
    "version",
    "eval_id",
    "eval_type",
    "severity",
    "pass",
    "grader_mode",
    "notes",
    "reviewer",
)
# These start our notes, so that a comment on the older rows does not cover them.
MEASURED, NOT_MEASURED = _OWN_NOTES = "measured: ", "not measured: "
_OWN_NAMES = {
    "prompt_id": "eval_id",
    "scenario_id": "eval_id",
    "status": "pass",
    "risk": "severity",
    "type": "eval_type",
    "eval_mode": "grader_mode",
    "model_or_reviewer": "reviewer",
    "note": "notes",
}
_GUARDED = tuple('=+-@#"')

_SCORE_STATUS = re.compile(r"baseline|re-?eval|re-?scan|verify|dual_judge", re.IGNORECASE)
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')

Cells = dict[str, str]


class Kind(StrEnum):
    ROUND = "round"
    SCORE = "score"
    EVAL = "eval"


@dataclass(slots=True)  # frozen ones take three times as long to make
class Row:
    line: int
    kind: Kind
    status: str  # the log's own word; for an eval, pass, fail or pending
    skill: str = ""
    case: str = ""
    commit: str = ""  # the cell as written, which is often not a hash
    time: datetime | None = None
    time_text: str = ""
    old_score: float | None = None
    new_score: float | None = None
    max_score: float | None = None
    tally: Tally | None = None
    dimensions: list[Dimension] = field(default_factory=list)
    note: str = ""
    mode: str = ""
    case_type: str = "regression"
    risk: Risk | None = None
    version: str = ""

    @property
    def is_flaky(self) -> bool:
        return self.note.startswith(_OWN_NOTES) and "It is flaky." in self.note


class Log(NamedTuple):
    rows: list[Row]
    faults: list[Unreadable]

    @property
    def losses(self) -> list[Unreadable]:
        """The first lost date and the first lost hash. Their rows still count."""
        found = []
        undated = (row for row in self.rows if row.time is None and row.time_text not in ("", "-"))
        if row := next(undated, None):
            message = say(
                '"%(cell)s" is not a date with one meaning, so its row has none. '
                "Write dates as 2026-07-31.",
                cell=row.time_text[:80],
            )
            found.append(Unreadable(message, row.line))
        if row := next((row for row in self.rows if log_cells.is_rounded_hash(row.commit)), None):
            message = say(
                "A spreadsheet turned a commit's hash into the number %(cell)s, so its row has no "
                "commit. Put the hash back, in a column of text.",
                cell=row.commit[:80],
            )
            found.append(Unreadable(message, row.line))
        return found


def read(text: str, after_line: int = 0) -> Log:
    """One bad row never hides the rest. Raises Unreadable when no header is known."""
    lines, table = _lines(text)
    if not table:
        return Log([], [])
    header_line, header, read_row = _find_header(table)
    all_dry = any(_says_all_dry(line) for number, line in lines if number < header_line)
    log = Log([], [])
    for number, line in table:
        if number <= max(header_line, after_line):
            continue
        cells = _split(line)
        if cells[0].lower() == header[0] and _names(cells) == header:
            continue
        try:
            named = _named_cells(header, cells, number)
            if all_dry and not named.get("eval_mode") and not _is_ours(named):
                named["eval_mode"] = "dry_run"
            log.rows.append(read_row(named, number))
        except Unreadable as fault:
            log.faults.append(Unreadable(fault.message, number))  # without its traceback's memory
        if len(log.faults) > limits.LOG_FAULTS:
            message = say(
                "More than %(limit)s rows cannot be read. The first: %(cause)s",
                limit=f"{limits.LOG_FAULTS:,}",
                cause=log.faults[0].message,
            )
            raise Unreadable(message, log.faults[0].line)
    return log


def takes_results(text: str) -> bool:
    """Whether it is a log of evals, and so not an optimiser's."""
    try:
        return _find_header(table)[2] is _eval_row if (table := _lines(text)[1]) else False
    except Unreadable:
        return False


def append(text: str, rows: Iterable[Cells]) -> str:
    """Each row has our own header's cells, and fills the columns that this log has."""
    end = "\r" if "\r" in text and "\n" not in text else line_end(text)
    text = text or "\t".join(OWN_HEADER) + end
    header = _find_header(_lines(text)[1])[1]
    added = (
        "\t".join(_cell(row.get(_OWN_NAMES.get(name, name), "")) for name in header) + end
        for row in rows
        # Without a column for its type, a capability would read as a regression, and block.
        if row["eval_type"] == "regression" or {"eval_type", "type"}.intersection(header)
    )
    return text + end * (not text.endswith(end[-1])) + "".join(added)


def _cell(text: str) -> str:
    """One line, which neither a spreadsheet nor a reader of comments takes for more than text."""
    text = " ".join(text.split())
    return f"'{text}" if text.startswith(_GUARDED) else text


def _is_ours(cells: Cells) -> bool:
    return any(cells.get(name, "").startswith(_OWN_NOTES) for name in ("notes", "note"))


def _lines(text: str) -> tuple[list[tuple[int, str]], list[tuple[int, str]]]:
    """The numbered lines, and those of them that belong to the table."""
    if "\n" not in text:  # spreadsheets on a Mac end lines with CR alone
        text = text.replace("\r", "\n")
    if text.count("\n") > limits.LOG_LINES:
        raise Unreadable(say("It has more than %(limit)s lines.", limit=f"{limits.LOG_LINES:,}"))
    lines = [
        (number, line.removesuffix("\r"))
        for number, line in enumerate(text.removeprefix(BOM).split("\n"), 1)
        if line.strip()
    ]
    return lines, [pair for pair in lines if pair[1].strip('"\t ') and not _is_comment(pair[1])]


def _is_comment(line: str) -> bool:
    return line.lstrip(' "').startswith("#")


def _says_all_dry(comment: str) -> bool:
    return log_cells.is_dry_run(comment.replace("not dry", "").replace("no dry", ""))


def _split(line: str) -> list[str]:
    # Not the csv module: a note that only begins with a quote would swallow the rows after it.
    cells = [cell.strip() for cell in line.split("\t")]
    if '"' not in line:
        return cells
    return [m[1].replace('""', '"') if (m := _QUOTED.fullmatch(cell)) else cell for cell in cells]


def _names(cells: list[str]) -> list[str]:
    names = [re.sub(r"[\s-]+", "_", cell.lower()) for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _find_header(
    table: list[tuple[int, str]],
) -> tuple[int, list[str], Callable[[Cells, int], Row]]:
    for number, text in table[: MAX_LINES_ABOVE_HEADER + 1]:
        header = _names(_split(text))
        for required, read_row in _DIALECTS:
            if required.issubset(header):
                return number, header, read_row
    # The widest line is the header, and any above it a title.
    line, text = max(table[: MAX_LINES_ABOVE_HEADER + 1], key=lambda pair: pair[1].count("\t"))
    cells = _split(text)
    if len(cells) == 1:
        raise Unreadable(say("Its columns are not separated by tabs. Save it as TSV."), line)
    raise Unreadable(
        say(
            "Its header is not one of a known results log: %(header)s", header=" ".join(cells)[:200]
        ),
        line,
    )


def _named_cells(header: list[str], cells: list[str], line: int) -> Cells:
    # A short row is not padded: the missing cell may be in the middle.
    if len(cells) < len(header) or any(cells[len(header) :]):
        raise Unreadable(
            say(
                "The row has %(found)s cells and the header has %(expected)s.",
                found=len(cells),
                expected=len(header),
            ),
            line,
        )
    return dict(zip(header, cells, strict=False))


def _darwin_row(cells: Cells, line: int) -> Row:
    if not (cells["commit"] or cells["skill"] or cells["status"]):  # such as a row of totals
        raise Unreadable(say("The row names no commit, skill or status."), line)
    note = cells.get("note") or cells.get("code", "")
    is_score = _SCORE_STATUS.match(cells["status"])
    return Row(
        line,
        Kind.SCORE if is_score else Kind.ROUND,
        cells["status"],
        skill=cells["skill"],
        commit=cells["commit"],
        time=log_cells.time(cells["timestamp"]),
        time_text=cells["timestamp"],
        old_score=log_cells.score(cells.get("old_score", "")),
        new_score=log_cells.score(cells["new_score"]),
        max_score=100,
        # Never `old_score`, which may hold the round before's tally.
        tally=log_cells.tally(cells["new_score"]) or log_cells.tally(note),
        dimensions=log_cells.dimensions(cells.get("dimension", "")),
        note=note,
        mode=cells.get("eval_mode", ""),
    )


def _eval_row(cells: Cells, line: int) -> Row:
    written = cells["pass"] if "pass" in cells else cells["status"]
    result = log_cells.result(written)
    if result is None:
        message = say('"%(cell)s" is not a pass, a fail or pending.', cell=written[:80])
        raise Unreadable(message, line)
    case = cells.get("eval_id") or cells.get("prompt_id") or cells.get("scenario_id")
    if not case:
        raise Unreadable(say("The row names no eval."), line)
    return Row(
        line,
        Kind.EVAL,
        result,
        skill=cells.get("skill", ""),
        case=case[1:] if case[0] == "'" and case[1:].startswith(_GUARDED) else case,
        time=log_cells.time(cells.get("date", "")),
        time_text=cells.get("date", ""),
        note=cells.get("notes") or cells.get("note", ""),
        mode=cells.get("eval_mode")
        or cells.get("grader_mode")
        or cells.get("model_or_reviewer", ""),
        version=cells.get("version", ""),
        case_type=log_cells.case_type(cells.get("eval_type") or cells.get("type", "")),
        risk=log_cells.risk(cells.get("severity") or cells.get("risk", "")),
    )


def _experiment_row(cells: Cells, line: int) -> Row:
    return Row(
        line,
        Kind.SCORE if _SCORE_STATUS.match(cells["status"]) else Kind.ROUND,
        cells["status"],
        case=cells["experiment"],
        new_score=log_cells.score(cells["score"]),
        max_score=log_cells.score(cells.get("max_score", "")),
        note=cells.get("description", ""),
        mode=cells.get("eval_mode", ""),
    )


_DIALECTS: list[tuple[set[str], Callable[[Cells, int], Row]]] = [
    ({"timestamp", "commit", "skill", "new_score", "status"}, _darwin_row),
    ({"eval_id", "pass"}, _eval_row),
    ({"prompt_id", "pass"}, _eval_row),
    ({"scenario_id", "status"}, _eval_row),
    ({"experiment", "score", "status"}, _experiment_row),
]
