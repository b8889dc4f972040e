"""Logging an issue, and its own page: the way from a failure to a released fix."""

from typing import Any

from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_http_methods
from django_htmx.http import HttpResponseClientRefresh

from skillreview import celery
from skillreview.actions import asking
from skillreview.actions import issues as actions
from skillreview.formats import issues, layout
from skillreview.library.exam import Exam, Pair
from skillreview.library.snapshot import Revision
from skillreview.messages import BadInput, Refused, say
from skillreview.models import Issue, ModelSettings, Repository, Round, Skill, Stage, Task
from skillreview.reports import board, case_work, estimates, links
from skillreview.reports.ledger import Ledger
from skillreview.reports.lookup import find_skill
from skillreview.reports.skills import library
from skillreview.web.case_scope import Scope
from skillreview.web.pages import go, go_after_saving, in_repository, number_in, show, text_in

MOST_SKILLS_OFFERED = 200
_TYPED = ("symptom", "expected", "severity", "source")


def next_step(issue: Issue, stage: str, round: Round | None) -> str:
    slug, skill = issue.repository.slug, issue.skill
    if skill is None or not skill.is_present or (stage == Stage.HAS_EVAL and issue.case_ids):
        return reverse("issue", args=[slug, issue.pk])
    if stage == Stage.HAS_EVAL:
        return f"{reverse('edit-case', args=[slug, skill.pk])}?issue={issue.pk}"
    if round:
        return reverse("round", args=[slug, round.key])
    return f"{reverse('editor', args=[slug, skill.pk])}?issue={issue.pk}"


@require_http_methods(["GET", "POST"])
@in_repository()
def new(request: HttpRequest, repository: Repository) -> HttpResponse:
    moving = repository.issues.filter(pk=number_in(request.GET, "moving"), skill=None).first()
    if request.method == "GET":
        skills = _choices(repository, "")
        return show(
            request,
            repository,
            "new_issue.html",
            severities=issues.SEVERITIES,
            skills=skills,
            moving=moving,
            expected=actions.shown(moving)["expected"] if moving else "",
            severity=moving.severity
            if moving and moving.severity in issues.SEVERITIES
            else "medium",
            typed_skill=_known_skill(text_in(request.GET, "skill", 1_000), skills),
        )
    if not (name := text_in(request.POST, "skill", 1_000)):
        raise BadInput(say("Say which skill it happened in."))
    skill, typed = find_skill(repository, name), {key: request.POST.get(key, "") for key in _TYPED}
    if original := skill.issues.filter(pk=number_in(request.POST, "duplicate_of")).first():
        issue, notice = actions.see_again(original, typed), _("Noted as this issue, seen again.")
    else:
        issue, notice = actions.log(skill, typed, moving), _("The issue is on the board.")
    if moving:
        actions.hand_over(moving, issue)
    return go_after_saving(request, reverse("issue", args=[repository.slug, issue.pk]), notice)


def _choices(repository: Repository, search: str) -> list[tuple[str, str]]:
    found = library(repository, search).order_by("path")
    return list(found.values_list("name", "path")[:MOST_SKILLS_OFFERED])


def _known_skill(asked: str, skills: list[tuple[str, str]]) -> str:
    """The only skill needs no choosing. One at the root goes by its name, since its path is "."."""
    if len(skills) != 1:
        return asked
    ((name, path),) = skills
    if asked not in ("", path):
        return asked
    return name if path == layout.ROOT else path


@require_GET
@in_repository()
def similar(request: HttpRequest, repository: Repository) -> HttpResponse:
    name = text_in(request.GET, "skill", 1_000)
    try:
        alike = (
            board.similar(find_skill(repository, name), text_in(request.GET, "symptom", 4_000))
            if name
            else []
        )
    except BadInput:
        alike = []
    return show(
        request, repository, "parts/similar.html", alike=alike, skills=_choices(repository, name)
    )


