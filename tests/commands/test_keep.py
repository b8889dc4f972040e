from datetime import date

import pytest

from skillreview.decisions.lessons import standing
from tests.support import CHANGELOG, FOLDER, META, SKILL, Repo, log, log_row, skill_text


def test_keep_releases_a_patch_in_one_commit_by_the_reviewer(repo, run):
    commit = repo.round(3, "optimize dates: handle leap years")
    round = run("keep", repo, commit[:7], "--reason", "已核对").ok()

    assert (round["state"], round["commit"], round["skill"]) == ("kept", commit, FOLDER)
    assert repo.subjects_since(commit) == ["Release dates 1.0.1"]
    assert repo.git("log", "-1", "--format=%an <%ae>") == "Reviewer <reviewer@example.invalid>"
    assert repo.status == ""
    assert repo.read(SKILL) == skill_text(version="1.0.1").replace(
        "3 does its part", "3 is improved", 1
    )
    assert repo.read(CHANGELOG) == (
        f"# Changelog\n\n## [1.0.1] - {date.today()}\n\n### Changed\n\n"
        f"- Handle leap years: 已核对 (kept by Reviewer, round {round['id']})\n"
    )
    meta = repo.json(META)
    assert (meta["skill_name"], meta["version"], meta["maturity"]) == ("dates", "1.0.1", "draft")
    assert meta["last_review"]["rounds"] == [round["id"]]
    (decision,) = repo.record(round)["decisions"]
    assert (decision["verdict"], decision["reason"], decision["votes"]) == ("keep", "已核对", None)
    assert decision["scores"]["after"]["8"] is None


@pytest.mark.parametrize(("step", "version"), [("minor", "1.1.0"), ("major", "2.0.0")])
def test_a_larger_step_on_request(repo, run, step, version):
    assert run("keep", repo, repo.round(3), "--step", step).ok()["version"] == version


def test_repeating_a_decision_writes_nothing(repo, run):
    commit = repo.round(3)
    run("keep", repo, commit).ok()
    head = repo.head
    assert run("keep", repo, commit, "--acknowledge").ok()["state"] == "kept"
    assert repo.head == head


def test_a_skill_with_no_version_starts_at_0_1_0_and_its_text_is_untouched(repo, run):
    repo.commit("No version", {SKILL: skill_text(version="")})
    commit = repo.round(3)
    text = repo.read(SKILL)
    assert run("keep", repo, commit).ok()["version"] == "0.1.0"
    assert repo.read(SKILL) == text
    assert run("keep", repo, repo.round(9)).ok()["version"] == "0.1.1"


def test_no_second_bump_if_the_round_made_one(repo, run):
    text = repo.edited(3, "New.").replace("1.0.0", "1.1.0")
    commit = repo.commit("edit", {SKILL: text, CHANGELOG: "# Log\n\n## 1.1.0\n\n- New.\n"})
    run("keep", repo, commit).ok()
    assert repo.read(SKILL) == text
    assert repo.json(META)["version"] == "1.1.0"
    assert repo.read(CHANGELOG).startswith("# Log\n\n## 1.1.0\n\n- New.\n- edit (kept by")


def test_bytes_that_need_not_change_stay(repo, run):
    text = "\ufeff---\r\nname: dates\r\nversion: 'v1.2' # pinned\r\nmetadata:\r\n  version: \"1.2\"\r\n---\r\nA"
    meta = '{\n\t"skill_name": "dates",\n\t"version": "1.2",\n\t"备注": {"a":1.50}\n}'
    repo.commit(
        "Restyle", {SKILL: text, META: meta, f"{FOLDER}/changelog.md": "## v1.2\r\n- Old\r\n"}
    )
    run("keep", repo, repo.commit("edit", {SKILL: text + "B"})).ok()
    assert repo.read(SKILL) == text.replace("1.2", "1.2.1") + "B"
    assert repo.read(META).startswith(meta.replace('"1.2"', '"1.2.1"')[:-2] + ',\n\t"updated_at"')
    assert repo.read(f"{FOLDER}/changelog.md").startswith("## v1.2.1\r\n- edit")
    assert "CHANGELOG.md" not in repo.git("ls-files")


@pytest.mark.parametrize(("theirs", "expected"), [("7.0.0", "7.0.0"), ("1.0.0", "1.0.1")])
def test_an_installers_version_moves_only_if_it_was_the_skills(repo, run, theirs, expected):
    repo.commit("Install", {META: f'{{"name": "dates", "version": "{theirs}"}}'})
    run("keep", repo, repo.round(3)).ok()
    assert repo.json(META)["version"] == expected
    assert "skill_name" not in repo.json(META)


