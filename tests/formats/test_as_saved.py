"""Files as editors and spreadsheets save them read like the clean ones, or name the cause."""

import json
from datetime import UTC, datetime

import pytest

from skillreview.formats import (
    case_edits,
    cases,
    changelog,
    dates,
    frontmatter,
    goal,
    hypothesis,
    issues,
    meta,
    record,
    results_log,
    versions,
)
from skillreview.formats.text import decode
from skillreview.messages import Unreadable
from skillreview.vcs.process import to_text
from tests.support import evals, holds_step, issue, log, log_row, skill_text

RECORD = {
    **dict.fromkeys(("skill", "skill_before", "source", "subject", "author", "edit"), "日期"),
    **dict.fromkeys(("commit", "base"), "a" * 40),
    "id": "r12345",
    "origin": "commit",
    "created_at": "2026-06-01T00:00:00Z",
}


def indented(value):
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def read_skill(text):
    return frontmatter.read(text).text("description"), versions.read_version(text)


def read_log(text):
    found = results_log.read(text)
    rows = [(row.kind, row.status, row.case, row.time, row.tally, row.note) for row in found.rows]
    return rows, found.faults, found.losses


def read_issues(text):
    found = issues.read(text, "f")
    return [(line.key, line.fields) for line in found.lines], found.faults


def read_cases(text):
    return cases.read(text, "evals/evals.json")


def table(header, row):
    return f"{header}\n{row}\n".replace(" ", "\t")


