"""Starting a run, steering it, and moving it on. A run never decides a round."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from skillreview.actions.asking import ready
from skillreview.actions.writes import request_write
from skillreview.formats.goal import Goal
from skillreview.library.snapshot import digest
from skillreview.messages import BadInput, Message, Refused, say
from skillreview.method.optimising import BUDGETS, FRONTIER, PRESETS
from skillreview.models import (
    Feedback,
    Landing,
    Lane,
    Purpose,
    Repository,
    Round,
    Run,
    Skill,
    State,
    Task,
)
from skillreview.models.asking import COMMAND
from skillreview.models.landing import new_key
from skillreview.models.locks import is_free
from skillreview.models.repository import OPTIMISER_BRANCHES

MOST_SKILLS = 500
MOST_ROUNDS = 50
MOST_TOKENS = 10**10
WEAKEST = 5

Step = Run.Step


@dataclass(frozen=True)
class Request:
    skills: Sequence[int]
    goal: Mapping[str, Any] = field(default_factory=dict)  # empty takes each skill's stored goal
    preset: str = "standard"
    rounds: int | None = None
    tokens: int | None = None
    dollars: float | None = None
    feedback: str = Feedback.BOTH
    rivals: int = 1
    own_branch: bool = False
    target: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        if not 0 < len(self.skills) <= MOST_SKILLS:
            raise BadInput(
                say("A run takes 1 to %(limit)s skills that can be read.", limit=MOST_SKILLS)
            )
        if (
            self.preset not in PRESETS
            or self.feedback not in Feedback.values
            or not 0 < self.rivals <= FRONTIER
        ):
            raise BadInput(
                say("Choose a preset, a feedback mode, and 1 to %(limit)s rivals.", limit=FRONTIER)
            )
        if not (
            0 < self.most_rounds <= MOST_ROUNDS
            and 0 < self.most_tokens <= MOST_TOKENS
            and (self.dollars is None or 0 < self.dollars < MOST_TOKENS)
        ):
            raise BadInput(
                say(
                    "A run needs a budget above zero, and takes at most %(limit)s rounds a skill.",
                    limit=MOST_ROUNDS,
                )
            )

    @property
    def most_rounds(self) -> int:
        preset = PRESETS[self.preset]
        return (
            preset.rounds * (self.rivals if preset.tokens_are_per_skill else 1)
            if self.rounds is None
            else self.rounds
        )

    @property
    def most_tokens(self) -> int:
        preset = PRESETS[self.preset]
        return (
            preset.tokens * (len(self.skills) if preset.tokens_are_per_skill else 1)
            if self.tokens is None
            else self.tokens
        )

    @property
    def key(self) -> str:
        return digest(json.dumps(asdict(self) | {"skills": sorted(self.skills)}, sort_keys=True))


def unfinished(repository: Repository, request: Request) -> Run | None:
    return repository.runs.filter(
        request=request.key, step__in=[Step.BASELINE, Step.CONFIRM, Step.ROUNDS]
    ).last()


@transaction.atomic
def start(
    repository: Repository, request: Request, *, is_confirmed: bool = False, batch: str = ""
) -> Run:
    """Asking again for a run that is still making rounds gives that run."""
    ready()
    if same := unfinished(repository, request):
        return same
    run = repository.runs.create(
        request=request.key,
        branch=f"{OPTIMISER_BRANCHES}{timezone.localtime():%Y%m%d-%H%M}" * request.own_branch,
        preset=request.preset,
        feedback=request.feedback,
        rivals=request.rivals,
        most_rounds=request.most_rounds,
        most_tokens=request.most_tokens,
        most_dollars=request.dollars,
        is_confirmed=is_confirmed,
        target=request.target,
        batch=batch or new_key(),
    )
    Lane.objects.bulk_create(
        Lane(run=run, skill_id=id, goal_data=dict(request.goal)) for id in request.skills
    )
    advance(run)
    return run


def propose_fix(skill: Skill, target: Mapping[str, Any]) -> Run:
    return start(skill.repository, Request([skill.pk], rounds=1, target=target), is_confirmed=True)


@transaction.atomic
def confirm(
    run: Run,
    goals: Mapping[int, Goal],
    prompts: Mapping[int, list[dict[str, str]]],
    *,
    saves: bool,
    batch: str = "",
) -> None:
    """The first checkpoint. Goals and prompts come by lane, as the person left them."""
    run.refresh_from_db()
    if run.step != Step.CONFIRM:
        return
    files = []
    for lane in run.lanes.select_related("skill").filter(stop=""):
        goal, drafted = goals.get(lane.pk, lane.goal), prompts.get(lane.pk, lane.prompts)
        changed: dict[str, object] = {"readings": {}} if goal.criteria != lane.goal.criteria else {}
        lane.update(goal_data=goal.model_dump(), prompts=drafted, **changed)
        if goal.is_measured or drafted:
            files.append(
                {
                    "skill": lane.skill_id,
                    "goal": goal.model_dump() if goal.is_measured else None,
                    "prompts": drafted or [],
                }
            )
    if saves and files:
        request_write(run.repository, Landing.Kind.YARDSTICK, {"skills": files})
    # The baseline may be the work of a command that has ended since.
    _set(run, is_confirmed=True, batch=batch or new_key())
    advance(run)


@transaction.atomic
def pause(run: Run, halt: str = "paused", cause: Message | None = None) -> None:
    """Calls in flight have been paid for, so their answers are still stored."""
    run.refresh_from_db()
    if run.step in Run.WORKING and not run.halt:
        _set(run, halt=halt, halt_cause=cause)
        run.tasks.filter(status=Task.Status.PENDING).update(status=Task.Status.CANCELLED)


@transaction.atomic
def resume(run: Run, *, batch: str = "", more_tokens: int = 0, more_dollars: float = 0) -> None:
    """With more budget, what stopped for lack of it goes on."""
    run.refresh_from_db()
    if run.step in Run.ENDED:
        raise Refused(say("This run has ended. Start another."))
    if not batch and run.batch.startswith(COMMAND) and not is_free(run.batch):
        raise Refused(say("A command is doing this run. Let it finish, or stop it first."))
    if more_tokens or more_dollars:
        _set(
            run,
            most_tokens=run.most_tokens + more_tokens,
            most_dollars=(run.most_dollars or 0) + more_dollars or None,
        )
        if run.lanes.filter(stop__in=BUDGETS).update(stop="", comparison=None):
            run.lanes.update(final=None)
            run.lanes.filter(stop="", baseline={}).update(baseline=None)
            _set(run, step=Step.BASELINE)
        elif run.step in (Step.REGRESSION, Step.SIGN_OFF):
            run.lanes.update(final=None)
            _set(run, step=Step.REGRESSION)
    _restart(run, batch)


@transaction.atomic
def rewrite(lane: Lane) -> None:
    """One full rewrite of a stuck skill. A person asks, so it may cross the lines on size."""
    run = Run.objects.get(pk=lane.run_id)
    ready()
    if run.step not in (Step.REVIEW, Step.SIGN_OFF) or lane.wants_rewrite:
        raise Refused(say("A skill can be rewritten once, after its rounds are over."))
    lane.update(wants_rewrite=True, stop="", comparison=None)
    run.lanes.update(final=None)
    _set(run, step=Step.ROUNDS)
    _restart(run, "")


@transaction.atomic
def cancel(run: Run) -> None:
    """Its rounds stay for review, with whatever evidence they have."""
    run.refresh_from_db()
    if run.step not in Run.ENDED:
        run.tasks.filter(status=Task.Status.PENDING).update(status=Task.Status.CANCELLED)
        run.lanes.filter(stop="").update(stop="cancelled")
        _set(run, step=Step.CANCELLED, halt="", halt_cause=None)
        release(Round.objects.filter(attempt__lane__run=run))


@transaction.atomic
def sign_off(run: Run, sharper: Sequence[int]) -> None:
    """The last checkpoint. `sharper` are the lanes whose proposed goal the person accepts."""
    run.refresh_from_db()
    if run.step != Step.SIGN_OFF:
        return
    lanes = run.lanes.filter(pk__in=sharper, sharper_goal__isnull=False)
    files: list[dict[str, object]] = [
        {"skill": lane.skill_id, "goal": lane.sharper_goal, "prompts": []} for lane in lanes
    ]
    if files:
        request_write(run.repository, Landing.Kind.YARDSTICK, {"skills": files})
    _set(run, step=Step.DONE, signed_by=run.repository.actor.name)


def release(rounds: QuerySet[Round]) -> None:
    """Hands rounds that were being checked over to review."""
    ids = list(rounds.filter(is_checking=True).values_list("id", flat=True))
    Round.objects.filter(id__in=ids).update(is_checking=False, grading="due")
    Round.objects.filter(id__in=ids).settle(by="")


@transaction.atomic
def advance(run: Run) -> None:
    """Gives each lane that has work a task, or moves to the next step. Safe at any time."""
    run.refresh_from_db()
    while not run.halt and (following := _advance_once(run)):
        _set(run, step=following)


def _advance_once(run: Run) -> str | None:
    if run.step == Step.CONFIRM:
        return Step.ROUNDS if run.is_confirmed or not run.lanes.filter(stop="").exists() else None
    if run.step == Step.REVIEW:
        waiting = Round.objects.filter(
            attempt__lane__run=run, state__in=[State.REVIEW, State.LANDING]
        )
        return Step.DONE if run.target else None if waiting.exists() else Step.REGRESSION
    if run.step not in Run.WORKING:
        return None
    if run.repository.landings.filter(
        kind=Landing.Kind.YARDSTICK, status=Landing.Status.PENDING
    ).exists():
        return None
    if stopped := run.tasks.filter(
        batch=run.batch, status__in=[Task.Status.FAILED, Task.Status.CANCELLED]
    ).last():
        pause(
            run,
            "interrupted" if stopped.error else "paused",
            stopped.failure if stopped.error else None,
        )
        return None
    column, following = {
        Step.BASELINE: ("baseline", Step.CONFIRM),
        Step.ROUNDS: ("comparison", Step.REVIEW),
        Step.REGRESSION: ("final", Step.SIGN_OFF),
    }[Step(run.step)]
    due = list(run.lanes.filter(**{f"{column}__isnull": True}).values_list("id", "skill"))
    busy = set(run.tasks.filter(status=Task.Status.PENDING).values_list("skill", flat=True))
    Task.objects.bulk_create(
        Task(
            repository=run.repository,
            run=run,
            batch=run.batch,
            purpose=Purpose.RUN,
            skill_id=skill,
            details={"lane": id},
        )
        for id, skill in due
        if skill not in busy
    )
    return None if due else following


@transaction.atomic
def look_after(run: Run) -> None:
    """The server notices a command that has died, and a run whose rounds are all decided."""
    run.refresh_from_db()
    if run.batch.startswith(COMMAND):
        if not is_free(run.batch):
            return
        pause(run, "interrupted")
        Run.objects.filter(pk=run.pk).update(batch=new_key())
    advance(run)


def _restart(run: Run, batch: str) -> None:
    run.tasks.filter(status=Task.Status.PENDING).update(status=Task.Status.CANCELLED)
    _set(run, halt="", halt_cause=None, batch=batch or new_key())
    advance(run)


def _set(run: Run, **values: object) -> None:
    Run.objects.filter(pk=run.pk).update(**values)
    run.refresh_from_db()
    run.repository.announce_change()
