import pytest

from tests.model_server import sensible
from tests.support import EVALS, SKILL, evals, skill_of

WEEKLY = "skills/weekly"
LOCAL = skill_of("dates", "Give the day of the timestamp, in its own zone.")
UTC = LOCAL.replace("in its own zone", "in UTC")


def chain(*steps):
    case = {
        "id": "monday",
        "risk": "high",
        "prompt": "2026-03-02T07:30+08:00",
        "chain": steps or ["dates", "weekly"],
    }
    return evals(case | {"checks": [{"contains": "Week 10"}]})


@pytest.fixture
def library(repo):
    own = {"id": "noon", "prompt": "2026-03-02T12:00+08:00", "checks": [{"contains": "2026-03-02"}]}
    repo.write(
        {
            SKILL: LOCAL,
            EVALS: evals(own),
            f"{WEEKLY}/SKILL.md": skill_of("weekly", "Name the week.", "Weeks"),
        }
    )
    return lambda *steps: repo.commit("chain", {f"{WEEKLY}/evals/evals.json": chain(*steps)})


@pytest.mark.parametrize("is_submitted", [False, True])
def test_a_switch_to_utc_passes_alone_and_is_blocked_by_its_hand_off(
    repo, run, agent, library, tmp_path, is_submitted
):
    base = library()
    if is_submitted:
        (tmp_path / "new.md").write_text(UTC)
        round = run("submit", repo, "dates", "--from", tmp_path / "new.md").ok()["id"]
    else:
        round = repo.commit("Use UTC", {SKILL: UTC})
    run("keep", repo, round).fails(1, "skills/weekly: monday")
    graded = run("grade", repo, "--round", round)
    assert (graded.status, graded.data["callers"]) == (1, [WEEKLY])
    assert [(c["id"], c["change"], c["failure_class"]) for c in graded.data["cases"]] == [
        ("skills/weekly: monday", "broken", "hand-off"),
        ("noon", "passing", None),
    ]
    run("keep", repo, round, "--acknowledge", "--reason", "Please").fails(1, "gate blocks")
    if not is_submitted:
        assert run("gate", repo, "--base", base).data["failing"] == ["skills/weekly: monday"]


@pytest.mark.parametrize(
    ("steps", "failure", "words"),
    [
        (["dates", "gone"], "selection", "no such skill"),
        (
            ["dates", {"skill": "weekly", "trigger": "Sum up the dates"}],
            "selection",
            "chose skills/dates",
        ),
        (
            ["dates", {"skill": WEEKLY, "prompt": "On {{output.day}}"}],
            "input binding",
            "{{output.day}}",
        ),
        ([{"skill": "dates", "checks": [{"contains": "2026"}]}, "weekly"], "execution", "2026"),
        (["dates", {"skill": "weekly", "needs": [{"regex": r"^\d"}]}], "hand-off", "Matches"),
    ],
)
def test_a_failure_is_classed(repo, run, model, library, steps, failure, words):
    library(*steps)
    [case] = run("grade", repo, "weekly").data["cases"]
    assert (case["result"], case["failure_class"], words in case["message"]) == (
        "fail",
        failure,
        True,
    )


def test_a_field_of_one_steps_output_is_the_next_ones_input(repo, run, model, library):
    library("dates", {"skill": "weekly", "prompt": "Say: Week {{output.week.number}}"})
    model.answer = lambda prompt: (
        {"week": {"number": 10}} if "Give the day" in prompt else sensible(prompt)
    )
    assert run("grade", repo, "weekly").ok()["cases"][0]["result"] == "pass"


@pytest.mark.parametrize(
    "steps",
    [
        ["dates"],
        ["dates", 7],
        ["dates", {"skill": "weekly", "promt": "x"}],
        ["dates", {"skill": "weekly", "checks": ["prose"]}],
    ],
)
def test_a_chain_that_makes_no_sense_is_an_error(repo, run, library, steps):
    library(*steps)
    assert run("grade", repo, "weekly").data["cases"][0]["result"] == "error"


def test_a_skill_that_a_chain_needs_cannot_be_retired(repo, run, agent, library):
    base = library()
    [round] = run("retire", repo, "dates").ok()["rounds"]
    run("keep", repo, round["id"], "--acknowledge", "--reason", "x").fails(1, "gate blocks")
    repo.git("mv", "skills/dates", "skills/days")
    repo.commit("Only move it")
    assert run("gate", repo, "--base", base).data["blocked"]


def test_a_merged_skills_chain_goes_through_the_one_that_stays(repo, run, library):
    repo.write({"skills/reports/SKILL.md": skill_of("reports", "Reports")})
    library()
    for round in run("retire", repo, "weekly", "--into", "reports").ok()["rounds"]:
        run("keep", repo, round["id"], "--acknowledge").ok()
    assert repo.json("skills/reports/evals/evals.json")["evals"][0]["chain"] == [
        "skills/dates",
        "skills/reports",
    ]
