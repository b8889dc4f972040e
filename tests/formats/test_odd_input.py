"""Input that nobody means to write, on which a parser must neither crash nor stall."""

import json

import pytest

from skillreview.formats import (
    case_edits,
    cases,
    hypothesis,
    issues,
    meta,
    record,
    results_log,
    versions,
)
from skillreview.messages import Unreadable
from tests.formats.test_as_saved import RECORD


def test_half_a_surrogate_pair_survives_an_edit():
    text = '["\\ude15"]'
    edited = case_edits.amend(text, cases.read(text, "f")[0], {"fixture": "a"})
    assert json.loads(edited.encode()) == [{"prompt": "\ude15", "fixture": "a"}]


def test_half_a_surrogate_pair_never_reaches_the_database():
    assert meta.read('{"version": "\\ude15"}').version_text == "\ufffd"
    assert hypothesis.read('{"\\ude15": "a"}') == {"\ufffd": "a"}
    assert record.read(json.dumps(RECORD | {"edit": "😀"})).edit == "😀"
    with pytest.raises(Unreadable, match="not UTF-8"):
        record.read(json.dumps(RECORD | {"edit": "\ude15"}))


def test_a_case_is_not_added_to_a_file_with_no_list_for_it():
    with pytest.raises(Unreadable, match="list of cases"):
        case_edits.add('{"should_trigger": []}', "a", {"prompt": "p"})


def test_a_line_of_unusual_spaces_is_no_issue():
    assert issues.read("\f\n\u3000\r\n", "f") == ([], [])


def test_a_result_gets_its_own_line_after_half_a_line_end():
    row = {"eval_id": "b", "pass": "0", "eval_type": "regression"}
    text = results_log.append("eval_id\tpass\r\na\t1\r", [row])
    assert [row.case for row in results_log.read(text).rows] == ["a", "b"]


def test_many_blank_lines_do_not_stall_an_edit():
    text = "\n" * 1_000_000
    assert issues.edit(text, "f", {"a": {"id": "a"}}).endswith('\n{"id": "a"}\n')


def test_a_repeated_key_does_not_pass_for_indentation():
    edited = meta.update('{"a":\n[],"a":5}', {"b": [1], "c": 2})
    assert edited == '{"a":\n[],"a":5,"b":[1],"c":2}'


def test_a_long_run_of_spaces_does_not_stall_the_search_for_a_version():
    text = "---\nmetadata: {version: 1.2" + " " * 1_000_000 + "x}\n---\n"
    assert versions.read_version(text) is None


def test_endless_version_lines_do_not_stall_an_edit():
    text = "---\n" + "version: 1.0.0\n" * 130_000 + "---\n"
    edited = versions.write_version(text, versions.Version(2, 0, 0))
    assert versions.read_version(edited) == versions.Version(2, 0, 0)
    assert versions.without_version(edited) == versions.without_version(text)


def test_an_endless_command_is_that_cases_fault():
    (case,) = cases.read(json.dumps([{"command": "x" * 2_000_000}]), "f")
    assert str(case.fault) == "A command is longer than 20,000 characters."
