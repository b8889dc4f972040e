"""What models have cost."""

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_POST

from skillreview.actions import asking
from skillreview.llm import prices
from skillreview.models import Call, ModelSettings, Purpose, Repository
from skillreview.reports import spending
from skillreview.web.pages import in_repository, show, signed_in

LATEST_CALLS = 20


def _visible(request: HttpRequest, repository: Repository) -> QuerySet[Call]:
    return Call.objects.all() if signed_in(request).is_superuser else repository.calls.all()


@require_GET
@in_repository()
def usage(request: HttpRequest, repository: Repository) -> HttpResponse:
    calls = _visible(request, repository)
    recent = calls.filter(day__gte=spending.first_day_reported())
    by_day, by_purpose, by_skill = (
        spending.usage_by(field, recent) for field in ("day", "purpose", "skill_name")
    )
    for row in by_day:
        row["group"] = row["group"].isoformat()
    for row in by_purpose:
        row["group"] = Purpose(row["group"]).label
    return show(
        request,
        repository,
        "usage.html",
        tables=[(_("Day"), by_day), (_("Purpose"), by_purpose), (_("Skill"), by_skill)],
        days=spending.DAYS_REPORTED,
        calls=calls.order_by("-id")[:LATEST_CALLS],
        charged=spending.charged_today(),
        model_settings=ModelSettings.load(),
        prices_as_of=prices.AS_OF,
    )


@require_GET
@in_repository()
def call(request: HttpRequest, repository: Repository, call_id: int) -> HttpResponse:
    found = get_object_or_404(
        _visible(request, repository).select_related("transcript"), pk=call_id
    )
    return show(request, repository, "call.html", call=found)


@require_POST
@in_repository()
def cancel(request: HttpRequest, repository: Repository) -> HttpResponse:
    asking.cancel(repository, repository.tasks.all())
    return HttpResponse(status=204)
