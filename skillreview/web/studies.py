"""Offering a study with its estimate, starting it, and showing what it found."""

from collections import Counter
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.http import require_GET, require_http_methods

from skillreview import celery
from skillreview.actions import studies as actions
from skillreview.formats.text import as_text
from skillreview.messages import BadInput, UserError
from skillreview.models import ModelSettings, Repository, Study, Task
from skillreview.reports import studies
from skillreview.reports.lookup import find_skill
from skillreview.reports.studies import routing
from skillreview.vcs.objects import Objects
from skillreview.web.pages import (
    get_round,
    go_after_saving,
    in_repository,
    number_in,
    numbers_in,
    page_of,
    show,
    text_in,
)


@require_http_methods(["GET", "POST"])
@in_repository()
def offer(request: HttpRequest, repository: Repository, kind: str) -> HttpResponse:
    """A part of a page. It loads by itself, since an estimate can take a moment."""
    if kind not in Study.Kind.values:
        raise Http404
    context: dict[str, Any] = {"kind": kind, "model_settings": ModelSettings.load()}
    with repository.mirror.objects() as objects:
        try:
            study = _prepared(objects, repository, kind, request.GET, request.POST)
            if request.POST.get("action") == "start":
                study = actions.start(
                    study, [piece.part for piece in studies.pieces(objects, study)]
                )
                celery.request("ask")
                url = reverse("study", args=[repository.slug, study.pk])
                return go_after_saving(request, url)
            if kind != Study.Kind.NEW_SKILL:
                last = repository.studies.filter(
                    kind=kind, skill=study.skill, round=study.round
                ).last()
                context |= _found(last) if last else {}
            context["estimate"] = studies.estimate(objects, study)
        except UserError as error:
            context["refusal"] = error.message
    return show(request, repository, "health/offer.html", **context)


def _prepared(
    objects: Objects, repository: Repository, kind: str, query: QueryDict, form: QueryDict
) -> Study:
    if kind == Study.Kind.NEW_SKILL:
        ids = numbers_in(form, "use")
        uses = list(repository.uses.filter(pk__in=ids, skill=None))
        name, parent = text_in(form, "name"), text_in(form, "parent", 1_000)
        return actions.new_skill(
            objects, repository, name, parent, uses, as_text(form.get("trace"))
        )
    if "round" in query and kind == Study.Kind.ROUTING:
        round = get_round(repository, text_in(query, "round"))
        return studies.prepared(objects, repository, kind, round.skill, round)
    if "skill" not in query and kind == Study.Kind.ROUTING:
        return studies.prepared(objects, repository, kind)
    skill = get_object_or_404(repository.skills, pk=number_in(query, "skill"), is_present=True)
    return studies.prepared(objects, repository, kind, skill)


def _found(study: Study) -> dict[str, Any]:
    tasks = study.tasks.all()
    counts = Counter(tasks.values_list("status", flat=True))
    if study.result is None:  # or one that came just now would be neither shown nor waited for
        study.refresh_from_db(fields=["result"])
    result = study.result or {}
    stopped = tasks.filter(status__in=[Task.Status.FAILED, Task.Status.CANCELLED]).first()
    is_outdated = study.is_outdated
    if study.kind == Study.Kind.ROUTING and not study.round_id:
        is_outdated = routing.is_outdated(study, routing.descriptions(study.repository))
    prompts = result.get("prompts", ())
    return {
        "study": study,
        "is_running": bool(counts[Task.Status.PENDING]),
        "done": counts[Task.Status.DONE],
        "parts": counts.total(),
        "failure": stopped.failure if stopped else None,
        "is_outdated": is_outdated,
        "moves": Counter(row["change"] for row in prompts if row.get("change")).most_common(),
        "results": Counter(row["result"] for row in prompts).most_common(),
        "verdicts": Counter(unit["verdict"] for unit in result.get("units", ())).most_common(),
    }


@require_GET
@in_repository()
def study_page(request: HttpRequest, repository: Repository, study_id: int) -> HttpResponse:
    study = get_object_or_404(repository.studies.select_related("skill", "round"), pk=study_id)
    found = _found(study)
    result = study.result or {}
    return show(
        request,
        repository,
        "health/study.html",
        result=result,
        page=page_of(request, result.get("prompts", [])),
        rounds=repository.rounds.filter(key__in=result.get("rounds", ())).in_order(),
        **found,
    )


@require_GET
@in_repository()
def routing_page(request: HttpRequest, repository: Repository) -> HttpResponse:
    asked = text_in(request.GET, "skill", 1_000)
    try:
        skill = find_skill(repository, asked) if asked else None
    except BadInput as error:
        return show(request, repository, "health/routing.html", asked=asked, refusal=error.message)
    study = repository.studies.filter(
        kind=Study.Kind.ROUTING, skill=skill, round=None, result__isnull=False
    ).last()
    return show(
        request,
        repository,
        "health/routing.html",
        asked=asked,
        skill=skill,
        result=study and study.result,
        page=page_of(request, study.result["prompts"] if study else []),
    )
