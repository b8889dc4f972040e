import shutil

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from skillreview.jobs.round_scores import score_all
from skillreview.messages import BadInput
from skillreview.models.repository import FILE_LISTS
from tests.support import CHANGELOG, EVALS, META, SKILL, evals, holds_step, log, log_row, skill_text

NIGHT = "auto-optimize/night"


def listed(site, **query):
    site.work()
    return [round.subject for round in site.get(**query).context["listed"]]


def test_filters_and_search(site, repo):
    first = repo.round(3, "optimize dates: 闰年")
    repo.round(9, "100% sure")
    repo.write({"results.tsv": log(log_row(first[:7], "3-0 worse"))})
    for query in (
        {"q": "闰年"},
        {"q": first[:7]},
        {"advice": "revert"},
        {"source": "optimiser"},
        {"dimension": "3"},
    ):
        assert listed(site, **query) == ["optimize dates: 闰年"]
    assert listed(site, q="%") == listed(site, advice="none") == ["100% sure"]
    assert len(listed(site, q="DATES", view="nonsense", page="x")) == 2


def test_dismissing_writes_no_commit_and_can_be_undone(site, repo):
    keys = [site.key(repo.round(step)) for step in (3, 9, 15)]
    head = repo.head
    site.post("dismiss/", round=keys[:2], action="dismiss")
    assert (listed(site), listed(site, view="history")) == (["edit 15"], ["edit 9", "edit 3"])
    site.post("dismiss/", round=keys[0], action="restore")
    assert (listed(site), repo.head) == (["edit 3", "edit 15"], head)


def test_the_latest_dismissal_is_undone_as_a_whole(site, repo):
    keys = [site.key(repo.round(step)) for step in (3, 9, 15)]
    site.post("dismiss/", round=keys[0], action="dismiss")
    site.post("dismiss/", round=keys[1:], action="dismiss")
    assert "Undo the latest dismissal (2)" in site.text(view="history")
    site.post("dismiss/?view=history", action="undo-dismissal")
    assert (listed(site), listed(site, view="history")) == (["edit 9", "edit 15"], ["edit 3"])
    assert "Matching rounds: 1" in site.text(q="edit 15")


def test_a_deleted_skills_rounds_are_dismissed_at_once(site, repo):
    repo.commit("more", {"skills/times/SKILL.md": skill_text("times")})
    repo.round(3, "stays", "skills/times/SKILL.md")
    site.key(repo.round(3))
    dates, times = site.repository.skills.order_by("name")
    repo.commit("delete", {SKILL: None})
    site.work()
    assert site.text().count('name="gone"') == 1
    for skill in (dates, times):
        site.post("dismiss/", gone=skill.pk)
    assert listed(site) == ["stays"]


def test_dismiss_all_spares_other_filters_and_rounds_that_came_later(site, repo):
    repo.round(3, "one")
    site.key(repo.round(9, "two"))
    newest = site.get().context["newest_id"]
    site.key(repo.round(15, "one more"))
    site.post("dismiss/?q=one", action="dismiss-all", newest_id=newest)
    assert listed(site) == ["two", "one more"]


def test_pages_keep_their_size_and_number_of_queries(site, repo):
    def cost():
        key = site.key(repo.head)
        counts = []
        for path in ("", "library/", site.skill, site.skill + "?tab=history", f"rounds/{key}/"):
            with CaptureQueriesContext(connection) as queries:
                site.client.get(site.root + path)
            counts.append(len(queries))
        return counts

    repo.round(3)
    small = cost()
    paths = [f"more/s{number}/SKILL.md" for number in range(120)]
    repo.commit("Add", dict.fromkeys(paths, skill_text("s")))
    repo.commit("Edit", dict.fromkeys(paths, skill_text("s") + "x"))
    repo.round(9)
    assert cost() == small
    assert len(listed(site)) == len(site.get("library/").context["rows"]) == 50


def test_no_daily_page_loads_the_lists_that_name_every_file(site, repo):
    repo.commit("Cases", {EVALS: evals(holds_step(20))})
    paths = ("", "library/", "issues/", site.skill, f"rounds/{site.key(repo.round(3))}/", "status/")
    with CaptureQueriesContext(connection) as queries:
        assert {site.client.get(site.root + path).status_code for path in paths} == {200}
    assert [name for name in FILE_LISTS for query in queries if name in query["sql"]] == []


@pytest.mark.parametrize("main_moves", [False, True])
def test_a_decided_branch_is_offered_for_merging(site, repo, main_moves):
    repo.git("switch", "-qc", NIGHT)
    key = site.key(repo.round(3))
    repo.git("switch", "-q", "main")
    if main_moves:
        repo.commit("Meanwhile", {"README.md": "x"})
    assert "Merge into main" not in site.text()
    assert site.post("merge/", branch=NIGHT, tip=repo.git("rev-parse", NIGHT)).status_code == 409
    site.land("decide/", round=key, verdict="keep")
    assert "Merge into main" in site.text()
    page = site.land("merge/", branch=NIGHT, tip=repo.git("rev-parse", NIGHT))
    assert "Merge into main" not in page
    assert ("version: 1.0.1" in repo.read(SKILL), repo.status) == (True, "")
    assert len(repo.git("log", "-1", "--format=%P").split()) == 1 + main_moves


