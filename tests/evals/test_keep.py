import json
import re
import shlex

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
    wants_step,
)


def improved(repo, *steps):
    text = repo.read(SKILL)
    for step in steps:
        text = text.replace(f"Step {step} does its part.", f"Step {step} is improved.")
    return {SKILL: text}


@pytest.mark.parametrize("more", [{"risk": "high"}, {}, {"risk": "high", "type": "capability"}])
def test_an_average_does_not_hide_a_regression(repo, run, rounds, cases, more):
    cases(*map(wants_step, range(1, 6)), holds_step(6, **more))
    commit = repo.commit("five up, one down", improved(repo, *range(1, 7)))
    head = repo.commit("log", {"results.tsv": log(log_row(commit))})
    run("keep", repo, commit, "--reason", "Worth it", "--acknowledge").fails(
        1, "gate blocks", "step-6"
    )
    (round,) = rounds(repo)
    assert (
        repo.head,
        round["state"],
        round["advice"],
        round["blocked"],
        round["votes"]["better"],
    ) == (head, "review", "revert", True, 3)
    graded = run("grade", repo, "--round", commit)
    assert (graded.status, [case["change"] for case in graded.data["cases"]]) == (
        1,
        ["broken"] + ["fixed"] * 5,
    )
    (decision,) = repo.record(run("revert", repo, commit).ok())["decisions"]
    assert decision["evals"]["counts"] == {"broken": 1, "fixed": 5}


@pytest.mark.parametrize(
    "exam", [evals(holds_step(1, risk="low")), evals(wants_step(1)), evals(), None, "{"]
)
def test_a_candidate_cannot_edit_its_own_exam(repo, run, cases, exam):
    cases(holds_step(1))
    commit = repo.commit("cheat", improved(repo, 1) | {EVALS: exam})
    run("keep", repo, commit, "--acknowledge", "--reason", "r").fails(1, "gate blocks", "step-1")


@pytest.mark.parametrize("exam", [evals(holds_step(1, risk="low")), evals(), None])
def test_a_weakened_exam_is_a_red_line_even_where_no_case_breaks(repo, run, cases, exam):
    cases(holds_step(1))
    commit = repo.commit("weaken", improved(repo, 2) | {EVALS: exam})
    run("keep", repo, commit).fails(1, "how the skill is tested", "evals/evals.json")


@pytest.mark.parametrize("output", ["wrong", None])
def test_each_version_is_graded_on_its_own_fixture(repo, run, cases, output):
    cases(
        {"id": "sum", "fixture": "evals/out.md", "checks": [{"contains": "42"}]},
        files={"evals/out.md": "42"},
    )
    prose = run("grade", repo, "--round", repo.round(1)).ok()["cases"][0]
    assert (prose["result"], prose["is_same_output"]) == ("pass", True)
    commit = repo.commit("edit", improved(repo, 2) | {f"{FOLDER}/evals/out.md": output})
    run("keep", repo, commit, "--acknowledge").fails(1, "gate blocks", "sum")


def test_ungraded_prose_does_not_hide_a_check_that_broke(repo, run, cases):
    cases(holds_step(1, expectations=["It reads well"]))
    run("keep", repo, repo.round(1), "--acknowledge").fails(1, "gate blocks")


def test_a_submitted_round_meets_the_same_gate(repo, run, cases, tmp_path):
    head = cases(holds_step(1))
    (tmp_path / "new.md").write_text(improved(repo, 1)[SKILL])
    run("keep", repo, run("submit", repo, "dates", "--from", tmp_path / "new.md").ok()["id"]).fails(
        1, "gate blocks"
    )
    assert repo.head == head


def test_medium_risk_warns_and_caps_the_advice(repo, run, cases):
    cases(holds_step(1, risk="medium"), wants_step(2))
    commit = repo.round(1)
    repo.commit("log", {"results.tsv": log(log_row(commit))})
    kept = run("keep", repo, commit, as_json=False)
    assert (
        kept.status,
        "medium-risk cases passed before, and do not now: step-1" in kept.text,
    ) == (0, True)
    assert run("keep", repo, commit).ok()["advice"] == "unsure"


def test_a_fixed_target_lifts_the_advice_one_step(repo, run, cases):
    cases(wants_step(1))
    commit = repo.commit(
        "fix",
        improved(repo, 1) | {f"{FOLDER}/evolution-hypothesis.json": '{"target_eval": "step-1"}'},
    )
    repo.commit("log", {"results.tsv": log(log_row(commit, "2-1 worse"))})
    assert run("keep", repo, commit).ok()["advice"] == "unsure"


