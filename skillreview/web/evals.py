"""The Evals tabs of a round and of a skill, and the buttons that run cases."""

from collections import Counter
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from skillreview import celery
from skillreview.actions import asking, evals
from skillreview.library.exam import Exam, Pair, lift_pairs
from skillreview.library.snapshot import Revision
from skillreview.method import gate
from skillreview.models import (
    ModelSettings,
    Repository,
    Role,
    Round,
    Scripts,
    Skill,
    State,
    Task,
)
from skillreview.reports import case_work, estimates, standings
from skillreview.reports.case_work import Order
from skillreview.reports.comparison import concerns_of, of_round
from skillreview.reports.ledger import Ledger, Run, awaiting_opinion
from skillreview.reports.review import released
from skillreview.runners import sandbox
from skillreview.vcs.objects import Objects
from skillreview.web.case_scope import Scope
from skillreview.web.pages import go, in_repository, page_of, require

MOST_ROWS = 200
_WORST_FIRST = ("fail", "error", "pending", "pass")


def for_round(objects: Objects, round: Round, settings: ModelSettings) -> dict[str, Any]:
    if (comparison := of_round(objects, round)) is None:
        return {}
    repository, record, ledger = round.repository, round.stored_record, comparison.ledger
    scope = Scope(round.skill, round)
    is_asking = bool(comparison.pairs) and scope.is_asking  # before the results, to miss none
    recorded = (
        record.decisions[0].evals
        if record and record.decisions and round.state != State.REVIEW
        else None
    )
    shown = recorded or comparison.evals
    cases = {(pair.after.case.id, pair.is_own): pair.after.case for pair in comparison.pairs}
    context: dict[str, Any] = {
        "evals": shown,
        "case_rows": [
            (each, cases.get((each.id, each.is_own))) for each in shown.cases[:MOST_ROWS]
        ],
        "callers": repository.skills.filter(path__in=comparison.callers)
        if comparison.callers
        else (),
        "rewritten": {case.id for case in shown.cases if case.is_own}
        & {case.id for case in shown.cases if not case.is_own},
        "case_count": sum(shown.counts.values()),
        "is_recorded": recorded is not None,
        "case_problems": comparison.base.problems or comparison.candidate.problems,
        "scope": scope,
        "same_outputs": sum(c.is_same_output and c.runner == "fixture" for c in shown.cases),
    }
    if round.state == State.REVIEW:
        exam = Exam(released(Revision(objects, round.branch_tip), round))
        today = standings.runs(ledger, exam)
        failing = {case.id for case in shown.cases if case.change == "failing"}
        passing = {run.sitting.case.id for run in today if run.standing.result == "pass"}
        broken = next((row.after for row in comparison.rows if gate.broken([row.result])), None)
        context |= {
            "passes_today": failing and failing <= passing,
            "is_todays": exam.skill.digests == comparison.candidate.skill.digests,
            "why_broken": broken and broken.cause(repository),
            "broken_case": broken and broken.sitting,
            "concerns": concerns_of(round, comparison),
            "why_blocked": comparison.why_blocked,
            "gate_warning": comparison.warning,
            "maturity": standings.suggested_maturity(exam.skill, today),
        }
    if comparison.rows and not recorded:
        runs = [run for row in comparison.rows for run in (row.before, row.after) if run]
        order = Order(round.commit, round.folder, round.base)  # an estimate needs no callers
        context |= _controls(scope, runs, is_asking)
        context["case_estimate"] = _estimate(ledger, settings, order, comparison.pairs)
    return context


