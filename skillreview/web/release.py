"""Keeping a skill's waiting rounds together."""

from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST

from skillreview.messages import Refused, say
from skillreview.models import Repository, Skill, State
from skillreview.reports.comparison import concerns_of, of_round, why_blocked
from skillreview.reports.plans import preview
from skillreview.web.forms import reason_and_step
from skillreview.web.pages import get_round, in_repository, show
from skillreview.web.review import with_diffs

MOST_KEPT_TOGETHER = 200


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
    chosen = offered
    if "round" in request.GET or "seen_at" in request.GET:  # the form may have no tick left
        chosen = [round for round in offered if round.key in request.GET.getlist("round")]
    reason, step = reason_and_step(request.GET)
    with repository.mirror.objects() as objects:
        found = (
            preview(repository, objects, chosen, "keep", reason=reason, step=step)
            if chosen
            else None
        )
        previews = [with_diffs(objects, found)] if found else []
        checks = [
            (
                round,
                why_blocked(objects, round, comparison, chosen[-1]),
                concerns_of(round, comparison),
            )
            for round in chosen
            if (comparison := of_round(objects, round))
        ]
    return show(
        request,
        repository,
        "release.html",
        skill=skill,
        branch=branch,
        offered=[(round, round in chosen) for round in offered],
        keep=found,
        checks=checks,
        ticked=request.GET.getlist("acknowledged"),
        previews=previews,
        step=step,
    )


@require_POST
@in_repository()
def selected(request: HttpRequest, repository: Repository) -> HttpResponse:
    """From the inbox's ticks to the page above, which shows what keeping them would write."""
    keys = request.POST.getlist("round")[:MOST_KEPT_TOGETHER]
    places = set(repository.rounds.filter(key__in=keys).values_list("skill", "branch"))
    if len(places) != 1:
        raise Refused(say("Only rounds of one skill, on one branch, can be decided together."))
    ((skill_id, branch),) = places
    query = urlencode({"branch": branch, "round": keys}, doseq=True)
    return redirect(f"{reverse('release', args=[repository.slug, skill_id])}?{query}")
