import sys

import pytest

from skillreview.library import scan
from tests.support import FOLDER, SKILL, Repo, skill_text


@pytest.fixture
def folder(tmp_path):
    folder = Repo(tmp_path / "plain")
    folder.write({SKILL: skill_text()})
    return folder


def test_the_documented_keys(folder, run):
    result = run("scan", folder).ok()
    (skill,) = result["skills"]
    assert (skill["path"], skill["name"], result["problems"]) == (FOLDER, "dates", [])
    assert list(skill["scores"]) == list("123456789")
    assert skill["scores"]["8"] is None
    assert skill["total"] == pytest.approx(77 - sum(gap["gap"] for gap in skill["gaps"]))
    assert {"rule", "dimension", "file", "line", "message"} < set(skill["findings"][0])


def test_skills_are_found_wherever_they_are_and_counted_once(folder, run):
    paths = [".claude/skills/a/SKILL.md", f"{FOLDER}/内/skill.md", "SKILL.md"]
    folder.write(dict.fromkeys([*paths, "node_modules/x/SKILL.md"], skill_text()))
    (folder.path / "alias").symlink_to(folder.path / FOLDER)
    (folder.path / "skills/loop").symlink_to("..")
    result = run("scan", folder).ok()
    assert {skill["path"] for skill in result["skills"]} == {
        ".",
        ".claude/skills/a",
        FOLDER,
        f"{FOLDER}/内",
    }
    assert result["problems"] == []


def test_bad_files_are_problems_and_links_are_not_followed(folder, run, tmp_path):
    (tmp_path / "outside.md").write_text(skill_text("secret"))
    folder.write(
        {"gbk/SKILL.md": "a\n名".encode("gbk"), "huge/SKILL.md": "x" * 3_000_000, "out/x": ""}
    )
    (folder.path / "out/SKILL.md").symlink_to(tmp_path / "outside.md")
    result = run("scan", folder).ok()
    assert [skill["name"] for skill in result["skills"]] == ["dates"]
    problems = {problem["file"]: problem for problem in result["problems"]}
    assert problems["gbk/SKILL.md"]["line"] == 2
    assert "limit" in problems["huge/SKILL.md"]["message"]
    assert "outside" in problems["out/SKILL.md"]["message"]


def test_a_second_scan_sees_each_kind_of_edit(folder, run):
    def resources():
        return run("scan", folder).ok()["skills"][0]["scores"]["6"]

    assert resources() == 10
    folder.write({SKILL: skill_text() + "See references/a.md.\n"})
    assert resources() < 10
    folder.write({f"{FOLDER}/references/a.md": ""})
    assert resources() == 10


def test_many_processes_give_the_same_result(folder, run, monkeypatch, tmp_path):
    folder.write(
        {f"more/s{n}/SKILL.md": skill_text(f"s{n}") + "Never guess.\n" * n for n in range(5)}
    )
    alone = run("scan", folder).ok()
    monkeypatch.setenv("SKILLREVIEW_HOME", str(tmp_path / "cold"))
    monkeypatch.setattr(scan, "SKILLS_WORTH_MORE_PROCESSES", 2)
    assert run("scan", folder).ok() == alone


def test_fail_under_never_passes_on_what_it_could_not_score(folder, run):
    assert run("scan", folder, "--fail-under", "1").status == 0
    run("scan", folder, "--fail-under", "70").fails(1, "under 70")
    run("scan", folder, "--fail-under", "1", "--exclude", "skills").fails(1, "no skill")
    folder.write({"gbk/SKILL.md": "名".encode("gbk")})
    run("scan", folder, "--fail-under", "1").fails(1, "gbk/SKILL.md")
    assert run("scan", folder, "--fail-under", "1", "--exclude", "gb*").status == 0


def test_one_skill_is_described_with_its_fixes(folder, run):
    text = run("scan", folder.path / SKILL, as_json=False).text
    assert "SKILL.md:" in text
    assert "If X fails, do Y" in text


def test_a_missing_folder(tmp_path, run):
    run("scan", tmp_path / "missing").fails(2, "not a folder")


@pytest.mark.parametrize(("is_terminal", "rows"), [(True, 40), (False, 90)])
def test_a_terminal_gets_the_top_of_a_long_list(tmp_path, run, monkeypatch, is_terminal, rows):
    Repo(tmp_path / "many").write({f"row-{n}/SKILL.md": skill_text(f"s{n}") for n in range(90)})
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    text = run("scan", tmp_path / "many", as_json=False).text
    assert (text.count("row-"), "and 50 more" in text) == (rows, is_terminal)
