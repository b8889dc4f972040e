from dataclasses import replace

from django.contrib import messages
from django.db.models import Max, Q
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext, gettext_lazy, ngettext
from django.views.decorators.http import require_GET, require_POST

from skillreview.actions import rounds as actions
from skillreview.method.rubric import NAMES
from skillreview.models import Origin, Purpose, Repository, Run, Source, State
from skillreview.reports import board, inbox, skills, spending
from skillreview.reports.overwriting import overwritten, reverted_in_name
from skillreview.web import round_item
from skillreview.web.pages import filters_from, go, in_repository, number_in, page_of, show
from skillreview.web.selection import MOST_KEPT_TOGETHER, page_for

_LISTED = (
    *round_item.COLUMNS,
    "repository",
    "branch",
    "skill__name",
    "skill__path",
    "skill__is_present",
)
VIEW_NAMES = {
    "waiting": gettext_lazy("Waiting"),
    "decided": gettext_lazy("Decided"),
    "history": gettext_lazy("History"),
    "stale": gettext_lazy("Stale"),
}


@require_GET
@in_repository()
def rounds(request: HttpRequest, repository: Repository) -> HttpResponse:
    filters, counts = filters_from(request.GET), inbox.counts(repository)
    matching = filters.rounds(repository).values_list("id", flat=True)
    total = None if filters.narrows else counts[filters.view]
    # A search reads every row, so it is run once, and not again to count.
    page = page_of(request, list(matching) if filters.q else matching, total=total)
    # Sorting ids and then fetching one page of rows is far cheaper than sorting whole rows.
    ids = list(page)
    by_id = repository.rounds.select_related("skill").only(*_LISTED).in_bulk(ids)
    listed = [by_id[id] for id in ids if id in by_id]
    return show(
        request,
        repository,
        "inbox.html",
        filters=filters,
        page=page,
        listed=listed,
        overwritten=overwritten(repository, repository.rounds.filter(id__in=ids))
        if filters.view in ("waiting", "decided")
        else (),
        unchanged=reverted_in_name(repository, ids) if filters.view == "decided" else (),
        last_decided=filters.view == "decided" and inbox.last_decided(repository),
        groups=inbox.grouped(listed) if filters.view == "waiting" else [],
        views=[(view, name, counts[view]) for view, name in VIEW_NAMES.items()],
        counts=counts,
        unscored=filters.advice == "fell"
        and replace(filters, advice="").rounds(repository).filter(is_scored=False).count(),
        last_dismissed=filters.view == "history" and inbox.last_dismissed(repository).count(),
        waiting_count=counts["waiting"],
        sources=Source.choices,
        dimensions=list(NAMES),
        gone_stale=counts["stale"] and inbox.gone_stale(repository).count(),
        left_blocked=inbox.dismissed_while_blocked(repository)[:3],
        to_merge=inbox.branches_to_merge(repository),
        last_failure=spending.last_failure(repository, Purpose.JUDGE),
        checkpoints=repository.runs.filter(
            Q(step__in=["confirm", "sign-off"]) | Q(step__in=Run.WORKING, halt__gt="")
        )[:5],
        top_issue=(top := board.Board(repository, board.Filters()).top()),
        failing=(failing := None if top else skills.library(repository, only="failing").first()),
        widest=None
        if top or failing
        else skills.library(repository).filter(top_gap__gt=0).order_by("-top_gap", "path").first(),
        has_skills=skills.library(repository).exists,
        newest_id=repository.rounds.aggregate(id=Max("id"))["id"],
    )


@require_POST
@in_repository()
def dismiss_or_restore(request: HttpRequest, repository: Repository) -> HttpResponse:
    filters, action = filters_from(request.GET), request.POST.get("action")
    keys: list[str] = request.POST.getlist("round")
    chosen = repository.rounds.filter(key__in=keys)
    following, returning = request.POST.get("then"), []
    spared = 0
    if action == "dismiss-all":
        # Rounds that arrived after the page was drawn have not been seen, and stay.
        newest = number_in(request.POST, "newest_id")
        chosen = filters.rounds(repository).filter(id__lte=newest).order_by()
        if not filters.source:  # a proposal would be dropped, and is someone's work
            proposals = Q(origin=Origin.SUBMIT, state=State.REVIEW)
            spared, chosen = chosen.filter(proposals).count(), chosen.exclude(proposals)
    elif skill := number_in(request.POST, "gone"):
        chosen = repository.rounds.of_deleted_skills(repository).filter(skill=skill)
    elif action == "undo-dismissal":
        chosen, action = inbox.last_dismissed(repository), "restore"
        filters = filters if filters.view == "waiting" else inbox.Filters()
        returning = list(chosen.values_list("key", flat=True)[:MOST_KEPT_TOGETHER])
        if "open" in request.POST:
            following = next(iter(returning), None)
    if action == "restore":
        count = actions.restore(repository, chosen)
        notice = ngettext(
            "Returned %(count)s round to the inbox.",
            "Returned %(count)s rounds to the inbox.",
            count,
        )
    else:
        is_unwanted = Q(is_blocked=True) | Q(advice="revert")
        stays = chosen.filter(is_unwanted, state=State.REVIEW, origin=Origin.COMMIT).exists()
        count = actions.dismiss(repository, chosen)
        notice = ngettext(
            "Moved %(count)s round to History.", "Moved %(count)s rounds to History.", count
        )
        if stays:
            notice += " " + gettext("A dismissed edit stays in the skill until it is reverted.")
        if spared:
            notice += " " + gettext("Proposals stay, since dismissing would drop them.")
    url = reverse("inbox", args=[repository.slug])
    if following and following.isalnum():
        url = reverse("round", args=[repository.slug, following])
    can_undo = action != "restore" and count
    messages.success(request, notice % {"count": f"{count:,}"}, "undo" if can_undo else "")
    queued = filters.queued and page_for(repository, [*returning, *filters.queued.split()])
    return go(request, queued or f"{url}?{replace(filters, queued='').query}")
