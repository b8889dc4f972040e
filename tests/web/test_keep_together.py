import re
from html import unescape

import pytest

from skillreview.jobs.grading import grade_due
from tests.support import (
    CHANGELOG,
    EVALS,
    SKILL,
    evals,
    holds_step,
    log,
    log_row,
    skill_text,
    wants_step,
)


def ticks(page):
    return [(is_ticked, bool(obstacle)) for _, is_ticked, obstacle in page.context["offered"]]


def test_the_inboxs_ticks_are_kept_together_and_the_reason_goes_where_it_is_needed(site, repo):
    commits = [repo.round(step) for step in (2, 8, 14)]
    repo.write({"results.tsv": log(log_row(commits[1][:7], "3-0 worse"))})
    keys = list(map(site.key, commits))
    warning = site.text(f"rounds/{keys[0]}/").partition("1 round whose advice is to revert")
    assert keys[1] in warning[2].partition("</p>")[0]
    page = site.client.get(site.post("keep-selected/", round=keys[:2]).url)
    assert ticks(page) == [(True, False), (True, False), (False, False)]
    assert [round.key for round in page.context["riding"]] == keys[2:]
    assert "the advice is to revert: <b>edit 8</b>" in page.text
    assert "“edit 8” is to revert it" in site.post("decide/", round=keys[:2], verdict="keep").text
    site.land("decide/", round=keys[:2], verdict="keep", reason="Needed")
    assert "- edit 2 (kept" in repo.read(CHANGELOG)
    assert "- edit 8: Needed (kept" in repo.read(CHANGELOG)
    assert site.post("keep-selected/").status_code == 409


def test_rounds_that_cannot_be_kept_start_unticked_and_say_why(site, repo):
    repo.commit("cases", {EVALS: evals(holds_step(8), holds_step(14))})
    keys = [site.key(repo.round(step)) for step in (2, 8, 14)]
    assert "gate blocks" in site.land("decide/", round=keys[1], verdict="keep", reason="r")
    assert "gate blocks" in site.land("decide/", round=keys[2], verdict="keep", reason="r")
    page = site.get(f"{site.skill}release/")
    assert ticks(page) == [(True, False), (False, True), (False, True)]
    assert 'data-key="a" disabled' not in page.text
    for text in (page.text, site.text(f"rounds/{keys[0]}/")):
        assert text.count("with this later edit that the gate blocks") == 2
    insisted = site.get(f"{site.skill}release/", round=keys, seen_at="now")
    assert [round.key for round in insisted.context["obstacles"]] == keys[1:]
    assert 'data-key="a" disabled' in insisted.text


def test_ticks_across_skills_are_kept_one_skill_after_another(site, repo):
    files = {name: f"skills/{name}/SKILL.md" for name in ("times", "zones")}
    repo.commit("more", {path: skill_text(name) for name, path in files.items()})
    commits = [repo.round(2), *(repo.round(3, name, path) for name, path in files.items())]
    keys = list(map(site.key, commits))
    first = site.client.get(site.post("keep-selected/", round=keys).url)
    assert (first.context["skill"].name, first.context["skills_left"]) == ("dates", 2)
    second = site.land(f"decide/?{first.context['queue']}", round=keys[0], verdict="keep")
    assert "Keep rounds of times together" in second
    assert "1 more skill follows" in second
    assert site.client.get(first.context["skip_url"]).context["skill"].name == "times"
    assert repo.subjects_since(commits[-1]) == ["Release dates 1.0.1"]
    opened = site.get(f"rounds/{keys[1]}/?{first.context['way_back']}")
    assert "Back to the selected rounds" in opened.text
    third = site.land(f"decide/?{opened.context['filters'].query}", round=keys[1], verdict="revert")
    assert "Keep rounds of zones together" in third


def test_a_reverted_break_warns_no_more(site, repo):
    repo.commit("cases", {EVALS: evals(holds_step(8))})
    _, broken, last = (site.key(repo.round(step)) for step in (2, 8, 14))
    assert "not kept broke these cases: step-8" in site.land("decide/", round=last, verdict="keep")
    grade_due(site.repository)
    site.land("decide/", round=broken, verdict="revert")
    assert "not kept broke" not in site.text(f"{site.skill}release/")
    assert "Bring its edit back" in site.text(f"rounds/{broken}/")
    assert "Kept “edit 14”" in site.land("decide/", round=last, verdict="keep")


