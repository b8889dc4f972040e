"""Asking a model to score one skill, or the library."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRefresh

from skillreview import celery
from skillreview.actions import asking
from skillreview.models import ModelSettings, Purpose, Repository, Skill, Task
from skillreview.reports import estimates, skills, spending
from skillreview.web.pages import go, in_repository, show


def scoring_context(skill: Skill) -> dict[str, Any]:
    settings, task = ModelSettings.load(), skill.tasks.filter(purpose=Purpose.SCORE).last()
    return {
        "model_settings": settings,
        "estimate": estimates.for_scoring(settings, Skill.objects.filter(pk=skill.pk)),
        "fix_estimate": estimates.for_a_fix(settings, skill),
        "task": task,
        "is_running": task is not None and task.status == Task.Status.PENDING,
    }


@require_http_methods(["GET", "POST"])
@in_repository()
def score_one(request: HttpRequest, repository: Repository, skill_id: int) -> HttpResponse:
    skill = get_object_or_404(repository.skills, pk=skill_id)
    if request.method == "POST":
        asking.score(repository, repository.skills.filter(pk=skill.pk))
        celery.request("ask")
    context = scoring_context(skill)
    if not context["is_running"]:
        return HttpResponseClientRefresh()
    return show(request, repository, "parts/scoring.html", skill=skill, **context)


@require_http_methods(["GET", "POST"])
@in_repository()
def score_all(request: HttpRequest, repository: Repository) -> HttpResponse:
    settings, back = ModelSettings.load(), reverse("library", args=[repository.slug])
    library = skills.library(repository)
    if request.method == "POST":
        asking.score(repository, estimates.unscored(settings, library))
        celery.request("ask")
        return go(request, back, _("Scoring has started, with the weakest skills."))
    return show(
        request,
        repository,
        "estimate.html",
        title=_("Score the library with a model"),
        note=_(
            "Skills that it has scored, and that have not changed since, are not paid for again."
        ),
        estimate=estimates.for_scoring(settings, library),
        model=settings.label(settings.scorer),
        model_settings=settings,
        charged=spending.charged_today(),
        back=back,
    )
