import pytest

from tests.support import EVALS, FOLDER, ISSUES, SKILL, evals, issue, skill_text, wants_step

HYPOTHESIS = f"{FOLDER}/evolution-hypothesis.json"


@pytest.fixture
def triage(repo, run):
    return lambda *options: run("triage", repo, *options).ok()["issues"]


def test_ranking_is_unfinished_then_severity_then_recurrence_then_age(repo, run, triage):
    lines = [
        issue("done", severity="high", status="Resolved"),
        issue("minor", severity="low", date="2020-01-01"),
        issue("recent", status="baseline_pending", severity="Medium"),
        issue("old", date="2026/1/2"),
        '{"cut\n',
        issue("Refunds are added to totals", date="2026-07-01"),
        issue("A refund was added to the total", date="2026-07-02", status="fixed"),
        issue("严重", severity="高", date=None),
    ]
    repo.commit(
        "issues", {ISSUES: "\ufeff" + "".join(lines), f"{ISSUES}.example": issue("example")}
    )
    assert [(each["symptom"][:7], each["status"]) for each in triage()] == [
        ("严重", "open"),
        ("Refunds", "open"),
        ("old", "open"),
        ("recent", "baseline_pending"),
        ("minor", "open"),
        ("done", "fixed"),
        ("A refun", "fixed"),
    ]
    assert len(triage("--status", "resolved")) == 2
    assert [(p["file"], p["line"]) for p in run("triage", repo).ok()["problems"]] == [(ISSUES, 5)]


def test_a_shared_file_serves_many_skills_and_takes_their_new_issues(repo, run, triage):
    shared = "ops/skill-issues.jsonl"
    repo.commit(
        "issues",
        {
            "skills/sums/SKILL.md": skill_text("sums"),
            shared: issue("a") + issue("b", skill="sums") + issue("c", skill="gone"),
        },
    )
    assert [each["skill"] for each in triage()] == [FOLDER, "skills/sums", "gone"]
    assert run("issue", repo, "sums", "d").ok()["file"] == shared


def test_logging_commits_one_line_and_offers_duplicates(repo, run, triage, clone):
    first = run("issue", repo, "dates", "闰年的二月二十九日被丢掉了", "--severity", "high").ok()
    assert (first["committed"], repo.issues()[0]["id"], repo.status) == (True, first["id"], "")
    second = run("issue", repo, "dates", "二月二十九日丢掉").ok()
    assert ([each["id"] for each in second["similar"]], second["recurrence"]) == ([first["id"]], 2)
    assert (
        run("issue", repo, "dates", "又丢了", "--duplicate-of", first["id"]).ok()["recurrence"] == 3
    )
    assert run("triage", clone(repo)).ok()["issues"] == triage()
    run("issue", repo, "dates", " ").fails(2, "what went wrong")


@pytest.fixture
def with_case(repo):
    repo.commit(
        "issue",
        {
            EVALS: evals(wants_step(1)),
            ISSUES: issue("linked", eval_id="other, step-1", ticket="OPS-1") + issue("apart"),
        },
    )


def test_keep_fixes_the_issue_whose_case_it_fixes_and_a_revert_reopens_it(
    repo, run, triage, with_case
):
    commit = repo.round(1)
    run("grade", repo, "--round", commit).ok()
    assert [each["stage"] for each in triage()] == ["in-review", "open"]
    kept = run("keep", repo, commit, "--lesson", "Name the\nformat").ok()
    assert (
        repo.issues()[0]["status"],
        repo.issues()[0]["fixed_by"],
        repo.read(ISSUES).endswith(issue("apart")),
    ) == ("fixed", kept["id"], True)
    assert repo.read(f"{FOLDER}/LEARNINGS.md").endswith(": Name the format\n")
    run("revert", repo, commit, "--reason", "Too strict").ok()
    reopened = repo.issues()[0]
    assert (reopened["status"], reopened["ticket"], reopened["attempts"][0]["reason"]) == (
        "open",
        "OPS-1",
        "Too strict",
    )
    assert triage()[0]["stage"] == "has-eval"


