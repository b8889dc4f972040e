"""Runs, steered as their page steers them, with the server's work done in this thread."""

import pytest

from skillreview.actions import runs
from skillreview.commands.setup import open_repository
from skillreview.formats.goal import Goal
from skillreview.jobs.asking import gateway, work_off
from skillreview.messages import Refused
from skillreview.models import Round, Run, Task
from skillreview.models.asking import COMMAND, FOR_COMMAND
from tests.model_server import edit, error, sensible
from tests.support import EVALS, FOLDER, SKILL, evals, holds_step

BUILDER, PROPOSER, JUDGE = "You write the exact edits", "You diagnose", "You compare"


def serve(job):
    """As the watcher and a worker do, until the run waits."""
    runs.look_after(job)
    work_off(Task.objects.exclude(FOR_COMMAND))
    job.refresh_from_db()
    return job


@pytest.fixture
def start(repo, home, model, configure):
    """The skill has one case, which costs nothing, so no prompts are drafted."""
    repo.commit("cases", {EVALS: evals(holds_step(20))})

    def start(*, is_confirmed=True, **request):
        repository = open_repository(repo.path)
        asked = runs.Request([repository.skills.get().pk], **{"rounds": 1} | request)
        return runs.start(repository, asked, is_confirmed=is_confirmed)

    return start


@pytest.fixture
def during(monkeypatch):
    """Has a person act while the first call to that role is in flight."""

    def during(role, act):
        send, acts = gateway._send, [act]

        def sending(settings, model, question):
            if acts and question.instructions.startswith(role):
                acts.pop()()
            return send(settings, model, question)

        monkeypatch.setattr(gateway, "_send", sending)

    return during


def calls(model):
    return [sum(p.startswith(role) for p in model.prompts) for role in (PROPOSER, BUILDER, JUDGE)]


def round_states():
    return list(Round.objects.filter(source="run").values_list("state", "advice"))


@pytest.mark.parametrize(("role", "left"), [(BUILDER, []), (JUDGE, [("review", "")])])
def test_cancelling_in_mid_call_leaves_no_round_being_checked(start, during, model, role, left):
    job = start()
    during(role, lambda: runs.cancel(job))
    assert (serve(job).step, round_states()) == ("cancelled", left)
    assert model.prompts[-1].startswith(role)
    with pytest.raises(Refused, match="has ended"):
        runs.resume(job)


def test_a_pause_in_mid_call_keeps_its_answer(start, during, model):
    job = start()
    during(BUILDER, lambda: runs.pause(job))
    assert (serve(job).halt, calls(model)) == ("paused", [1, 1, 0])
    runs.resume(job)
    assert (serve(job).step, round_states()) == ("review", [("review", "keep")])
    assert calls(model) == [1, 1, 6]


def test_a_larger_budget_finishes_the_round_that_it_stopped_in(start, during, model):
    job = start()
    during(JUDGE, lambda: Run.objects.update(most_tokens=1))
    assert (serve(job).lanes.get().stop, round_states()) == ("token_limit", [("review", "")])
    runs.resume(job, more_tokens=250_000)
    assert (serve(job).lanes.get().stop, round_states()) == ("round_limit", [("review", "keep")])
    assert calls(model) == [1, 1, 6]


def test_the_days_budget_pauses_the_run_and_stops_no_skill(start, configure, model):
    configure(daily_tokens=1)
    job = serve(start())
    assert (job.halt, job.lanes.get().stop, model.prompts) == ("daily_budget", "", [])


def test_a_goal_changed_at_the_checkpoint_gets_a_baseline_of_its_own(start, model):
    def answer(prompt):
        return {"marks": [{"explanation": "", "score": 9 if "Is short" in prompt else 2}]}

    model.answer = answer
    job = serve(start(is_confirmed=False, goal={"criteria": ["Is thorough"]}))
    lane = job.lanes.get()
    assert (job.step, lane.baseline["reading"]) == ("confirm", [None, 20])
    runs.confirm(job, {lane.pk: Goal(criteria=["Is short"])}, {}, saves=False)
    lane = serve(job).lanes.get()
    assert (lane.baseline["reading"], lane.stop, len(model.prompts)) == (
        [None, 90],
        "goal_reached",
        2,
    )