def test_with_no_key_cases_are_counted_and_only_marked_ones_need_acknowledging(repo, run, cases):
    cases({"id": "a", "prompt": "p", "expected": "e"})
    kept = run("keep", repo, repo.round(1)).ok()
    assert repo.record(kept)["decisions"][0]["evals"]["counts"] == {"not-run": 1}
    assert "baseline" not in repo.json(META)
    assert not (repo.path / FOLDER / "results.tsv").exists()
    cases({"id": "b", "prompt": "p", "expected": "e", "risk": "high"})
    commit = repo.round(2)
    run("keep", repo, commit).fails(1, "have no result: b", "--acknowledge")
    (decision,) = repo.record(run("keep", repo, commit, "--acknowledge").ok())["decisions"]
    assert [each["rule"] for each in decision["acknowledged"]] == ["not-run"]


def test_unreadable_cases_need_acknowledging(repo, run):
    repo.commit("cases", {EVALS: "[{"})
    run("keep", repo, repo.round(1)).fails(1, "evals.json:1 cannot be read")


def test_keep_records_rates_in_the_files_own_style(repo, run, cases):
    meta = '{\n\t"skill_name": "dates",\n\t"baseline": {\n\t\t"regression_pass_rate": "3/4 (75%)",\n\t\t"notes": "首次基线"\n\t},\n\t"toolchain": {"a": 1}\n}'
    cases(
        wants_step(1),
        wants_step(2),
        holds_step(3, type="capability"),
        {"id": "prose", "prompt": "p"},
        files={".skill-meta.json": meta},
    )
    assert "suggested_maturity" not in run("keep", repo, repo.round(1)).ok()
    baseline = repo.json(META)["baseline"]
    assert (
        baseline["regression_pass_rate"],
        baseline["capability_pass_rate"],
        baseline["cases_not_run"],
    ) == ("1/2 (50%)", "1/1 (100%)", 1)
    assert '\t\t"notes": "首次基线",\n\t\t"eval_run_at"' in repo.read(META)
    rows = [line.split("\t") for line in repo.read(f"{FOLDER}/results.tsv").splitlines()[1:]]
    assert [(row[2], row[3], row[6]) for row in rows] == [
        ("1.0.1", "step-1", "pass"),
        ("1.0.1", "step-2", "fail"),
        ("1.0.1", "step-3", "pass"),
        ("1.0.1", "prose", "pending"),
    ]


def test_rates_are_those_of_the_version_that_is_released(repo, run, cases):
    cases(wants_step(1), wants_step(2), holds_step(3))
    first, second = repo.round(1), repo.round(2)
    assert run("keep", repo, first).ok()["suggested_maturity"] == "beta"
    assert (repo.json(META)["baseline"]["regression_pass_rate"], repo.json(META)["maturity"]) == (
        1.0,
        "draft",
    )
    assert "suggested_maturity" not in run("keep", repo, second, "--maturity", "beta").ok()
    assert repo.json(META)["maturity"] == "beta"


def test_a_red_line_is_acknowledged_on_record_and_a_revert_needs_none(repo, run, cases):
    cases(holds_step(1))
    commit = repo.commit(
        "two lines",
        {SKILL: repo.edited(2, "Hid\u200bden."), EVALS: json.dumps([holds_step(1), holds_step(3)])},
    )
    run("keep", repo, commit, "--reason", "r").fails(1, "how the skill is tested", "invisible")
    (decision,) = repo.record(run("keep", repo, commit, "--acknowledge").ok())["decisions"]
    assert [each["rule"] for each in decision["acknowledged"]] == ["yardstick", "invisible"]
    run("revert", repo, commit).ok()


def test_a_blocked_edit_is_not_released_unseen_by_the_next_round(repo, run, cases):
    cases(holds_step(1))
    broken, harmless = repo.round(1), repo.round(9)
    run("keep", repo, harmless).fails(
        1, "earlier round that was not kept broke these cases: step-1"
    )
    run("revert", repo, broken).ok()
    run("keep", repo, harmless).ok()


def test_old_history_neither_hides_a_break_nor_makes_one_up(repo, run):
    old = {"date": "2020-01-01T12:00:00"}
    repo.round(2, **old)
    repo.commit("cases", {EVALS: evals(holds_step(5), holds_step(8))}, **old)
    repo.round(5, **old)
    repo.commit("follow", {EVALS: evals(wants_step(5), holds_step(8))}, **old)
    broken, harmless = repo.round(8), repo.round(14)
    run("keep", repo, harmless).fails(1, "not kept broke these cases: step-8. ")
    run("revert", repo, broken).ok()
    run("keep", repo, harmless).ok()


def test_a_waiting_round_from_before_the_cases_hides_no_break(repo, run, cases):
    repo.round(2)
    cases(holds_step(8))
    repo.round(8)
    run("keep", repo, repo.round(14)).fails(1, "not kept broke these cases: step-8")