@require_http_methods(["GET", "POST"])
@in_repository()
def issue_page(request: HttpRequest, repository: Repository, issue_id: int) -> HttpResponse:
    issue = get_object_or_404(repository.issues.select_related("skill"), pk=issue_id)
    skill = issue.skill if issue.skill and issue.skill.is_present else None
    if request.method == "POST":
        names = [name for name in actions.shown(issue) if name in request.POST]
        actions.edit(
            issue,
            {n: request.POST.get(n, "") for n in names},
            {n: request.POST.get(f"seen_{n}", "") for n in names},
        )
        return go_after_saving(request, request.path, _("Saved."))
    is_grading = skill is not None and Scope(skill, None).is_busy
    if "while_grading" in request.GET:
        return HttpResponse(status=204) if is_grading else HttpResponseClientRefresh()
    waiting, fields = links.in_review(repository).get(issue.pk), issue.fields
    return show(
        request,
        repository,
        "issue.html",
        issue=issue,
        skill=skill,
        retirement=None if skill else _retirement(issue),
        stage=Stage.IN_REVIEW if waiting else Stage(issue.stage),
        waiting=waiting,
        fixed_by=repository.rounds.filter(key=str(fields.get("fixed_by"))).first(),
        values=actions.shown(issue),
        severities=dict.fromkeys([*issues.SEVERITIES, issue.severity]),
        attempts=issues.entries(fields, "attempts"),
        sightings=issues.entries(fields, "seen_again"),
        moves=(moves := _moves(issue)),
        others=[pair for pair in fields.items() if pair[0] not in {*issues.KNOWN_KEYS, *moves}],
        is_grading=is_grading,
        **(_evidence(issue, skill) if skill else {}),
    )


def _moves(issue: Issue) -> dict[str, Issue]:
    found = {}
    for name in issue.fields.keys() & {"moved_to", "moved_from"}:
        skill_name, _colon, key = str(issue.fields[name]).rpartition(": ")
        if other := issue.repository.issues.filter(key=key, skill_name=skill_name).first():
            found[name] = other
    return found


def _retirement(issue: Issue) -> Round | None:
    skills = issue.repository.skills.filter(is_present=False)
    gone = (
        issue.skill
        or skills.filter(path=layout.split(issue.file)[0]).first()
        or skills.filter(Q(name=issue.skill_name) | Q(path=issue.skill_name)).first()
    )
    return gone.retirement if gone else None


def _evidence(issue: Issue, skill: Skill) -> dict[str, Any]:
    repository, settings, scope = issue.repository, ModelSettings.load(), Scope(skill, None)
    with repository.mirror.objects() as objects:
        exam = Exam(Revision(objects, repository.tip).skill(skill.path))
        sittings = [
            sitting for sitting in exam.sittings(exam.skill) if sitting.case.id in issue.case_ids
        ]
        ledger = Ledger(repository, sittings)
        runs = [(run, run.cause(repository)) for run in map(ledger.run, sittings)]
        work = case_work.outstanding(
            ledger, settings, scope.order, [Pair(None, each) for each in sittings]
        )
    return {
        "scope": scope,
        "runs": runs,
        "lost_cases": [id for id in issue.case_ids if id not in exam.cases],
        "results": {run.standing.result for run, _cause in runs},
        "case_estimate": estimates.for_cases(settings, work),
        "draft_estimate": estimates.for_drafting(settings, skill),
        "fix_estimate": estimates.for_a_fix(settings, skill),
        "model_settings": settings,
        "alike": board.similar(skill, issue.symptom, issue.pk),
    }


@require_http_methods(["GET", "POST"])
@in_repository()
def draft_case(request: HttpRequest, repository: Repository, issue_id: int) -> HttpResponse:
    issue = get_object_or_404(repository.issues.exclude(skill=None), pk=issue_id)
    if request.method == "POST":
        asking.draft_case(issue)
        celery.request("ask")
    if (task := issue.tasks.last()) is None:
        raise Http404
    if task.failure:
        raise Refused(task.failure)
    if task.status == Task.Status.PENDING:
        return show(request, repository, "parts/drafting.html")
    url = reverse("edit-case", args=[repository.slug, issue.skill_id])
    return go(request, f"{url}?issue={issue.pk}&draft={task.pk}")
