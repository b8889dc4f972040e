import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillreview.formats import issues
from skillreview.method import triage

objects = st.fixed_dictionaries(
    {"symptom": st.sampled_from(["a", "b", "日期\u2028"])},
    optional={"id": st.sampled_from([1, "x", None]), "other": st.floats() | st.text()},
)
lines = st.builds(
    lambda fields, compact: json.dumps(
        fields, ensure_ascii=False, separators=(",", ":") if compact else None
    ),
    objects,
    st.booleans(),
)


@given(
    st.lists(lines | st.sampled_from(["", '{"cut', "[1]", "# note"]), min_size=1, max_size=6),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "\ufeff"]),
    st.data(),
)
def test_an_edit_changes_one_line_and_no_id(written, end, mark, data):
    text = mark + end.join(written)
    found = issues.read(text, "f")
    keys = [line.key for line in found.lines]
    assert len(set(keys)) == len(keys) == sum(line.endswith("}") for line in written)
    for line in data.draw(st.permutations(found.lines)):
        edited = issues.edit(text, "f", {line.key: {"status": "fixed"}})
        changed = [
            n
            for n, (old, new) in enumerate(
                zip(text.split("\n"), edited.split("\n"), strict=True), 1
            )
            if old != new
        ]
        after = issues.read(edited, "f").lines
        assert (changed, [each.key for each in after]) == ([line.number], keys)
        assert (
            after[keys.index(line.key)].fields.items()
            >= {k: v for k, v in line.fields.items() if k != "id"}.items()
        )
        assert edited.count("\r\n") == text.count("\r\n")
        text = edited


def test_a_new_issue_goes_on_a_line_of_its_own_in_the_files_style():
    text = '{"symptom":"a"}\r\n{"symptom":"cut'
    assert (
        issues.edit(text, "f", {"i1": {"symptom": "新", "id": "i1"}})
        == text + '\r\n{"symptom":"新","id":"i1"}\r\n'
    )


@pytest.mark.parametrize(
    ("first", "second", "recurs"),
    [
        (
            "Unparsed dates are dropped without a count",
            "It drops unparsed dates and gives no count",
            True,
        ),
        ("新供应商的日期被读成了四月三日", "供应商日期读成四月三日", True),
        ("退款被加到了总额里", "周一的销售算进了上周", False),
        ("Refunds are added, not subtracted", "Headers are not added", False),
        ("", "", False),
    ],
)
def test_recurrence(first, second, recurs):
    assert triage.groups([first, second]) == [0, 0 if recurs else 1]
