import shutil

import pytest

from skillreview.commands.setup import open_repository
from skillreview.jobs.sync import observation
from tests.support import CHANGELOG, FOLDER, ISSUES, SKILL, Repo, issue, log, log_row, skill_text


def test_a_round_has_the_documented_keys(repo, rounds):
    commit = repo.round(3, "optimize dates: leap years (dim3+5)")
    (round,) = rounds(repo)
    expected = {"skill": FOLDER, "commit": commit, "state": "review", "dimensions": [3, 5]}
    assert round == round | expected | {"votes": None, "advice": None, "source": "optimiser"}


def test_only_content_changes_to_existing_skills_are_rounds(repo, states):
    repo.commit("new skill", {"skills/totals/SKILL.md": skill_text("totals")})
    repo.commit("outside", {"README.md": "x"})
    repo.commit("bookkeeping", {CHANGELOG: "x", SKILL: skill_text(version="2.0.0")})
    repo.commit("yardstick", {f"{FOLDER}/evals/evals.json": "[]"})
    repo.git("mv", "skills/totals", "skills/sums")
    repo.commit("move")
    repo.commit("reference", {f"{FOLDER}/references/a/b.md": "x"})
    repo.commit("delete", {"skills/sums/SKILL.md": None})
    assert states(repo) == [("reference", "review")]


def test_a_nested_skills_files_are_its_own(repo, rounds):
    repo.commit("Add", {f"{FOLDER}/inner/SKILL.md": skill_text("inner")})
    repo.commit("edit", {f"{FOLDER}/inner/notes.md": "x"})
    assert [round["skill"] for round in rounds(repo)] == [f"{FOLDER}/inner"]


def test_a_merge_is_not_a_round_but_its_commits_are(repo, states):
    repo.git("switch", "-qc", "side")
    repo.round(3)
    repo.git("switch", "-q", "main")
    repo.round(15)
    repo.git("merge", "-q", "--no-edit", "side")
    assert sorted(states(repo)) == [("edit 15", "review"), ("edit 3", "review")]
    repo.git("revert", "--no-edit", "-m", "1", "HEAD")
    assert sorted(states(repo)) == [("edit 15", "review"), ("edit 3", "reverted")]


def test_old_rounds_are_history_at_the_first_sync_only(repo, states):
    repo.round(1, date="2026-01-01T00:00:00Z")
    repo.round(5, date="2026-01-03T00:00:00Z")
    repo.round(9, date="2026-01-16T00:00:00Z")
    assert [state for _, state in states(repo)] == ["history", "review", "review"]
    repo.round(13, date="2026-06-01T00:00:00Z")
    assert [state for _, state in states(repo)] == ["history", "review", "review", "review"]


def test_git_outranks_the_log_on_what_is_reverted(repo, states):
    commit = repo.round(3)
    repo.git("revert", "--no-edit", commit)
    repo.write({"results.tsv": log(log_row(commit[:7]))})
    assert states(repo) == [("edit 3", "reverted")]


def test_a_revert_that_is_reverted_puts_the_round_back_in_review(repo, run, states):
    commit = repo.round(3)
    run("revert", repo, commit).ok()
    repo.git("revert", "--no-edit", "HEAD~1")
    assert states(repo) == [("edit 3", "review")]
    assert run("revert", repo, commit).ok()["state"] == "reverted"
    assert repo.read(SKILL) == skill_text()


@pytest.mark.parametrize(
    ("cell", "votes", "advice"),
    [("2-1 better", (2, 1), "keep"), ("3-0 worse", (0, 3), "revert"), ("81.5", None, None)],
)
def test_imported_tallies_name_their_source(repo, rounds, cell, votes, advice):
    commit = repo.round(3)
    repo.commit("Log", {"darwin-skill/results.tsv": log(log_row(commit[:7], cell))})
    (round,) = rounds(repo)
    assert (round["state"], round["advice"], round["dimensions"]) == ("review", advice, [3])
    assert round["votes"] == (votes and {"better": votes[0], "worse": votes[1], "tie": 0})
    if votes:
        source = {
            "source": "imported",
            "mode": "paired",
            "file": "darwin-skill/results.tsv",
            "line": 2,
        }
        assert round["votes_source"] == source


def test_a_dry_runs_tally_gives_no_advice(repo, rounds):
    repo.write({"results.tsv": log(log_row(repo.round(3)[:7], mode="HL-4触顶:dry_run"))})
    assert rounds(repo)[0]["advice"] is None


