"""What someone with one skill and no history is told."""

import re

from tests.support import SKILL, Repo, skill_text
from tests.web.conftest import Site


def test_trends_with_no_history_say_once_how_to_get_some(site):
    page = site.text("trends/")
    assert '/library/">What to fix next' in page
    assert "Skills by dimension" in page
    assert "falls in this range" not in page


def test_the_only_skill_is_chosen_for_a_new_issue(site):
    page = site.text("issues/new/")
    assert re.search(r'id="skill"[^>]* value="skills/[^"]*dates"', page)
    assert re.search(r'id="symptom"[^>]* autofocus', page)


def test_a_skill_at_the_root_goes_by_its_name(site, tmp_path, run):
    root = Repo.create(tmp_path / "root")
    root.commit("Add", {"SKILL.md": skill_text()})
    pages = Site(site.client, root)
    assert re.search(r'id="skill"[^>]* value="dates"', pages.text("issues/new/", skill="."))
    assert run("scan", root, as_json=False).text.splitlines()[1].endswith("  dates")


def test_scan_lists_first_what_to_fix_first(repo, run):
    _, skill, finding, *_ = run("scan", repo, as_json=False).text.splitlines()
    assert re.search(r"\d  (\D+) -", skill)[1] in finding


def test_the_list_of_problems_says_how_to_empty_it(site, repo):
    repo.commit("Break", {SKILL: b"\xff\xfe\xfa"})
    site.work()
    assert "/settings/#excludes" in site.text("library/problems/")


def test_the_notice_of_an_unmerged_branch_counts_only_what_waits(site, repo):
    key = site.key(repo.round(3))
    waiting = {"is_merged": False, "count": 1, "rounds": [key], "issue_files": []}
    site.repository.update(review=waiting)
    page = site.text()
    assert "into main to publish" in page
    assert "Decisions: 1" in page
    assert "Issue files" not in page
