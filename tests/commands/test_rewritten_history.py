"""Decisions outlive clones, rebases and squashes. Each case is checked in a fresh clone too."""

import pytest

from tests.support import SKILL, log, log_row, skill_text


@pytest.fixture
def everywhere(repo, clone, states):
    def check(expected):
        assert sorted(states(clone(repo))) == sorted(expected)
        assert sorted(pair for pair in states(repo) if pair[1] != "stale") == sorted(expected)

    return check


def rebase_onto_new_commit(repo, root, files):
    repo.git("switch", "-qc", "upstream", root)
    repo.commit("upstream", files)
    repo.git("rebase", "-q", "upstream", "main")


def squash(repo, root, message="squash"):
    repo.git("reset", "-q", "--soft", root)
    return repo.commit(message)


def test_a_fresh_clone_shows_the_same_decisions_and_votes(repo, run, rounds, clone):
    kept, reverted = repo.round(3), repo.round(9)
    repo.round(15)
    repo.write({"results.tsv": log(log_row(kept[:7], "2-1 better"))})
    run("keep", repo, kept).ok()
    run("revert", repo, reverted).ok()
    assert rounds(clone(repo)) == rounds(repo)
    assert [round["state"] for round in rounds(repo)] == ["kept", "reverted", "review"]


def test_a_waiting_round_that_leaves_the_branch_is_stale(repo, run, states):
    commit = repo.round(3)
    states(repo)
    repo.git("reset", "-q", "--hard", "HEAD~1")
    assert states(repo) == [("edit 3", "stale")]
    run("keep", repo, commit).fails(1, "stale")
    run("revert", repo, commit).fails(1, "stale")
    repo.git("reset", "-q", "--hard", commit)
    assert states(repo) == [("edit 3", "review")]


def test_a_decision_that_is_force_pushed_away_is_open_again(repo, run, states):
    commit = repo.round(3)
    run("keep", repo, commit).ok()
    repo.git("reset", "-q", "--hard", commit)
    assert states(repo) == [("edit 3", "review")]
    assert run("keep", repo, commit).ok()["version"] == "1.0.1"


@pytest.mark.parametrize("same_skill", [False, True])
def test_decisions_survive_a_rebase(repo, run, rounds, everywhere, same_skill):
    root = repo.head
    kept = run("keep", repo, repo.round(3)).ok()
    run("revert", repo, repo.round(9)).ok()
    files = {SKILL: skill_text() + "Appendix.\n"} if same_skill else {"README.md": "x"}
    rebase_onto_new_commit(repo, root, files)
    everywhere([("edit 3", "kept"), ("edit 9", "reverted"), *[("upstream", "review")] * same_skill])
    (moved,) = [round for round in rounds(repo) if round["id"] == kept["id"]]
    assert moved["commit"] != kept["commit"]
    run("revert", repo, kept["id"]).ok()
    assert "improved" not in repo.read(SKILL)


def test_a_rebased_waiting_round_keeps_its_votes(repo, rounds):
    root = repo.head
    commit = repo.round(3)
    repo.write({".git/info/exclude": "results.tsv", "results.tsv": log(log_row(commit[:7]))})
    rounds(repo)
    rebase_onto_new_commit(repo, root, {"README.md": "x"})
    assert [(r["state"], r["advice"]) for r in rounds(repo)] == [
        ("stale", None),
        ("review", "keep"),
    ]


def test_a_git_revert_survives_a_rebase(repo, everywhere):
    root = repo.head
    repo.git("revert", "--no-edit", repo.round(3))
    rebase_onto_new_commit(repo, root, {"README.md": "x"})
    everywhere([("edit 3", "reverted")])


def test_a_decision_survives_a_squash_with_its_release(repo, run, everywhere, clone):
    root = repo.head
    kept = run("keep", repo, repo.round(3)).ok()
    squash(repo, root)
    everywhere([("edit 3", "kept")])
    copy = clone(repo)
    run("revert", copy, kept["id"]).ok()
    assert copy.read(SKILL) == skill_text(version="1.0.2")


def test_a_squash_of_decided_rounds_needs_no_review(repo, run, everywhere, clone):
    root = repo.head
    first, second, third = repo.round(3), repo.round(9), repo.round(15)
    kept = run("keep", repo, first).ok()
    run("keep", repo, third).ok()
    run("revert", repo, second).ok()
    squash(repo, root, f"squash\n\nThis reverts commit {second}.")
    everywhere(
        [("edit 3", "kept"), ("edit 9", "reverted"), ("edit 15", "kept"), ("squash", "history")]
    )
    run("revert", clone(repo), kept["id"]).fails(1, "squashed")
    assert run("revert", repo, kept["id"]).ok()["state"] == "reverted"


def test_an_undecided_edit_cannot_hide_in_a_squash(repo, run, everywhere):
    root = repo.head
    run("keep", repo, repo.round(3)).ok()
    repo.round(9)
    squash(repo, root)
    everywhere([("edit 3", "kept"), ("squash", "review")])


def test_a_reverted_edit_that_is_made_again_is_a_new_round(repo, run, everywhere):
    root = repo.head
    run("revert", repo, repo.round(3)).ok()
    squash(repo, root)
    repo.round(3, "again")
    everywhere([("edit 3", "reverted"), ("again", "review")])


def test_a_renamed_branch_is_followed(repo, run):
    commit = repo.round(3)
    run("rounds", repo).ok()
    repo.git("branch", "-m", "trunk")
    assert run("keep", repo, commit).ok()["branch"] == "trunk"


@pytest.mark.parametrize("extra", ["new line", "reordered", "partial"])
def test_a_revert_that_is_more_or_less_than_one_needs_review_after_a_rebase_too(
    repo, everywhere, extra
):
    root = repo.head
    commit = repo.commit(
        "edit", {SKILL: skill_text().replace("Step 3 does", "A").replace("Step 9 does", "B")}
    )
    text = {
        "new line": skill_text() + "Sneaked in.\n",
        "reordered": skill_text().replace("Step 15 does its part.\n", "")
        + "Step 15 does its part.\n",
        "partial": skill_text().replace("Step 9 does", "B"),
    }[extra]
    repo.commit(f'Revert "edit"\n\nThis reverts commit {commit}.', {SKILL: text})
    rebase_onto_new_commit(repo, root, {"README.md": "x"})
    everywhere([("edit", "reverted"), ('Revert "edit"', "review")])