def test_a_dismissed_break_warns_until_it_has_been_released(site, repo):
    repo.commit("cases", {EVALS: evals(holds_step(8))})
    first, broken, third, last = (site.key(repo.round(step)) for step in (2, 8, 14, 18))
    assert "gate blocks" in site.land("decide/", round=broken, verdict="keep")
    assert "stays in the skill" in site.land("dismiss/", round=broken, action="dismiss")
    assert "with this later edit that the gate blocks" in site.text(f"rounds/{first}/")
    site.post("dismiss/", round=first, action="dismiss")
    assert "not kept broke these cases: step-8" in site.land("decide/", round=third, verdict="keep")
    site.land("decide/", round=third, verdict="keep", acknowledged="*")
    assert "Kept “edit 18”" in site.land("decide/", round=last, verdict="keep")
    assert f"rounds/{broken}/" in site.text().partition("never reverted")[2]
    assert site.text(view="history").count("Dismissed while blocked") == 1


def test_a_revert_with_no_reason_gives_the_one_that_is_known(site, repo):
    repo.commit("cases", {EVALS: evals(holds_step(8))})
    commits = [repo.round(step) for step in (2, 8, 14)]
    repo.write({"results.tsv": log(log_row(commits[0][:7], "3-0 worse"))})
    keys = list(map(site.key, commits))
    site.land("decide/", round=keys[1], verdict="keep")  # which runs its cases
    site.land("decide/", round=keys, verdict="revert")
    for note in (
        '2": 3 of 3 votes found it worse',
        '8": it broke case step-8',
        '14": no reason given',
    ):
        assert note in repo.read(CHANGELOG)


def test_undoing_a_dismissal_returns_to_the_selection(site, repo):
    first, _, last = (site.key(repo.round(step)) for step in (2, 8, 14))
    page = site.client.get(
        site.post(f"dismiss/?queued={first}+{last}", round=first, action="dismiss").url
    )
    assert f'queued={last}"' in page.text.partition('class="toasts"')[2]
    undone = site.post(f"dismiss/?queued={last}", action="undo-dismissal")
    assert ticks(site.client.get(undone.url)) == [(True, False), (False, False), (True, False)]


def test_a_tick_for_a_later_blocked_edit_goes_on_record(site, repo):
    repo.commit("cases", {EVALS: evals(holds_step(8))})
    first, broken = (site.key(repo.round(step)) for step in (2, 8))
    grade_due(site.repository)
    site.land("decide/", round=first, verdict="keep", acknowledged=broken)
    (ticked,) = repo.record({"id": first})["decisions"][0]["acknowledged"]
    assert ticked["rule"] == "later" and broken in ticked["text"]


def test_a_break_needs_one_tick_and_is_in_the_changelog(site, repo):
    repo.commit("cases", {EVALS: evals(holds_step(8))})
    first, broken, *rest = (site.key(repo.round(step)) for step in (2, 8, 14, 18))
    grade_due(site.repository)
    page = site.text(f"{site.skill}release/")
    (tick,) = re.findall(r'name="acknowledged" value="(\w+)"', page)
    assert "Known to fail: case step-8" in page
    assert f"rounds/{broken}/" in page.partition("revert it first:")[2].partition("</label>")[0]
    site.land("decide/", round=[first, *rest], verdict="keep", acknowledged=tick)
    assert repo.read(CHANGELOG).count("- Known to fail: case step-8, broken by an edit") == 1


@pytest.mark.parametrize("is_mended", [False, True])
def test_a_later_break_counts_until_it_is_mended(site, repo, is_mended):
    repo.commit("cases", {EVALS: evals(holds_step(8))})
    first, _ = (site.key(repo.round(step)) for step in (2, 8))
    if is_mended:
        site.key(repo.commit("mend", {SKILL: repo.read(SKILL) + "Step 8 does it again.\n"}))
    grade_due(site.repository)
    assert ("later edit that the gate blocks" in site.text(f"rounds/{first}/")) != is_mended
    site.land("decide/", round=first, verdict="keep")
    assert ("Known to fail" in repo.read(CHANGELOG)) != is_mended


