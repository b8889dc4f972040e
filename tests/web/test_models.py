import threading

import pytest
from django.db import connections
from django.forms import model_to_dict

from skillreview.actions import asking
from skillreview.jobs.asking import work_off
from skillreview.library import team_rubric
from skillreview.method.rubric import DEFAULT
from skillreview.models import Call, ModelSettings, Task
from tests.model_server import KEY, error, sensible, verdict
from tests.support import SKILL, log, log_row, skill_text
from tests.web.test_library import series
from tests.web.test_review import MARKUP


def answer_all():
    work_off(Task.objects.all())


def save_models(site, **values):
    form = {name: value for name, value in model_to_dict(ModelSettings.load()).items() if value}
    return site.post("settings/models/", **(form | values))


def save_rubric(site, **values):
    form = {f"weight-{dimension}": weight for dimension, weight in DEFAULT.weights.items()}
    form |= {name: "\r\n".join(phrases) for name, phrases in DEFAULT.phrases.items()}
    return site.post("settings/rubric/", **(form | values))


def test_with_no_model_the_pages_say_what_is_missing(site, repo):
    key = site.key(repo.round(3))
    for path in (f"rounds/{key}/", site.skill, "library/score/", "settings/models/"):
        assert "Set ANTHROPIC_API_KEY" in site.text(path)
    assert 'id="votes"' in site.post(f"rounds/{key}/votes/").text
    assert not Task.objects.exists()
    assert "Nothing has been spent" in site.text("usage/")


def test_a_double_click_asks_once_and_a_vote_stays_text(site, repo, model):
    key = site.key(repo.round(3))
    assert "Calls: 2–6" in site.text(f"rounds/{key}/")
    model.answer = verdict("A", explanation=MARKUP)
    site.post(f"rounds/{key}/votes/"), site.post(f"rounds/{key}/votes/")
    assert (Task.objects.count(), model.requests) == (1, [])
    answer_all()
    page, call = site.text(f"rounds/{key}/"), site.text(f"rounds/{key}/votes/1/A/")
    assert (page.count("Order-dependent"), "Advice: unsure" in page) == (2, True)
    assert "You compare two versions" in call
    for text in (page, call):
        assert "&lt;img src=x" in text
        assert "<img src=x" not in text


@pytest.mark.parametrize("how", ["cancel", "keep", "dismiss"])
def test_cancelling_or_deciding_stops_the_spending(site, repo, model, how):
    key = site.key(repo.round(3))
    site.post(f"rounds/{key}/votes/")
    path = {"cancel": "usage/cancel/", "keep": "decide/", "dismiss": "dismiss/"}[how]
    site.post(path, round=key, verdict="keep")
    answer_all()
    assert model.requests == []


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("answer", "votes"), [(sensible, 1), (error(429, retry_after="300"), 0)])
def test_cancel_keeps_the_call_in_flight_and_ends_any_wait(site, repo, model, answer, votes):
    def cancel_then_answer(prompt):
        thread = threading.Thread(
            target=lambda: (site.post("usage/cancel/"), connections.close_all())
        )
        thread.start()
        thread.join()
        return answer(prompt) if callable(answer) else answer

    key = site.key(repo.round(3))
    model.answer = cancel_then_answer
    site.post(f"rounds/{key}/votes/")
    answer_all()
    round = site.repository.rounds.get()
    assert (len(model.requests), len(round.ballots), round.advice) == (1, votes, "")


def test_many_rounds_are_judged_only_after_the_estimate(site, repo, model):
    keys = [site.key(repo.round(step)) for step in (3, 9)]
    repo.write({"results.tsv": log(log_row(repo.head[:7]))})
    site.work()
    assert "Calls: 4–12" in site.post("judge/").text
    assert not Task.objects.exists()
    site.post("judge/", round=keys, confirmed="1")
    assert "Asking models: 0 of 2" in site.text()
    model.answer = error(401)
    answer_all()
    assert "2 of 2 did not finish" in site.text()


