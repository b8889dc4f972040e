import random

import pytest

from tests.support import (
    CHANGELOG,
    EVALS,
    FOLDER,
    META,
    SKILL,
    evals,
    holds_step,
    log,
    log_row,
    skill_text,
    wants_step,
)

GUIDE = f"{FOLDER}/references/a/guide.md"


def test_revert_undoes_the_round_alone_past_a_teammates_commit(repo, run, states):
    commit = repo.round(3)
    head = repo.round(15)
    round = run("revert", repo, commit, "--reason", "Too vague").ok()

    assert repo.read(SKILL) == skill_text().replace("15 does its part", "15 is improved")
    assert repo.subjects_since(head)[0] == 'Revert "edit 3"'
    assert f"This reverts commit {commit}." in repo.git("log", "-1", "--format=%b", "HEAD~1")
    assert repo.git("diff", "--name-only", head, "HEAD~1") == SKILL
    assert '## [Unreleased]\n\n### Changed\n\n- Reverted "edit 3": Too vague' in repo.read(
        CHANGELOG
    )
    assert repo.json(META)["last_review"]["decision"] == "revert"
    assert repo.record(round)["decisions"][0]["version"] is None
    assert states(repo) == [("edit 3", "reverted"), ("edit 15", "review")]
    assert repo.git("reflog", "main", "--format=%H").split()[:2] == [repo.head, head]


def test_reverting_a_kept_round_is_a_patch_release(repo, run):
    commit = repo.round(3)
    run("keep", repo, commit, "--step", "minor").ok()
    round = run("revert", repo, commit).ok()
    assert repo.read(SKILL) == skill_text(version="1.1.1")
    assert repo.json(META)["version"] == "1.1.1"
    changelog = repo.read(CHANGELOG)
    assert changelog.index("[1.1.1]") < changelog.index("Reverted") < changelog.index("[1.1.0]")
    assert [d["verdict"] for d in repo.record(round)["decisions"]] == ["keep", "revert"]
    run("keep", repo, commit).fails(1, "has been reverted")


def test_bookkeeping_is_never_reverted_and_never_conflicts(repo, run):
    def bump(step, old, new):
        text = repo.edited(step, "Changed.").replace(old, new)
        files = {SKILL: text, CHANGELOG: f"## {new}\n", f"{FOLDER}/results.tsv": f"# {new}\n"}
        return repo.commit(f"edit {step}", files)

    commit = bump(3, "1.0.0", "1.1.0")
    bump(15, "1.1.0", "1.2.0")
    run("revert", repo, commit).ok()
    assert repo.read(SKILL) == skill_text(version="1.2.1").replace(
        "Step 15 does its part.", "Changed."
    )
    assert repo.read(f"{FOLDER}/results.tsv") == "# 1.2.0\n"
    assert repo.read(CHANGELOG).endswith("## 1.2.0\n")


def test_a_version_that_the_round_introduced_stays(repo, run):
    repo.commit("No version", {SKILL: skill_text(version="")})
    commit = repo.commit("edit", {SKILL: skill_text() + "More.\n"})
    run("revert", repo, commit).ok()
    assert repo.read(SKILL) == skill_text(version="1.0.1")


def test_added_deleted_and_binary_files_and_modes_go_back(repo, run):
    base = repo.commit(
        "Add", {GUIDE: "guide\n", f"{FOLDER}/a.png": b"\0one", f"{FOLDER}/run.sh": "x\n"}
    )
    (repo.path / FOLDER / "run.sh").chmod(0o755)
    files = {GUIDE: None, f"{FOLDER}/a.png": b"\0two", f"{FOLDER}/evals/evals.json": "[]"}
    run("revert", repo, repo.commit("edit", files)).ok()
    assert repo.git("diff", base, "HEAD~1") == ""


def test_only_this_skill_of_a_shared_commit_is_undone(repo, run, rounds):
    other = "skills/totals/SKILL.md"
    repo.commit("Add", {other: skill_text("totals")})
    files = {SKILL: repo.edited(3, "A."), other: repo.edited(3, "B.", other), "README.md": "New\n"}
    commit = repo.commit("edit both", files)
    run("revert", repo, commit).fails(2, "several rounds", FOLDER, "skills/totals")
    run("revert", repo, rounds(repo)[0]["id"]).ok()
    assert [(r["skill"], r["state"]) for r in rounds(repo)] == [
        (FOLDER, "reverted"),
        ("skills/totals", "review"),
    ]
    assert (repo.read(other), repo.read("README.md")) == (files[other], "New\n")


@pytest.mark.parametrize("synced_before", [False, True])
def test_it_follows_moved_folders_and_renamed_files(repo, run, rounds, synced_before):
    repo.commit("Add", {GUIDE: skill_text("guide")})
    commit = repo.commit("edit", {SKILL: repo.edited(3, "A."), GUIDE: repo.edited(3, "B.", GUIDE)})
    if synced_before:
        rounds(repo)
    repo.git("mv", FOLDER, "skills/日期")
    repo.commit("Move")
    repo.git("mv", "skills", "library")
    repo.commit("Move again")
    repo.git("mv", "library/日期/references/a/guide.md", "library/日期/guide.md")
    repo.commit("Rename")
    assert run("revert", repo, commit).ok()["skill"] == "library/日期"
    assert repo.read("library/日期/SKILL.md") == skill_text()
    assert repo.read("library/日期/guide.md") == skill_text("guide")
    assert not (repo.path / "skills").exists()


