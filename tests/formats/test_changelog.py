import re
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillreview.formats.changelog import add_notes, versions
from skillreview.formats.versions import Version

DAY, NEXT = date(2027, 1, 2), Version(1, 2, 4)

# A changelog, with what a release adds to it between « and ».
STYLES = [
    "# Changelog\n\n«## [1.2.4] - 2027-01-02\n\n### Changed\n- Note\n\n»## [1.2.3] - 2026-07-12\n\n### Added\n- a\n",
    "«## 1.2.4\n* Note\n\n»## 1.2.3\n* a\n",
    "«## v1.2.4 (2027-01-02)\n\n- Note\n\n»## v1.2.3 (2026-07-12)\n\n- a",
    "# 日志\n\n«## v1.2.4 — 2027/01/02\n\n### 变更\n\n- Note\n\n»## v1.2.3 — 2026/07/12：标题\n\n### 修复\n\n- a\n",
    "«## 版本 1.2.4（2027年1月2日）\n- Note\n\n»## 版本 1.2.3（2026年7月12日）\n- a\n",
    "## [Unreleased]\n\n- soon\n\n«## [1.2.4]\n\n- Note\n\n»## [1.2.3]\n\n- a\n\n[1.2.3]: https://example.invalid\n",
    "## Unreleased\n\n- soon\n«\n## [1.2.4] - 2027-01-02\n\n- Note\n»\n[Unreleased]: https://example.invalid\n",
    "«## [1.2.4] (2027-01-02)\n- Note\n\n»## [1.2.3](https://example.invalid/2020-01-01) (2026-07-12)\n- a\n",
    "```\n## 9.0.0\n```\n\n«## 1.2.4\n- Note\n\n»## 1.2.3\n- 2.0 is coming\n",
    "# Log\n\n«- **v1.2.4** (2027-01-02): Note\n»- **v1.2.3** (2026-07-12): a\n",
    "# Log\n\n«- 1.2.4 (2027-01-02): Note\n»- Fixed a thing\n",
    "| Version | Date | Change |\n|---|---|---|\n«| v1.2.4 | 2027-01-02 | Note |\n»| v1.2.3 | 2026-07-12 | a |\n",
    "| 日期 | 版本 | 内容 |\n|---|---|---|\n«| 2027-01-02 | 1.2.4 | Note |\n»| 2026-07-12 | 1.2.3 | a |\n",
    "«## 1.2.4 - 2 Jan 2027\n- Note\n\n»## 1.2.3 - 12 Jun 2026\n- a\n",
    "«## 1.2.4 (January 2, 2027)\n- Note\n\n»## 1.2.3 (June 12th, 2026)\n- a\n",
    "«## 1.2.4 - 02/01/2027\n- Note\n\n»## 1.2.3 - 25/06/2026\n- a\n",
    "«## 1.2.4 - 01/02/2027\n- Note\n\n»## 1.2.3 - 06/25/2026\n- a\n",
    "«## 1.2.4 - 2027-01-02\n- Note\n\n»## 1.2.3 - 05/06/2026\n- a\n",
    "«## 1.2.4 - 2027-01-02\n- Note\n\n»## 1.2.3 - 06/06/2026\n- a\n",
    "«## [1.2.4] - 2027-01-02\n\n- Note\n\n»## 25.06.2026\n\n- a\n",
    "|Date|Version|Change|\n|-|-|-|\n«| 02.01.2027 | 1.2.4 | Note |\n»| 25.06.2026 | 1.2.3 | a |\n",
    "«|  | 1.2.4 | Note |\n»|| 1.2.3 | a |\n",
    "«## [1.2.4] - 2027-01-02\n\n- Note\n\n»## 2026.07.12\n\n- a\n",
]


def sides(marked):
    head, _, rest = marked.partition("«")
    added, _, tail = rest.partition("»")
    return head + tail, head + added + tail