def test_going_against_advice_needs_a_reason_and_leaves_the_votes(repo, run):
    commit = repo.round(3)
    repo.write({"results.tsv": log(log_row(commit[:7], "3-0 worse"))})
    run("keep", repo, commit).fails(1, "--reason")
    assert repo.head == commit
    round = run("keep", repo, commit, "--reason", "The judges missed the point").ok()
    assert (round["votes"], round["advice"]) == ({"better": 0, "worse": 3, "tie": 0}, "revert")
    (decision,) = repo.record(round)["decisions"]
    assert (decision["verdict"], decision["advice"]) == ("keep", "revert")
    assert decision["votes"]["worse"] == 3
    assert repo.status == "?? results.tsv"


def test_uncommitted_work_elsewhere_survives_and_stays_out_of_the_commit(repo, run):
    repo.commit("More", {"a.txt": "a\n"})
    commit = repo.round(3)
    repo.write({"README.md": "staged\n"})
    repo.git("add", "README.md")
    repo.write({"README.md": "staged, then edited\n", "a.txt": "unstaged\n", "new.txt": "new\n"})
    before = repo.status
    run("keep", repo, commit).ok()
    assert repo.status == before
    assert repo.git("show", ":README.md") == "staged"
    assert repo.git("show", "HEAD:README.md") == "Skills"


@pytest.mark.parametrize("dirty", [SKILL, CHANGELOG])
@pytest.mark.parametrize("ignored", [False, True])
def test_a_dirty_file_that_would_change_refuses_by_name(repo, run, states, dirty, ignored):
    commit = repo.round(3)
    repo.write({dirty: "my work\n", ".git/info/exclude": "*.md\n" * ignored})
    run("keep", repo, commit).fails(1, dirty, "uncommitted")
    assert (repo.head, repo.read(dirty)) == (commit, "my work\n")
    assert not (repo.path / META).exists()
    assert states(repo) == [("edit 3", "review")]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (META, '{"version": 1,}', "not valid JSON"),
        (META, "[]", "object"),
        (CHANGELOG, "变更".encode("gbk"), "UTF-8"),
    ],
)
def test_a_broken_file_that_would_change_refuses_by_name(repo, run, name, content, cause):
    commit = repo.round(3)
    head = repo.commit("Break it", {name: content})
    run("keep", repo, commit).fails(1, name, cause)
    assert repo.head == head


@pytest.mark.parametrize("name", [CHANGELOG, META, ".skillreview"])
def test_nothing_is_written_through_a_link(repo, run, tmp_path, name):
    outside = tmp_path / "outside"
    outside.write_text("secret")
    commit = repo.round(3)
    (repo.path / name).symlink_to(outside)
    head = repo.commit("Link")
    run("keep", repo, commit).fails(1, name, "symbolic link")
    assert (repo.head, outside.read_text()) == (head, "secret")


def test_a_skill_that_is_not_utf8_is_never_rewritten(repo, run):
    data = (skill_text() + "中文").encode("gbk")
    run("keep", repo, repo.commit("edit", {SKILL: data}), "--acknowledge").ok()
    assert (repo.path / SKILL).read_bytes() == data


@pytest.mark.parametrize("hook", ["post-merge", "reference-transaction", "pre-receive"])
@pytest.mark.parametrize("checked_out", ["main", "other"])
def test_the_checkouts_hooks_do_not_run(repo, run, tmp_path, hook, checked_out):
    commit = repo.round(3)
    run("rounds", repo).ok()
    repo.git("switch", "-qC", checked_out)
    repo.write({f".git/hooks/{hook}": f"#!/bin/sh\ntouch '{tmp_path}/ran'\n"})
    (repo.path / ".git/hooks" / hook).chmod(0o755)
    run("keep", repo, commit).ok()
    assert not (tmp_path / "ran").exists()


def test_it_lands_on_the_chosen_branch_after_the_user_switches(repo, run):
    commit = repo.round(3)
    run("rounds", repo).ok()
    repo.git("switch", "-qc", "other")
    run("keep", repo, commit).ok()
    assert repo.subjects_since(commit, "main") == ["Release dates 1.0.1"]
    assert (repo.head, repo.status) == (commit, "")


def test_it_updates_the_linked_worktree_that_has_the_branch(repo, run, tmp_path):
    commit = repo.round(3)
    run("rounds", repo).ok()
    repo.git("switch", "-qc", "other")
    repo.git("worktree", "add", "-q", str(tmp_path / "tree"), "main")
    run("keep", repo, commit).ok()
    tree = Repo(tmp_path / "tree")
    assert (tree.json(META)["version"], tree.status) == ("1.0.1", "")


