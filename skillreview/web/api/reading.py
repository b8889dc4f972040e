from contextlib import suppress
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Query

from skillreview import limits
from skillreview.decisions.editing import editable
from skillreview.formats.text import as_text, printable
from skillreview.library.snapshot import Revision, Snapshot
from skillreview.messages import Unreadable
from skillreview.method.rubric import NAMES
from skillreview.models import Round, Skill
from skillreview.models.people import Scope
from skillreview.reports import skills
from skillreview.reports.lookup import find_skill
from skillreview.reports.round_json import as_json
from skillreview.web.api import shapes
from skillreview.web.api.access import ROOT, allowed, router


def _row(skill: Skill) -> dict[str, Any]:
    scores = skill.scores.split(",") if skill.scores else [""] * len(NAMES)
    return {
        **{
            name: getattr(skill, name)
            for name in ("path", "name", "description", "total", "measured")
        },
        "version": skill.version or None,
        "scores": {
            str(d): int(score) if score else None for d, score in zip(NAMES, scores, strict=True)
        },
        "source": skill.scored_by or "static",
    }


def _texts(skill: Snapshot) -> dict[str, str | None]:
    """SKILL.md first, and then the others while they fit."""
    files: dict[str, str | None] = {}
    room = limits.TEXT_BYTES
    for path in sorted(skill.reviewed_files, key=lambda path: path != skill.file_name):
        text = None
        if room > 0:
            with suppress(Unreadable):
                text = editable(skill.objects, skill.listing[path])
                room -= len(text.encode())
        files[printable(path)] = text if room >= 0 else None
    return files


def _part(rows: QuerySet[Any], page: shapes.Page) -> QuerySet[Any]:
    return rows[page.offset : page.offset + page.limit]


@router.get(f"{ROOT}/skills", response=shapes.answers(shapes.Skills))
def list_skills(request: HttpRequest, slug: str, query: Query[shapes.SkillQuery]) -> Any:
    """Weakest first."""
    with allowed(request, slug, Scope.READ) as repository:
        found = skills.library(repository, query.q)
        return {"count": found.count(), "skills": list(map(_row, _part(found, query)))}


@router.get(f"{ROOT}/skill", response=shapes.answers(shapes.WholeSkill))
def read_skill(request: HttpRequest, slug: str, skill: str) -> Any:
    """One skill, by its path or name, with its files and findings."""
    with allowed(request, slug, Scope.READ) as repository, repository.mirror.objects() as objects:
        found = find_skill(repository, as_text(skill)[:1_000])
        current = Revision(objects, repository.tip).skill(found.path)
        assessment = current.assessment()
        findings = [
            each._asdict() | {"message": str(each.message), "fix": str(each.fix)}
            for each in (assessment.findings if assessment else ())
        ]
        return _row(found) | {
            "commit": repository.tip,
            "files": _texts(current),
            "findings": findings,
        }


@router.get(f"{ROOT}/rounds", response=shapes.answers(shapes.Rounds))
def list_rounds(request: HttpRequest, slug: str, query: Query[shapes.RoundQuery]) -> Any:
    """Newest first."""
    with allowed(request, slug, Scope.READ) as repository:
        found = Round.objects.visible_in(repository).order_by("-position", "-id")
        found = found.filter(state=query.state) if query.state else found
        found = found.filter(skill=find_skill(repository, query.skill)) if query.skill else found
        listed = _part(found.prefetch_related("skill", "parent"), query)
        return {"count": found.count(), "rounds": list(map(as_json, listed))}


@router.get(f"{ROOT}/rounds/{{id}}", response=shapes.answers(shapes.WholeRound))
def read_round(request: HttpRequest, slug: str, id: str) -> Any:
    with allowed(request, slug, Scope.READ) as repository:
        round = get_object_or_404(repository.rounds, key=id)
        decisions = round.stored_record.decisions if round.stored_record else []
        shown = {"verdict", "reviewer", "reason", "decided_at", "version"}
        return as_json(round) | {
            "problem": round.problem,
            "decisions": [each.model_dump(mode="json", include=shown) for each in decisions],
        }
