"""Asking for a decision, and following it until it has landed."""

from collections.abc import Callable
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import HttpResponseClientRefresh

from skillreview import celery
from skillreview.actions import rounds as actions
from skillreview.decisions.notes import summary
from skillreview.messages import BadInput, Message, Refused, say
from skillreview.models import Landing, Repository, Round, Source, State
from skillreview.models.issue import UNPUBLISHED
from skillreview.reports.health import loose_ends
from skillreview.web.forms import reason_and_step, seen_at
from skillreview.web.pages import (
    filters_from,
    go,
    go_after_saving,
    in_repository,
    is_htmx,
    refuse,
    show,
)
from skillreview.web.selection import page_for

PATIENT_SECONDS = 5


@require_POST
@in_repository()
def decide(request: HttpRequest, repository: Repository) -> HttpResponse:
    keys, verdict = request.POST.getlist("round"), request.POST.get("verdict")
    if not keys or verdict not in ("keep", "revert"):
        raise BadInput(say("Choose at least one round, then keep or revert."))
    reason, step = reason_and_step(request.POST)
    landing = actions.decide(
        repository,
        keys,
        "keep" if verdict == "keep" else "revert",
        seen_at=seen_at(request.POST),
        reason=reason,
        step=step,
        acknowledged=request.POST.getlist("acknowledged"),
        maturity=request.POST.get("maturity", ""),
        lesson=request.POST.get("lesson"),
    )
    return follow(request, repository, landing, keys[0])


@require_POST
@in_repository()
def merge(request: HttpRequest, repository: Repository) -> HttpResponse:
    landing = actions.merge_branch(
        repository, request.POST.get("branch", ""), request.POST.get("tip", "")
    )
    return follow(request, repository, landing, "")


def follow(
    request: HttpRequest, repository: Repository, landing: Landing | None, key: str
) -> HttpResponse:
    if landing is None:
        return go(
            request,
            reverse("round", args=[repository.slug, key]),
            _("That was decided already. Nothing more was written."),
        )
    celery.request("land", repository.pk)
    if is_htmx(request):
        return show(
            request,
            repository,
            "parts/landing.html",
            landing=landing,
            query=request.GET.urlencode(),
        )
    return redirect(
        f"{reverse('landing', args=[repository.slug, landing.pk])}?{request.GET.urlencode()}"
    )


@require_GET
@in_repository()
def landing_status(request: HttpRequest, repository: Repository, landing_id: int) -> HttpResponse:
    landing = get_object_or_404(repository.landings, pk=landing_id)
    if landing.status == Landing.Status.PENDING:
        template = "parts/landing.html" if is_htmx(request) else "landing.html"
        is_slow = (timezone.now() - landing.created_at).total_seconds() > PATIENT_SECONDS
        return show(
            request,
            repository,
            template,
            landing=landing,
            query=request.GET.urlencode(),
            is_slow=is_slow,
        )
    rounds = list(Round.objects.filter(landings=landing).select_related("skill").in_order())
    filters = filters_from(request.GET)
    if landing.has_conflict:
        return go(
            request, f"{reverse('conflict', args=[repository.slug, rounds[0].key])}?{filters.query}"
        )
    if (
        landing.refusal_kind in ("Blocked", "NeedsAcknowledgement")
        and is_htmx(request)
        and len(rounds) == 1
    ):
        return HttpResponseClientRefresh()  # the cases that have just run are not on the page yet
    if landing.refusal:
        return refuse(request, repository, Refused(Message(*landing.refusal)), landing.refusal_kind)
    if landing.kind in _AFTER_WRITE:
        return go_after_saving(request, *_AFTER_WRITE[landing.kind](landing))
    url = reverse("inbox", args=[repository.slug])
    if not rounds:
        return go(request, url, _("Merged %(branch)s.") % {"branch": next(iter(landing.seen))})
    if queued := page_for(repository, filters.queued.split()):
        return go_after_saving(request, queued, _outcome(landing, rounds))
    if filters.queued or "together" in request.GET:
        # On another round's page, one more press of the same key would keep it unread.
        return go_after_saving(request, url, _outcome(landing, rounds))
    key: str | None = rounds[0].key
    skill = rounds[0].skill
    has_loose_ends = skill.retirement == rounds[0] and any(loose_ends(skill))  # its page has them
    if filters.view == "waiting" and not has_loose_ends:
        previous, following = filters.neighbours(rounds[0])
        key = _follower(rounds[0]) or following or previous
    if key:
        url = reverse("round", args=[repository.slug, key])
    query = filters.query if filters.view == "waiting" else ""
    return go_after_saving(request, f"{url}?{query}", _outcome(landing, rounds))


def _follower(round: Round) -> str | None:
    """The retirement that waited for this round to carry its skill's text over."""
    if (round.source, round.state) != (Source.UPKEEP, State.KEPT):
        return None
    waiting = round.follower(State.REVIEW)
    return waiting.key if waiting else None


def _after_case(landing: Landing) -> tuple[str, str]:
    repository, id = landing.repository, landing.details["case"]
    skill = get_object_or_404(repository.skills, path=landing.details["edit"]["folder"])
    url = f"{reverse('case', args=[repository.slug, skill.pk])}?{urlencode({'id': id})}"
    if issue := landing.details.get("issue"):
        url = reverse("issue", args=[repository.slug, issue])
    celery.request("grade", repository.pk)
    return url, _("Case %(id)s is committed.") % {"id": id}


def _after_submit(landing: Landing) -> tuple[str, str]:
    celery.request("grade", landing.repository_id)
    url = reverse("round", args=[landing.repository.slug, landing.details["round"]])
    return url, _("The round awaits review. Nothing is on your branch until it is decided.")


def _after_scaffold(landing: Landing) -> tuple[str, str]:
    return reverse("skill", args=[landing.repository.slug, landing.details["skill"]]), _(
        "The missing files are committed."
    )


def _after_issues(landing: Landing) -> tuple[str, str]:
    repository = landing.repository
    is_all = not repository.issues.filter(UNPUBLISHED).exists() and not repository.board_notice
    return reverse("board", args=[repository.slug]), _("The board is committed.") if is_all else ""


_AFTER_WRITE: dict[str, Callable[[Landing], tuple[str, str]]] = {
    Landing.Kind.CASE: _after_case,
    Landing.Kind.SUBMIT: _after_submit,
    Landing.Kind.RETIRE: _after_submit,
    Landing.Kind.SCAFFOLD: _after_scaffold,
    Landing.Kind.ISSUES: _after_issues,
}


def _outcome(landing: Landing, rounds: list[Round]) -> str:
    record = rounds[-1].stored_record
    decision = record.decisions[-1] if record and record.decisions else None
    version = decision.version if decision else None
    values = {
        "title": summary(rounds[0].subject),
        "count": len(rounds),
        "skill": rounds[0].skill.name,
        "version": version,
    }
    if landing.kind == Landing.Kind.KEEP:
        done = _("Kept “%(title)s”.") if len(rounds) == 1 else _("Kept %(count)s rounds.")
    elif len(rounds) == 1 and rounds[0].is_reverted_in_name:
        done = _("“%(title)s” is recorded as reverted, with no change to the text.")
    else:
        done = _("Reverted “%(title)s”.") if len(rounds) == 1 else _("Reverted %(count)s rounds.")
    if not rounds[0].skill.is_present and rounds[0].branch == landing.repository.indexed_branch:
        where = _("%(skill)s is not in the library now.")
    elif version:
        where = _("See the changelog of %(skill)s %(version)s.")
    else:
        where = _("%(skill)s has no new version.")
    return f"{done % values} {where % values}"
