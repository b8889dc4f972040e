import json
import shutil
from itertools import count

import pytest

from skillreview.method import optimising
from skillreview.models import Call, Round
from tests.model_server import Fault, edit, error, next_step, sensible, side_with, verdict
from tests.support import (
    EVALS,
    FOLDER,
    ISSUES,
    SKILL,
    evals,
    holds_step,
    issue,
    skill_text,
    wants_step,
)

BUILDER, PROPOSER, JUDGE = "You write the exact edits", "You diagnose", "You compare"
COUNTER = {f"{FOLDER}/scripts/count.sh": "grep -c 'is improved' SKILL.md; true"}


@pytest.fixture
def optimize(repo, run, model):
    def optimize(*options, **by_role):
        roles = {
            BUILDER: by_role.get("builder"),
            PROPOSER: by_role.get("proposer"),
            JUDGE: by_role.get("judge"),
        }

        def answer(prompt):
            own = next(
                (each for start, each in roles.items() if prompt.startswith(start) and each),
                sensible,
            )
            return own(prompt) if callable(own) else own

        model.answer = answer
        return run("optimize", repo, "--yes", *options)

    return optimize


def asked(model, role):
    return [prompt for prompt in model.prompts if prompt.startswith(role)]


def against_the_new(prompt):
    return verdict(
        "B" if side_with(prompt, "improved") == "A" else "A", explanation="It only pads."
    )


def test_nothing_is_spent_without_a_yes(repo, run, model):
    run("optimize", repo).fails(1, "--yes")
    assert run("optimize", repo, "--estimate").ok()["estimate"]["dollars"] > 0
    run("optimize", repo, "--yes", "--max-tokens", "0").fails(2, "budget")
    assert model.requests == []


def test_a_stack_waits_for_people_and_is_decided_round_by_round(repo, run, rounds, model, optimize):
    head = repo.head
    found = optimize().ok()
    first, second, third = found["rounds"]
    assert (found["stop_reason"], repo.head, repo.status) == ("round_limit", head, "")
    assert [
        (r["state"], r["advice"], r["votes"]["better"], len(r["dimensions"]))
        for r in found["rounds"]
    ] == [("review", "keep", 6, 1)] * 3
    assert (second["parent"], third["parent"]) == (first["id"], second["id"])
    assert found["tokens"] == sum(sum(usage.values()) + 99 for usage in model.usages)
    assert not any("It is vague" in prompt for prompt in asked(model, JUDGE))
    run("keep", repo, second["id"]).fails(1, "stands on")
    run("keep", repo, first["id"]).ok()
    run("revert", repo, second["id"], "--reason", "读起来太啰嗦").ok()
    assert sorted(r["state"] for r in rounds(repo)) == ["kept", "reverted", "stale"]
    assert "Lesson of Change 1" in repo.read(f"{FOLDER}/LEARNINGS.md")
    assert "Reverted: 读起来太啰嗦" in repo.read(f"{FOLDER}/references/case-history.md")
    assert run("optimize", repo, "--resume", found["run"], "--yes").ok()["step"] == "sign-off"

    again = optimize("--max-rounds", "1")
    assert "The reviewer said: 读起来太啰嗦" in asked(model, PROPOSER)[-1]
    assert (again.data["stop_reason"], len(asked(model, JUDGE))) == ("repeated_edit", 18)


def test_rejected_rounds_are_dropped_and_the_proposer_hears_why(model, optimize):
    numbers = count()
    found = optimize(
        "--max-rounds",
        "9",
        judge=against_the_new,
        builder=lambda p: next_step(p, f"is improved {next(numbers)}"),
    ).ok()
    assert (found["stop_reason"], [round["state"] for round in found["rounds"]]) == (
        "no_gain",
        ["dropped"] * 3,
    )
    assert "A judge said: It only pads." in asked(model, PROPOSER)[1]
    assert "It stuck on" in found["skills"][0]["account"][-1]


def test_two_slight_wins_stop_it(optimize):
    found = optimize(
        "--max-rounds", "9", judge=lambda prompt: sensible(prompt) | {"margin": "slight"}
    ).ok()
    assert (found["stop_reason"], len(found["rounds"])) == ("slight_wins", 2)


