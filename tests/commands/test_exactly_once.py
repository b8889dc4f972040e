"""Real processes that race, and die in mid-landing."""

import shutil
from functools import partial

import pytest

from tests.support import META, SKILL, finish, git_with, start


@pytest.fixture
def around_git(tmp_path, home):
    return partial(git_with, tmp_path / "bin")


@pytest.mark.parametrize(
    ("command", "when"), [("fast-import", "after"), ("merge", "before"), ("merge", "after")]
)
def test_a_killed_process_gives_exactly_one_decision(repo, around_git, command, when):
    commit = repo.round(3)
    path = around_git(command, when, "kill -9 $PPID; exit 1")
    assert finish(start("revert", repo, commit, PATH=path)).status == -9
    (round,) = finish(start("rounds", repo)).ok()["rounds"]
    assert round["state"] == "reverted"
    assert len(repo.subjects_since(commit)) == 2
    assert (len(repo.record(round)["decisions"]), repo.status) == (1, "")


def test_a_commit_in_mid_landing_is_kept_and_built_upon(repo, around_git):
    commit = repo.round(3)
    teammate = f"{shutil.which('git')} -C '{repo.path}' commit -q --allow-empty -m teammate >&2"
    finish(start("keep", repo, commit, PATH=around_git("fast-import", "before", teammate))).ok()
    assert repo.subjects_since(commit) == ["teammate", "Release dates 1.0.1"]


def test_a_force_push_in_mid_landing_is_not_undone(repo, around_git):
    root, commit = repo.head, repo.round(3)
    reset = f"{shutil.which('git')} -C '{repo.path}' reset -q --hard {root}"
    finish(start("keep", repo, commit, PATH=around_git("fast-import", "before", reset))).fails(
        1, "changed"
    )
    assert repo.head == root


def test_many_keeps_at_once_give_one_release(repo, home):
    commit = repo.round(3)
    outcomes = [finish(process) for process in [start("keep", repo, commit) for _ in range(4)]]
    assert [outcome.ok()["state"] for outcome in outcomes] == ["kept"] * 4
    assert repo.subjects_since(commit) == ["Release dates 1.0.1"]


def test_a_revert_that_races_a_keep_does_not_undo_it(repo, home):
    commit = repo.round(3)
    kept, reverted = map(finish, [start(verdict, repo, commit) for verdict in ("keep", "revert")])
    winner, loser = (kept, reverted) if kept.status == 0 else (reverted, kept)
    loser.fails(1, "Reviewer was first")
    assert len(repo.record(winner.ok())["decisions"]) == 1
    assert ("improved" in repo.read(SKILL)) == (winner is kept)


def test_git_gets_no_secrets_and_no_stray_repository(repo, around_git, tmp_path):
    commit = repo.round(3)
    path = around_git("merge", "before", f"env > '{tmp_path}/environment'")
    finish(start("keep", repo, commit, PATH=path, SOME_TOKEN="hunter2", GIT_DIR="/nowhere")).ok()
    assert "hunter2" not in (tmp_path / "environment").read_text()
    assert repo.json(META)["version"] == "1.0.1"


def test_it_works_in_an_ascii_locale(repo, home):
    commit = repo.round(3, "优化")
    finish(start("keep", repo, commit, "--reason", "很好", LC_ALL="C", LANG="C")).ok()
    assert "优化: 很好" in repo.read("skills/dates/CHANGELOG.md")
