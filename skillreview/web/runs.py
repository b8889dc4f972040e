"""Runs: the list, and one run's page with its three checkpoints."""

from collections import defaultdict
from typing import Any

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_GET, require_http_methods

from skillreview import celery
from skillreview.actions import runs as actions
from skillreview.formats import goal as goals
from skillreview.method.optimising import PRESETS, STOPS
from skillreview.models import Attempt, Lane, Repository, Run, State
from skillreview.reports import runs
from skillreview.web.forms import remembered
from skillreview.web.pages import (
    go_after_saving,
    in_repository,
    number_in,
    numbers_in,
    page_of,
    show,
    text_in,
)
from skillreview.web.run_forms import GoalForm

Step = Run.Step
PHASES = [
    (_("Baseline"), Step.BASELINE, False),
    (_("You confirm"), Step.CONFIRM, True),
    (_("Rounds"), Step.ROUNDS, False),
    (_("You decide"), Step.REVIEW, True),
    (_("Regression"), Step.REGRESSION, False),
    (_("You sign off"), Step.SIGN_OFF, True),
]


@require_GET
@in_repository()
def listing(request: HttpRequest, repository: Repository) -> HttpResponse:
    counted = repository.runs.annotate(
        skill_count=Count("lanes", distinct=True),
        round_count=Count("lanes__attempts__round"),
        waiting=Count(
            "lanes__attempts__round", filter=Q(lanes__attempts__round__state=State.REVIEW)
        ),
    )
    page = page_of(request, counted.order_by("-id"))
    names = dict(
        Lane.objects.filter(run__in=[run.pk for run in page])
        .order_by("-id")
        .values_list("run", "skill__name")
    )
    return show(
        request,
        repository,
        "runs.html",
        page=page,
        rows=[(run, names.get(run.pk, "")) for run in page],
    )


@require_http_methods(["GET", "POST"])
@in_repository()
def run_page(request: HttpRequest, repository: Repository, run_id: int) -> HttpResponse:
    run = get_object_or_404(repository.runs, pk=run_id)
    if request.method == "POST":
        _steer(run, request.POST)
        celery.request("land", repository.pk)
        celery.request("ask")
        return go_after_saving(request, request.path)
    page = page_of(request, run.lanes.select_related("skill"))
    attempts = defaultdict(list)
    for attempt in (
        Attempt.objects.filter(lane__in=list(page))
        .select_related("round")
        .defer("edits", "round__record_data")
    ):
        attempts[attempt.lane_id].append(attempt)
    waiting = runs.rounds(run).filter(state=State.REVIEW)
    steps: list[str] = [step for _name, step, _is_person in PHASES]
    reached = (
        steps.index(run.step)
        if run.step in steps
        else len(steps) * (run.step == Step.DONE) - (run.step == Step.CANCELLED)
    )
    return show(
        request,
        repository,
        "run.html",
        run=run,
        page=page,
        phases=[
            (name, "done" if place < reached else "now" if place == reached else "", is_person)
            for place, (name, _step, is_person) in enumerate(PHASES)
        ],
        lanes=[_lane(run, lane, attempts[lane.pk]) for lane in page],
        budget=runs.budget(run),
        halt=STOPS.get(run.halt),
        is_out_of_budget=any(
            lane.is_out_of_budget for lane in run.lanes.only("stop", "final", "run")
        ),
        first_waiting=waiting.first(),
        waiting_rounds=waiting.count(),
        practices=runs.practices(run),
        preset=PRESETS[run.preset],
        unsaved=repository.landings.filter(
            kind="yardstick", status="refused", created_at__gte=run.created_at
        ).last(),
    )


def _lane(run: Run, lane: Lane, attempts: list[Attempt]) -> dict[str, Any]:
    tree = runs.tree(attempts)
    stacked = [
        (each.merit, each.round)
        for _depth, each in tree
        if each.round and each.round.state == State.REVIEW and each.merit
    ]
    top = max(stacked, key=lambda pair: pair[0])[1] if stacked else None
    form = GoalForm(initial=GoalForm.initial_for(lane.goal), prefix=f"goal-{lane.pk}")
    return {
        "lane": lane,
        "tree": [(min(depth, 6), each) for depth, each in tree],
        "account": runs.account(lane, attempts),
        "can_rewrite": run.step in (Step.REVIEW, Step.SIGN_OFF) and runs.is_stuck(lane, attempts),
        "stack": top.stack if top else [],
        "goal_form": remembered(form, f"lane-{lane.pk}") if run.step == Step.CONFIRM else None,
    }


def _steer(run: Run, form: QueryDict) -> None:
    action = form.get("action")
    if action == "confirm":
        lanes = [lane for lane in run.lanes.all() if f"goal-{lane.pk}-criteria" in form]
        target = PRESETS[run.preset].target
        chosen = {
            lane.pk: goals.checked(GoalForm(form, prefix=f"goal-{lane.pk}").goal(target))
            for lane in lanes
        }
        actions.confirm(
            run, chosen, {lane.pk: _prompts(lane, form) for lane in lanes}, saves="saves" in form
        )
    elif action == "pause":
        actions.pause(run)
    elif action == "resume":
        actions.resume(
            run,
            more_tokens=min(number_in(form, "more_tokens"), actions.MOST_TOKENS),
            more_dollars=number_in(form, "more_dollars"),
        )
    elif action == "cancel":
        actions.cancel(run)
    elif action == "sign-off":
        actions.sign_off(run, numbers_in(form, "sharper"))
    elif "rewrite" in form:
        actions.rewrite(get_object_or_404(run.lanes, pk=number_in(form, "rewrite")))


def _prompts(lane: Lane, form: QueryDict) -> list[dict[str, str]]:
    typed = (
        {key: text_in(form, f"{key}-{lane.pk}-{number}", 4_000) for key in ("prompt", "expected")}
        for number in range(len(lane.prompts or ()))
    )
    return [each for each in typed if all(each.values())]