def test_decisions_on_both_branches_are_no_conflict(site, repo):
    repo.git("switch", "-qc", NIGHT)
    site.land("decide/", round=site.key(repo.round(3)), verdict="keep", step="minor")
    repo.git("switch", "-q", "main")
    site.land("decide/", round=site.key(repo.round(15)), verdict="keep")
    site.land("merge/", branch=NIGHT, tip=repo.git("rev-parse", NIGHT))
    text, changelog = repo.read(SKILL), repo.read(CHANGELOG)
    assert (text.count("improved"), repo.json(META)["version"], repo.status) == (2, "1.1.0", "")
    assert "version: 1.1.0" in text
    assert all(part in changelog for part in ("## [1.1.0]", "## [1.0.1]", "- edit 3", "- edit 15"))
    assert "<<<" not in changelog + text
    assert listed(site) == []


def test_a_merge_that_conflicts_writes_nothing(site, repo):
    repo.git("switch", "-qc", NIGHT)
    site.land("decide/", round=site.key(repo.round(3)), verdict="keep")
    repo.git("switch", "-q", "main")
    head = repo.commit("Rival", {SKILL: repo.edited(3, "Other.")})
    assert f"conflict in {SKILL}" in site.land(
        "merge/", branch=NIGHT, tip=repo.git("rev-parse", NIGHT)
    )
    assert (repo.head, repo.status) == (head, "")


def test_excluded_paths_leave_every_list(site, repo):
    repo.round(3)
    repo.commit("Add", {"templates/a/SKILL.md": b"\xff"})
    site.post("settings/", excludes="skills/dat*\r\ntemplates\r\n")
    assert listed(site) == []
    library = site.get("library/").context
    assert (library["rows"], library["problem_count"]) == ([], 0)
    site.post("settings/", excludes="")
    assert listed(site) == ["edit 3"]


def test_another_branch_can_be_chosen_or_opened(site, repo):
    repo.git("switch", "-qc", "next")
    repo.round(3)
    repo.round(9)
    assert listed(site) == []
    assert "Your checkout is on next" in site.text()
    site.post("settings/open-branch/", branch="next")
    assert listed(site) == ["next"]
    site.post("settings/", branch="next")
    assert listed(site) == ["edit 3", "edit 9"]


def test_a_repository_that_has_gone_says_so(site, repo):
    shutil.rmtree(repo.path)
    with pytest.raises(BadInput):
        site.work()
    assert "no git repository at" in site.text()


def test_adding_and_removing_a_repository(site, repo, clone, tmp_path):
    assert "not a git repository" in site.client.post("/add/", {"path": tmp_path}).text
    assert (
        "Reading clone-0" in site.client.post("/add/", {"path": clone(repo).path}, follow=True).text
    )
    site.post("settings/remove/")
    assert site.client.get(site.root).status_code == 404
    assert repo.read(SKILL) == skill_text()


def test_a_refresh_in_the_background_leaves_a_notice_for_the_next_page(site, repo):
    site.post("dismiss/", round=site.key(repo.round(3)))
    site.client.get(site.root, headers={"HX-Request": "true"})
    assert "Moved 1 round to History." in site.text()


def test_the_inbox_can_list_the_rounds_whose_score_fell(site, repo):
    repo.round(2)
    worse = site.key(
        repo.commit("vague", {SKILL: repo.read(SKILL).replace("Use when dates differ.", "")})
    )
    assert "still being scored: 2" in site.text(advice="fell")
    score_all(site.repository)
    assert site.text().count("Static score −") == 1
    assert [round.key for round in site.get(advice="fell").context["listed"]] == [worse]


def test_the_inbox_can_list_the_rounds_of_deleted_skills(site, repo):
    other = "skills/times/SKILL.md"
    repo.commit("add", {other: skill_text("times")})
    gone, _ = repo.round(2, path=other), repo.round(2)
    repo.commit("delete", {other: None})
    assert [site.key(gone)] == [round.key for round in site.get(advice="gone").context["listed"]]


def test_dismiss_all_spares_proposals(site, repo):
    repo.commit("add", {"skills/times/SKILL.md": skill_text("times")})
    site.key(repo.round(2))
    site.land(f"{site.skill}retire/")
    assert "Proposals stay" in site.land("dismiss/", action="dismiss-all", newest_id=10**9)
    assert [round.subject for round in site.get().context["listed"]] == ["Retire dates"]
