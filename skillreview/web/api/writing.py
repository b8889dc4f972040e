import time
from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Status

from skillreview import celery, limits
from skillreview.actions import issues, rounds, upkeep
from skillreview.actions.writes import request_write
from skillreview.decisions.editing import EditedFile, checked_path
from skillreview.formats import log_cells
from skillreview.formats.hypothesis import FIELDS
from skillreview.formats.log_cells import Tally
from skillreview.formats.text import as_text, normalised
from skillreview.library.snapshot import Revision
from skillreview.messages import BadInput, Message, Refused, say
from skillreview.models import Landing, Skill
from skillreview.models.people import Scope
from skillreview.reports.lookup import find_skill
from skillreview.reports.round_json import as_json
from skillreview.web.api import shapes
from skillreview.web.api.access import ROOT, allowed, router

SECONDS_TO_WAIT = 3


_SUBMITTED = shapes.answers(shapes.Submission) | {202: shapes.Submission}


@router.post(f"{ROOT}/rounds", response=_SUBMITTED)
def submit_round(request: HttpRequest, slug: str, new: shapes.NewRound) -> Any:
    """It waits for a person to decide. The same files again give the same round."""
    with allowed(request, slug, Scope.SUBMIT) as repository:
        skill, dimensions = (
            find_skill(repository, new.skill),
            log_cells.dimensions(str(new.dimension)),
        )
        if new.dimension != "" and not dimensions:
            raise BadInput(
                say(
                    "A dimension is 1 to 9, or one of: %(words)s.",
                    words=", ".join(log_cells.DIMENSION_WORDS),
                )
            )
        if new.issue and not skill.issues.filter(key=new.issue).exists():
            raise BadInput(
                say("%(skill)s has no issue %(id)s.", skill=skill.path, id=new.issue[:100])
            )
        details = {
            "skill": skill.pk,
            "sketch": None,
            "files": _edits(skill, new),
            "overrides": [],
            "hypothesis": new.model_dump(include={*FIELDS, "issue"}),
            "dimensions": dimensions,
        }
        landing = request_write(repository, Landing.Kind.SUBMIT, details)
    celery.request("land", repository.pk)
    deadline = time.monotonic() + SECONDS_TO_WAIT
    while landing.status == Landing.Status.PENDING and time.monotonic() < deadline:
        time.sleep(0.05)
        landing.refresh_from_db()
    return _submission(landing)


@router.get(f"{ROOT}/submissions/{{id}}", response=_SUBMITTED)
def read_submission(request: HttpRequest, slug: str, id: int) -> Any:
    with allowed(request, slug, Scope.SUBMIT) as repository:
        return _submission(get_object_or_404(repository.landings, kind=Landing.Kind.SUBMIT, pk=id))


@router.put(f"{ROOT}/rounds/{{id}}/votes", response=shapes.answers(shapes.Round))
def supply_votes(request: HttpRequest, slug: str, id: str, votes: shapes.Votes) -> Any:
    """Your own judges' tally. It is shown and recorded as supplied, under this token's name."""
    with allowed(request, slug, Scope.VOTE) as repository:
        round, tally = get_object_or_404(repository.rounds, key=id), Tally(**votes.model_dump())
        if not any(tally):
            raise BadInput(say("A tally needs at least one vote."))
        rounds.supply_votes(round, tally, repository.actor.name)
        return as_json(round)


@router.post(f"{ROOT}/issues", response=shapes.answers(shapes.Logged))
def log_issue(request: HttpRequest, slug: str, new: shapes.NewIssue) -> Any:
    """It is on the board at once, and is committed with the board's other edits."""
    with allowed(request, slug, Scope.LOG) as repository:
        typed = new.model_dump(exclude={"skill"}) | {"source": new.source or repository.actor.name}
        return {"id": issues.log(find_skill(repository, new.skill), typed).key}


@router.post(f"{ROOT}/uses", response=shapes.answers(shapes.Logged))
def log_use(request: HttpRequest, slug: str, new: shapes.NewUse) -> Any:
    with allowed(request, slug, Scope.LOG) as repository:
        skill = find_skill(repository, new.skill) if new.skill else None
        typed = new.model_dump(exclude={"skill", "outcome"})
        return {"id": str(upkeep.log_use(repository, skill, new.outcome, typed).pk)}


def _edits(skill: Skill, new: shapes.NewRound) -> dict[str, EditedFile]:
    edits = {}
    with skill.repository.mirror.objects() as objects:
        if (
            not objects.has_commit(new.base)
            or not (read := Revision(objects, new.base).skill(skill.path)).file_name
        ):
            raise BadInput(say("The skill is not in that base commit. Read it again."))
        for typed, text in new.files.items():
            path = checked_path(read, read.spelling_of(typed))
            if path == read.file_name and not (text or "").strip():
                raise BadInput(say("SKILL.md cannot be deleted or emptied."))
            text = text and normalised(as_text(text))
            limits.check_size(len((text or "").encode()), limits.TEXT_BYTES)
            edits[path] = EditedFile(
                base=read.listing[path].id if path in read.listing else "", text=text
            )
    return edits


def _submission(landing: Landing) -> Status[Any]:
    if landing.refusal:
        raise Refused(Message(*landing.refusal))
    round = landing.repository.rounds.filter(key=landing.details.get("round")).first()
    return Status(200 if round else 202, {"id": landing.pk, "round": round and as_json(round)})
