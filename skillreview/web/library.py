"""The library, and each skill's page."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_POST

from skillreview.actions.repositories import pin_baseline
from skillreview.library.snapshot import Revision
from skillreview.method.rubric import DEFAULT
from skillreview.models import Origin, Repository, Skill, State
from skillreview.reports import skills
from skillreview.reports.radar import radar
from skillreview.web.pages import go, in_repository, page_of, show

TABS = ("findings", "rendered", "source", "history")
PROBLEMS_BESIDE_LIBRARY = 5


@require_GET
@in_repository()
def library(request: HttpRequest, repository: Repository) -> HttpResponse:
    search, only = request.GET.get("q", "").replace("\0", "")[:200], request.GET.get("only", "")
    page = page_of(request, skills.library(repository, search, only))
    waiting = skills.waiting_by_skill(list(page))
    problems = repository.problems.filter(is_excluded=False)
    return show(
        request,
        repository,
        "library.html",
        page=page,
        rows=[(skill, waiting.get(skill.pk, 0)) for skill in page],
        search=search,
        only=only,
        measured=100 - DEFAULT.weights[8],
        problem_count=problems.count(),
        problems=problems[:PROBLEMS_BESIDE_LIBRARY],
    )


@require_GET
@in_repository()
def problems(request: HttpRequest, repository: Repository) -> HttpResponse:
    page = page_of(request, repository.problems.filter(is_excluded=False))
    return show(request, repository, "problems.html", page=page)


@require_GET
@in_repository()
def skill_page(request: HttpRequest, repository: Repository, skill_id: int) -> HttpResponse:
    skill = get_object_or_404(repository.skills, pk=skill_id)
    context = _scores(repository, skill) if skill.is_present else {}
    tab = request.GET.get("tab", "findings")
    if tab not in TABS or "text" not in context:
        tab = "history"
    if tab == "history":
        context["page"] = page_of(
            request, skill.rounds.defer("record_data").order_by("-created_at", "-position", "-id")
        )
        context["pinnable"] = [round for round in context["page"] if round.origin == Origin.COMMIT]
        context["imported"] = page_of(request, skill.log_rows.filter(round=None), "imported")
    return show(
        request,
        repository,
        "skill.html",
        skill=skill,
        tab=tab,
        round_count=skill.rounds.count(),
        first_waiting=skill.rounds.filter(state=State.REVIEW).in_order().first(),
        dry_runs=skills.dry_runs(skill),
        shows_readme=request.GET.get("file", "").lower() == "readme.md",
        **context,
    )


def _scores(repository: Repository, skill: Skill) -> dict[str, Any]:
    with repository.mirror.objects() as objects:
        current = Revision(objects, repository.tip).skill(skill.path)
        text, problems = current.reading()
        now = current.assessment()
        if now is None:
            return {"problems": problems}
        baseline = skills.baseline(objects, skill)
        before = baseline.assessment() if baseline else None
        total = DEFAULT.total(now.scores)
        return {
            "text": text,
            "problems": problems,
            "total": total,
            "has_baseline": before is not None,
            "gain": round(total.points - DEFAULT.total(before.scores).points, 1)
            if before
            else None,
            "standings": skills.standings(current, now, before),
            "finding_count": len(now.findings),
            "runtime_ties": skills.with_excerpts(current, now.runtime_ties),
            "figure": radar(now.scores, before.scores if before else None),
        }


@require_POST
@in_repository()
def pin(request: HttpRequest, repository: Repository, skill_id: int) -> HttpResponse:
    skill = get_object_or_404(repository.skills, pk=skill_id)
    key = request.POST.get("round")
    pin_baseline(
        skill, get_object_or_404(skill.rounds.exclude(commit=""), key=key) if key else None
    )
    notice = (
        _("The baseline is now the skill as that round left it.")
        if key
        else _("The baseline is the skill before its first round again.")
    )
    return go(request, reverse("skill", args=[repository.slug, skill.pk]), notice)
