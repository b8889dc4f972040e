import plotly.graph_objects as go
import pytest

from skillreview.jobs import auditing
from skillreview.jobs.grading import grade_due
from skillreview.reports.trends.facts import Scope
from skillreview.reports.trends.index import facts_of
from tests.support import (
    EVALS,
    FOLDER,
    ISSUES,
    SKILL,
    evals,
    holds_step,
    issue,
    log,
    log_row,
    skill_of,
    skill_text,
)

BRANCH = "If the file is missing, stop and ask for it.\n"


def series(site):
    site.work()
    figure = go.Figure(site.get(site.skill).context["figure"])
    return {
        trace.name: dict(zip(range(1, 10), trace.r, strict=False))
        for trace in figure.data
        if trace.name
    }


def test_weakest_first_and_the_unreadable_named_and_last(site, repo):
    repo.commit("Add", {"b/SKILL.md": "A Claude Code skill.", "a/SKILL.md": "名".encode("gbk")})
    site.key(repo.round(3))
    response = site.get("library/")
    rows = [(s.path, s.runtime_ties, waiting) for s, waiting in response.context["rows"]]
    assert rows == [("b", 1, 0), ("skills/dates", 0, 1), ("a", None, 0)]
    unreadable = response.context["rows"][2][0]
    for page in (
        response.text,
        site.text("library/problems/"),
        site.text(f"skills/{unreadable.pk}/"),
    ):
        assert "a/SKILL.md:1" in page
        assert "not UTF-8" in page


def test_the_page_and_the_scan_agree(site, repo, run):
    (scanned,) = run("scan", repo).ok()["skills"]
    context = site.get(site.skill).context
    assert context["total"].points == scanned["total"] == site.repository.skills.get().total
    assert [row.dimension for row in context["standings"]] == [
        g["dimension"] for g in scanned["gaps"]
    ] + [8]


def test_with_no_round_there_is_no_baseline_and_dimension_8_is_a_hole(site):
    assert list(series(site)) == ["Current, static"]
    assert series(site)["Current, static"][8] is None
    assert "since the baseline" not in site.text(site.skill)


def test_the_baseline_is_before_the_first_round_unless_pinned(site, repo):
    key = site.key(repo.commit("edit", {SKILL: skill_text() + BRANCH}))
    repo.round(3)
    found = series(site)
    assert found["Baseline, static"][3] < found["Current, static"][3]
    site.post(site.skill + "baseline/", round=key)
    assert series(site)["Baseline, static"][3] == found["Current, static"][3]


@pytest.mark.parametrize(("dry", "is_marked"), [(4, True), (3, False)])
def test_over_30_percent_dry_runs_is_unreliable(site, repo, dry, is_marked):
    modes = ["dry_run"] * dry + ["full_test"] * (10 - dry)
    repo.write(
        {"results.tsv": log(*(log_row("HEAD", "70", status="baseline", mode=m) for m in modes))}
    )
    site.work()
    page = site.text(site.skill, tab="history")
    assert ("unreliable" in page) == is_marked
    assert "results.tsv:11" in page


def test_a_merge_leads_from_its_second_round_to_its_first(site, repo):
    times = skill_of("times", "## Zones\n\nUse UTC.")
    repo.commit("more", {"skills/times/SKILL.md": times, "skills/e/SKILL.md": skill_text("e")})
    site.key(repo.round(3, "would come next", "skills/e/SKILL.md"))
    times = site.repository.skills.get(name="times")
    site.land(f"skills/{times.pk}/retire/", into="dates")
    first, second = site.repository.rounds.filter(source="upkeep").in_order()
    page = site.text(f"rounds/{second.key}/")
    assert f'rounds/{first.key}/">Take over times' in page
    assert 'value="keep" data-key="a" disabled' in page
    assert f'rounds/{second.key}/">Retire times' in site.text(f"rounds/{first.key}/")
    after = site.land("decide/", round=first.key, verdict="keep", acknowledged="*")
    assert "<h1>Retire times in favour of dates</h1>" in after
    site.land("decide/", round=second.key, verdict="keep", acknowledged="*")
    assert repo.git("log", "-1", "--format=%s").startswith("Record the keep of times")
    assert "Retire times in favour of dates</a></p>" in site.text(f"skills/{times.pk}/")
    assert "no longer in the library" in site.text("health/pair/", a=FOLDER, b="skills/times")


def test_healths_findings_are_searched_by_path(site, repo):
    twins = {
        f"{team}/{n}/SKILL.md": skill_of(team, "", "") for team in ("red", "blue") for n in "ab"
    }
    repo.commit("twins", twins)
    site.work()
    auditing.refresh(site.repository)
    assert [row.path for row, *_ in site.get("health/", q="RED/B").context["rows"]] == ["red/a"]


def test_a_skills_missing_references_are_one_finding(site, repo):
    body = "Use the `night-shift` skill.\n\nThen use the `day-shift` skill."
    repo.commit("refer", {SKILL: skill_of("dates", body)})
    site.work()
    auditing.refresh(site.repository)
    ((row, *_),) = site.get("health/").context["rows"]
    assert (row.line, str(row.message).partition(": ")[2]) == (8, "night-shift, day-shift.")


def test_routing_is_narrowed_to_a_skill_by_its_name(site):
    assert site.get("health/routing/", skill="dates").context["skill"].path == FOLDER
    assert "There is no skill daets" in site.text("health/routing/", skill="daets")


