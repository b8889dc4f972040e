"""Each fault is a named error, and never a vote."""

import json
import time

import pytest

from skillreview.models import Call
from tests.model_server import Fault, error, sensible, verdict
from tests.support import SKILL
from tests.web.conftest import site  # noqa: F401
from tests.web.test_promises import figures

GOOD = json.dumps(verdict("A"))
LOGIN = Fault(body="<html>Please sign in</html>", headers={"content-type": "text/html"})


@pytest.mark.parametrize(
    ("fault", "code", "words", "calls"),
    [
        (Fault(body=GOOD, stop="refusal"), "refusal", "refused", 1),
        (Fault(body=GOOD, stop="max_tokens"), "cut_off", "cut off", 1),
        (Fault(stop="model_context_window_exceeded"), "too_long", "too long", 1),
        (Fault(body=GOOD, stop="pause_turn"), "stopped", "pause_turn", 1),
        ('{"winner": "A", ', "bad_answer", "JSON", 1),
        (verdict("both"), "bad_answer", "winner", 1),
        (LOGIN, "not_the_api", "login page", 1),
        (Fault(302, headers={"location": "/login"}), "not_the_api", "login page", 1),
        (error(401), "bad_key", "401", 1),
        (error(400, "prompt is too long: 300000 tokens"), "too_long", "too long", 1),
        (error(429), "rate_limited", "429", 4),
        (error(429, retry_after="86400"), "rate_limited", "429", 1),
        (error(529), "overloaded", "529", 4),
        (Fault(body=GOOD, ending="error"), "broken_stream", "Overloaded", 1),
        (Fault(body=GOOD, ending="silence"), "broken_stream", "mid-stream", 1),
        (Fault(body=GOOD, ending="pings"), "timeout", "timed out", 1),
        (lambda prompt: time.sleep(1.5) or GOOD, "timeout", "timed out", 1),
    ],
)
def test_a_fault_gives_no_vote(repo, run, model, commit, configure, fault, code, words, calls):
    configure(seconds=1 if code == "timeout" else 30)
    model.answer = fault
    outcome = run("judge", repo, commit)
    outcome.fails(1, words)
    assert (outcome.data["votes"], outcome.data["advice"]) == (None, None)
    assert [call.error_code for call in Call.objects.all()] == [code] * calls


@pytest.mark.parametrize("fault", [LOGIN, Fault(body=GOOD, ending="pings")])
def test_an_outage_puts_no_point_on_a_chart(site, repo, run, model, commit, configure, fault):  # noqa: F811
    configure(seconds=1)
    model.answer = fault
    assert (run("judge", repo, commit).status, run("score", repo).status) == (1, 1)
    tables = run("report", repo).ok()["tables"]
    assert (tables["votes"], {row["model"] for row in tables["scores"]}) == ([], {None})
    drawn = [trace for figure in figures(site.text("trends/")) for trace in figure["data"]]
    assert [trace["name"] for trace in drawn if trace["type"] == "scatter"] == ["Static check"]


def test_a_server_that_is_down(repo, run, model, commit):
    model.__exit__()
    run("judge", repo, commit).fails(1, "could not be reached")
    assert not Call.objects.exclude(charged_tokens=0).exists()


def test_votes_that_were_paid_for_are_kept_and_the_panel_resumes(repo, run, model, commit):
    model.script = [sensible] * 3 + [Fault(stop="refusal")]
    outcome = run("judge", repo, commit)
    assert (outcome.status, outcome.data["votes"]["better"], outcome.data["advice"]) == (1, 3, None)
    assert run("judge", repo, commit).ok()["advice"] == "keep"
    assert len(model.requests) == 7


def test_retry_after_is_respected(repo, run, model, commit):
    model.script = [error(429, retry_after="1")]
    assert run("judge", repo, commit).ok()["advice"] == "keep"
    assert model.times[1] - model.times[0] >= 1


def test_a_text_that_is_too_long_is_refused_unsent(repo, run, model):
    commit = repo.commit("edit", {SKILL: repo.read(SKILL) + "A long line of advice.\n" * 29_000})
    run("judge", repo, commit).fails(1, "too long", "Nothing was cut")
    assert model.requests == []


def test_a_cut_off_answer_is_still_paid_for_and_a_broken_one_is_unknown(repo, run, model, commit):
    model.script = [Fault(stop="max_tokens"), Fault(ending="error")]
    run("judge", repo, commit), run("judge", repo, commit)
    cut_off, broken = Call.objects.order_by("id")
    assert cut_off.dollars == pytest.approx((model.usages[0]["input_tokens"] * 2 + 100 * 10) / 1e6)
    assert (broken.dollars, broken.charged_dollars > cut_off.dollars) == (None, True)
