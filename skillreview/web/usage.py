"""What models have cost, over all repositories."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_POST

from skillreview.actions import asking
from skillreview.llm import prices
from skillreview.models import Call, ModelSettings, Purpose, Repository
from skillreview.reports import spending
from skillreview.web.pages import in_repository, show

LATEST_CALLS = 20


@require_GET
@in_repository()
def usage(request: HttpRequest, repository: Repository) -> HttpResponse:
    since = spending.first_day_reported()
    by_day, by_purpose, by_skill = (
        spending.usage_by(field, since) for field in ("day", "purpose", "skill_name")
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
        calls=Call.objects.order_by("-id")[:LATEST_CALLS],
        charged=spending.charged_today(),
        model_settings=ModelSettings.load(),
        prices_as_of=prices.AS_OF,
    )


@require_GET
@in_repository()
def call(request: HttpRequest, repository: Repository, call_id: int) -> HttpResponse:
    found = get_object_or_404(Call.objects.select_related("transcript"), pk=call_id)
    return show(request, repository, "call.html", call=found)


@require_POST
@in_repository()
def cancel(request: HttpRequest, repository: Repository) -> HttpResponse:
    asking.cancel(repository, repository.tasks.all())
    return HttpResponse(status=204)