def test_a_baseline_that_a_command_left_can_be_confirmed_on_the_page(start, model):
    job = serve(start(is_confirmed=False))
    Run.objects.update(batch=f"{COMMAND}ended")
    runs.confirm(job, {}, {}, saves=False)
    assert (serve(job).halt, job.step) == ("", "review")


def test_the_run_of_a_command_that_died_waits_for_a_person(start, model):
    job = start()
    for table in (Run, Task):
        table.objects.update(batch=f"{COMMAND}dead")
    assert (serve(job).halt, model.prompts) == ("interrupted", [])


def test_the_regression_names_a_case_that_broke_since_the_baseline(start, repo, run, model):
    model.script = ["Nonsense"]  # so that no round waits for a decision
    job = serve(start(is_confirmed=False))
    repo.round(20)
    open_repository(repo.path)
    runs.confirm(job, {}, {}, saves=False)
    assert serve(job).step == "sign-off"
    run("optimize", repo, "--resume", job.pk).fails(1, "passed at the baseline", "step-20")


def test_an_outage_in_the_regression_pauses_it(start, repo, model):
    repo.commit(
        "paid", {EVALS: evals({"id": "c", "prompt": "Hi", "checks": [{"contains": "know"}]})}
    )
    job = serve(start(is_confirmed=False))
    repo.round(1)
    open_repository(repo.path)
    job.lanes.update(stop="no_gain")
    model.script = [error(401)]
    runs.confirm(job, {}, {}, saves=False)
    assert (serve(job).step, job.halt) == ("regression", "model_error")
    runs.resume(job)
    final = serve(job).lanes.get().final
    assert (job.step, final["trouble"], final["groups"]["seen"]["after"]) == (
        "sign-off",
        None,
        [1, 1],
    )


def test_resuming_with_estimate_calls_nothing(start, repo, run, model):
    runs.pause(job := start())
    assert run("optimize", repo, "--resume", job.pk, "--estimate").ok()["estimate"]["dollars"] > 0
    assert (serve(job).halt, model.prompts) == ("paused", [])


def test_resuming_takes_a_first_money_limit_and_no_absurd_budget(start, repo, run, model):
    runs.pause(job := start())
    resume = ("optimize", repo, "--resume", job.pk)
    run(*resume, "--max-tokens", 10**30).fails(2, "budget")
    stopped = run(*resume, "--max-dollars", 0.0001)
    assert (stopped.data["stop_reason"], model.prompts) == ("money_limit", [])


def test_an_address_that_makes_no_sense_costs_nothing(start, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:port")
    job = serve(start())
    assert (job.halt, job.spent()) == ("model_error", (0, 0))


def test_a_round_is_stale_if_the_skill_changed_while_it_was_written(start, during, repo, model):
    job = start()
    during(BUILDER, lambda: (repo.round(5), open_repository(repo.path)))
    serve(job)
    assert (round_states(), calls(model)) == ([("stale", "")], [1, 1, 0])


@pytest.mark.parametrize(("tools", "left"), [("", ["review"]), ("allowed-tools: Bash\n", [])])
def test_one_rewrite_may_cross_the_lines_on_size_and_no_other(start, repo, model, tools, left):
    text = repo.read(SKILL).replace("version:", f"{tools}version:") + "It says so.\n" * 60
    model.script = ["Nonsense", sensible, edit("", text)]
    job = serve(start())
    runs.rewrite(job.lanes.get())
    serve(job)
    assert ([state for state, _ in round_states()], job.lanes.get().attempts.count()) == (left, 2)
    with pytest.raises(Refused, match="once"):
        runs.rewrite(job.lanes.get())


def test_a_goal_can_ask_for_a_lower_number_from_a_script_added_at_the_checkpoint(start, repo):
    job = serve(start(rounds=3, is_confirmed=False))
    repo.commit("counter", {f"{FOLDER}/scripts/count.sh": "grep -c 'does its part' SKILL.md"})
    open_repository(repo.path).change(scripts="unsandboxed")
    goal = Goal(command=["scripts/count.sh"], at_most=18)
    runs.confirm(job, {job.lanes.get().pk: goal}, {}, saves=False)
    assert (serve(job).lanes.get().stop, round_states()) == (
        "goal_reached",
        [("review", "keep")] * 2,
    )
