"""The kanban over every issue file."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_GET, require_POST

from skillreview.actions import issues as actions
from skillreview.formats.issues import SEVERITIES
from skillreview.messages import UserError
from skillreview.models import Issue, Repository, Stage
from skillreview.models.issue import UNPUBLISHED
from skillreview.reports.board import Board, Filters
from skillreview.web.deciding import follow
from skillreview.web.filters import translated
from skillreview.web.issues import next_step
from skillreview.web.pages import as_number, go, in_repository, is_htmx, show, text_in
from skillreview.web.tickets import tickets

PROBLEMS_SHOWN = 5
MOST_CHOICES = 50


def _filters(query: QueryDict) -> Filters:
    return Filters(*(text_in(query, name) for name in ("q", "skill", "severity", "source")))


def _unpublished(repository: Repository) -> dict[str, Any]:
    edited = repository.issues.filter(UNPUBLISHED)
    held = (
        edited.filter(file__in=repository.uncommitted_issues).count()
        if repository.uncommitted_issues
        else 0
    )
    return {"unpublished": edited.count() - held, "held": held}


def _urgent(found: Board) -> Issue | None:
    top = found.top()
    return top if top and top.severity in SEVERITIES[:2] else None


@require_GET
@in_repository()
def board(request: HttpRequest, repository: Repository) -> HttpResponse:
    filters = _filters(request.GET)
    found = Board(repository, filters)
    counts, top = found.counts(), _urgent(found)
    columns = (found.column(stage, counts[stage]) for stage in Stage)
    problems = repository.problems.filter(scope__startswith="issues:", is_excluded=False)
    return show(
        request,
        repository,
        "board.html",
        filters=filters,
        lanes=[(column, tickets(repository, found, column.cards, top)) for column in columns],
        total=sum(counts.values()),
        unfinished=sum(counts.values()) - counts[Stage.FIXED] - counts[Stage.WONTFIX],
        severities=SEVERITIES,
        sources=repository.issues.exclude(source="")
        .order_by("source")
        .values_list("source", flat=True)
        .distinct()[:MOST_CHOICES],
        skill_names=repository.issues.order_by("skill_name")
        .values_list("skill_name", flat=True)
        .distinct()[:MOST_CHOICES],
        problems=problems[:PROBLEMS_SHOWN],
        **_unpublished(repository),
    )


@require_GET
@in_repository()
def more_cards(request: HttpRequest, repository: Repository, stage: str) -> HttpResponse:
    if stage not in Stage.values:
        raise Http404
    filters = _filters(request.GET)
    found = Board(repository, filters)
    column = found.column(Stage(stage), 0, text_in(request.GET, "after"))
    cards = tickets(repository, found, column.cards, None)
    return show(
        request,
        repository,
        "parts/lane.html",
        column=column,
        cards=cards,
        filters=filters,
        is_more=True,
    )


@require_POST
@in_repository()
def move(request: HttpRequest, repository: Repository, issue_id: int) -> HttpResponse:
    """A card's evidence decides two of the columns, so dropping it there opens that step."""
    issue, stage = get_object_or_404(repository.issues, pk=issue_id), request.POST.get("stage", "")
    found, page = (
        Board(repository, _filters(request.GET)),
        reverse("issue", args=[repository.slug, issue.pk]),
    )
    is_back = issue.is_finished and stage == Stage.HAS_EVAL and issue.case_ids
    if stage in (Stage.HAS_EVAL, Stage.IN_REVIEW) and not is_back:
        if issue.is_finished and issue.status == request.POST.get("seen"):
            actions.move(issue, Stage.OPEN, issue.status)
        return go(request, next_step(issue, stage, found.in_review.get(issue.pk)))
    notice = ""
    try:
        actions.move(
            issue, Stage.OPEN if stage == Stage.HAS_EVAL else stage, request.POST.get("seen", "")
        )
    except UserError as error:
        notice = translated(error.message)
    found = Board(repository, _filters(request.GET))
    if not notice and (now := found.stage_of(issue)) != stage:
        notice = _("Its case or its round keeps it in “%(column)s”.") % {"column": now.label}
    if not is_htmx(request):
        return go(request, page, notice)
    return show(
        request,
        repository,
        "parts/moved.html",
        card=tickets(repository, found, [issue], _urgent(found)),
        counts=found.counts().items(),
        notice=notice,
        **_unpublished(repository),
    )


@require_POST
@in_repository()
def bulk(request: HttpRequest, repository: Repository) -> HttpResponse:
    cards = (value.partition(":") for value in request.POST.getlist("issue"))
    seen = {as_number(id): status for id, _colon, status in cards}
    stage, severity = text_in(request.POST, "stage"), text_in(request.POST, "severity")
    count, others = actions.edit_many(
        repository, seen if stage or severity else {}, stage, severity
    )
    notice = ngettext("Changed %(count)s issue.", "Changed %(count)s issues.", count) % {
        "count": count
    }
    if others:
        notice += " " + _("Left as someone else had moved them: %(count)s.") % {"count": others}
    return go(
        request, f"{reverse('board', args=[repository.slug])}?{_filters(request.GET).query}", notice
    )


@require_POST
@in_repository()
def publish(request: HttpRequest, repository: Repository) -> HttpResponse:
    repository.update(board_notice=None)
    if "dismiss" in request.POST:
        return go(request, reverse("board", args=[repository.slug]))
    path = request.POST.get("file")
    return follow(
        request,
        repository,
        actions.commit_file(repository, path) if path else actions.publish(repository),
        "",
    )
