"""Logged uses: coverage, each version's record, and what to do about a failure or a gap."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST

from skillreview.actions import studies, upkeep
from skillreview.models import Repository, Use
from skillreview.reports import uses
from skillreview.reports.lookup import find_skill
from skillreview.web.pages import (
    PAGE_SIZE,
    go,
    go_after_saving,
    in_repository,
    page_of,
    show,
    text_in,
)


def context(request: HttpRequest, logged: QuerySet[Use]) -> dict[str, Any]:
    return {
        "coverage": uses.coverage(logged),
        "versions": uses.by_version(logged, PAGE_SIZE),
        "page": page_of(request, logged.exclude(skill=None).select_related("skill")),
        "has_samples": logged.filter(is_sample=True).exists(),
    }


@require_http_methods(["GET", "POST"])
@in_repository()
def page(request: HttpRequest, repository: Repository) -> HttpResponse:
    if request.method == "POST":
        name = text_in(request.POST, "skill", 1_000)
        typed = {key: request.POST.get(key, "") for key in ("task", "context", "note")}
        skill = find_skill(repository, name) if name else None
        upkeep.log_use(repository, skill, text_in(request.POST, "outcome"), typed)
        return go_after_saving(request, request.path, _("The use is logged."))
    return show(
        request,
        repository,
        "health/uses.html",
        uncovered=uses.uncovered(repository.uses.all())[: studies.MOST_TASKS_DRAFTED_FROM],
        **context(request, repository.uses.all()),
    )


@require_POST
@in_repository()
def as_issue(request: HttpRequest, repository: Repository, use_id: int) -> HttpResponse:
    issue = upkeep.as_issue(get_object_or_404(repository.uses, pk=use_id))
    return go(request, reverse("issue", args=[repository.slug, issue.pk]))
