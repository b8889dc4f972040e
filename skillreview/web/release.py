"""Keeping a skill's waiting rounds together, and then those of the next skill that was chosen."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_GET, require_POST

from skillreview.actions.rounds import check_allowed
from skillreview.library.snapshot import Revision
from skillreview.messages import Message, Refused, say
from skillreview.models import Origin, Repository, Round, Skill, State
from skillreview.reports.comparison import concerns_of, later_breaks, of_round, why_blocked
from skillreview.reports.lookup import riding_along
from skillreview.reports.overwriting import lost_among, nothing_to_keep
from skillreview.reports.plans import preview
from skillreview.vcs.objects import Objects
from skillreview.web.forms import reason_and_step
from skillreview.web.pages import filters_from, get_round, in_repository, show
from skillreview.web.review import with_diffs
from skillreview.web.selection import MOST_KEPT_TOGETHER, as_query, by_place, page_for


@require_GET
@in_repository()
def release(request: HttpRequest, repository: Repository, skill_id: int) -> HttpResponse:
    skill: Skill = get_object_or_404(repository.skills, pk=skill_id)
    branch = request.GET.get("branch") or repository.indexed_branch
    waiting = skill.rounds.filter(state=State.REVIEW, branch=branch).in_order()
    offered = list(waiting[:MOST_KEPT_TOGETHER])
    if key := request.GET.get("stack"):
        offered = [
            round for round in get_round(repository, key).stack if round.state == State.REVIEW
        ]
    chosen, is_from_form = offered, "seen_at" in request.GET  # which may have no tick left
    if is_from_form or "round" in request.GET:
        chosen = [round for round in offered if round.key in request.GET.getlist("round")]
    reason, step = reason_and_step(request.GET)
    left_out: dict[Round, Message] = {}
    with repository.mirror.objects() as objects:
        # Leaving one out can take away what another stood on, or what mended its cases.
        while (obstacles := _obstacles(objects, chosen)) and not is_from_form:
            left_out |= obstacles
            chosen = [round for round in chosen if round not in obstacles]
        found = (
            preview(repository, objects, chosen, "keep", reason=reason, step=step)
            if chosen and not obstacles
            else None
        )
        previews = [with_diffs(objects, found)] if found else []
        concerns = [
            (round, concerns_of(round, comparison, chosen))
            for round in chosen
            if not obstacles and (comparison := of_round(objects, round))
        ]
        blocked_later = later_breaks(objects, chosen) if chosen else {}
    queued = filters_from(request.GET).queued.split()
    dead_ends = [round for round, why in left_out.items() if why == nothing_to_keep(round)]
    return show(
        request,
        repository,
        "release.html",
        skill=skill,
        branch=branch,
        offered=[(round, round in chosen, left_out.get(round)) for round in offered],
        keep=found,
        obstacles=obstacles,
        concerns_by_round=[(round, each) for round, each in concerns if each],
        blocked_later=blocked_later,
        riding=[
            round
            for round in offered
            if chosen and round.origin == Origin.COMMIT and round not in (*chosen, *dead_ends)
        ],
        riders=chosen and riding_along(chosen[0], [*chosen, *dead_ends]),
        contested=[round for round in chosen if round.advice == "revert"],
        ticked=request.GET.getlist("acknowledged"),
        previews=previews,
        step=step,
        queue=as_query(queued),
        way_back=as_query([*(round.key for round in (*chosen, *left_out)), *queued]),
        dead_ends=dead_ends,
        overwritten={round.pk for round in dead_ends},
        skills_left=len(by_place(repository, queued)),
        skip_url=page_for(repository, queued),
    )


def _obstacles(objects: Objects, chosen: list[Round]) -> dict[Round, Message]:
    """Why some of these cannot be kept with the others."""
    if not chosen:
        return {}
    tip = Revision(objects, chosen[0].branch_tip)
    found = {round: nothing_to_keep(round) for round in lost_among(tip, chosen)}
    for round in (round for round in chosen if round not in found):
        try:
            check_allowed(round, "keep", chosen)
        except Refused as refusal:
            found[round] = refusal.message
            continue
        comparison = of_round(objects, round)
        if comparison and (blocked := why_blocked(objects, round, comparison, chosen[-1])):
            found[round] = blocked
    return found


@require_POST
@in_repository()
def selected(request: HttpRequest, repository: Repository) -> HttpResponse:
    """From the inbox's ticks to the page above, which shows what keeping them would write."""
    if url := page_for(repository, request.POST.getlist("round")):
        return redirect(url)
    raise Refused(say("None of these rounds awaits review."))