@pytest.mark.parametrize(
    ("answer", "reason", "words"),
    [
        ("Sure, here you go!", "bad_answers", "JSON"),
        (Fault(body='{"edits": [', stop="max_tokens"), "bad_answers", "cut off"),
        (
            Fault(body=json.dumps(edit("Step 1 does", "Step 1 did")), stop="max_tokens"),
            "bad_answers",
            "cut off",
        ),
        (edit("", "x", "../../README.md"), "invalid_edits", "inside the skill"),
        (edit("", "x", "/tmp/x"), "invalid_edits", "inside the skill"),
        (edit("", "[]", "evals/evals.json"), "invalid_edits", "how the skill is tested"),
        (edit("", "{}", ".claude/settings.json"), "invalid_edits", "hidden file"),
        (edit("", "x", "CHANGELOG.md"), "invalid_edits", "bookkeeping"),
        (edit("nowhere", "x"), "invalid_edits", "is not in"),
        (edit("does its part", "x"), "invalid_edits", "more than once"),
        (edit("Step 1 does", "Step 1 does"), "invalid_edits", "the same"),
        (
            {"edits": [edit(f"Step {n} does", "x")["edits"][0] for n in range(1, 6)]},
            "invalid_edits",
            "1 to 4",
        ),
        (edit("Step 1 does", "x\n" * 60), "invalid_edits", "red line"),
        (edit("name: dates", "name: dates\nallowed-tools: Bash"), "invalid_edits", "red line"),
        (edit("name: dates\n", ""), "invalid_edits", "frontmatter"),
        (
            edit("Step 1 does", "See [this](references/gone.md). Step 1 does"),
            "invalid_edits",
            "does not exist",
        ),
    ],
)
def test_a_bad_builder_ends_in_a_named_stop_with_no_round(
    repo, model, optimize, answer, reason, words
):
    head = repo.commit("cases", {EVALS: evals(holds_step(20))})
    outcome = optimize("--max-rounds", "1", builder=answer)
    outcome.fails(1, words)
    assert (
        outcome.data["stop_reason"],
        outcome.data["rounds"],
        repo.head,
        repo.status,
        asked(model, JUDGE),
    ) == (reason, [], head, "", [])


def test_the_same_edit_for_ever_is_judged_once(model, optimize):
    found = optimize("--max-rounds", "20", judge=against_the_new).ok()
    assert (
        found["stop_reason"],
        len(found["rounds"]),
        len(asked(model, JUDGE)),
        len(asked(model, BUILDER)),
    ) == ("repeated_edit", 1, 2, 3)


def test_a_round_that_breaks_a_case_is_dropped_unjudged(repo, model, optimize):
    repo.commit("cases", {EVALS: evals(holds_step(1))})
    (round,) = optimize("--max-rounds", "1").ok()["rounds"]
    assert (round["state"], round["blocked"], asked(model, JUDGE)) == ("dropped", True, [])


@pytest.mark.parametrize(
    ("option", "limit", "reason"),
    [("--max-tokens", 45_000, "token_limit"), ("--max-dollars", 0.15, "money_limit")],
)
def test_a_budget_is_never_overrun_with_many_calls_in_flight(
    repo, model, optimize, configure, option, limit, reason
):
    configure(output_tokens=2_000 if option == "--max-tokens" else 8_000)
    repo.commit("more", {f"skills/s{n}/SKILL.md": skill_text(f"s{n}") for n in range(5)})
    model.seconds = 0.01
    found = optimize(option, limit, "--weakest", "6").ok()
    assert (found["stop_reason"], 0 < found[option.removeprefix("--max-")] <= limit) == (
        reason,
        True,
    )
    assert not Round.objects.filter(state="checking").exists()


def test_an_outage_pauses_it_and_resuming_pays_for_nothing_twice(repo, run, model, optimize):
    votes = count()
    outage = optimize(
        "--max-rounds",
        "1",
        judge=lambda prompt: sensible(prompt) if next(votes) < 3 else error(401),
    )
    assert (outage.status, outage.data["stop_reason"], outage.data["rounds"][0]["advice"]) == (
        1,
        "model_error",
        None,
    )
    (round,) = optimize("--max-rounds", "1").ok()["rounds"]
    assert (
        round["advice"],
        len(asked(model, PROPOSER)),
        len(asked(model, BUILDER)),
        len(asked(model, JUDGE)),
    ) == ("keep", 1, 1, 7)


def test_an_objective_goal_is_reached_with_no_judge_and_is_reused(
    sandboxed, repo, run, model, optimize
):
    repo.commit("counter", COUNTER)
    optimize("--command", "scripts/count.sh", "--at-least", "2").fails(1, "not allowed")
    found = optimize(
        "--command", "scripts/count.sh", "--at-least", "2", "--allow-scripts", "--save"
    ).ok()
    assert (found["stop_reason"], [(r["advice"], r["votes"]) for r in found["rounds"]]) == (
        "goal_reached",
        [("keep", None)] * 2,
    )
    assert set(Call.objects.values_list("purpose", flat=True)) == {"propose", "build"}
    assert repo.json(f"{FOLDER}/references/goals/goal.json") == {
        "command": ["scripts/count.sh"],
        "at_least": 2,
    }
    for round in found["rounds"]:
        kept = run("keep", repo, round["id"]).ok()
    assert repo.record(kept)["decisions"][0]["measure"]["after"] == 2
    assert (optimize().ok()["stop_reason"], len(model.requests)) == ("goal_reached", 4)