def test_a_new_skill_at_the_old_path_is_not_touched(repo, run):
    commit = repo.round(3)
    text = repo.read(SKILL)
    repo.git("mv", FOLDER, "skills/moved")
    repo.commit("Move")
    repo.commit("Add a copy", {SKILL: text})
    run("revert", repo, commit).ok()
    assert (repo.read(SKILL), repo.read("skills/moved/SKILL.md")) == (text, skill_text())


def test_undoing_a_rename_carries_later_edits_back(repo, run):
    repo.commit("Add", {GUIDE: skill_text("guide")})
    repo.git("mv", GUIDE, f"{FOLDER}/guide.md")
    commit = repo.commit("Rename")
    repo.round(3, path=f"{FOLDER}/guide.md")
    run("revert", repo, commit).ok()
    assert "3 is improved" in repo.read(GUIDE)
    assert not (repo.path / FOLDER / "guide.md").exists()


def test_a_later_change_of_line_ends_is_no_conflict(repo, run):
    commit = repo.round(3)
    repo.commit("CRLF", {SKILL: repo.read(SKILL).replace("\n", "\r\n")})
    run("revert", repo, commit).ok()
    assert repo.read(SKILL) == skill_text().replace("\n", "\r\n")


def test_a_conflict_writes_nothing_until_the_later_rounds_go_too(repo, run, states):
    commit = repo.round(3)
    head = repo.commit("again", {SKILL: repo.read(SKILL).replace("improved", "better still")})
    run("revert", repo, commit).fails(1, "conflict", SKILL)
    assert (repo.head, repo.status) == (head, "")
    run("revert", repo, commit, "--with-later").ok()
    assert repo.read(SKILL) == skill_text()
    assert repo.subjects_since(head)[:2] == ['Revert "again"', 'Revert "edit 3"']
    assert states(repo) == [("edit 3", "reverted"), ("again", "reverted")]


def test_a_file_that_the_round_added_and_someone_edited_is_a_conflict(repo, run):
    commit = repo.commit("edit", {GUIDE: "one\n"})
    repo.commit("more", {GUIDE: "one\ntwo\n"})
    run("revert", repo, commit).fails(1, "conflict", GUIDE)


def test_a_round_already_undone_by_hand_gets_only_its_record(repo, run):
    commit = repo.round(3)
    head = repo.commit("by hand", {SKILL: skill_text()})
    assert run("revert", repo, commit).ok()["state"] == "reverted"
    assert len(repo.subjects_since(head)) == 1


def test_a_deleted_skill_is_not_brought_back(repo, run):
    commit = repo.round(3)
    head = repo.commit("Delete", {SKILL: None})
    run("revert", repo, commit).fails(1, "deleted")
    assert repo.head == head


def test_history_can_be_reverted_but_not_kept(repo, run):
    commit = repo.round(3, date="2020-01-01T00:00:00Z")
    repo.round(9)
    run("keep", repo, commit).fails(1, "history")
    assert run("revert", repo, commit).ok()["state"] == "reverted"


def test_a_log_row_without_a_commit_cannot_be_reverted(repo, run, rounds):
    repo.write({"results.tsv": log(log_row("working-tree"))})
    run("revert", repo, rounds(repo)[0]["id"], "--reason", "x").fails(1, "no commit")


@pytest.mark.parametrize("seed", range(12))
def test_it_agrees_with_git_revert(repo, run, clone, seed):
    chance, commits = random.Random(seed), []
    for number in range(4):
        lines = repo.read(SKILL).split("\n")
        for edit in range(chance.randint(1, 2)):
            at = chance.randrange(6, len(lines))
            lines[at : at + chance.randint(0, 2)] = [f"New {number}.{edit}"] * chance.randint(1, 2)
        commits.append(repo.commit(f"edit {number}", {SKILL: "\n".join(lines)}))
    target, twin = chance.choice(commits[:-1]), clone(repo)
    twin.git("revert", "--no-edit", target, check=False)
    outcome = run("revert", repo, target)
    if "UU" in twin.status:
        outcome.fails(1, "conflict")
    else:
        assert (outcome.status, repo.read(SKILL)) == (0, twin.read(SKILL))


@pytest.mark.parametrize(
    "broken",
    ["", f"```\n{skill_text()}```\n", skill_text()[4:], skill_text(version="") + "More.\n"],
    ids=range(4),
)
def test_a_version_that_the_round_lost_comes_back(repo, run, broken):
    assert run("revert", repo, repo.commit("edit", {SKILL: broken})).ok()["version"] is None
    assert repo.read(SKILL) == skill_text()


def test_a_file_that_moved_to_another_skill_is_left_there(repo, run):
    commit = repo.commit("edit", {GUIDE: "guide\n"})
    repo.commit("Split", {GUIDE: None, "skills/b/guide.md": "guide\n", "skills/b/SKILL.md": "b"})
    run("revert", repo, commit).ok()
    assert repo.read("skills/b/guide.md") == "guide\n"


def test_a_revert_that_breaks_a_later_case_says_so(repo, run):
    commit = repo.round(3)
    repo.commit("cases", {EVALS: evals(wants_step(3), holds_step(9))})
    assert (
        "It broke these high-risk cases: step-3." in run("revert", repo, commit, as_json=False).text
    )
    assert "- Known to fail: case step-3, broken by that revert" in repo.read(CHANGELOG)
