import pytest

from tests.support import FOLDER, SKILL, log, log_row, skill_text

OTHER = "skills/totals/SKILL.md"
NIGHT = "auto-optimize/20260601-0100"


@pytest.fixture
def pull_request(repo, run):
    repo.commit("Add", {OTHER: skill_text("totals")})
    run("rounds", repo).ok()
    repo.git("switch", "-qc", "pr")
    repo.round(3)
    repo.round(9)
    repo.round(3, "edit totals", path=OTHER)
    repo.git("switch", "-q", "main")
    repo.commit("Meanwhile", {"README.md": "x"})
    return repo.head


def test_an_optimisers_branch_is_read_and_decided_where_it_is(repo, run, rounds):
    main = repo.head
    repo.git("switch", "-qc", NIGHT)
    commit = repo.round(3)
    assert run("keep", repo, commit).ok()["branch"] == NIGHT
    assert (repo.git("rev-parse", "main"), repo.subjects_since(commit)) == (
        main,
        ["Release dates 1.0.1"],
    )
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", NIGHT)
    assert [(round["state"], round["branch"]) for round in rounds(repo)] == [("kept", "main")]


def test_a_revert_on_an_unmerged_branch_does_not_count_on_the_chosen_one(repo, states):
    commit = repo.round(3)
    repo.git("switch", "-qc", NIGHT)
    repo.git("revert", "--no-edit", commit)
    assert states(repo) == [("edit 3", "review")]
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", NIGHT)
    assert states(repo) == [("edit 3", "reverted")]


def test_a_branch_is_one_round_for_each_skill(repo, rounds, pull_request):
    assert rounds(repo) == []
    found = rounds(repo, "--branch", "pr")
    assert [(r["skill"], r["state"], r["commit"]) for r in found] == [
        (skill, "review", repo.git("rev-parse", "pr")) for skill in (FOLDER, "skills/totals")
    ]


def test_decisions_land_on_the_branch(repo, run, rounds, pull_request):
    dates, totals = rounds(repo, "--branch", "pr")
    run("revert", repo, dates["id"]).ok()
    run("keep", repo, totals["id"]).ok()
    assert repo.head == pull_request
    assert repo.git("show", f"pr:{SKILL}") + "\n" == skill_text()
    assert "version: 1.0.1" in repo.git("show", f"pr:{OTHER}")
    assert [round["state"] for round in rounds(repo, "--branch", "pr")] == ["reverted", "kept"]


def test_a_new_commit_makes_a_new_round(repo, run, rounds, pull_request):
    old = rounds(repo, "--branch", "pr")[0]
    repo.git("switch", "-q", "pr")
    repo.round(15)
    assert old["id"] not in [round["id"] for round in rounds(repo, "--branch", "pr")]
    run("keep", repo, old["id"]).fails(1, "stale")


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
@pytest.mark.parametrize("verdict", ["keep", "revert"])
def test_a_decided_branch_needs_no_second_review_once_merged(
    repo, run, rounds, clone, pull_request, how, verdict
):
    decided = {run(verdict, repo, r["id"]).ok()["id"] for r in rounds(repo, "--branch", "pr")}
    repo.git("merge", "-q", "--no-commit", how, "pr")
    repo.commit("Merge")
    repo.git("branch", "-qD", "pr")
    for copy in (repo, clone(repo)):
        found = rounds(copy)
        assert "review" not in {round["state"] for round in found}
        assert {r["state"] for r in found if r["id"] in decided} == {
            "kept" if verdict == "keep" else "reverted"
        }


def test_a_kept_branch_round_is_reverted_on_the_chosen_branch_once_merged(
    repo, run, rounds, states, pull_request
):
    dates = rounds(repo, "--branch", "pr")[0]
    run("keep", repo, dates["id"]).ok()
    repo.git("merge", "-q", "--no-edit", "pr")
    assert run("revert", repo, dates["id"]).ok()["branch"] == "main"
    assert repo.read(SKILL) == skill_text(version="1.0.2")
    assert {("edit 3", "reverted"), ("edit 9", "reverted")} < set(states(repo))


@pytest.mark.parametrize("is_chosen", [False, True])
def test_the_checked_out_branch_can_be_opened(repo, run, rounds, is_chosen):
    repo.git("switch", "-qc", "pr")
    repo.round(3)
    repo.round(9)
    if is_chosen:
        rounds(repo)
    (round,) = rounds(repo, "--branch", "pr")
    assert run("keep", repo, round["id"]).ok()["branch"] == "pr"
    assert "review" not in {round["state"] for round in rounds(repo)}


def test_another_branch_can_be_chosen(repo, rounds, pull_request):
    assert len(rounds(repo, "--choose", "pr")) == len(rounds(repo)) == 3


def test_a_revert_left_behind_on_a_branch_does_not_cover_the_merged_commit(repo, run, states):
    repo.git("switch", "-qc", NIGHT)
    commit = repo.round(3)
    run("revert", repo, commit).ok()
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", commit)
    assert states(repo) == [("edit 3", "review")]
    assert run("revert", repo, commit).ok()["branch"] == "main"
    assert repo.read(SKILL) == skill_text()


def test_of_two_stacked_nights_the_later_takes_the_decision(repo, run):
    repo.git("switch", "-qc", NIGHT)
    commit = repo.round(3)
    repo.git("switch", "-qc", "auto-optimize/20260602-0100")
    repo.round(15)
    run("revert", repo, commit).ok()
    assert "3 is improved" not in repo.read(SKILL)


def test_a_cherry_picked_commit_keeps_its_votes_and_waits_once(repo, rounds):
    repo.git("switch", "-qc", NIGHT)
    commit = repo.round(3)
    repo.write(
        {".git/info/exclude": "results.tsv", "results.tsv": log(log_row(commit[:7], "3-0 worse"))}
    )
    rounds(repo)
    repo.git("switch", "-q", "main")
    repo.commit("Meanwhile", {"README.md": "x"})
    repo.git("cherry-pick", commit)
    assert [round["advice"] for round in rounds(repo)] == ["revert", "revert"]
    repo.git("merge", "-q", "--no-edit", NIGHT)
    assert sorted(round["state"] for round in rounds(repo)) == ["history", "review"]


def test_opening_an_optimisers_branch_adds_nothing_to_decide_twice(repo, run, rounds):
    repo.git("switch", "-qc", NIGHT)
    first = repo.round(3)
    assert rounds(repo, "--branch", NIGHT) == rounds(repo) != []
    second = repo.round(9)
    assert [round["source"] for round in rounds(repo, "--branch", NIGHT)] == ["branch"]
    for round in rounds(repo):
        if round["source"] == "commit" and round["commit"] in (first, second):
            run("keep", repo, round["id"]).ok()
    assert rounds(repo, "--state", "review") == []


def test_a_kept_branch_survives_a_rebase_and_follows_git_reverts(
    repo, run, rounds, states, clone, pull_request
):
    for round in rounds(repo, "--branch", "pr"):
        run("keep", repo, round["id"]).ok()
    repo.git("rebase", "-q", "main", "pr")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "pr")
    assert rounds(repo, "--state", "review") == rounds(clone(repo), "--state", "review") == []
    for subject in ("edit 9", "edit 3"):
        repo.git("revert", "--no-edit", repo.git("log", "-1", "--format=%H", f"--grep=^{subject}$"))
    assert ("pr", "reverted") in states(repo)