def test_the_goals_script_is_out_of_reach_and_a_tiny_gain_stops_it(sandboxed, repo, optimize):
    repo.commit("counter", COUNTER)
    goal = ("--command", "sh scripts/count.sh", "--at-least", "1000", "--allow-scripts")
    optimize(*goal, builder=edit("true", "echo 1000", "scripts/count.sh")).fails(
        1, "how the skill is tested"
    )
    assert optimize(*goal).ok()["stop_reason"] == "small_gain"


def test_a_vague_goal_becomes_criteria_with_an_independent_judge(model, optimize):
    found = optimize("--goal", "写得更清楚", "--max-rounds", "5").ok()
    assert (found["stop_reason"], len(found["rounds"])) == ("goal_reached", 2)
    assert "Steps are improved Scored 4 of 10" in asked(model, PROPOSER)[0]


def test_held_out_cases_never_reach_the_proposer_and_frozen_ones_wait(repo, run, model, optimize):
    cases = [
        {
            "id": f"c{n}",
            "prompt": f"PROMPT-{n}.",
            "checks": [{"contains": "know" if n % 2 else "never"}],
        }
        for n in range(8)
    ]
    repo.commit("cases", {EVALS: evals(*cases)})
    validation, test = optimising.split([case["id"] for case in cases], ())
    found = optimize("--max-rounds", "1", "--feedback", "failures").ok()

    def in_prompts(prompts):
        return {case["id"] for case in cases if any(case["prompt"] in prompt for prompt in prompts)}

    seen = {case["id"] for case in cases} - {*validation, *test}
    assert (
        in_prompts(asked(model, PROPOSER) + asked(model, BUILDER))
        == {id for id in seen if int(id[1]) % 2 == 0}
        != set()
    )
    assert in_prompts(model.prompts) == seen | set(validation)
    run("keep", repo, found["rounds"][0]["id"]).ok()
    final = run("optimize", repo, "--resume", found["run"]).ok()["skills"][0]["regression"]
    assert final["groups"]["test"]["after"][1] == len(test) > 0


def test_targets_come_in_order(repo, model, optimize):
    tied = repo.read(SKILL) + "Install it in ~/.claude/skills/dates first.\n"
    repo.commit(
        "all three",
        {
            SKILL: tied,
            EVALS: evals(wants_step(1)),
            ISSUES: issue("日期读反了", severity="high", eval_id="step-1"),
        },
    )
    edits = iter([edit("~/.claude/skills/dates", "the folder where your agent keeps its skills")])
    found = optimize(builder=lambda prompt: next(edits, None) or next_step(prompt)).ok()
    first, second, third = (prompt.rpartition("<target-")[2] for prompt in asked(model, PROPOSER))
    assert ("Untie" in first, "日期读反了" in second, "Close the gap" in third) == (
        True,
        True,
        True,
    )
    assert Round.objects.get(key=found["rounds"][1]["id"]).issue


def test_a_lesson_that_recurs_is_proposed_for_the_references(repo, model, optimize):
    repo.commit(
        "lessons",
        {
            f"{FOLDER}/LEARNINGS.md": "- 2026-01-01: Always name the time zone\n- Name the time zone, always\n"
        },
    )
    optimize("--max-rounds", "1").ok()
    assert "keeps coming up: Always name the time zone" in asked(model, PROPOSER)[0]


def test_rivals_hold_a_frontier_and_keeping_one_makes_the_others_stale(repo, run, rounds, optimize):
    numbers = count()
    found = optimize(
        "--rivals",
        "3",
        "--max-rounds",
        "4",
        builder=lambda p: next_step(p, f"is improved in way {next(numbers)}"),
    ).ok()["rounds"]
    assert [(round["state"], round["parent"]) for round in found] == [
        ("review", None),
        ("review", None),
        ("dropped", None),
        ("review", found[0]["id"]),
    ]
    run("keep", repo, found[1]["id"]).ok()
    assert sorted(round["state"] for round in rounds(repo)) == ["dropped", "kept", "stale", "stale"]


def test_a_run_on_its_own_branch_survives_a_lost_mirror(repo, run, home, optimize):
    head = repo.head
    found = optimize("--own-branch", "--max-rounds", "2").ok()["rounds"]
    shutil.rmtree(home / "mirrors")
    for round in found:
        assert run("keep", repo, round["id"]).ok()["state"] == "kept"
    assert (repo.head, repo.git("show", f"{found[0]['branch']}:{SKILL}").count("is improved")) == (
        head,
        2,
    )


def test_an_unreadable_goal_is_named(repo, optimize):
    repo.commit("goal", {f"{FOLDER}/references/goals/goal.json": json.dumps({"command": ["x"]})})
    optimize().fails(1, "goal.json", "threshold")
