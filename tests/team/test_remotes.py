import pytest
from django.utils import timezone

from skillreview.actions import rounds as actions
from skillreview.jobs.land import land_pending
from skillreview.models import Repository
from skillreview.vcs.remote import compare_page
from tests.support import SKILL, skill_text

REVIEW = "skillreview/main"


@pytest.fixture
def push(repo):
    def push():
        repo.git("push", "-q", "-o", "merge", "origin", "main")
        return repo.head

    return push


@pytest.fixture(autouse=True)
def takes_options(remote):
    remote.git("config", "receive.advertisePushOptions", "true")


@pytest.fixture
def protected(remote):
    hook = remote.path / "hooks" / "pre-receive"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text('#!/bin/sh\n[ "$GIT_PUSH_OPTION_0" = merge ] || ! grep -q "refs/heads/main$"\n')
    hook.chmod(0o755)


@pytest.mark.parametrize("merge", [["merge", "--no-ff", "-m", "Merged"], ["merge", "--squash"]])
def test_a_protected_branch_gets_a_review_branch(repo, remote, run, rounds, push, protected, merge):
    first = repo.round(1)
    push()
    kept = run("keep", remote.url, first).ok()
    assert (remote.head, remote.git("log", "-1", "--format=%s", REVIEW)) == (
        first,
        "Release dates 1.0.1",
    )
    second = repo.round(15)
    push()
    run("issue", "skills", "dates", "It guesses").ok()
    assert [r["state"] for r in rounds("skills")] == ["kept", "review"]
    review = Repository.objects.get().review
    assert (review["rounds"], review["issue_files"]) == (
        [kept["id"]],
        ["skills/dates/skill-issues.jsonl"],
    )

    repo.git("fetch", "-q")
    repo.git(*merge, f"origin/{REVIEW}")
    repo.git("commit", "-q", "--allow-empty", "-m", "Squashed")
    push()
    assert ([r["state"] for r in rounds("skills")], Repository.objects.get().waits_for_merge) == (
        ["kept", "review"],
        False,
    )
    run("keep", "skills", second).ok()
    assert remote.git("log", "--format=%s", f"main..{REVIEW}") == "Release dates 1.0.2"


def test_a_review_branch_that_conflicts_says_so_and_loses_nothing(
    repo, remote, run, rounds, push, protected
):
    repo.round(1)
    run("revert", remote.url, push()).ok()
    repo.commit("again", {SKILL: repo.read(SKILL).replace("1 is improved", "1 is other")})
    push()
    assert [r["state"] for r in rounds("skills")] == ["reverted"]
    assert SKILL in str(Repository.objects.get().review["conflict"])


def test_a_host_that_declines_everything_refuses_the_decision(repo, remote, run, push, protected):
    repo.round(1)
    push()
    (remote.path / "hooks" / "pre-receive").write_text(
        "#!/bin/sh\necho Sign your commits; exit 1\n"
    )
    run("keep", remote.url, repo.head).fails(1, "Sign your commits")
    assert not Repository.objects.get().is_protected


@pytest.mark.parametrize(
    "url",
    [
        "https://me:hunter2@127.0.0.1/a.git",
        "https://hunter2@127.0.0.1/a.git",
        "ssh://me:hunter2@127.0.0.1/a",
        "http://127.0.0.1/a?t=hunter2",
        "ftp://127.0.0.1/hunter2",
        "ssh://-hunter2/a",
    ],
)
def test_an_address_with_a_secret_is_refused_and_not_repeated(run, url):
    outcome = run("add", url)
    assert (outcome.status, "hunter2" in outcome.text, Repository.objects.count()) == (2, False, 0)


def test_decisions_on_many_skills_share_a_ref_update_and_one_refusal_spares_the_rest(
    repo, remote, run, rounds, push
):
    repo.commit(
        "more",
        {f"s/{name}/SKILL.md": skill_text(name) for name in "abc"} | {"s/b/.skill-meta.json": "{"},
    )
    for step, name in enumerate("abca", 1):
        repo.round(step, path=f"s/{name}/SKILL.md")
    push()
    remote.git("config", "core.logAllRefUpdates", "true")
    keys = [round["id"] for round in rounds(remote.url)]
    repository = Repository.objects.get()
    for key in keys:
        actions.decide(repository, [key], "keep", seen_at=timezone.now())
    land_pending(repository)
    assert [round["state"] for round in rounds("skills")] == ["kept", "review", "kept", "kept"]
    assert remote.subjects_since(repo.head) == [
        "Release a 1.0.1",
        "Release c 1.0.1",
        "Release a 1.0.2",
    ]
    assert len(remote.git("reflog", "main").split("\n")) == 2


@pytest.mark.parametrize(
    ("url", "page"),
    [
        ("git@github.com:o/r.git", "https://github.com/o/r/compare/main...x/main"),
        (
            "https://gitlab.example:8443/g/s/r.git",
            "https://gitlab.example:8443/g/s/r/-/compare/main...x/main",
        ),
        ("ssh://git@gitea.example:2222/o/r", "https://gitea.example/o/r/compare/main...x/main"),
        ("file:///srv/r.git", None),
    ],
)
def test_the_compare_page(url, page):
    assert compare_page(url, "main", "x/main") == page


def squash(repo):
    repo.git("fetch", "-q")
    repo.git("merge", "--squash", f"origin/{REVIEW}")
    repo.commit("Squashed")


def test_a_squashed_revert_is_no_round_and_does_not_undo_a_later_edit(
    repo, remote, run, states, push, protected
):
    repo.round(1)
    run("revert", remote.url, push()).ok()
    squash(repo)
    repo.round(1, "again")
    push()
    assert states("skills") == [
        ("edit 1", "reverted"),
        ("Squashed", "history"),
        ("again", "review"),
    ]
    run("keep", "skills", repo.head).ok()
    assert "Step 1 is improved" in remote.git("show", f"{REVIEW}:{SKILL}")


def test_a_review_branch_that_is_deleted_unmerged_comes_back(
    repo, remote, run, states, push, protected
):
    repo.round(1)
    run("revert", remote.url, push()).ok()
    tip = remote.git("rev-parse", REVIEW)
    remote.git("branch", "-D", REVIEW)
    assert (states("skills"), remote.git("rev-parse", REVIEW)) == ([("edit 1", "reverted")], tip)
    squash(repo)
    push()
    remote.git("branch", "-D", REVIEW)
    assert (states("skills")[0], remote.git("branch", "--list", REVIEW)) == (
        ("edit 1", "reverted"),
        "",
    )


def test_commits_that_were_forced_off_are_not_offered_back_in_silence(
    repo, remote, run, rounds, push, protected
):
    first = repo.round(1)
    repo.commit("oops", {"secret.txt": "x"})
    push()
    run("keep", remote.url, first).ok()
    remote.git("update-ref", "refs/heads/main", first)
    rounds("skills")
    assert "was rewritten" in str(Repository.objects.get().review["conflict"])


def test_a_submitted_round_moves_off_a_commit_that_no_other_machine_could_fetch(
    repo, remote, run, rounds, tmp_path
):
    (tmp_path / "new.md").write_text(repo.edited(2, "Second."))
    before = run("submit", remote.url, "dates", "--from", tmp_path / "new.md").ok()
    repo.git("commit", "-q", "--amend", "-m", "Reworded")
    repo.git("push", "-qf", "origin", "main")
    assert [(r["id"], r["state"]) for r in rounds("skills")] == [(before["id"], "review")]
    assert Repository.objects.get().rounds.get().base == repo.head