def test_rows_without_a_commit_are_history_and_baselines_are_not_rounds(repo, rounds):
    commit = repo.round(3)
    rows = [log_row(cell, note=cell) for cell in ("HEAD", "$(git rev-parse HEAD)", "8261497")]
    repo.write({"results.tsv": log(log_row(commit[:7], "70", status="baseline"), *rows)})
    found = [(r["commit"], r["state"], r["skill"], r["source"]) for r in rounds(repo)]
    assert found == [(None, "history", FOLDER, "optimiser")] * 3 + [
        (commit, "review", FOLDER, "commit")
    ]


def test_one_row_can_name_two_commits_under_an_old_skill_name(repo, rounds):
    cell = f"{repo.round(3)[:7]}+{repo.round(9)[:7]}"
    repo.write({"results.tsv": log(log_row(cell, skill="old-name"))})
    assert [round["advice"] for round in rounds(repo)] == ["keep", "keep"]


def test_votes_on_one_skill_do_not_reach_another_in_the_same_commit(repo, rounds):
    other = "skills/totals/SKILL.md"
    repo.commit("Add", {other: skill_text("totals")})
    commit = repo.commit("both", {SKILL: repo.edited(3, "A."), other: repo.edited(3, "B.", other)})
    repo.write({"results.tsv": log(log_row(commit[:7], skill="totals"))})
    assert [round["advice"] for round in rounds(repo)] == [None, "keep"]


@pytest.mark.parametrize("place", ["ignored", "deleted", "copied"])
def test_logs_are_found_off_the_tip_and_counted_once(repo, rounds, place):
    text = log(log_row(repo.round(3)[:7]), log_row("HEAD"))
    if place == "ignored":
        repo.write({".git/info/exclude": ".darwin/\n", ".darwin/results.tsv": text})
    else:
        repo.commit("Log", {"results.tsv": text})
        repo.commit(
            "Then", {"results.tsv": None} if place == "deleted" else {"x/my-results.tsv": text}
        )
    assert [round["advice"] for round in rounds(repo)] == ["keep", "keep"]


def test_an_edited_log_is_read_again(repo, rounds):
    commit = repo.round(3)
    repo.write({"results.tsv": log(log_row(commit[:7]), log_row("HEAD"))})
    assert len(rounds(repo)) == 2
    repo.write({"results.tsv": log(log_row(commit[:7], "2-1 worse"))})
    assert [round["advice"] for round in rounds(repo)] == ["revert"]
    repo.write({"results.tsv": None})
    assert [(round["votes"], round["source"]) for round in rounds(repo)] == [(None, "commit")]


def test_a_row_written_before_its_commit_arrives_finds_it(repo, rounds):
    rounds(repo)
    repo.git("switch", "-qc", "side")
    commit = repo.round(3)
    repo.git("switch", "-q", "main")
    repo.write({"results.tsv": log(log_row(commit[:7]))})
    assert [round["commit"] for round in rounds(repo)] == [None]
    repo.git("merge", "-q", "side")
    assert [(round["commit"], round["advice"]) for round in rounds(repo)] == [(commit, "keep")]


def test_an_experiment_log_gives_history_for_the_skill_that_holds_it(repo, rounds):
    header = "experiment\tscore\tmax_score\tpass_rate\tstatus\tdescription\n"
    repo.write(
        {f"{FOLDER}/results.tsv": header + "0\t5\t6\t83%\tbaseline\ta\n1\t6\t6\t100%\tkeep\tb\n"}
    )
    assert [(r["skill"], r["subject"], r["commit"]) for r in rounds(repo)] == [(FOLDER, "b", None)]


def test_bad_files_are_named_and_hide_nothing(repo, run):
    commit = repo.round(3)
    (repo.path / "skills/link").symlink_to("../../elsewhere")
    files = {
        "results.tsv": log("short\trow\n", log_row(commit[:7])),
        "other-results.tsv": "a\tb\n1\t2\n",
        "skills/gbk/SKILL.md": "名".encode("gbk"),
        ".skillreview/rounds/r12345.json": '{"format": 99}',
    }
    repo.commit("Break things", files)
    result = run("rounds", repo).ok()
    assert result["rounds"][0]["advice"] == "keep"
    assert [(problem["file"], problem["line"]) for problem in result["problems"]] == [
        (".skillreview/rounds/r12345.json", None),
        ("other-results.tsv", 1),
        ("results.tsv", 2),
        ("skills/gbk/SKILL.md", 1),
        ("skills/link", None),
    ]