def test_uncommitted_lines_hold_up_no_decision_and_are_never_lost(repo, run, triage, with_case):
    commit = repo.round(1)
    text = repo.read(ISSUES) + issue("from an agent")
    repo.write({ISSUES: text})
    run("keep", repo, commit).ok()
    assert (repo.read(ISSUES), [each["status"] for each in triage()]) == (
        text,
        ["open", "open", "fixed"],
    )
    assert run("issue", repo, "dates", "mine").ok()["committed"] is False
    repo.commit("the agent's")
    run("issue", repo, "dates", "last").ok()
    assert [(each["symptom"], each["status"]) for each in repo.issues()] == [
        ("linked", "fixed"),
        ("apart", "open"),
        ("from an agent", "open"),
        ("mine", "open"),
        ("last", "open"),
    ]


def test_a_hypothesis_is_saved_with_its_outcome(repo, run, triage, with_case, tmp_path):
    repo.commit(
        "older", {HYPOTHESIS: '{"problem": "older", "proposed_change": "older", "owner": "ops"}'}
    )
    (tmp_path / "new.md").write_text(repo.edited(1, "Step 1 is improved."))
    options = (
        "--problem",
        "Vague",
        "--dimension",
        "workflow",
        "--target-eval",
        "step-1",
        "--issue",
        triage()[1]["id"],
    )
    round = run("submit", repo, "dates", "--from", tmp_path / "new.md", *options).ok()["id"]
    run("keep", repo, round).ok()
    saved = repo.json(HYPOTHESIS)
    assert [
        saved[key] for key in ("problem", "proposed_change", "dimension", "status", "owner")
    ] == ["Vague", None, "workflow", "verified", "ops"]
    assert [each["status"] for each in triage()] == ["fixed", "fixed"]
    run("revert", repo, round, "--reason", "No").ok()
    assert (repo.json(HYPOTHESIS)["status"], repo.json(HYPOTHESIS)["revert_reason"]) == (
        "reverted",
        "No",
    )
    assert [each["status"] for each in triage()] == ["open", "open"]


def test_a_revert_writes_only_into_its_own_rounds_hypothesis(repo, run):
    first = repo.commit("first", {SKILL: repo.edited(1, "A."), HYPOTHESIS: '{"problem": "first"}'})
    second = repo.commit(
        "second", {SKILL: repo.edited(9, "B."), HYPOTHESIS: '{"problem": "second"}'}
    )
    run("revert", repo, first, "--reason", "1").ok()
    assert repo.json(HYPOTHESIS) == {"problem": "second"}
    run("revert", repo, second, "--reason", "2").ok()
    assert repo.json(HYPOTHESIS)["revert_reason"] == "2"


def test_an_issue_is_fixed_only_while_all_its_cases_pass(repo, run, triage):
    repo.commit(
        "issue",
        {EVALS: evals(wants_step(1), wants_step(9)), ISSUES: issue("two", eval_id="step-1,step-9")},
    )
    first, statuses = repo.round(1), []
    for command, commit in (("keep", first), ("keep", None), ("revert", first)):
        run(command, repo, commit or repo.round(9)).ok()
        statuses.append(triage()[0]["status"])
    assert statuses == ["open", "fixed", "open"]


def test_rejecting_a_proposal_leaves_an_issue_that_someone_else_fixed(repo, run, triage, tmp_path):
    repo.commit("issue", {ISSUES: issue("one", id="A", status="resolved")})
    (tmp_path / "new.md").write_text(repo.edited(1, "New."))
    run(
        "revert",
        repo,
        run("submit", repo, "dates", "--from", tmp_path / "new.md", "--issue", "A").ok()["id"],
    ).ok()
    assert triage()[0]["status"] == "fixed"