def test_automatic_judging_takes_only_rounds_that_come_after_it_is_on(site, repo, model):
    site.key(repo.round(3))
    save_models(site, judges_automatically="on")
    key = site.key(repo.round(9))
    for _ in range(2):
        asking.judge_new_rounds(site.repository)
    assert [task.round.key for task in Task.objects.all()] == [key]


def test_static_and_model_scores_are_shown_apart(site, model):
    static = series(site)["Current, static"]
    site.post("library/score/")
    answer_all()
    found = series(site)
    assert (found["Current, static"], found["Current, model"]) == (
        static,
        dict.fromkeys(static, 6) | {8: None},
    )
    assert all("claude-sonnet-5-6" in site.text(path) for path in ("library/", site.skill))
    assert "No model call is needed" in site.text("library/score/")


def test_usage_adds_up_and_never_shows_an_unknown_cost_as_zero(site, repo, model):
    save_models(site, scorer_model="unpriced")
    site.post(f"rounds/{site.key(repo.round(3))}/votes/")
    site.post("library/score/")
    answer_all()
    response = site.get("usage/")
    (_, (day,)), (_, (judging, scoring)), (_, (skill,)) = response.context["tables"]
    assert day["tokens_in"] == sum(sum(usage.values()) - 1 for usage in model.usages)
    assert (day["calls"], day["tokens_out"], skill["group"]) == (
        len(model.requests),
        100 * len(model.requests),
        "dates",
    )
    assert (judging["cost"], scoring["cost"], day["unpriced"]) == (day["cost"], None, 1)
    assert "+ 1 unknown" in response.text


def test_the_connection_check_tries_each_roles_model(site, model):
    save_models(site, scorer_model="no-such-model")
    site.post("settings/models/check/")
    answer_all()
    page = site.text("settings/models/check/")
    assert ("The connection works" in page, "no-such-model was rejected (404)" in page) == (
        True,
        True,
    )
    assert Call.objects.count() == 2


@pytest.mark.parametrize(
    "values",
    [
        {"at_once": 0},
        {"daily_dollars": -1},
        {"judge_model": "--yolo"},
        {"more_prices": "a b"},
        {"backend": "command"},
        {"command": "a 'b"},
        {"command": f"agent --key {KEY}"},
    ],
)
def test_bad_settings_are_refused(site, model, values):
    page = save_models(site, **values).text
    assert "Nothing was saved" in page
    assert (KEY in page, ModelSettings.objects.exists()) == (False, False)


def test_weights_must_add_up_and_typed_text_survives(site):
    page = save_rubric(site, **{"weight-1": 6, "hedge": "my phrase"}).text
    assert ("add up to 99" in page, "my phrase" in page) == (True, True)
    assert team_rubric.current() is DEFAULT


def test_a_teams_rubric_reaches_the_pages_and_the_scan(site, repo, run):
    repo.commit("edit", {SKILL: skill_text() + "Frankly, it works.\n"})
    (before,) = run("scan", repo).ok()["skills"]
    save_rubric(
        site, **{"weight-8": 13, "weight-7": 22, "filler": "FRANKLY\r\n\r\n*", "runtime": ""}
    )
    site.work()
    (after,) = run("scan", repo).ok()["skills"]
    assert (after["measured"], after["scores"]["7"]) == (87, before["scores"]["7"] - 1)
    assert (
        site.repository.skills.get().total
        == after["total"]
        == site.get(site.skill).context["total"].points
    )
    site.post("settings/rubric/", action="reset")
    assert run("scan", repo).ok()["skills"] == [before]


@pytest.mark.parametrize("why", ["stale", "switched off", "rebased"])
def test_nothing_is_spent_on_a_round_that_no_longer_needs_it(site, repo, model, why):
    if why == "rebased":
        site.key(repo.round(3))
    save_models(site, judges_automatically="on")
    repo.git("commit", "-q", "--amend", "-m", "reworded") if why == "rebased" else repo.round(3)
    site.work()
    assert asking.judge_new_rounds(site.repository) == (why != "rebased")
    if why == "stale":
        repo.git("reset", "-q", "--hard", "HEAD~1")
        site.work()
    elif why == "switched off":
        save_models(site, judges_automatically="")
    answer_all()
    assert model.requests == []