LOGS = {
    "darwin": log(log_row("83e6814", note="中文")),
    "evals": table("eval_id pass date notes", "a PASS 2026-06-01 中文"),
    "prompts": table("prompt_id pass date notes", "1 no 2026-06-01 中文"),
    "scenarios": table("skill scenario_id status note", "s 1 true 中文"),
    "experiments": table("experiment score status description", "1 5 keep 中文"),
}
SAMPLES = {
    **{name: (read_log, text) for name, text in LOGS.items()},
    "skill": (read_skill, skill_text()),
    "cases": (read_cases, evals(holds_step(1))),
    "test prompts": (read_cases, indented([{"prompt": "日期", "expected": "x"}])),
    "triggers": (read_cases, indented({"should_trigger": [{"text": "日期"}]})),
    "issues": (read_issues, issue("日期") + issue("b")),
    "changelog": (changelog.versions, "## 1.1.0\n- a\n## 1.0.0\n"),
    "meta": (meta.read, indented({"skill_name": "a", "version": "1.0.0"})),
    "goal": (goal.read, indented({"criteria": ["日期"]})),
    "hypothesis": (hypothesis.read, indented({"problem": "日期"})),
    "record": (record.read, indented(RECORD)),
}
SAVINGS = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "no final newline": str.rstrip,
    "blank rows": lambda text: "\n" + text.replace("\n", "\n \n"),
    "all at once": lambda text: "\ufeff\r\n" + text.rstrip().replace("\n", "\r\n\r\n"),
}
ISSUE_KEY = issues.read(issue("a"), "f").lines[0].key
EDITS = {
    "skill": (skill_text(), lambda text: versions.write_version(text, versions.Version(2, 0, 0))),
    "cases": (evals(holds_step(1)), lambda text: case_edits.add(text, "a", {"prompt": "日期"})),
    "issues": (
        issue("a") + issue("b"),
        lambda text: issues.edit(text, "f", {ISSUE_KEY: {"status": "fixed"}}),
    ),
    "meta": (SAMPLES["meta"][1], lambda text: meta.update(text, {"last_review": {"by": "我"}})),
    "goal": (SAMPLES["goal"][1], lambda text: goal.write(text, goal.Goal(criteria=["a", "b"]))),
    "hypothesis": (SAMPLES["hypothesis"][1], lambda text: hypothesis.write(text, {"issue": "i"})),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", SAMPLES)
def test_it_reads_like_the_clean_file(name, saving):
    read, clean = SAMPLES[name]
    assert read(decode(SAVINGS[saving](clean).encode())) == read(clean)


@pytest.mark.parametrize("saving", ["bom", "crlf", "no final newline"])
@pytest.mark.parametrize("name", EDITS)
def test_an_edit_keeps_the_way_it_was_saved(name, saving):
    (clean, edit), save = EDITS[name], SAVINGS[saving]
    assert edit(save(clean)) == save(edit(clean)) != save(clean)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_wide_encoding_is_named_and_never_added_to(encoding):
    data = issue("a").encode(encoding)
    with pytest.raises(Unreadable, match="not UTF-8"):
        decode(data)
    with pytest.raises(Unreadable, match="not UTF-8"):
        issues.edit(to_text(data), "f", {"new": {"id": "new"}})


@pytest.mark.parametrize(
    ("read", "value", "key"),
    [
        (goal.read, {"Criteria": ["a"]}, "Criteria"),
        (hypothesis.read, {"PROBLEM": "a"}, "PROBLEM"),
        (meta.read, {"skill_name": "a", "Version": "1.0.0"}, "Version"),
        (read_cases, {"evals": [], "Cases": [{"prompt": "a"}]}, "Cases"),
    ],
)
def test_a_key_in_other_letter_case_is_named(read, value, key):
    with pytest.raises(Unreadable, match=f"{key} as {key.lower()}"):
        read(json.dumps(value))


def test_a_key_in_other_letter_case_hides_no_other_case_or_issue():
    bad, good = read_cases(evals(holds_step(1, Risk="high"), holds_step(2)))
    assert (str(bad.fault), good.fault) == ("Write the key Risk as risk.", None)
    lines, faults = issues.read(issue("a", Eval_ID="1") + issue("b", ID=7), "f")
    assert [line.number for line in lines] == [2]
    assert [(f.line, str(f)) for f in faults] == [(1, "Write the key Eval_ID as eval_id.")]


def test_an_installers_keys_are_its_own():
    assert not meta.read('{"Name": "a", "Version": "1.0.0"}').is_ours


@pytest.mark.parametrize(
    "day",
    [
        *("2026-06-25", "2026/6/25", "2026.06.25", "2026年6月25日", "2026 年 6 月 25 日"),
        *("25 Jun 2026", "25-JUN-2026", "25th June, 2026", "Jun 25, 2026", "Thu, june 25th 2026"),
        *("25/06/2026", "25.6.2026", "6/25/2026", "06-25-2026"),
    ],
)
@pytest.mark.parametrize(
    ("clock", "hour"),
    [("", 0), (" 14:00", 14), (", 2:00:00\u202fPM", 14), (" 12:00 am", 0), (" 14:00 +0800", 6)],
)
def test_a_date_with_one_meaning_is_read(day, clock, hour):
    assert dates.moment(day + clock) == datetime(2026, 6, 25, hour, tzinfo=UTC)


@pytest.mark.parametrize(
    "cell", ["01/02/2026", "25/06/26", "31/02/2026", "13/13/2026", "46198", "2026-06-25 10:00 CST"]
)
def test_any_other_date_is_named_and_its_row_still_counts(cell):
    found = results_log.read(f"eval_id\tpass\tdate\na\t1\t\nb\t0\t{cell}\nc\t0\t{cell}\n")
    assert ([row.time for row in found.rows], found.faults) == ([None] * 3, [])
    assert [(loss.line, cell in str(loss)) for loss in found.losses] == [(3, True)]


@pytest.mark.parametrize("cell", ["8.36E+14", "8,36E+14", "8E+100"])
def test_a_hash_that_a_spreadsheet_rounded_is_named(cell):
    found = results_log.read(log(log_row("83e6814"), log_row("123456e+1234567"), log_row(cell)))
    assert len(found.rows) == 3
    assert [(loss.line, cell in str(loss)) for loss in found.losses] == [(4, True)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("Title\na\tb\n1\t2\n", "known results log: a b"), ("Title\na;b\n1;2\n", "by tabs")],
)
def test_a_title_is_not_blamed_for_the_header(text, cause):
    with pytest.raises(Unreadable, match=cause):
        results_log.read(text)


@pytest.mark.parametrize("cell", ["70.5", "70,50", "7.05E+01", "７０．５"])
def test_a_score_is_read_in_a_spreadsheets_formats(cell):
    assert results_log.read(log(log_row("abc1234", cell))).rows[0].new_score == 70.5


def test_a_row_of_totals_is_no_round():
    rows, faults = results_log.read(log("Total\t\t\t140\t150\t\t\t\t\n"))
    assert (rows, [fault.line for fault in faults]) == ([], [2])
