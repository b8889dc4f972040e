"""Whatever state a round is in, every page about it opens."""

import os

import pytest

from tests.support import FOLDER, META, SKILL, skill_text


def unreadable(site, repo, run):
    repo.commit("one", {SKILL: "名".encode("gbk")})
    repo.commit("two", {SKILL: "字".encode("gbk")})
    repo.commit("three", {SKILL: "x" * 3_000_000})


def odd_files(site, repo, run):
    (repo.path / FOLDER / "link").symlink_to("/etc/hostname")
    files = {
        os.fsdecode(FOLDER.encode() + b"/\xff.md"): "x",
        f"{FOLDER}/evolution-hypothesis.json": '{"problem": "\\ud800"}',
        f"{FOLDER}/long.md": "line\n" * 40_000,
        f"{FOLDER}/longish.md": "line\n" * 2_000,
        META: "{",
    }
    repo.commit("one", files)
    repo.commit("two", dict.fromkeys(files, "y"))


def deleted(site, repo, run):
    repo.round(3)
    repo.commit("Delete", {SKILL: None})


def stale(site, repo, run):
    site.key(repo.round(3))
    repo.git("commit", "-q", "--amend", "-m", "reworded")


def squashed(site, repo, run):
    root = repo.head
    for step in (3, 9):
        run("keep", repo, repo.round(step)).ok()
    repo.git("reset", "-q", "--soft", root)
    repo.commit("squash")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    site.repository.mirror.path.rename(site.repository.mirror.path.with_name("lost"))


def submitted(site, repo, run):
    for text in "abc":
        (repo.path.parent / "new.md").write_text(skill_text() + text)
        round = run("submit", repo, "dates", "--from", repo.path.parent / "new.md").ok()
    site.post("dismiss/", round=round["id"], action="dismiss")
    assert site.repository.rounds.get(key=round["id"]).state == "dropped"


def landing(site, repo, run):
    site.post("decide/", round=site.key(repo.round(3)), verdict="keep")
    site.work = lambda: None


@pytest.mark.parametrize(
    "arrange", [unreadable, odd_files, deleted, stale, squashed, submitted, landing]
)
def test_every_page_opens(site, repo, run, arrange):
    arrange(site, repo, run)
    site.work()
    keys = site.repository.rounds.values_list("key", flat=True)
    assert keys
    paths = [
        f"rounds/{key}/{part}" for key in keys for part in ("", "rendered/", "writes/", "conflict/")
    ]
    paths += [f"?view={view}" for view in ("waiting", "decided", "history", "stale")]
    for path in [
        *paths,
        "library/",
        site.skill,
        site.skill + "?tab=history",
        site.skill + "release/",
    ]:
        assert "refused.html" not in [template.name for template in site.get(path).templates]
