"""The Trends page, its exports, and a skill's result card."""

from datetime import date
from typing import Any

from django.core.cache import cache
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.translation import get_language
from django.views.decorators.http import require_GET

from skillreview.library.snapshot import digest
from skillreview.messages import BadInput
from skillreview.models import Repository
from skillreview.reports import trends
from skillreview.reports.skills import library
from skillreview.reports.trends import card, choosing, index
from skillreview.reports.trends.facts import Scope
from skillreview.web import report_files, report_html
from skillreview.web.filters import translated
from skillreview.web.pages import in_repository, number_in, show, text_in

ROWS_ON_PAGE = 200


def _scope(repository: Repository, query: QueryDict) -> Scope:
    since, until = (choosing.day(text_in(query, name)) for name in ("since", "until"))
    names = [
        name
        for name in text_in(query, "skill", 2_000).replace("，", ",").split(",")
        if name.strip()
    ]
    return choosing.scope(repository, since, until, names)


@require_GET
@in_repository()
def page(request: HttpRequest, repository: Repository) -> HttpResponse:
    today: date = timezone.localdate()
    context: dict[str, Any] = {
        "presets": [(days, date.fromordinal(today.toordinal() - days)) for days in (30, 90)]
    }
    try:
        scope = _scope(repository, request.GET)._replace(most_rows=ROWS_ON_PAGE)
    except BadInput as error:
        return show(
            request, repository, "trends.html", refusal=translated(error.message), **context
        )
    is_scoring = repository.rounds.filter(is_scored=False).exists()
    # Whatever changes a figure raises the revision. Waiting times only need to be this hour's.
    key = digest(
        repr(
            (
                repository.pk,
                repository.synced_at,
                repository.revision,
                scope,
                get_language(),
                is_scoring,
            )
        )
    )
    if (drawn := cache.get(key)) is None:
        facts = index.facts_of(repository, scope)
        body = report_html.body(trends.report(facts), reverse("inbox", args=[repository.slug]))
        cache.set(key, drawn := (body, facts.unscored), 10 if is_scoring else 3600)
    body, unscored = drawn
    chosen = (
        library(repository)
        if scope.skills is None
        else repository.skills.filter(pk__in=scope.skills[:2])
    )
    skill = few[0] if len(few := chosen[:2]) == 1 else None
    return show(
        request,
        repository,
        "trends.html",
        body=body,
        is_scoring=bool(unscored),
        skill=skill,
        formats=report_files.FORMATS,
        **context,
    )


@require_GET
@in_repository()
def export(request: HttpRequest, repository: Repository, format: str) -> HttpResponse:
    if format not in report_files.FORMATS:
        raise Http404
    scope = report_files.for_format(_scope(repository, request.GET), format)
    text = report_files.write(
        trends.report(index.facts_of(repository, scope)), scope, format, is_file=True
    )
    response = HttpResponse(text, content_type=f"{report_files.FORMATS[format]}; charset=utf-8")
    response["Content-Disposition"] = (
        content_disposition_header(True, f"{repository.slug}-report.{format}") or ""
    )
    return response


@require_GET
@in_repository()
def result_card(request: HttpRequest, repository: Repository, skill_id: int) -> HttpResponse:
    skill = get_object_or_404(repository.skills, pk=skill_id)
    return render(
        request,
        "card.svg",
        card.card(skill, skill.lanes.filter(pk=number_in(request.GET, "lane")).first()),
        content_type="image/svg+xml",
    )
