"""The library, and each skill's page."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import HttpResponseClientRefresh

from skillreview.actions.repositories import pin_baseline
from skillreview.actions.writes import request_write
from skillreview.decisions import readiness
from skillreview.formats import layout
from skillreview.formats.issues import FINISHED
from skillreview.formats.text import decode
from skillreview.library import team_rubric
from skillreview.library.exam import Exam
from skillreview.library.snapshot import Revision
from skillreview.messages import Message, Unreadable
from skillreview.method.gate import is_at_least
from skillreview.models import (
    Landing,
    ModelScore,
    Origin,
    Purpose,
    Repository,
    Skill,
    State,
)
from skillreview.reports import skills, spending
from skillreview.reports.ledger import Ledger
from skillreview.reports.radar import radar
from skillreview.reports.standings import runs
from skillreview.web import evals, round_item, uses
from skillreview.web.case_scope import Scope
from skillreview.web.deciding import follow
from skillreview.web.pages import go, in_repository, page_of, show, signed_in, text_in
from skillreview.web.scoring import scoring_context

TABS = ("findings", "rendered", "source", "history", "evals", "health", "notes")
NOTES = ("evolution-practice-log.md", "evolution-backlog.md", layout.LEARNINGS, layout.CHANGELOG)
PROBLEMS_BESIDE_LIBRARY = 5


@require_GET
@in_repository()
def library(request: HttpRequest, repository: Repository) -> HttpResponse:
    search, only = text_in(request.GET, "q"), text_in(request.GET, "only")
    page = page_of(request, skills.library(repository, search, only))
    waiting = skills.waiting_by_skill(list(page))
    problems = repository.problems.filter(is_excluded=False)
    return show(
        request,
        repository,
        "library.html",
        page=page,
        rows=[(skill, waiting.get(skill.pk, 0)) for skill in page],
        search=search,
        only=only,
        measured=100 - team_rubric.current().weights[8],
        last_failure=spending.last_failure(repository, Purpose.SCORE),
        problem_count=problems.count(),
        problems=problems[:PROBLEMS_BESIDE_LIBRARY],
    )


@require_GET
@in_repository()
def problems(request: HttpRequest, repository: Repository) -> HttpResponse:
    page = page_of(request, repository.problems.filter(is_excluded=False))
    return show(request, repository, "problems.html", page=page)


@require_GET
@in_repository()
def skill_page(request: HttpRequest, repository: Repository, skill_id: int) -> HttpResponse:
    skill = get_object_or_404(repository.skills, pk=skill_id)
    if "while_grading" in request.GET:
        return (
            HttpResponse(status=204) if Scope(skill, None).is_busy else HttpResponseClientRefresh()
        )
    ledger = Ledger(repository)
    context = _scores(ledger, skill) if skill.is_present else {}
    tab = request.GET.get("tab", "findings")
    if tab not in TABS or "text" not in context:
        tab = "history"
    if tab == "evals":
        with repository.mirror.objects() as objects:
            context |= evals.for_skill(request, objects, ledger, skill, context["model_settings"])
    if tab == "health":
        context |= uses.context(request, skill.uses.all())
    if tab == "notes":
        context["notes"] = _notes(repository, skill, context["note_names"])
    if tab == "history":
        rounds = skill.rounds.only(*round_item.COLUMNS, "skill", "commit")
        context["page"] = page_of(request, rounds.order_by("-created_at", "-position", "-id"))
        context["pinnable"] = [round for round in context["page"] if round.origin == Origin.COMMIT]
        context["imported"] = page_of(request, skill.log_rows.filter(round=None), "imported")
    return show(
        request,
        repository,
        "skill.html",
        skill=skill,
        tab=tab,
        retirement=skill.retirement,
        round_count=skill.rounds.count(),
        first_waiting=skill.rounds.filter(state=State.REVIEW).in_order().first(),
        open_issues=skill.issues.exclude(stage__in=FINISHED).count(),
        sketches=skill.sketches.filter(author=signed_in(request).email)
        .only("origin", "saved_at", "hypothesis", "skill")
        .order_by("-saved_at")[:5],
        dry_runs=skills.dry_runs(skill),
        shows_readme=request.GET.get("file", "").lower() == "readme.md",
        **context,
    )


def _scores(ledger: Ledger, skill: Skill) -> dict[str, Any]:
    repository = ledger.repository
    with repository.mirror.objects() as objects:
        tip = Revision(objects, repository.tip)
        current = tip.skill(skill.path)
        text, problems = current.reading()
        now = current.assessment()
        if now is None:
            return {"problems": problems}
        baseline = skills.baseline(objects, skill)
        before = baseline.assessment() if baseline else None
        score = ModelScore.objects.filter(key=skill.score_key).last()
        model = skills.by_model(current, score) if score else None
        exam = Exam(current)
        failing = [run.sitting.case for run in runs(ledger, exam) if run.standing.result == "fail"]
        needs = readiness.needs(exam, skill.issues.exists())
        static_total = team_rubric.current().total(now.scores)
        now = now._replace(scores=skill.with_performance(now.scores))
        model = model and model._replace(scores=skill.with_performance(model.scores))
        rubric, standings = team_rubric.current(), skills.standings(current, now, model, before)
        # Only like is compared with like: the baseline's scores are static.
        gain = before and static_total.points - rubric.total(before.scores).points
        return {
            "text": text,
            "note_names": list(filter(None, map(current.find, NOTES))),
            "failing": len(failing),
            "first_failing": next((case for case in failing if is_at_least(case.risk)), None),
            "missing_outside": skills.missing_outside(tip, current),
            "needs": needs,
            "lacks": [need for need in needs if not need.is_met],
            "can_scaffold": any(need.is_file and not need.is_met for need in needs),
            "problems": problems,
            "total": rubric.total((model or now).scores),
            "model_score": score,
            "has_baseline": before is not None,
            "gain": round(gain, 1) if gain else None,
            "standings": standings,
            "finding_count": sum(len(row.findings) for row in standings) + len(now.runtime_ties),
            "runtime_ties": skills.with_excerpts(current, now.runtime_ties),
            "figure": radar(
                now.scores, before.scores if before else None, model.scores if model else None
            ),
            **scoring_context(skill),
        }


def _notes(
    repository: Repository, skill: Skill, names: list[str]
) -> list[tuple[str, str, Message | None]]:
    notes: list[tuple[str, str, Message | None]] = []
    with repository.mirror.objects() as objects:
        current = Revision(objects, repository.tip).skill(skill.path)
        for name in names:
            try:
                notes.append((name, decode(current.read(name)), None))
            except Unreadable as error:
                notes.append((name, "", error.message))
    return notes


@require_POST
@in_repository()
def scaffold(request: HttpRequest, repository: Repository, skill_id: int) -> HttpResponse:
    skill = get_object_or_404(repository.skills, pk=skill_id)
    return follow(
        request,
        repository,
        request_write(repository, Landing.Kind.SCAFFOLD, {"skill": skill.pk}),
        "",
    )


@require_POST
@in_repository()
def pin(request: HttpRequest, repository: Repository, skill_id: int) -> HttpResponse:
    skill = get_object_or_404(repository.skills, pk=skill_id)
    key = request.POST.get("round")
    pin_baseline(
        skill, get_object_or_404(skill.rounds.exclude(commit=""), key=key) if key else None
    )
    notice = (
        _("The baseline is now the skill as that round left it.")
        if key
        else _("The baseline is the skill before its first round again.")
    )
    return go(request, reverse("skill", args=[repository.slug, skill.pk]), notice)