def test_a_lost_mirror_is_rebuilt(repo, run, rounds, home):
    run("keep", repo, repo.round(3)).ok()
    repo.round(9)
    repo.git("revert", "--no-edit", repo.round(15))
    before = rounds(repo)
    shutil.rmtree(home / "mirrors")
    assert rounds(repo) == before


def test_a_folder_inside_the_repository_names_it_too(repo, rounds):
    repo.round(3)
    assert rounds(repo.path / FOLDER) == rounds(repo) != []


def test_bad_repositories_are_named(tmp_path, run):
    run("rounds", tmp_path / "missing").fails(2, "not a folder")
    run("rounds", tmp_path).fails(2, "not a git repository", "git init")
    run("rounds", Repo.create(tmp_path / "new")).fails(2, "empty")


def test_bad_usage_is_json_too(repo, run):
    run("keep", repo).fails(2, "ROUND")
    run("keep", repo, "abcdef0").fails(2, "no round")
    run("rounds", repo, "--branch=--upload-pack=x").fails(2, "no local branch")
    run("frobnicate").fails(2, "invalid choice")


def test_commit_text_cannot_drive_the_terminal(repo, run):
    repo.round(3, "\x1b[2Jhello")
    text = run("rounds", repo, as_json=False).text
    assert "hello" in text
    assert "\x1b" not in text


def test_a_partial_clone_is_told_how_to_become_whole(repo, run, rounds, clone):
    repo.round(3)
    repo.git("config", "uploadpack.allowFilter", "true")
    partial = clone(repo, "--filter=blob:none")
    run("rounds", partial).fails(2, "partial clone", "git fetch --refetch --no-filter")
    partial.git("fetch", "--refetch", "--no-filter")
    assert len(rounds(partial)) == 1


def test_a_log_that_grows_reads_like_one_read_whole(repo, run, clone):
    first, second = repo.round(3), repo.round(9)
    rows = [log_row(first[:7]), log_row("HEAD"), log_row("HEAD"), log_row(second[:7]), "bad\trow\n"]
    rows.append(log_row(first[:7], "2-1 worse"))
    for count in range(len(rows) + 1):
        repo.commit("Log", {"results.tsv": log(*rows[:count])})
        assert run("rounds", repo).ok() == run("rounds", clone(repo)).ok()


@pytest.mark.parametrize("subject", ['Revert "edit 3"', "Squashed"])
def test_new_edits_cannot_hide_in_a_revert(repo, rounds, subject):
    other = "skills/totals/SKILL.md"
    repo.commit("Add", {other: skill_text("totals")})
    message = f"{subject}\n\nThis reverts commit {repo.round(3)}."
    repo.commit(
        message, {SKILL: skill_text() + "Sneaked in.\n", other: repo.edited(9, "Too.", other)}
    )
    found = [(round["skill"], round["state"]) for round in rounds(repo)]
    assert found == [(FOLDER, "reverted"), (FOLDER, "review"), ("skills/totals", "review")]


def test_a_skill_that_is_moved_and_rewritten_at_once_keeps_its_history(repo, rounds):
    repo.round(3)
    repo.commit("rewrite", {SKILL: None, "library/dates/SKILL.md": "All new.\n"})
    assert [round["skill"] for round in rounds(repo)] == ["library/dates"] * 2


def test_deepening_a_shallow_clone_shows_the_older_rounds(repo, rounds, clone):
    for step in (3, 9, 15):
        repo.round(step)
    shallow = clone(repo, "--depth=2")
    assert len(rounds(shallow)) == 1
    shallow.git("fetch", "--unshallow")
    assert rounds(shallow) == rounds(repo)


def test_the_watcher_glances_at_logs_first_and_a_sync_at_every_file(repo, run, monkeypatch):
    monkeypatch.setattr(observation, "MOST_WATCHED", 1)
    repo.commit("Logs", {"z/results.tsv": log(), ISSUES: issue("a")})
    repository = open_repository(repo.path)
    (repo.path / ISSUES).write_text(issue("a") + issue("b"))
    assert observation.seems_unchanged(repository)
    assert (repository := open_repository(repo.path)).issues.count() == 2
    (repo.path / "z/results.tsv").write_text(log(log_row(repo.head)))
    assert not observation.seems_unchanged(repository)


def test_unreadable_files_do_not_bury_the_rounds(repo, run):
    repo.commit("add", {f"skills/s{n}/SKILL.md": b"\xff\xfa\x80" for n in range(8)})
    said = run("rounds", repo, as_json=False).text
    assert said.count("Could not read skills/") == 5 and "Could not read 3 more" in said
    assert len(run("rounds", repo).ok()["problems"]) == 8
