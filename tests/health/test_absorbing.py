import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillreview.decisions.weaving import woven
from tests.support import SKILL, skill_of


def test_many_sections_do_not_stall_a_merge(repo, run):
    shared = "".join(f"## Part {number}\n\nText\n\n" for number in range(10_000))
    repo.commit(
        "more",
        {
            SKILL: skill_of("dates", shared + "## Always\n\nAsk."),
            "skills/times/SKILL.md": skill_of("times", shared + "## Never\n\nAsk."),
        },
    )
    take, _ = run("retire", repo, "times", "--into", "dates").ok()["rounds"]
    run("keep", repo, take["id"], "--acknowledge").ok()
    assert repo.read(SKILL) == skill_of("dates", shared + "## Always\n\nAsk.\n\n## Never\n\nAsk.")


@pytest.mark.parametrize(
    ("ours", "theirs", "merged"),
    [
        (
            "# A\n\nIntro\n\n## Steps\n\n- a\n- c\n\n## End\n\nz\n",
            "# B\n\nIntro\nMore\n\n## Steps\n\n- a\n- b\n- c\n",
            "# A\n\nIntro\nMore\n\n## Steps\n\n- a\n- b\n- c\n\n## End\n\nz\n",
        ),
        (
            "## Run\n\n```sh\na\n```\n",
            "## Run\n\n```py\nb\n```\n",
            "## Run\n\n```sh\na\n```\n\n```py\nb\n```\n",
        ),
        (
            "## T\n\n| a |\n|---|\n| 1 |",
            "## T\n\n| b |\n|---|\n| 2 |",
            "## T\n\n| a |\n|---|\n| 1 |\n\n| b |\n|---|\n| 2 |\n",
        ),
        ("# A\n\nOne\n", "# B\n\nTwo\n", "# A\n\nOne\n\n## B\n\nTwo\n"),
        ("## S\na\nb", "## S\nb\na\n", "## S\na\nb"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_near_copy_adds_its_lines_and_no_second_heading(ours, theirs, merged, line_end):
    assert woven(ours.replace("\n", line_end), theirs) == merged.replace("\n", line_end)


LINES = ["# T", "## A", "## B", "- a", "- b", "c", "", "```", "| x |", "|---|"]
texts = st.lists(st.sampled_from(LINES)).map("\n".join)


@given(texts, texts)
def test_weaving_loses_no_line_of_either(ours, theirs):
    merged = woven(ours, theirs).split("\n")
    remaining = iter(merged)
    assert all(line in remaining for line in ours.split("\n") if line)
    assert set(theirs.split("\n")) - {"# T", ""} <= set(merged)
    assert woven(ours, ours) == ours


@pytest.mark.parametrize(("theirs", "is_added"), [("a\nc", False), ("c\na", True), ("a\nd", True)])
def test_a_code_block_is_added_only_if_it_brings_something(theirs, is_added):
    ours, other = (f"# T\n\n## Run\n\n```\n{code}\n```\n" for code in ("a\nb\nc", theirs))
    assert (woven(ours, other) != ours) == is_added
