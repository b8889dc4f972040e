"""One round: its diff, its evidence, and what each decision would write."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import reswap, retarget

from skillreview.actions import rounds as actions
from skillreview.formats.record import Verdict
from skillreview.formats.text import printable
from skillreview.library.snapshot import Revision
from skillreview.models import Attempt, Origin, Repository, Role, Round, Source, State
from skillreview.reports import changes, health, inbox, links, review
from skillreview.reports.comparison import later_breaks
from skillreview.reports.lookup import later_rounds, riding_along
from skillreview.reports.overwriting import lost_among, restored_by_revert
from skillreview.reports.plans import Preview, breaks_of_revert, preview
from skillreview.reports.studies import routing
from skillreview.vcs.objects import Objects
from skillreview.web import evals
from skillreview.web.case_scope import Scope
from skillreview.web.forms import reason_and_step
from skillreview.web.judging import panel_context
from skillreview.web.pages import filters_from, get_round, in_repository, role_in, show, text_in
from skillreview.web.selection import page_for


def _verdicts(round: Round) -> list[Verdict]:
    if round.state == State.REVIEW:
        return ["keep", "revert"] if len(round.stack) == 1 else []
    can_revert = round.state in (State.KEPT, State.HISTORY) and round.origin != Origin.LOG
    return ["revert"] if can_revert else []


def _amendment(round: Round) -> Round | None:
    later = round.skill.rounds.filter(id__gt=round.pk).exclude(hypothesis={}).order_by("-id")
    found = later.only("key", "subject", "hypothesis", "skill")
    return next((each for each in found if each.hypothesis.get("amends") == round.key), None)


def _riding_along(round: Round) -> dict[str, Any]:
    """Later rounds that wait have a notice of their own."""
    riders = riding_along(round)
    is_on_top = round.origin == Origin.SUBMIT
    earlier = [each for each in riders.waiting if is_on_top or each.position < round.position]
    return {"riders": riders, "earlier_waiting": earlier}


def _can_amend(round: Round, versions: review.Versions) -> bool:
    waits = round.state == State.REVIEW and round.branch == round.repository.indexed_branch
    can_be_redone = round.state == State.STALE and round.origin == Origin.SUBMIT
    can_return = round.state == State.REVERTED and not round.is_reverted_in_name
    is_open = (waits or can_be_redone or can_return) and round.skill.is_present
    return is_open and all(side.file_name for side in versions)


@require_GET
@in_repository()
def round_page(request: HttpRequest, repository: Repository, key: str) -> HttpResponse:
    round = get_round(repository, key)
    if "while_grading" in request.GET and Scope(round.skill, round).is_busy:
        return HttpResponse(status=204)
    filters = filters_from(request.GET, inbox.view_of(round.state))
    previous, following = filters.neighbours(round)
    record = round.stored_record
    context: dict[str, Any] = {
        "round": round,
        "filters": filters,
        "previous": previous,
        "following": following,
        "log_rows": round.log_rows.all()[:20],
        "events": round.events.exclude(end=State.LANDING),
        "stack": round.stack,
        "run_id": Attempt.objects.filter(round=round).values_list("lane__run", flat=True).first()
        if round.source == "run"
        else None,
        "later": (later := later_rounds(round)),
        **(_riding_along(round) if round.state == State.REVIEW else {}),
        "selection_url": page_for(repository, filters.queued.split()),
        "retirement": round.skill.retirement,
        "comments": list(round.comments.all())
        or (record.decisions[-1].comments if record and record.decisions else []),
        "amended_by": _amendment(round),
        "must_follow": round.waits_for,
        "follower": round.source == Source.UPKEEP and round.follower(State.REVIEW),
        "rivals": round.origin == Origin.SUBMIT
        and round.skill.rounds.filter(
            origin=Origin.SUBMIT,
            state=State.REVIEW,
            branch=round.branch,
            base_digest=round.base_digest,
        )
        .exclude(pk=round.pk)
        .count,
        "landing": round.landings.last(),
        "successor": round.state == State.STALE
        and round.skill.rounds.filter(edit=round.edit, is_current=True).last(),
    }
    with repository.mirror.objects() as objects:
        if versions := review.versions(objects, round):
            context |= {
                "files": changes.diffs(objects, changes.changed_files(*versions)),
                "hypothesis": review.hypothesis(round, versions),
                "changes_description": routing.changes_description(versions)
                and all(versions.after.introduction),
                "retires": not versions.after.file_name,
                "loose_ends": not versions.after.file_name
                and round.state in (State.REVIEW, State.KEPT)
                and health.loose_ends(round.skill),
                "can_amend": role_in(request) > Role.VIEWER and _can_amend(round, versions),
                "scores": review.score_changes(versions),
                "changes_other_files": review.changes_other_files(objects, round),
            }
        if round.state == State.REVIEW and any(other.is_blocked for other in later):
            context["blocked_later"] = later_breaks(objects, [round])
        if round.state == State.KEPT and round.is_current:
            context["is_lost"] = any(lost_among(Revision(objects, round.branch_tip), [round]))
        context |= panel_context(objects, round)
        context |= evals.for_round(objects, round, context["model_settings"])
        context["issues"] = links.linked(round, context.get("evals"))
        context["unproven"] = links.unproven(context["issues"], context.get("evals"))
        context |= {
            verdict: preview(repository, objects, [round], verdict, is_brief=True)
            for verdict in _verdicts(round)
        }
        if (revert := context.get("revert")) and revert.outcome:
            tip = Revision(objects, round.branch_tip)
            context["revert_breaks"] = breaks_of_revert(tip, revert.draft, round)
            context["restored"] = restored_by_revert(tip, revert.draft, round)
    return show(request, repository, "review.html", **context)


@require_GET
@in_repository()
def whole_file(request: HttpRequest, repository: Repository, key: str, index: int) -> HttpResponse:
    round = get_round(repository, key)
    with repository.mirror.objects() as objects:
        versions = review.versions(objects, round)
        files = list(changes.changed_files(*versions).items()) if versions else []
        if index >= len(files):
            raise Http404
        path, (old, new) = files[index]
        return show(
            request,
            repository,
            "parts/file.html",
            file=changes.file_diff(objects, path, old, new, whole=True),
            url="",
        )


@require_GET
@in_repository()
def rendered(request: HttpRequest, repository: Repository, key: str) -> HttpResponse:
    with repository.mirror.objects() as objects:
        versions = review.versions(objects, get_round(repository, key))
        before, after = (side.text() for side in versions) if versions else (None, None)
    return show(request, repository, "parts/rendered.html", before=before, after=after)


@require_GET
@in_repository()
def writes(request: HttpRequest, repository: Repository, key: str) -> HttpResponse:
    round = get_round(repository, key)
    reason, step = reason_and_step(request.GET)
    with repository.mirror.objects() as objects:
        previews = [
            with_diffs(
                objects,
                preview(
                    repository,
                    objects,
                    [round],
                    verdict,
                    reason=reason,
                    step=step,
                    lesson=text_in(request.GET, "lesson", 4_000),
                ),
            )
            for verdict in _verdicts(round)
        ]
    return show(request, repository, "parts/writes.html", previews=previews, skill=round.skill)


@require_POST
@in_repository()
def comment(request: HttpRequest, repository: Repository, key: str) -> HttpResponse:
    round = get_round(repository, key)
    actions.comment(round, request.POST.get("text", ""))
    response = show(
        request, repository, "parts/comments.html", round=round, comments=round.comments.all()
    )
    return reswap(retarget(response, "#comments"), "outerHTML")


def with_diffs(objects: Objects, found: Preview) -> dict[str, Any]:
    commits = [] if found.refusal else found.draft.commits
    return {
        "preview": found,
        "commits": [(printable(c.message), changes.diffs(objects, c.files)) for c in commits],
    }
