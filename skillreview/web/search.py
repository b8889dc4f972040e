"""One search over skills, rounds and issues, from any page."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_GET

from skillreview.models import Repository, Round
from skillreview.reports import board, inbox, skills
from skillreview.web.pages import in_repository, is_htmx, show, text_in

MOST_OF_A_KIND = 6


@require_GET
@in_repository()
def search(request: HttpRequest, repository: Repository) -> HttpResponse:
    found: dict[str, Any] = {}
    if words := text_in(request.GET, "q"):
        rounds = inbox.matching(repository, Round.objects.visible_in(repository), words)
        ids = list(
            rounds.order_by("-position", "-id").values_list("id", flat=True)[:MOST_OF_A_KIND]
        )
        issues = board.Filters(q=words).issues(repository)
        matching = skills.library(repository, words)
        named = list(matching.filter(name__icontains=words)[:MOST_OF_A_KIND])
        found = {
            "skills": named or matching[:MOST_OF_A_KIND],
            "rounds": Round.objects.filter(id__in=ids)
            .select_related("skill")
            .order_by("-position"),
            "issues": board.ranked(issues)[:MOST_OF_A_KIND],
        }
    template = "parts/found.html" if is_htmx(request) else "search.html"
    return show(request, repository, template, words=words, **found)
