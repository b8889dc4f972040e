"""One case's outputs, and what a person does with them: paste one, or grade one."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from skillreview import celery
from skillreview.actions import evals
from skillreview.diff import lines
from skillreview.diff.lines import Fold, Row
from skillreview.library.exam import Pair, sittings_of
from skillreview.models import Repository
from skillreview.reports.changes import ROWS_AT_FIRST
from skillreview.reports.ledger import Ledger, Run, awaiting_opinion
from skillreview.web.case_scope import Scope
from skillreview.web.pages import go, in_repository, number_in, show


def _find(pairs: list[Pair], request: HttpRequest) -> Pair:
    wanted = request.GET.get("id"), "own" in request.GET
    if found := next((pair for pair in pairs if (pair.after.case.id, pair.is_own) == wanted), None):
        return found
    raise Http404


@require_GET
@in_repository()
def case(request: HttpRequest, repository: Repository, skill_id: int) -> HttpResponse:
    scope = Scope.of(request, repository, skill_id)
    is_grading = scope.is_busy and not scope.round
    if "while_grading" in request.GET and is_grading:
        return HttpResponse(status=204)
    with repository.mirror.objects() as objects:
        pair = _find(scope.pairs(objects), request)
        before, after = Ledger(repository, sittings_of([pair])).runs(pair)
        sides = [
            (name, run, run.cause(repository))
            for name, run in (("before", before), ("after", after))
            if run
        ]
    query = request.GET.copy()
    query.pop("while_grading", None)
    return show(
        request,
        repository,
        "case.html",
        scope=scope,
        case=pair.after.case,
        sides=sides,
        diff=_diff(before, after),
        query=query.urlencode(),
        is_grading=is_grading,
    )


def _diff(before: Run | None, after: Run) -> list[Row | Fold]:
    """Of two outputs that the versions gave by themselves. A model's are never alike enough."""
    trials = [run.repeats[0].trial for run in (before, after) if run and len(run.repeats) == 1]
    if len(trials) < 2 or not after.sitting.is_free or any(trial.error for trial in trials):
        return []
    old, new = (trial.text for trial in trials)
    is_short = (old + new).count("\n") < 2 * ROWS_AT_FIRST
    return lines.compare(old, new, whole=False) if old != new and is_short else []


@require_POST
@in_repository()
def paste(request: HttpRequest, repository: Repository, skill_id: int) -> HttpResponse:
    scope = Scope.of(request, repository, skill_id)
    with repository.mirror.objects() as objects:
        pair = _find(scope.pairs(objects), request)
        sitting = (
            pair.before if pair.before and request.POST.get("side") == "before" else pair.after
        )
        evals.paste(scope.skill, sitting, request.POST.get("output", ""))
    celery.request("grade", repository.pk)
    return go(request, scope.url if scope.round else f"{scope.cases_url}?{request.GET.urlencode()}")


@require_http_methods(["GET", "POST"])
@in_repository()
def grade(request: HttpRequest, repository: Repository, skill_id: int) -> HttpResponse:
    """The outputs that wait for a person, one at a time. It does not say which version gave one."""
    scope = Scope.of(request, repository, skill_id)
    with repository.mirror.objects() as objects:
        pairs = scope.pairs(objects)
        if request.method == "POST":
            return _save_grade(request, scope, pairs)
        ledger = Ledger(repository, sittings_of(pairs))
        runs = [run for pair in pairs for run in ledger.runs(pair) if run]
    waiting = awaiting_opinion(runs)
    if not waiting:
        return go(request, scope.url)
    index = number_in(request.GET, "at") % len(waiting)
    graded = waiting[sorted(waiting)[index]]
    return show(
        request,
        repository,
        "grade.html",
        scope=scope,
        graded=graded,
        case=graded.case,
        index=index,
        total=len(waiting),
    )


def _save_grade(request: HttpRequest, scope: Scope, pairs: list[Pair]) -> HttpResponse:
    repository, form = scope.skill.repository, request.POST
    trial = get_object_or_404(repository.trials, pk=number_in(form, "trial"))
    found = (
        s.case
        for s in sittings_of(pairs)
        if (s.case.digest, s.key) == (form.get("case"), trial.key)
    )
    if (case := next(found, None)) is None or form.get("grade") not in ("pass", "fail"):
        raise Http404
    evals.grade_by_hand(scope.skill, case, trial, form["grade"] == "pass", form.get("note", ""))
    celery.request("grade", repository.pk)
    return go(request, request.get_full_path() if "at" in request.GET else scope.url)
