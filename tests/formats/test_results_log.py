from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillreview.formats import log_cells, results_log
from skillreview.messages import Unreadable
from tests.support import log, log_row


def tsv(*lines):
    return "\n".join(line.replace("|", "\t") for line in lines)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            tsv("eval_id|pass|date|version|eval_mode|severity|reviewer|notes", "a|✅||||high||"),
            ("eval", "pass"),
        ),
        (
            tsv(
                "date|skill|version|eval_id|eval_type|pass|grader_mode|notes|reviewer",
                "|s||a||No|||",
            ),
            ("eval", "fail"),
        ),
        (tsv("prompt_id|pass|date|model_or_reviewer|notes", "1|Pending|||"), ("eval", "pending")),
        (
            tsv("skill|scenario_id|query|expected_count|status|note", "s|1|q|4|PASS|"),
            ("eval", "pass"),
        ),
        (
            tsv("experiment|score|max_score|pass_rate|status|description", "1|5|6|83%|keep|d"),
            ("round", "keep"),
        ),
        (log(log_row("abc1234", status="baseline-r2")), ("score", "baseline-r2")),
        (log(log_row("abc1234", status="round1")).replace("note", "code"), ("round", "round1")),
    ],
)
def test_the_header_chooses_the_reader(text, expected):
    rows, faults = results_log.read(text)
    assert ([(row.kind, row.status) for row in rows], faults) == ([expected], [])


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "# comment\n\nMy results\n" + text.replace("\n", "\n\t\t\n"),
        lambda text: text.replace("timestamp\tcommit", "Timestamp\t Commit").replace(
            "new_score", "New Score"
        ),
        lambda text: text.replace("\n", "\t\t\n").rstrip(),
        lambda text: "\n".join(
            "\t".join(f'"{c}"' for c in line.split("\t")) for line in text.splitlines()
        ),
        lambda text: text.replace("2026-06-01T10:00", "2026/6/1 10:00"),
    ],
)
def test_a_resaved_log_reads_like_the_clean_one(resave):
    def essentials(text):
        rows, faults = results_log.read(text)
        return [(r.commit, r.tally, r.time, r.note, r.mode) for r in rows], faults

    clean = log(log_row("83e6814", note="中文"), log_row("8261497"))
    assert essentials(resave(clean)) == essentials(clean)


def test_a_short_row_is_a_fault_and_not_padded():
    rows, faults = results_log.read(log(log_row("abc1234").replace("\t-", ""), log_row("def5678")))
    assert ([row.commit for row in rows], [fault.line for fault in faults]) == (["def5678"], [2])


def test_an_unknown_result_is_a_fault_and_not_a_pass():
    rows, faults = results_log.read(tsv("eval_id|pass", "a|mostly", "b|"))
    assert (rows, len(faults)) == ([], 2)


def test_quotes_in_notes():
    notes = ['"week" starts on Sunday', '"never closed', '"wrapped ""twice"""']
    rows, _ = results_log.read(log(*(log_row("abc1234", note=note) for note in notes)))
    assert [row.note for row in rows] == [*notes[:2], 'wrapped "twice"']


def test_a_header_comment_can_mark_all_rows_as_dry_runs():
    rows, _ = results_log.read(tsv("# mode=dry-run", "eval_id|pass", "a|1"))
    assert rows[0].mode == "dry_run"


def test_the_previous_tally_in_old_score_is_not_this_rounds():
    rows, _ = results_log.read(log(log_row("abc1234", "80").replace("\t-", "\t3-0 better")))
    assert rows[0].tally is None


@pytest.mark.parametrize(("text", "cause"), [("a\tb\n", "header"), ("timestamp,commit\n", "tabs")])
def test_an_unknown_header(text, cause):
    with pytest.raises(Unreadable, match=cause):
        results_log.read(text)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("dim4", [4]),
        ("D8", [8]),
        ("dim3+7+8", [3, 7, 8]),
        ("dim5/dim8", [5, 8]),
        ("dim5/3", [3, 5]),
        ("D3+D4+D5", [3, 4, 5]),
        ("dim3+1,dim4+1", [3, 4]),
        ("dim3+4,dim5+1", [3, 5]),
        ("dim5+0.5", [5]),
        ("失败模式编码+检查点设计(round1，涉及工作流)", [3, 4]),
        ("边界条件", [3]),
        ("指令具体性", [5]),
        ("output-contract", ["output-contract"]),
        ("round1", []),
        ("-", []),
    ],
)
def test_dimensions(cell, expected):
    assert log_cells.dimensions(cell) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2-1 better", (2, 1, 0)),
        ("paired: 3-0 WORSE, so reverted", (0, 3, 0)),
        ("1-1 tie", (1, 1, 0)),
        ("0-0 better", None),
        ("2026-06-01 better", None),
        ("judges timed out", None),
    ],
)
def test_tallies(text, expected):
    assert log_cells.tally(text) == expected


@pytest.mark.parametrize(
    "cell",
    ["2026-06-01T02:00", "2026-06-01T02:00:00Z", "2026-06-01T10:00+0800", "2026-06-01 10:00+08:00"],
)
def test_times(cell):
    assert log_cells.time(cell) == datetime(2026, 6, 1, 2, tzinfo=UTC)


def test_an_ambiguous_date_is_not_guessed():
    assert log_cells.time("01/02/2026") is None


@given(st.lists(st.lists(st.text('a1-:+"#dim ', max_size=8), min_size=7, max_size=10)))
def test_every_row_is_read_or_reported(table):
    rows, faults = results_log.read(log(*("x" + "\t".join(cells) + "\n" for cells in table)))
    assert sorted(each.line for each in [*rows, *faults]) == list(range(2, len(table) + 2))
