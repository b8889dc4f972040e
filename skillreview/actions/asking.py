"""Asking for model work. Nothing is spent except through these."""

import re
from collections.abc import Iterable

from django.db import transaction
from django.db.models import F, Max, Q, QuerySet

from skillreview.llm.prices import MODEL_ID
from skillreview.messages import BadInput, Refused, say
from skillreview.method.panel import MOST_JUDGES
from skillreview.models import (
    Issue,
    ModelScore,
    ModelSettings,
    Origin,
    Purpose,
    Repository,
    Round,
    Skill,
    State,
    Task,
)
from skillreview.models.asking import AUTOMATIC
from skillreview.models.inserts import ROWS_IN_AN_INSERT
from skillreview.models.landing import new_key
from skillreview.models.repository import setting_changed


def can_be_judged(round: Round) -> bool:
    """Votes go on record with a decision, so a decided round takes no more."""
    is_undecided = not round.verdict and round.state in (State.HISTORY, State.REVERTED)
    return round.origin != Origin.LOG and (
        round.state in (State.REVIEW, State.CHECKING) or is_undecided
    )


@transaction.atomic
def judge(
    repository: Repository,
    rounds: Iterable[Round],
    *,
    least_judges: int = 0,
    model: str = "",
    command_batch: str = "",
) -> int:
    """`least_judges` calls on past an early stop; the last of them, and any after, use `model`."""
    ready()
    if not 0 <= least_judges <= MOST_JUDGES:
        raise BadInput(say("A panel has at most %(limit)s judges.", limit=MOST_JUDGES))
    if model and not re.fullmatch(MODEL_ID, model):
        raise BadInput(say("%(model)s is not a model's id.", model=model[:100]))
    busy = (
        set()
        if command_batch
        else set(_pending(repository, Purpose.JUDGE).values_list("round", flat=True))
    )
    tasks = [
        _judging(round, model, least_judges)
        for round in rounds
        if round.pk not in busy and can_be_judged(round)
    ]
    return _start(repository, tasks, command_batch)


@transaction.atomic
def score(repository: Repository, skills: QuerySet[Skill], *, command_batch: str = "") -> int:
    settings = ready()
    if not command_batch:
        skills = skills.exclude(tasks__in=_pending(repository, Purpose.SCORE))
    ids = skills.values_list("id", flat=True)
    return _start(
        repository,
        [Task(purpose=Purpose.SCORE, skill_id=id, model=settings.scorer) for id in ids],
        command_batch,
    )


@transaction.atomic
def grade(repository: Repository, wanted: Iterable[Task], *, command_batch: str = "") -> int:
    """`wanted` has a task for each case that needs a model."""
    ready()
    busy = (
        []
        if command_batch
        else list(_pending(repository, Purpose.GRADE).values_list("details", flat=True))
    )
    return _start(repository, [task for task in wanted if task.details not in busy], command_batch)


@transaction.atomic
def draft_case(issue: Issue) -> None:
    settings = ready()
    if not _pending(issue.repository, Purpose.DRAFT).filter(issue=issue).exists():
        task = Task(purpose=Purpose.DRAFT, skill=issue.skill, model=settings.grader, issue=issue)
        _start(issue.repository, [task], "")


@transaction.atomic
def check_connection(repository: Repository) -> int:
    settings = ready()
    if _pending(repository, Purpose.CHECK).exists():
        return 0
    models = dict.fromkeys(
        [settings.judge, settings.scorer, settings.runner, settings.grader, settings.proposer]
    )
    return _start(repository, [Task(purpose=Purpose.CHECK, model=model) for model in models], "")


@transaction.atomic
def judge_new_rounds(repository: Repository) -> int:
    """Automatic judging. It never reaches back to rounds from before it was switched on."""
    repository.refresh_from_db()
    seen, newest = (
        repository.auto_judged_through,
        repository.rounds.aggregate(id=Max("id", default=0))["id"],
    )
    if newest == seen or repository.synced_at is None or ModelSettings.load().missing:
        return 0
    repository.update(auto_judged_through=newest)
    if seen is None:
        return 0
    new = Round.objects.visible_in(repository).filter(id__gt=seen, state=State.REVIEW)
    new = new.exclude(tasks__purpose=Purpose.JUDGE).exclude(source="run")
    new = new.filter(Q(first_commit=F("commit")) | Q(first_commit=""))  # not old ones, rebased
    return _start(repository, [_judging(round) for round in new], AUTOMATIC + new_key())


@transaction.atomic
def save_settings(settings: ModelSettings, repository: Repository) -> None:
    before, pending = ModelSettings.load(), Task.objects.filter(status=Task.Status.PENDING)
    if settings.backend != before.backend:  # waiting tasks name the other back end's models
        pending.update(status=Task.Status.CANCELLED)
    if settings.judges_automatically and not before.judges_automatically:
        newest = Round.objects.aggregate(id=Max("id", default=0))["id"]
        Repository.objects.update(auto_judged_through=None)
        Repository.objects.exclude(synced_at=None).update(auto_judged_through=newest)
    if not settings.judges_automatically:
        pending.filter(batch__startswith=AUTOMATIC).update(status=Task.Status.CANCELLED)
    for field in settings._meta.fields:
        if (value := getattr(settings, field.name)) != getattr(before, field.name):
            repository.note(setting_changed(field.name, value))
    settings.save()
    if (scorer := settings.label(settings.scorer)) != before.label(before.scorer):
        for score in ModelScore.objects.filter(asked=scorer):
            score.show()


def cancel(repository: Repository, tasks: QuerySet[Task]) -> int:
    """A call in flight has been paid for, so its answer is still stored."""
    count = tasks.filter(status=Task.Status.PENDING).update(status=Task.Status.CANCELLED)
    repository.announce_change()
    return count


def _judging(round: Round, model: str = "", least_judges: int = 0) -> Task:
    return Task(
        purpose=Purpose.JUDGE,
        round=round,
        skill_id=round.skill_id,
        model=model,
        least_judges=least_judges,
    )


def ready() -> ModelSettings:
    settings = ModelSettings.load()
    if settings.missing:
        raise Refused(settings.missing)
    return settings


def _pending(repository: Repository, purpose: Purpose) -> QuerySet[Task]:
    return repository.tasks.filter(purpose=purpose, status=Task.Status.PENDING)


def _start(repository: Repository, tasks: list[Task], batch: str) -> int:
    batch = batch or new_key()
    for task in tasks:
        task.repository, task.batch = repository, batch
    Task.objects.bulk_create(tasks, batch_size=ROWS_IN_AN_INSERT)
    repository.announce_change()
    return len(tasks)
