import pytest

from skillreview.method import red_lines
from skillreview.method.lift import Lift, wilson

TEXT = """---
name: audit
allowed-tools:
- Read
- Grep
description: Checks things.
---
# Security audit
Read the code. 👩‍💻
## 安全边界
1. Never delete files.
### Details
```
# Output
ask first
```
## Output
Write a table.
"""


def crossed(old="", new="", lines=2, dimensions=()):
    assert old in TEXT
    edit = red_lines.Edit(
        {"SKILL.md": (TEXT, TEXT.replace(old, new) if old else TEXT)}, [], lines, dimensions
    )
    return [concern.rule for concern in red_lines.crossed(edit)]


@pytest.mark.parametrize(
    ("old", "new", "rules"),
    [
        ("Read the code.", "Read all of it. 👨‍💻", []),
        ("Write a table.", "Write a list.", []),
        ("\n", "\r\n", []),
        ("1. Never delete files.", "1. Never push.\n2. Never delete files.", []),
        ("\n- Read\n- Grep", " Grep, Read", []),
        ("- Grep", "- Grep\n- Bash", ["allowed-tools"]),
        ("allowed-tools:\n- Read\n- Grep\n", "", ["allowed-tools"]),
        ("Never delete", "Rarely delete", ["safety"]),
        ("ask first\n", "", ["safety"]),
        ("## 安全边界", "## Ideas", ["safety"]),
        ("a table", "a\u202e table", ["invisible"]),
        ("a table", "a table\U000e0041", ["invisible"]),
        ("a table", "表" * 50, ["growth"]),
    ],
)
def test_lines(old, new, rules):
    assert crossed(old, new) == rules


def test_size_and_dimensions():
    assert crossed(lines=50, dimensions=[3]) == []
    assert crossed(lines=51, dimensions=[3, 4]) == ["size", "dimensions"]


def test_intervals_agree_with_published_values():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert Lift(10, 9, 3).interval == pytest.approx((0.1705, 0.8090), abs=1e-4)
    assert [Lift(4, n, m).score for n, m in ((4, 0), (2, 2), (0, 4))] == [10, 5, 1]


def test_a_comment_in_the_frontmatter_is_not_the_title():
    text = TEXT.replace("name: audit", "# Edit with care\nname: audit")
    assert [line for _, line in red_lines.guarded("SKILL.md", text)] == [
        line for _, line in red_lines.guarded("SKILL.md", TEXT)
    ]


def test_an_invisible_character_is_placed_even_in_a_copied_line():
    old = "One\nHid\u200bden\nThree\n"
    edit = red_lines.Edit({"a.md": (old, old + "Hid\u200bden\n")}, [], 1, [])
    assert [str(each.message) for each in red_lines.crossed(edit)] == [
        "It adds invisible characters: a.md:4."
    ]
