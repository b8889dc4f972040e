import pytest

from skillreview.reports.trends.facts import Scope
from skillreview.reports.trends.index import facts_of
from tests.support import CHANGELOG, SKILL, log, log_row


def reworded(repo, message="more"):
    return repo.commit(message, {SKILL: repo.read(SKILL).replace("improved", "better")})


def answer(site, key, choice, text=""):
    (question,) = site.get(f"rounds/{key}/conflict/").context["questions"]
    return {f"choice-{question['id']}": choice, f"text-{question['id']}": text}


def settle(site, key, choice, text="", **more):
    return site.land(f"rounds/{key}/conflict/", **answer(site, key, choice, text), **more)


def standing(site):
    return [each.stands for each in facts_of(site.repository, Scope()).rounds]


@pytest.mark.parametrize("is_kept", [False, True])
def test_a_round_that_the_choices_wipe_out_is_reverted_too(site, repo, states, clone, is_kept):
    first, later, _ = map(
        site.key, (repo.round(2), reworded(repo, "优化 dates: more"), repo.round(9))
    )
    if is_kept:
        site.land("decide/", round=later, verdict="keep")
    assert [round.key for round in site.get(f"rounds/{first}/conflict/").context["wiped"]] == [
        later
    ]
    assert "Reverted 2 rounds" in settle(site, first, "original")
    assert "Step 2 does its part." in repo.read(SKILL)
    assert f'- That also took out "more" (by Reviewer, round {later})' in repo.read(CHANGELOG)
    assert standing(site) == [False, False, True]
    expected = {"edit 2": "reverted", "优化 dates: more": "reverted", "edit 9": "review"}
    assert dict(states(repo)) == dict(states(clone(repo))) == expected


def test_undoing_that_revert_brings_both_back(site, repo, states):
    first, _ = map(site.key, (repo.round(2), reworded(repo)))
    settle(site, first, "original")
    repo.git("revert", "--no-edit", "HEAD~")
    assert dict(states(repo)) == {"edit 2": "review", "more": "review"}
    site.work()
    site.land("decide/", round=first, verdict="keep")
    assert '- The earlier revert of "edit 2" was undone in git' in repo.read(CHANGELOG)


def test_wiping_out_a_round_against_its_advice_needs_a_reason(site, repo):
    first, later = repo.round(2), reworded(repo)
    repo.write({"results.tsv": log(log_row(later[:7]))})
    key = site.key(first)
    refused = site.post(f"rounds/{key}/conflict/", **answer(site, key, "original"))
    assert refused.status_code == 409 and "This also reverts “more”" in refused.text
    assert "Reverted 2 rounds" in settle(site, key, "original", reason="Both are wrong")
    (decision,) = repo.record({"id": site.key(later)})["decisions"]
    assert decision["reason"] == 'It went with the revert of "edit 2": Both are wrong'


def overwrite_step_2(site, repo):
    """By the revert of a round that edited the next line."""
    beside = site.key(repo.round(3))
    site.key(repo.commit("three", {SKILL: repo.read(SKILL).replace("3 is improved", "3 is more")}))
    site.key(reworded(repo))
    settle(site, beside, "edited", "Step 2 does its part.\nStep 3 does its part.")


def test_rounds_with_nothing_left_to_keep_are_offered_for_dismissal(site, repo):
    lost, stays = (site.key(repo.round(step)) for step in (2, 15))
    repo.commit("own words", {SKILL: repo.read(SKILL).replace("15 is improved", "15 is done")})
    overwrite_step_2(site, repo)
    assert site.text().count("Nothing left to keep") == 1
    page = site.get(f"{site.skill}release/")
    assert [round.key for round in page.context["dead_ends"]] == [lost]
    back = site.post(f"dismiss/?{page.context['way_back']}", round=lost, action="dismiss")
    offered = [round.key for round, *_ in site.client.get(back.url).context["offered"]]
    assert (stays in offered, lost in offered) == (True, False)


def test_an_earlier_round_that_was_overwritten_is_listed_so(site, repo):
    kept = site.key(repo.round(2))
    site.land("decide/", round=kept, verdict="keep")
    assert "overwritten" not in site.text(view="decided")
    assert ">edit 2<" in site.text(f"{site.skill}card.svg")
    overwrite_step_2(site, repo)
    assert site.text(view="decided").count("Kept, then overwritten") == 1
    assert 'id="state">Kept, then overwritten' in site.text(f"rounds/{kept}/")
    assert ">edit 2<" not in site.text(f"{site.skill}card.svg")
    assert not any(standing(site))


def test_a_revert_that_changed_no_file_goes_on_saying_so(site, repo):
    key, _ = map(site.key, (repo.round(2), reworded(repo)))
    assert "No file changes" in site.text(f"rounds/{key}/conflict/")
    settle(site, key, "current")
    page = site.text(f"rounds/{key}/")
    assert "it changed no file" in page and "Bring its edit back" not in page
    assert "Reverted, with no file changed" in site.text(view="decided")
    assert "with no file changed: the text was left as it is" in repo.read(CHANGELOG)
    assert standing(site) == [True, True]


def test_edits_that_only_lie_close_are_offered_together(site, repo, states):
    key, _ = map(site.key, (repo.round(2), repo.round(3)))
    (question,) = site.get(f"rounds/{key}/conflict/").context["questions"]
    assert question["both"] == "Step 2 does its part.\nStep 3 is improved.\n"
    settle(site, key, "edited", question["both"])
    assert dict(states(repo)) == {"edit 2": "reverted", "edit 3": "review"}


def test_a_revert_says_that_it_restores_a_rejected_edit(site, repo):
    first, mend, other = map(site.key, (repo.round(2), reworded(repo), repo.round(9)))
    settle(site, first, "current")
    warning = "brings back the text of “edit 2”"
    assert [warning in site.text(f"rounds/{key}/") for key in (mend, other)] == [True, False]
