"""The Health page: findings, a pair of overlapping skills, hand-offs, and retiring a skill."""

from typing import Any

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_GET, require_http_methods

from skillreview import celery
from skillreview.actions import upkeep
from skillreview.library.snapshot import Revision
from skillreview.messages import Refused, say
from skillreview.method import overlap
from skillreview.models import HealthFinding, LibraryAudit, Repository
from skillreview.models.locks import is_free
from skillreview.reports import changes, health
from skillreview.reports.lookup import find_skill
from skillreview.web.deciding import follow
from skillreview.web.pages import in_repository, page_of, show, text_in

Kind = HealthFinding.Kind


def _request_audit(repository: Repository) -> bool:
    """Returns whether the stored one is up to date already."""
    is_audited = health.is_audited(repository)
    if not is_audited and is_free(health.lock_name(repository)):
        celery.request("audit", repository.pk)
    return is_audited


@require_GET
@in_repository()
def findings(request: HttpRequest, repository: Repository) -> HttpResponse:
    is_audited = _request_audit(repository)
    if "while_auditing" in request.GET and not is_audited:
        return HttpResponse(status=204)
    kind, search = text_in(request.GET, "kind"), text_in(request.GET, "q")
    with repository.mirror.objects() as objects:
        found = health.measured(objects, repository)
        measured = [each for each in found if search.lower() in each.path.lower()]
    stored = health.findings_about(repository, search)
    absent = repository.skills.filter(is_present=False).values_list("path", flat=True)
    gone = set(() if is_audited else absent)
    stored = health.still_true(stored, gone)
    counts = dict(stored.order_by().values_list("kind").annotate(count=Count("id")))
    for each in measured:
        counts[each.kind] = counts.get(each.kind, 0) + 1
    page = page_of(request, stored.filter(kind=kind) if kind else stored)
    rows: list[Any] = [each for each in measured if kind in ("", each.kind) and page.number == 1]
    for finding in page:  # so that Compare opens the skill that was searched for
        finding.others.sort(key=lambda path: (path in gone, search.lower() not in path.lower()))
    rows += page
    skills = repository.skills.filter(path__in={row.path for row in rows}).only(
        "path", "name", "description", "repository"
    )
    by_path = {skill.path: skill for skill in skills}
    audit = LibraryAudit.objects.filter(repository=repository).only("context").first()
    return show(
        request,
        repository,
        "health/findings.html",
        page=page,
        rows=[(row, Kind(row.kind).label, by_path.get(row.path)) for row in rows],
        kinds=[(each, each.label, counts[each]) for each in Kind if each in counts],
        kind=kind,
        search=search,
        total=sum(counts.values()),
        is_audited=is_audited,
        skill_count=repository.skills.filter(is_present=True).count,
        cost=audit.context if audit else None,
    )


@require_GET
@in_repository()
def pair(request: HttpRequest, repository: Repository) -> HttpResponse:
    paths = (text_in(request.GET, name, 1_000) for name in "ab")
    first, second = (get_object_or_404(repository.skills, path=path) for path in paths)
    if gone := [skill.name for skill in (first, second) if not skill.is_present]:
        raise Refused(
            say(
                "%(name)s is no longer in the library. Health will list what is left.", name=gone[0]
            )
        )
    with repository.mirror.objects() as objects:
        sides = [Revision(objects, repository.tip).skill(skill.path) for skill in (first, second)]
        old, new = (side.listing.get(side.file_name or "") for side in sides)
        file = changes.file_diff(objects, "SKILL.md", old, new)
    family = repository.findings.filter(path=first.path).values_list("others", flat=True)
    return show(
        request,
        repository,
        "health/pair.html",
        first=first,
        second=second,
        sides=[
            (one, other, overlap.marked(one.description, other.description), health.loose_ends(one))
            for one, other in ((first, second), (second, first))
        ],
        file=file._replace(rows=file.rows[: changes.ROWS_AT_FIRST]),
        is_cut=len(file.rows) > changes.ROWS_AT_FIRST,
        family=sorted({path for others in family for path in others} - {second.path}),
    )


@require_GET
@in_repository()
def hand_offs(request: HttpRequest, repository: Repository) -> HttpResponse:
    with repository.mirror.objects() as objects:
        runs = health.hand_offs(objects, repository)
    page = page_of(request, runs)
    skills = repository.skills.filter(path__in={run.sitting.exam.skill.folder for run in page})
    by_path = {skill.path: skill for skill in skills}
    rows = [(run, by_path[run.sitting.exam.skill.folder], run.cause(repository)) for run in page]
    return show(request, repository, "health/hand_offs.html", page=page, rows=rows)


@require_http_methods(["GET", "POST"])
@in_repository()
def retire(request: HttpRequest, repository: Repository, skill_id: int) -> HttpResponse:
    skill = get_object_or_404(repository.skills, pk=skill_id, is_present=True)
    if request.method == "POST":
        name = text_in(request.POST, "into", 1_000)
        into = find_skill(repository, name) if name else None
        return follow(
            request, repository, upkeep.retire(skill, into, request.POST.get("reason", "")), ""
        )
    return show(
        request,
        repository,
        "health/retire.html",
        skill=skill,
        is_audited=_request_audit(repository),
        evidence=health.evidence(skill),
        loose_ends=health.loose_ends(skill),
        into=text_in(request.GET, "into", 1_000),
    )