def for_skill(
    request: HttpRequest, objects: Objects, ledger: Ledger, skill: Skill, settings: ModelSettings
) -> dict[str, Any]:
    repository, scope = skill.repository, Scope(skill, None)
    is_asking = scope.is_asking  # before the results, to miss none
    today, *earlier = columns = standings.columns(objects, skill)
    exam = Exam(today.skill)
    runs = standings.runs(ledger, exam)
    pairs, order = [Pair(None, run.sitting) for run in runs], scope.order
    page = page_of(request, sorted(runs, key=lambda run: _WORST_FIRST.index(run.standing.result)))
    listed = {run.sitting.case.id for run in page}
    older = [
        {s.case.id: s for s in standings.earlier_sittings(exam, each.skill) if s.case.id in listed}
        for each in earlier
    ]
    ledger.load(sitting for column in older for sitting in column.values())

    def earlier_runs(id: str) -> list[Run | None]:
        return [ledger.run(column[id]) if id in column else None for column in older]

    context = {
        "scope": scope,
        "columns": [(column.round, column.version) for column in columns],
        "page": page,
        "matrix": [(run, run.cause(repository), earlier_runs(run.sitting.case.id)) for run in page],
        "counts": Counter(run.standing.result for run in runs).most_common(),
        "case_problems": exam.problems,
        "maturity": standings.suggested_maturity(exam.skill, runs),
        "lift": standings.lift(ledger, exam),
        "case_estimate": _estimate(ledger, settings, order, pairs),
        "lift_estimate": _estimate(ledger, settings, order._replace(lift=True), lift_pairs(exam)),
        "repeat_estimate": _estimate(ledger, settings, order._replace(repeats=gate.REPEATS), pairs),
    }
    return context | _controls(scope, runs, is_asking)


def _estimate(
    ledger: Ledger, settings: ModelSettings, order: Order, pairs: list[Pair]
) -> estimates.Estimate:
    return estimates.for_cases(settings, case_work.outstanding(ledger, settings, order, pairs))


def _controls(scope: Scope, runs: list[Run], is_asking: bool) -> dict[str, Any]:
    repository = scope.skill.repository
    last = scope.tasks.last()
    failed = last and scope.tasks.filter(batch=last.batch, status=Task.Status.FAILED).last()
    needs_leave = any(run.sitting.case.runs_scripts for run in runs) and not repository.runs_scripts
    return {
        "is_grading": scope.is_due or is_asking,
        "is_asking": is_asking,
        "grading_failure": failed.failure if failed else None,
        "has_free_cases": any(run.sitting.is_free or run.repeats for run in runs),
        "to_grade": len(awaiting_opinion(runs)),
        "needs_leave": needs_leave,
        "no_sandbox": needs_leave and sandbox.missing(),
    }


@require_POST
@in_repository()
def run(request: HttpRequest, repository: Repository, skill_id: int) -> HttpResponse:
    scope, action = Scope.of(request, repository, skill_id), request.POST.get("action")
    if action == "cancel":
        asking.cancel(repository, scope.tasks)
        return go(request, scope.url)
    if action in ("model", "lift", "repeat"):
        order = scope.order._replace(
            lift=action == "lift", repeats=gate.REPEATS if action == "repeat" else 1
        )
        with repository.mirror.objects() as objects:
            scope.pairs(objects)  # refuses a round with no diff
            only = request.POST.getlist("case")
            pairs = [
                pair for pair in order.pairs(objects) if not only or pair.after.case.id in only
            ]
            work = case_work.outstanding(Ledger(repository), ModelSettings.load(), order, pairs)
        asking.grade(repository, case_work.tasks(order, work, *scope))
        celery.request("ask")
    evals.run_free_cases(scope.round or scope.skill)
    celery.request("grade", repository.pk)
    return go(request, _back(request, scope.url))


def _back(request: HttpRequest, default: str) -> str:
    back = request.POST.get("back", "")
    return back if url_has_allowed_host_and_scheme(back, None) and back.startswith("/") else default


@require_POST
@in_repository(role=Role.OPERATOR)
def scripts(request: HttpRequest, repository: Repository) -> HttpResponse:
    if request.POST.get("scripts") == Scripts.UNSANDBOXED:
        require(request, Role.ADMINISTRATOR)  # such a script can read every repository
    evals.set_scripts(repository, request.POST.get("scripts", ""))
    celery.request("grade", repository.pk)
    back = _back(request, reverse("settings", args=[repository.slug]))
    notice = (
        _("This repository's scripts may run.")
        if repository.runs_scripts
        else _("This repository's scripts will not run.")
    )
    return go(request, back, notice)