def test_a_branch_in_mid_rebase_is_left_alone(repo, run):
    commit = repo.round(3)
    run("rounds", repo).ok()
    repo.git("rebase", "--exec", "false", "HEAD~1", check=False)
    run("keep", repo, commit).fails(1, "rebase")
    assert repo.git("rev-parse", "main") == commit


def test_a_bare_repository_works_and_its_own_rules_hold(repo, run, clone):
    commit = repo.round(3)
    bare = clone(repo, "--bare")
    bare.write({"hooks/pre-receive": "#!/bin/sh\necho protected branch\nexit 1\n"})
    (bare.path / "hooks/pre-receive").chmod(0o755)
    run("keep", bare, commit).fails(1, "protected branch")
    bare.write({"hooks/pre-receive": None})
    run("keep", bare, commit).ok()
    assert bare.subjects_since(commit) == ["Release dates 1.0.1"]


@pytest.mark.parametrize("options", [(), ("--object-format=sha256",)])
def test_a_skill_at_the_root(tmp_path, run, states, options):
    repo = Repo.create(tmp_path / "dates", *options)
    repo.commit("Add", {"skill.md": skill_text()})
    round = run("keep", repo, repo.round(3, path="skill.md")).ok()
    assert (round["skill"], repo.json(".skill-meta.json")["version"]) == (".", "1.0.1")
    assert states(repo) == [("edit 3", "kept")]


def test_a_shallow_clone(repo, run, clone):
    repo.round(3)
    commit = repo.round(9)
    shallow = clone(repo, "--depth=2")
    assert run("keep", shallow, commit).ok()["state"] == "kept"


def test_odd_characters_in_paths_and_reasons_stay_text(repo, run, states):
    path = '-技能 "a"/b\\c/SKILL.md'
    repo.commit("Add", {path: skill_text("odd")})
    other = repo.round(9)
    commit = repo.round(3, path=path)
    reason = f"<script>\n## [9.0.0]\n![x](http://example.invalid)\nThis reverts commit {other}."
    run("revert", repo, commit, "--reason", reason).ok()
    changelog = repo.read(path.replace("SKILL", "CHANGELOG"))
    assert r"\<script> ## [9.0.0] ![x]\(http" in changelog
    assert states(repo) == [("edit 9", "review"), ("edit 3", "reverted")]


def test_an_old_copy_does_not_release_a_lower_version(repo, run):
    run("keep", repo, repo.round(3)).ok()
    assert (
        run("keep", repo, repo.commit("old copy", {SKILL: skill_text()})).ok()["version"] == "1.0.2"
    )
    assert repo.read(SKILL) == skill_text(version="1.0.2")


def test_a_rounds_own_changelog_entry_is_its_bump(repo, run):
    commit = repo.commit("edit", {SKILL: repo.edited(3, "A."), CHANGELOG: "## [1.1.0]\n\n- A.\n"})
    run("keep", repo, commit).ok()
    assert (repo.read(CHANGELOG).count("## "), "version: 1.1.0" in repo.read(SKILL)) == (1, True)


def test_a_round_that_drops_the_version_field_does_not_start_again(repo, run):
    commit = repo.commit("edit", {SKILL: skill_text(version="") + "More.\n"})
    assert run("keep", repo, commit).ok()["version"] == "1.0.1"


@pytest.mark.parametrize("version", ["2026.07.12", "2026-07-12", "1.2.3.4", '"2.0 beta"'])
def test_a_version_scheme_of_its_own_is_left_alone(repo, run, version):
    commit = repo.commit("edit", {SKILL: skill_text(version=version) + "More.\n"})
    assert run("keep", repo, commit).ok()["version"] is None
    assert f"version: {version}\n" in repo.read(SKILL)
    assert "Unreleased" in repo.read(CHANGELOG)


def test_a_checkout_in_mid_merge_is_left_alone(repo, run):
    repo.git("switch", "-qc", "side")
    repo.commit("side", {"README.md": "a"})
    repo.git("switch", "-q", "main")
    commit = repo.round(3)
    repo.git("merge", "--no-commit", "side")
    run("keep", repo, commit).fails(1, "middle of a merge")


def test_a_revert_withdraws_the_lesson_of_its_round(run, repo):
    first, second = repo.round(2), repo.round(8)
    run("keep", repo, first, "--lesson", "Name it (Why: it varies)").ok()
    run("keep", repo, second, "--lesson", "Ask first").ok()
    run("revert", repo, first, "--reason", "It misleads").ok()
    text = repo.read(f"{FOLDER}/LEARNINGS.md")
    assert text.endswith(
        ": Withdrawn with its round: Name it (Why: it varies) (Why: It misleads)\n"
    )
    assert standing(text) == ["Ask first"]
