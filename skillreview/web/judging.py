"""A round's panel, and asking for one."""

from contextlib import suppress
from itertools import groupby
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import ngettext
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from skillreview import celery
from skillreview.actions import asking
from skillreview.llm import prices
from skillreview.messages import Refused, UserError, say
from skillreview.method import panel
from skillreview.models import ModelSettings, Purpose, Repository, Round, State, Task, Vote
from skillreview.reports import estimates, spending
from skillreview.reports.matchups import matchup
from skillreview.vcs.objects import Objects
from skillreview.web.pages import filters_from, get_round, go, in_repository, show

MOST_JUDGED_TOGETHER = 200


def _tasks(round: Round) -> QuerySet[Task]:
    return round.tasks.filter(purpose=Purpose.JUDGE)


def panel_context(objects: Objects, round: Round) -> dict[str, Any]:
    settings, task = ModelSettings.load(), _tasks(round).last()
    is_running = task is not None and task.status == Task.Status.PENDING
    if task and not is_running:  # its last vote may have come since the round was read
        round.refresh_from_db(fields=["panel_data", "advice"])
    found = round.panel
    judges = [
        {
            "number": number,
            "votes": list(votes),
            "is_order_dependent": panel.is_order_dependent(number, round.ballots),
        }
        for number, votes in groupby(found.votes if found else (), lambda vote: vote.judge)
    ]
    context: dict[str, Any] = {
        "judges": judges,
        "task": task,
        "is_running": is_running,
        "model_settings": settings,
    }
    try:
        versions = matchup(objects, round, settings.rule)
    except Refused as refusal:
        return context | {"cannot_judge": refusal.message if round.commit else None}
    context["steering"] = versions.steering
    if not asking.can_be_judged(round) or is_running:
        return context
    if settings.missing:
        return context | {"lacks_model": True}
    is_finished = panel.next_seat(versions.rule, round.ballots) is None
    least = len(judges) + 1 if is_finished else 0
    if least > panel.MOST_JUDGES:
        return context
    return context | {
        "least_judges": least,
        "estimate": estimates.for_judging(settings, [versions], least),
        "known_models": list(prices.table(settings.more_prices)) if settings.uses_api else [],
    }


@require_http_methods(["GET", "POST"])
@in_repository()
def votes(request: HttpRequest, repository: Repository, key: str) -> HttpResponse:
    round, refusal = get_round(repository, key), None
    if request.POST.get("action") == "cancel":
        asking.cancel(repository, _tasks(round))
    elif request.method == "POST":
        least = request.POST.get("least_judges", "")
        model = request.POST.get("model", "").strip()
        try:
            asking.judge(
                repository,
                [round],
                least_judges=int(least[:3]) if least.isdecimal() else 0,
                model=model,
            )
        except UserError as error:
            refusal = error.message
        celery.request("ask")
    elif (
        request.GET.get("seen") == str(len(round.ballots))
        and _tasks(round).filter(status=Task.Status.PENDING).exists()
    ):
        return HttpResponse(status=204)
    with repository.mirror.objects() as objects:
        return show(
            request,
            repository,
            "parts/panel_update.html",
            not_asked=refusal,
            round=round,
            **panel_context(objects, round),
        )


@require_GET
@in_repository()
def transcript(
    request: HttpRequest, repository: Repository, key: str, judge: int, new_is: str
) -> HttpResponse:
    found = get_round(repository, key).panel
    vote = Vote.objects.filter(
        panel=found.key if found else "", judge=judge, new_first=new_is == "A"
    ).first()
    if vote is None:
        raise Refused(
            say("Transcripts stay out of git, so this one is only where the judges were called.")
        )
    return redirect("call", repository.slug, vote.call_id)


@require_POST
@in_repository()
def judge_many(request: HttpRequest, repository: Repository) -> HttpResponse:
    """First the estimate, and then, once it is confirmed, the asking."""
    filters, keys = filters_from(request.GET), request.POST.getlist("round")
    rounds = filters.rounds(repository).filter(state=State.REVIEW)
    unjudged = (
        rounds.filter(key__in=keys)
        if keys
        else rounds.filter(Q(panel_data__isnull=True) | Q(advice=""))
    )
    chosen = list(unjudged[:MOST_JUDGED_TOGETHER])
    back = f"{reverse('inbox', args=[repository.slug])}?{filters.query}"
    if request.POST.get("confirmed") and keys:
        count = asking.judge(repository, chosen)
        celery.request("ask")
        return go(
            request,
            back,
            ngettext("Judging %(count)s round.", "Judging %(count)s rounds.", count)
            % {"count": count},
        )
    settings, matchups = ModelSettings.load(), {}
    with repository.mirror.objects() as objects:
        for round in chosen:
            with suppress(Refused):
                matchups[round.key] = matchup(objects, round, settings.rule)
    return show(
        request,
        repository,
        "estimate.html",
        title=ngettext("Judge %(count)s round", "Judge %(count)s rounds", len(matchups))
        % {"count": len(matchups)},
        estimate=estimates.for_judging(settings, matchups.values()),
        keys=list(matchups),
        left_out=unjudged.count() - len(matchups),
        model=settings.label(settings.judge),
        model_settings=settings,
        charged=spending.charged_today(),
        back=back,
    )