def test_the_retire_command_says_what_would_be_left(repo, run):
    repo.commit("issue", {ISSUES: issue("Wrong month") + issue("Old", status="fixed")})
    repo.round(2), repo.round(9)
    said = run("retire", repo, "dates", as_json=False).text
    assert "waiting rounds: 2; unfinished issues: 1." in said
    assert "not in the library" not in run("triage", repo, as_json=False).text
    run("keep", repo, said.split()[0], "--acknowledge").ok()
    assert "Wrong month [not in the library]" in run("triage", repo, as_json=False).text


def test_a_retired_skills_issue_is_not_fixed_next_and_moves_to_its_successor(site, repo):
    repo.commit(
        "issue", {ISSUES: issue("Wrong month"), "skills/times/SKILL.md": skill_text("times")}
    )
    site.work()
    assert "Its unfinished issues: 1." in site.text(f"{site.skill}retire/")
    site.land(f"{site.skill}retire/", into="times")
    round = site.repository.rounds.get()
    assert round.removed == len(skill_text().splitlines())
    kept = site.land("decide/", round=round.key, verdict="keep", acknowledged="*")
    assert "Its unfinished issues: 1." in kept
    assert "Not in the library" in site.text("issues/")
    assert f"retired, by round {round.key}" in site.post("issues/new/", skill="dates").text
    assert site.get().context["top_issue"] is None
    for name in ("skills/dates", "dates", "skills/"):
        assert "Wrong month" in site.text("issues/", skill=name)
    assert "Wrong month" not in site.text("issues/", skill="times")
    id = site.repository.issues.get().pk
    assert f"new/?moving={id}&amp;skill=skills/times" in site.text(f"issues/{id}/")
    assert ">Wrong month</textarea>" in site.text("issues/new/", moving=id)
    site.post(f"issues/new/?moving={id}", skill="times", symptom="Wrong month", severity="low")
    site.land("issues/publish/")
    (old,), (new,) = repo.issues(), repo.issues("skills/times/skill-issues.jsonl")
    assert (new["date"], new["moved_from"]) == (old["date"], f"dates: {old['id']}")
    assert len(facts_of(site.repository, Scope()).issues) == 1
    assert [each.skill_name for each in site.get("search/", q="month").context["issues"]] == [
        "times",
        "dates",
    ]
    assert "dates · Won" in site.text("search/", q="month")
    assert "Moved to:" in site.text(f"issues/{id}/")
    assert (old["status"], old["moved_to"], new["status"]) == (
        "wontfix",
        f"times: {new['id']}",
        "open",
    )


def test_a_skills_page_names_what_its_scores_cannot_show(site, repo):
    assert "Beyond the scores" not in site.text(site.skill)
    pointers = "参见 ../shared/a.md。See `../shared/b.md`, [c](../../c.md).\n```\n../d.md\n```\n"
    case = holds_step(2, checks=[{"contains": "ISO"}, {"contains": "UTC"}])
    files = {SKILL: skill_text() + pointers, "skills/shared/b.md": "B", EVALS: evals(case)}
    repo.commit("more", files | {ISSUES: issue("Wrong month")})
    site.work()
    grade_due(site.repository)
    page = site.get(site.skill, tab="evals")
    assert page.context["missing_outside"] == ["../shared/a.md", "../../c.md"]
    for words in ("1 case fails.", "1 issue is unfinished.", "Other checks that failed: 1."):
        assert words in page.text


def test_a_retired_skills_issue_in_a_shared_file_can_be_moved_too(site, repo):
    shared = {"skill-issues.jsonl": issue("Wrong month", expected=None)}
    repo.commit("issue", shared | {"skills/times/SKILL.md": skill_text("times")})
    site.work()
    site.land(f"{site.skill}retire/")
    key = site.repository.rounds.get().key
    kept = site.land("decide/", round=key, verdict="keep", acknowledged="*")
    assert "Its unfinished issues: 1." in kept
    id = site.repository.issues.get().pk
    assert f"new/?moving={id}" in site.text(f"issues/{id}/")
    assert "None</textarea>" not in site.text("issues/new/", moving=id)


def test_health_drops_a_deleted_skill_before_it_has_read_again(site, repo):
    repo.commit("copy", {f"skills/{name}/SKILL.md": repo.read(SKILL) for name in ("e", "times")})
    site.work()
    auditing.refresh(site.repository)
    repo.commit("delete one", {"skills/e/SKILL.md": None})
    site.work()
    rows = site.get("health/", kind="same-name").context["rows"]
    assert [row.others[0] for row, *_ in rows] == ["skills/times"]
    repo.commit("delete", {"skills/times/SKILL.md": None})
    site.work()
    assert [site.get("health/").context[name] for name in ("rows", "total")] == [[], 0]


def test_health_reads_again_only_when_a_skill_file_changes(site, repo):
    auditing.refresh(site.repository)
    for files, is_audited in [({f"{FOLDER}/notes.md": "n"}, True), ({SKILL: "Other\n"}, False)]:
        repo.commit("change", files)
        site.work()
        assert site.get("health/").context["is_audited"] == is_audited


def test_related_skills_are_references_too(site, repo):
    body = "## Related Skills\n\n- **social**: for posts\n\n## Terms\n\n- **churn**: leaving"
    repo.commit("refer", {SKILL: skill_of("dates", body)})
    site.work()
    auditing.refresh(site.repository)
    ((row, *_),) = site.get("health/").context["rows"]
    assert "agent to social, which" in str(row.message)


def test_a_merges_two_rounds_are_queued_in_their_order(site, repo):
    repo.commit("more", {"skills/times/SKILL.md": skill_of("times", "Mind the zone.")})
    site.work()
    site.land(f"{site.skill}retire/", into="times")
    first, second = (r.key for r in site.repository.rounds.filter(source="upkeep").in_order())
    assert (
        f"round={first}&view=waiting&queued={second}"
        in site.post("keep-selected/", round=[first, second]).url
    )
