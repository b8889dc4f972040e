import shutil

import pytest

from tests.support import CHANGELOG, FOLDER, SKILL, skill_text


@pytest.fixture
def submit(repo, run, tmp_path):
    def submit(text, *options, skill="dates"):
        (tmp_path / "new.md").write_bytes(text if isinstance(text, bytes) else text.encode())
        return run("submit", repo, skill, "--from", tmp_path / "new.md", *options)

    return submit


def test_nothing_reaches_the_branch_before_a_decision(repo, run, rounds, submit, clone):
    head, text = repo.head, repo.edited(3, "New.")
    round = submit(text, "--problem", "Leap years fail", "--dimension", "3").ok()
    assert (round["state"], round["dimensions"], repo.head) == ("review", [3], head)
    assert submit(text).ok()["id"] == round["id"]
    kept = run("keep", repo, round["commit"]).ok()
    assert (kept["id"], kept["commit"]) == (round["id"], round["commit"])
    assert repo.subjects_since(head) == ["Fix: Leap years fail", "Release dates 1.0.1"]
    assert repo.read(SKILL) == text.replace("1.0.0", "1.0.1")
    assert rounds(clone(repo)) == rounds(repo) == [kept]


def test_revert_puts_the_round_and_its_undoing_on_record(repo, run, rounds, submit):
    head = repo.head
    round = run("revert", repo, submit(repo.edited(3, "New.")).ok()["id"]).ok()
    assert repo.subjects_since(head)[:2] == ["Update dates", 'Revert "Update dates"']
    assert f"This reverts commit {round['commit']}." in repo.git("log", "-1", "HEAD~1")
    assert (repo.read(SKILL), rounds(repo)) == (skill_text(), [round])
    assert submit(repo.edited(3, "New.")).ok()["id"] != round["id"]


def test_bookkeeping_and_other_commits_leave_it_valid(repo, run, submit):
    round = submit(repo.edited(3, "New.")).ok()
    repo.commit(
        "Bump", {SKILL: skill_text(version="2.0.0"), CHANGELOG: "## 2.0.0\n", "README.md": "x"}
    )
    kept = run("keep", repo, round["id"]).ok()
    assert kept["commit"] == repo.git("rev-parse", "HEAD~1") != round["commit"]
    assert repo.read(SKILL) == skill_text(version="2.0.1").replace("Step 3 does its part.", "New.")


def test_keeping_one_makes_its_rival_stale(repo, run, rounds, submit):
    first, second = submit(repo.edited(3, "A.")).ok(), submit(repo.edited(15, "B.")).ok()
    run("keep", repo, first["id"]).ok()
    states = {round["id"]: round["state"] for round in rounds(repo)}
    assert states == {first["id"]: "kept", second["id"]: "stale"}
    run("keep", repo, second["id"]).fails(1, "stale")


def test_an_old_copy_does_not_set_the_version_back_or_change_line_ends(repo, run, submit):
    old_copy = "\ufeff" + repo.edited(3, "New.").replace("\n", "\r\n")
    repo.commit("Bump", {SKILL: skill_text(version="2.0.0")})
    run("keep", repo, submit(old_copy).ok()["id"]).ok()
    assert repo.read(SKILL) == skill_text(version="2.0.1").replace("Step 3 does its part.", "New.")


def test_a_folder_replaces_all_but_bookkeeping_nested_skills_and_ignored_files(repo, run, tmp_path):
    inner = f"{FOLDER}/inner/SKILL.md"
    repo.commit(
        "More", {CHANGELOG: "# Ours\n", f"{FOLDER}/old.md": "x", inner: "x", ".gitignore": ".env\n"}
    )
    folder = tmp_path / "new"
    (folder / "references").mkdir(parents=True)
    files = {
        "SKILL.md": skill_text(),
        "CHANGELOG.md": "# Theirs\n",
        "references/新.md": "y",
        ".env": "KEY=1",
    }
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    run("keep", repo, run("submit", repo, FOLDER + "/", "--from", folder).ok()["id"]).ok()
    assert repo.git("show", "--name-status", "--format=", "HEAD~1").split("\n") == [
        f"D\t{FOLDER}/old.md",
        f"A\t{FOLDER}/references/新.md",
    ]


def test_it_outlives_the_mirror(repo, run, submit, home):
    round = submit(repo.edited(3, "New.")).ok()
    shutil.rmtree(home / "mirrors")
    assert run("keep", repo, round["id"]).ok()["commit"] == round["commit"]
    assert "New." in repo.read(SKILL)


def test_bad_submissions_are_named(repo, run, rounds, submit, tmp_path):
    submit(skill_text()).fails(2, "same")
    submit(skill_text(version="3.0.0")).fails(2, "same")
    submit("").fails(2, "empty")
    submit("名".encode("gbk")).fails(2, "UTF-8")
    submit("x" * 3_000_000).fails(2, "limit")
    submit("x", skill="nope").fails(2, "no skill nope")
    submit("x", "--dimension", "12").fails(2, "1 to 9")
    run("submit", repo, "dates", "--from", tmp_path / "missing").fails(2, "missing")
    folder = tmp_path / "folder"
    folder.mkdir()
    run("submit", repo, "dates", "--from", folder).fails(2, "no SKILL.md")
    (folder / "SKILL.md").write_text("x")
    (folder / "leak").symlink_to(tmp_path / "new.md")
    run("submit", repo, "dates", "--from", folder).fails(2, "symbolic link")
    repo.commit("Twin", {"other/dates/SKILL.md": skill_text()})
    submit("x").fails(2, "other/dates", FOLDER)
    assert rounds(repo) == []


def test_submitting_again_with_a_title_retitles_the_waiting_round(repo, run, submit):
    head, text = repo.head, repo.edited(3, "If the file is missing, stop and ask for it.")
    first = submit(text, "--problem", "It guesses").ok()
    assert submit(text, "--change", "Handle a missing file").ok()["id"] == first["id"]
    said = run("submit", repo, "dates", "--from", repo.path.parent / "new.md", as_json=False).text
    assert "waiting already" in said and "Failure modes 3 to 6" in said
    assert "changelog of dates 1.0.1" in run("keep", repo, first["commit"], as_json=False).text
    assert (
        repo.git("log", "--format=%B", f"{head}..HEAD~").strip()
        == "Handle a missing file\n\nIt guesses"
    )
    assert "- Handle a missing file (kept" in repo.read(CHANGELOG)
