from skillreview.jobs import round_scores
from tests.support import skill_text


def test_trends_says_what_is_still_unscored_only_where_it_matters(site, repo):
    other = "skills/sums/SKILL.md"
    repo.commit("sums", {other: skill_text("sums")})
    repo.commit("edit", {other: repo.edited(1, "y", other)})
    key = site.key(repo.round(2))
    round_scores.score_batch(site.repository, site.repository.rounds.all())
    site.repository.rounds.filter(key=key).update(is_scored=False, static_after=None)
    whole = site.text("trends/")
    assert "may be incomplete" in whole and "only of the skills scored so far: 1." in whole
    assert "may be incomplete" not in site.text("trends/", skill="sums")
