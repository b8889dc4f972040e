import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillreview.formats.versions import (
    Version,
    read_version,
    with_version_of,
    without_version,
    write_version,
)

SPELLINGS = [
    "version: @",
    "version: v@",
    'version: "@"  # pinned',
    "'version' : '@'",
    "metadata:\n  author: a\n  version: @",
    "metadata:\n\n    # note\n    version: '@'",
    'metadata: {author: a, "version": "@"}',
    "version: @\nmetadata:\n  version: v@",
]
DECOYS = [
    "description: a: b",
    "license: |\n  version: 9.9.9\n  ---",
    "requires:\n  version: 9.9.9",
    "min-version: 9.9.9",
    "标题: 中文",
]
versions = st.builds(Version, *[st.integers(0, 120)] * 3, st.sampled_from(["", "-rc.1"]))


@st.composite
def templates(draw):
    fields = draw(
        st.permutations([draw(st.sampled_from(SPELLINGS)), *draw(st.sets(st.sampled_from(DECOYS)))])
    )
    text = (
        draw(st.sampled_from(["", "\ufeff"]))
        + "---\n"
        + "\n".join(fields)
        + "\n---\nversion: 9.9.9\n"
    )
    return text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


@given(templates(), versions, versions)
def test_a_bump_changes_every_copy_and_nothing_else(template, old, new):
    before, after = template.replace("@", str(old)), template.replace("@", str(new))
    assert read_version(before) == old
    assert write_version(before, new) == after
    assert with_version_of(before, after) == after
    assert without_version(before) == without_version(after)


@pytest.mark.parametrize(
    "fields",
    ["version: 1.0\nname: a\n", "name: a\nversion: 1.0\n", "name: a\nmetadata:\n  version: 1.0\n"],
)
def test_a_version_can_be_taken_out_and_put_back(fields):
    text = f"---\n{fields}---\nBody\n"
    assert without_version(text) == "---\nname: a\n---\nBody\n"
    assert with_version_of(without_version(text), text) == text


@pytest.mark.parametrize(
    "fields",
    [
        "metadata:\n  tool:\n    version: 1.0",
        "metadata: {tool: {version: 1.0}}",
        "version: 2026-01-05",
    ],
)
def test_other_things_versions_are_not_the_skills(fields):
    assert read_version(f"---\n{fields}\n---\n") is None


@pytest.mark.parametrize(
    ("text", "step", "expected"),
    [
        ("1.9", "patch", "1.9.1"),
        ("v1.9.3", "minor", "1.10.0"),
        ("2", "major", "3.0.0"),
        ("1.2.0-beta.1", "patch", "1.2.0"),
        ("1.0.0-zh", "patch", "1.0.1-zh"),
    ],
)
def test_steps(text, step, expected):
    assert str(Version.parse(text).bumped(step)) == expected
