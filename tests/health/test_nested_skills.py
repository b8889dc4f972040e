import pytest

from tests.support import FOLDER, SKILL, skill_of

INNER = f"{FOLDER}/inner"


@pytest.fixture
def retire(repo, run):
    repo.commit(
        "Add a nested skill",
        {
            f"{INNER}/SKILL.md": skill_of("inner", "Goes"),
            f"{INNER}/CHANGELOG.md": "# Changelog\n\n## 1.0.0\n\n- First\n",
        },
    )

    def retire():
        id = run("retire", repo, "inner").ok()["rounds"][0]["id"]
        run("keep", repo, id, "--acknowledge").ok()

    return retire


def test_a_retirement_makes_no_round_of_the_outer_skill(repo, retire, rounds, clone):
    retire()
    for each in (repo, clone(repo)):
        assert [(r["skill"], r["state"]) for r in rounds(each)] == [(INNER, "kept")]


def test_a_waiting_round_of_the_outer_skill_stays_current(repo, run, retire, tmp_path):
    (tmp_path / "new.md").write_text(repo.edited(1, "Step 1 is improved."))
    id = run("submit", repo, "dates", "--from", tmp_path / "new.md").ok()["id"]
    retire()
    assert run("keep", repo, id).ok()["state"] == "kept"


def test_a_submitted_folder_leaves_the_retired_skills_history_alone(repo, run, retire, tmp_path):
    retire()
    changelog, folder = repo.read(f"{INNER}/CHANGELOG.md"), tmp_path / "new"
    (folder / "inner").mkdir(parents=True)
    (folder / "inner/CHANGELOG.md").write_text("Rewritten\n")
    (folder / "SKILL.md").write_text(repo.edited(1, "Step 1 is improved."))
    run("keep", repo, run("submit", repo, "dates", "--from", folder).ok()["id"]).ok()
    assert "Step 1 is improved." in repo.read(SKILL)
    assert repo.read(f"{INNER}/CHANGELOG.md") == changelog
    assert repo.json(f"{INNER}/.skill-meta.json")["skill_name"] == "inner"


def test_other_files_in_a_subfolder_are_still_content(repo, retire, rounds):
    retire()
    repo.commit("notes", {f"{INNER}/notes.md": "New\n"})
    repo.commit("docs", {f"{FOLDER}/docs/CHANGELOG.md": "New\n"})
    assert {r["subject"] for r in rounds(repo) if r["skill"] == FOLDER} == {"notes", "docs"}
