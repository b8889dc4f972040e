import signal

import pytest
from django.db.models import Sum

from skillreview.actions.asking import save_settings
from skillreview.commands.setup import open_repository
from skillreview.models import Call, ModelSettings, Skill
from tests.model_server import Fault, error, sensible
from tests.support import CHANGELOG, FOLDER, SKILL, finish, skill_text, start, wait_until


@pytest.fixture
def library(repo):
    repo.commit(
        "Add", {f"more/s{number}/SKILL.md": skill_text(f"s{number}") for number in range(11)}
    )


def test_scores_come_as_scan_gives_them_with_checked_quotes(repo, run, model):
    def answer(prompt):
        marks = sensible(prompt)
        marks["workflow"] |= {"quote": "Step 2 does its part.", "score": 2}
        marks["blacklist"] |= {"quote": "An invented line"}
        return marks

    model.answer = answer
    (skill,) = run("score", repo, "dates").ok()["skills"]
    assert set(skill) >= set(run("scan", repo).ok()["skills"][0])
    assert (skill["path"], skill["source"], skill["model"]) == (
        FOLDER,
        "model",
        "claude-sonnet-5-6",
    )
    assert (skill["scores"]["2"], skill["scores"]["8"], skill["total"]) == (2, None, 41.4)
    assert skill["gaps"][0] == {"dimension": 2, "gap": 9.6}
    assert {f["dimension"]: f["line"] for f in skill["findings"] if f["line"]} == {2: 8}


def test_unchanged_content_is_never_paid_for_twice(repo, run, model, clone):
    first = run("score", repo).ok()
    repo.commit("Bookkeeping", {SKILL: skill_text(version="2.0.0"), CHANGELOG: "## 2.0.0\n"})
    assert run("score", repo).ok() == run("score", clone(repo)).ok() == first
    assert len(model.requests) == 1
    assert set(Skill.objects.values_list("total", "scored_by")) == {(46.2, "claude-sonnet-5-6")}
    repo.round(3)
    run("rounds", repo).ok()
    assert Skill.objects.filter(scored_by="").count() == 1
    run("score", repo).ok()
    assert len(model.requests) == 2


def test_a_score_out_of_range_is_no_score(repo, run, model):
    model.answer = lambda prompt: sensible(prompt) | {"workflow": {"explanation": "x", "score": 0}}
    outcome = run("score", repo)
    outcome.fails(1, "workflow.score")
    assert outcome.data["skills"] == []


def test_one_failure_hides_no_other_skill(repo, run, model, library):
    model.script = [Fault(stop="refusal")]
    outcome = run("score", repo)
    assert (outcome.status, len(outcome.data["skills"]), len(outcome.data["problems"])) == (
        1,
        11,
        1,
    )


def test_a_bad_key_stops_the_whole_library(repo, run, model, library, configure):
    configure(at_once=1)
    model.answer = error(401)
    run("score", repo).fails(1, "not scored: 12")
    assert len(model.requests) == 1


def test_calls_overlap_up_to_the_limit(repo, run, model, library, configure):
    configure(at_once=3)
    model.seconds = 0.3
    run("score", repo).ok()
    assert model.most_open == 3


@pytest.mark.parametrize(
    ("limits", "field", "limit"),
    [
        ({"daily_dollars": 0.015}, "dollars", 0.015),
        ({"daily_tokens": 8_000, "scorer_model": "unpriced"}, "charged_tokens", 8_000),
    ],
)
def test_the_budget_holds_with_many_calls_at_once(
    repo, run, model, library, configure, limits, field, limit
):
    configure(output_tokens=100, **limits)
    run("score", repo).fails(1, "budget")
    assert 1 < len(model.requests) < 12
    assert Call.objects.aggregate(sum=Sum(field))["sum"] <= limit
    configure(daily_dollars=10, daily_tokens=10**6)
    run("score", repo).ok()
    assert len(model.requests) == 12


def test_a_limit_of_zero_stops_an_unpriced_model_too(repo, run, model, configure):
    configure(daily_dollars=0, scorer_model="unpriced")
    run("score", repo).fails(1, "budget")
    assert model.requests == []


def test_an_unpriced_models_cost_is_unknown_until_a_setting_prices_it(repo, run, model, configure):
    configure(scorer_model="unpriced")
    assert run("score", repo, "--estimate").ok()["estimate"]["dollars"] is None
    run("score", repo).ok()
    configure(more_prices="unpriced 1 5")
    repo.round(3)
    run("score", repo).ok()
    assert [call.dollars is None for call in Call.objects.order_by("id")] == [True, False]


@pytest.mark.parametrize(
    ("fault", "calls"),
    [(Fault(ending="error"), 5), (error(529), 4), (error(429, retry_after="3600"), 1)],
)
def test_an_outage_stops_the_library_and_spares_the_budget(
    repo, run, model, library, configure, fault, calls
):
    configure(at_once=1)
    model.answer = fault
    run("score", repo).fails(1, "not scored: 12")
    assert len(model.requests) == calls


def test_retry_after_holds_back_the_other_tasks_too(repo, run, model, library, configure):
    configure(at_once=2)
    model.seconds, model.script = 0.1, [error(429, retry_after="2")]
    run("score", repo).ok()
    assert sum(moment < model.times[0] + 2 for moment in model.times) < 7


def test_going_back_to_a_scorer_shows_its_scores_again(repo, run, model):
    for scorer in ("claude-sonnet-5-6", "claude-haiku-5-5", "claude-sonnet-5-6"):
        save_settings(ModelSettings(pk=1, scorer_model=scorer), open_repository(repo.path))
        run("score", repo).ok()
        assert Skill.objects.get().scored_by == scorer
    assert len(model.requests) == 2


def test_ctrl_c_keeps_the_answers_that_are_paid_for(repo, home, model):
    model.seconds = 1
    process = start("score", repo)
    wait_until(lambda: model.requests)
    process.send_signal(signal.SIGINT)
    finish(process)
    assert finish(start("score", repo)).ok()["skills"]
    assert len(model.requests) == 1
