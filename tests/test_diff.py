import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillreview.diff import lines
from skillreview.diff.combining import combined
from skillreview.vcs.merge import merge_lines
from skillreview.web import diff_html

texts = st.lists(
    st.sampled_from(
        ["a b", "a c", "可以跳过", "禁止跳过", "", "x\u2028y\r", "=======", "<<<<<<< a"]
    )
).map("\n".join)


def marked(old, new):
    (row,) = lines.compare(old, new)
    return [[span.text for span in line.spans if span.changed] for line in (row.old, row.new)]


def test_chinese_is_marked_by_character_and_english_by_word():
    assert marked("可以跳过", "禁止跳过") == [["可以"], ["禁止"]]
    assert marked("You may skip it", "You must skip it") == [["may"], ["must"]]


def test_one_word_is_found_in_a_very_long_line():
    line = " ".join(f"word{n % 50}" for n in range(4000))
    assert marked(f"{line} may {line}", f"{line} must {line}") == [["may"], ["must"]]


def test_lines_pair_by_similarity_and_not_by_position():
    rows = lines.compare("check the file first\n", "全新的一行\ncheck the folder first\n")
    assert [(row.old and row.old.number, row.new.number) for row in rows] == [(None, 1), (1, 2)]


def test_what_cannot_be_seen_is_named():
    html = diff_html.rows(lines.compare("a b\nc d\ne f\n", "a \u200bb\nc d\r\ne f"))
    assert all(name in html for name in ("U+200B", ">CR<", "no line end"))


@given(texts, texts)
def test_both_texts_can_be_read_back_from_the_rows(old, new):
    rows = lines.compare(old, new)
    for side, text in (("old", old), ("new", new)):
        found = [line for row in rows if (line := getattr(row, side))]
        assert "".join(span.text for line in found for span in line.spans) == text
        assert [line.number for line in found] == list(range(1, len(found) + 1))
    folded = lines.compare(old, new, whole=False)
    assert sum(getattr(item, "lines", 1) for item in folded) == len(rows)
    assert [row for row in folded if getattr(row, "changed", False)] == [
        r for r in rows if r.changed
    ]


@given(texts, st.sampled_from(["", "\n"]))
def test_a_conflicts_sides_are_exact_even_where_the_file_holds_markers(shared, ending):
    ours, base, theirs = (
        f"{shared}\n{word}{ending}".encode() for word in ("ours", "base", "theirs")
    )
    parts = merge_lines(ours, base, theirs)
    for index, text in enumerate((ours, base, theirs)):
        assert b"".join(part if isinstance(part, bytes) else part[index] for part in parts) == text


def test_three_lines_stay_around_a_change_with_their_numbers():
    old = "".join(f"{number}\n" for number in range(1, 31))
    rows = lines.compare(old, old.replace("\n10\n", "\n").replace("20\n", "20\nnew\n"), whole=False)
    shown = [getattr(row, "lines", None) or tuple(s and s.number for s in row[:2]) for row in rows]
    assert shown == [
        *(6, (7, 7), (8, 8), (9, 9), (10, None), (11, 10), (12, 11), (13, 12)),
        *(4, (18, 17), (19, 18), (20, 19), (None, 20), (21, 21), (22, 22), (23, 23), 7),
    ]


@pytest.mark.parametrize(
    ("base", "one", "other", "both"),
    [
        ("Retry 5 times.\n", "Retry.\n", "Retry 5 times.\nAsk.\n", "Retry.\nAsk.\n"),
        ("Wait 5 s, then stop", "Wait 9 s, then stop", "Wait 5 s, then ask", "Wait 9 s, then ask"),
        ("可以跳过这一步", "禁止跳过这一步", "可以跳过第三步", "禁止跳过第三步"),
        ("Give 10\n", "Give 5\n", "Give 20\n", None),
        ("", "Old rule\n", "New rule\n", None),
    ],
)
def test_edits_combine_only_where_they_do_not_touch(base, one, other, both):
    assert combined(base, one, other) == combined(base, other, one) == both


@given(texts, texts)
def test_an_edit_combined_with_none_is_itself(base, edited):
    assert combined(base, edited, base) == combined(base, base, edited) == edited