def test_a_selection_ends_at_the_inbox_and_not_on_an_unread_round(site, repo):
    first, _ = (site.key(repo.round(step)) for step in (2, 8))
    page = site.client.get(site.post("keep-selected/", round=first).url).text
    action = re.search(r'id="decision" method="post" action="/r/[^/]+/([^"]+)', page)[1]
    assert "1 round needs you" in site.land(unescape(action), round=first, verdict="keep")


def test_the_inbox_can_list_only_what_is_blocked(site, repo):
    repo.commit("cases", {EVALS: evals(holds_step(8))})
    _, broken = (site.key(repo.round(step)) for step in (2, 8))
    grade_due(site.repository)
    assert [round.key for round in site.get(advice="blocked").context["listed"]] == [broken]


def test_a_break_beneath_any_of_those_kept_together_needs_its_tick(site, repo):
    repo.round(2)
    repo.commit("cases", {EVALS: evals(holds_step(8))})
    repo.round(8)
    first = repo.round(14)
    repo.commit("more cases", {EVALS: evals(holds_step(8), holds_step(1))})
    keys = list(map(site.key, (first, repo.round(18))))
    assert "not kept broke these cases: step-8" in site.land("decide/", round=keys, verdict="keep")


def test_so_does_one_that_is_mended_among_them_and_broken_again(site, repo):
    repo.commit("cases", {EVALS: evals(holds_step(8))})
    repo.round(8)
    first, text = repo.round(14), repo.read(SKILL)
    mend = repo.commit("mend", {SKILL: text + "Step 8 does it again.\n"})
    repo.commit("break", {SKILL: text + "Step 8 is gone.\n"})
    keys = list(map(site.key, (first, mend)))
    assert "not kept broke these cases: step-8" in site.land("decide/", round=keys, verdict="keep")


def test_a_case_that_was_brought_up_to_date_is_not_known_to_fail(site, repo):
    repo.commit("cases", {EVALS: evals(holds_step(8))})
    first, _ = (site.key(repo.round(step)) for step in (2, 8))
    repo.commit("update", {EVALS: evals(wants_step(8))})
    site.work()
    grade_due(site.repository)
    assert "Kept" in site.land("decide/", round=first, verdict="keep")
    assert "Known to fail" not in repo.read(CHANGELOG)


def test_a_lesser_break_shows_in_lists_and_in_the_changelog(site, repo):
    repo.commit("cases", {EVALS: evals(holds_step(8, risk="medium"))})
    keys = [site.key(repo.round(step)) for step in (2, 8)]
    grade_due(site.repository)
    for path in ("", f"{site.skill}release/"):
        assert site.text(path).count("Breaks 1 case") == 1
    site.land("decide/", round=keys, verdict="keep")
    assert "- Known to fail: case step-8\n" in repo.read(CHANGELOG)
    site.land("decide/", round=site.key(repo.round(14)), verdict="keep")
    assert repo.read(CHANGELOG).count("- Known to fail: case step-8\n") == 2


@pytest.mark.parametrize("is_dismissed", [False, True])
def test_an_earlier_edit_that_is_released_unkept_is_named(site, repo, is_dismissed):
    commits = [repo.round(step) for step in (2, 8, 14)]
    repo.write({"results.tsv": log(log_row(commits[0][:7], "3-0 worse"))})
    bad, unread, last = map(site.key, commits)
    if is_dismissed:
        back = site.post("dismiss/", round=bad, action="dismiss")
        assert "stays in the skill" in site.client.get(back.url).text
    said = site.text(f"rounds/{last}/").partition('id="consequences"')[2].partition("</p>")[0]
    unwanted, waiting = said.split("1 earlier edit that awaits review")
    assert (bad in unwanted, unread in waiting) == (True, True)
    assert "whose advice is to revert" in site.text(f"{site.skill}release/", round=last)


def test_a_dismissed_edit_is_named_until_it_has_been_released(site, repo):
    dismissed, second, third = (site.key(repo.round(step)) for step in (2, 8, 14))
    site.post("dismiss/", round=dismissed, action="dismiss")
    for path in (f"rounds/{second}/", f"{site.skill}release/"):
        assert dismissed in site.text(path).partition("1 dismissed edit:")[2].partition("<br>")[0]
    site.land("decide/", round=second, verdict="keep")
    assert "dismissed edit" not in site.text(f"rounds/{third}/")