def test_a_check_that_cannot_run_does_not_hide_one_that_broke(repo, run, cases):
    cases(holds_step(1, checks=[{"contains": "Step 1 does"}, {"regex": "("}]))
    run("keep", repo, repo.round(1), "--acknowledge").fails(1, "gate blocks")


def test_a_renamed_fixture_is_followed(repo, run, cases):
    case = {"id": "a", "fixture": "evals/a.md", "checks": [{"contains": "42"}]}
    cases(case, files={"evals/a.md": "42"})
    moved = {
        f"{FOLDER}/evals/a.md": None,
        f"{FOLDER}/evals/b.md": "42",
        EVALS: evals(case | {"fixture": "evals/b.md"}),
    }
    run("keep", repo, repo.commit("rename", improved(repo, 1) | moved), "--acknowledge").ok()


def test_our_own_rows_do_not_turn_a_capability_into_a_regression(repo, run, cases):
    cases(
        holds_step(1),
        wants_step(2, type="capability"),
        files={"results.tsv": "eval_id\tpass\nstep-1\t1\n"},
    )
    run("keep", repo, repo.round(9)).ok()
    run("gate", "--results", repo.path / FOLDER / "results.tsv").ok()


def test_a_revert_that_makes_a_version_does_not_leave_it_the_last_ones_rate(repo, run, cases):
    cases(wants_step(2))
    commit = repo.round(2)
    run("keep", repo, commit).ok()
    assert repo.json(META)["baseline"]["regression_pass_rate"] == 1
    run("revert", repo, commit, "--reason", "No").ok()
    assert repo.json(META)["baseline"]["regression_pass_rate"] == 0
    assert "0 of 1 measured" in " ".join(run("report", repo).ok()["summary"])


def test_keep_names_a_later_blocked_round_that_its_release_includes(repo, run, cases):
    cases(holds_step(8))
    first, second = repo.round(2), repo.round(8)
    run("keep", repo, second).fails(1, "gate blocks")
    assert "includes the later round" in run("keep", repo, first, as_json=False).text


@pytest.mark.parametrize(
    ("rewritten", "is_named"),
    [
        (wants_step(1), True),
        (wants_step(1, type="capability"), False),
        (holds_step(1, prompt="p"), False),
    ],
)
def test_a_release_names_a_rewritten_case_that_it_fails(repo, run, cases, rewritten, is_named):
    cases(holds_step(1))
    commit = repo.commit("rule", {SKILL: repo.edited(9, "Other."), EVALS: evals(rewritten)})
    run("keep", repo, commit, "--acknowledge").ok()
    assert ("- Known to fail: case step-1\n" in repo.read(CHANGELOG)) == is_named


def test_a_blocked_keep_gives_the_command_that_shows_why(repo, run, cases):
    cases(holds_step(1))
    refusal = run("keep", repo, repo.round(1), "--reason", "r").data["error"]
    _, *words = shlex.split(refusal.split("`")[1])
    assert [case["change"] for case in run(*words).data["cases"]] == ["broken"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"---\nname", b"name", "no frontmatter"),
        (b"dates differ.", b"dates: differ", "not valid YAML"),
        (b"description:", b"summary:", "description"),
        (b"Step 2 ", b"Step \xff ", "UTF-8"),
    ],
)
def test_a_skill_that_stops_loading_passes_neither_keep_nor_the_gate(repo, run, old, new, cause):
    base = repo.head
    commit = repo.commit("break", {SKILL: repo.read(SKILL).encode().replace(old, new)})
    gated = run("gate", repo, "--base", base, "--junit", (report := repo.path.parent / "j.xml"))
    assert (gated.status, gated.data["blocked"], gated.data["failing"]) == (1, True, [])
    assert 'failures="1"' in report.read_text() and cause in report.read_text()
    run("keep", repo, commit).fails(1, "no longer be able to load it", cause)
    run("keep", repo, commit, "--acknowledge").ok()
    still = (repo.path / SKILL).read_bytes().replace(b"Step 9 does", b"Step 9 did")
    run("keep", repo, repo.commit("more", {SKILL: still})).ok()


def test_a_numbered_case_does_not_read_as_a_count(repo, run, cases):
    cases(holds_step(1, id=7))
    run("keep", repo, repo.round(1)).fails(1, "no longer do: #7.")


def test_a_case_with_no_result_is_not_logged_as_measured(repo, run, cases):
    cases(holds_step(1), {"id": "asks", "prompt": "p", "expectations": ["e"]})
    run("keep", repo, repo.round(9)).ok()
    rows = repo.read(f"{FOLDER}/results.tsv").splitlines()[1:]
    assert [re.search(r"\t([a-z ]*measured):", row)[1] for row in rows] == [
        "measured",
        "not measured",
    ]