@pytest.mark.parametrize("marked", STYLES)
@pytest.mark.parametrize(("bom", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_release_follows_the_files_own_style(marked, bom, line_end):
    before, after = sides(bom + marked.replace("\n", line_end))
    assert add_notes(before, NEXT, ["Note"], DAY) == after
    assert versions(after)[0] == NEXT


@pytest.mark.parametrize(
    "marked",
    [
        "«## Unreleased\n- Note\n\n»## v1.2.3\n- a\n",
        "## [Unreleased]\n«\n- Note\n»\n## [1.2.3]\n",
        "## Unreleased\n\n### Changed\n- a\n  wrapped\n«- Note\n»\n### Fixed\n- b\n",
        "## 未发布\n\n### Fixed\n- b\n«\n### Changed\n- Note\n»\n---\n\n## 1.0\n",
        "## [Unreleased]\n«\n### Changed\n\n- Note\n»\n## [1.2.3]\n\n### Changed\n\n- a\n",
        "## Unreleased\n- a«\n- Note»",
    ],
)
def test_a_note_with_no_release_goes_under_unreleased(marked):
    before, after = sides(marked)
    assert add_notes(before, None, ["Note"], DAY) == after


lines = st.sampled_from(
    [line for style in STYLES for line in sides(style)[0].split("\n")]
) | st.text("#|-*[]` 1.v\r", max_size=12)


@given(st.lists(lines), st.sampled_from([None, NEXT, Version(1, 2, 3)]), st.text(max_size=30))
def test_no_line_is_ever_lost_and_a_note_cannot_add_a_version(old_lines, version, note):
    before = "\n".join(old_lines)
    after = add_notes(before, version, [f"MARK{note}\n## 7.7.7"], DAY)
    remaining = iter(line.rstrip("\r") for line in after.split("\n"))
    assert all(line.rstrip("\r") in remaining for line in old_lines if line.strip())
    assert after.count("MARK") == 1 + note.count("MARK")
    assert Version(7, 7, 7) not in versions(after)


OWN = '- Reverted "A": no (by Rae, round r0123456789a)'


@pytest.mark.parametrize(
    "marked",
    [
        f"## [Unreleased]\n«\n## [1.2.4] - 2027-01-02\n»\n### Changed\n\n{OWN}\n«- Note\n»",
        f"## Unreleased\n«\n## v1.2.4\n»{OWN}\n«- Note\n»\n## v1.2.3\n- a\n",
        f"## Unreleased\n‹{OWN}\n›- soon\n\n«## v1.2.4\n{OWN}\n- Note\n\n»## v1.2.3\n- a\n",
        f"## Unreleased\n\n### Fixed\n- b\n‹\n### Changed\n{OWN}\n›\n«## 1.2.4\n{OWN}\n- Note\n\n»## 1.2.3\n- a\n",
        f"# Unreleased\n- soon\n\n«## 1.2.4\n- Note\n\n»## 1.2.3\n{OWN}\n",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_release_takes_along_our_unreleased_notes(marked, line_end):
    """What it removes is between ‹ and ›."""
    marked = marked.replace("\n", line_end)
    before, after = re.sub("«[^»]*»|[‹›]", "", marked), re.sub("‹[^›]*›|[«»]", "", marked)
    assert add_notes(before, NEXT, ["Note"], DAY) == after


@pytest.mark.parametrize(
    "marked",
    [
        "«## 1.2.4\n### Fixed\n- Note\n\n»## 1.2.3\n### Changed\n- a\n",
        "«## 1.2.4\n### 修复\n- Note\n\n»## 1.2.3\n### 新增\n- a\n",
        "«## 1.2.4\n### Bug Fixes\n- Note\n\n»## 1.2.3\n### Bug Fixes\n- a\n",
        "## 1.2.4\n### Fixed\n- a\n«- Note\n»\n### Changed\n- b\n",
        "«## 1.2.4\n- Note\n\n»## 1.2.3\n- a\n",
    ],
)
def test_a_fix_goes_under_the_files_heading_for_fixes(marked):
    before, after = sides(marked)
    assert add_notes(before, NEXT, ["Note"], DAY, "Fixed") == after


def test_notes_that_are_taken_along_keep_their_own_kind():
    before = f"## Unreleased\n- soon\n{OWN}\n\n## 1.2.3\n### Fixed\n- a\n"
    assert f"### Changed\n{OWN}\n\n### Fixed\n- Note\n" in add_notes(
        before, NEXT, ["Note"], DAY, "Fixed"
    )
