"""Phase 2: diagnose, one hypothesis, one bounded edit, lint, evals, panel."""

from collections.abc import Callable

from django.db import transaction

from skillreview.actions import runs
from skillreview.decisions import editing, exact_edits
from skillreview.decisions.draft import Draft
from skillreview.jobs import submit
from skillreview.jobs.asking.gateway import Cancelled, is_fatal
from skillreview.jobs.running import baseline, checking
from skillreview.jobs.running.desk import Desk
from skillreview.jobs.sync import sync
from skillreview.library import crossings, evidence
from skillreview.library.exam import Exam
from skillreview.library.snapshot import Revision, Snapshot
from skillreview.llm import run_questions
from skillreview.llm.answers import Answer
from skillreview.llm.calls import CallFailed
from skillreview.messages import BadInput, Message, Refused, UserError, say
from skillreview.method import optimising
from skillreview.method.optimising import Contender, Outcome
from skillreview.models import Attempt, Lane, Purpose, Round, Source, State
from skillreview.reports import briefs, targets
from skillreview.vcs.remote import Remote

# What a person accepts by asking for a full rewrite.
_OF_A_REWRITE = ("size", "growth")


class Repeated(Refused):
    pass


def next_attempt(desk: Desk) -> None:
    lane = desk.lane
    _make_branch(desk)
    attempt = lane.attempts.filter(outcome_data__isnull=True).first()
    if attempt is None:
        parent = _parent(lane)
        base = parent.commit if parent else desk.run.tip
        if not lane.attempts.exists() and not lane.wants_rewrite:
            baseline.read_confirmed_goal(desk)
            if optimising.is_reached(lane.goal, desk.reading(desk.at(base))):
                lane.update(stop="goal_reached")
                return
        attempt = lane.attempts.create(number=lane.attempts.count() + 1, parent=parent, base=base)
    try:
        if attempt.round is None:
            _write_round(desk, attempt)
    except UserError as error:
        if isinstance(error, Refused) and is_fatal(error):
            raise
        _finish(desk, attempt, Outcome(_fault(error)), error.message)
        return
    _finish(desk, attempt, *checking.gather(desk, attempt))


def _fault(error: UserError) -> str:
    if isinstance(error, CallFailed):
        return "bad_answers"
    return "repeated_edit" if isinstance(error, Repeated) else "invalid_edits"


def _make_branch(desk: Desk) -> None:
    repository, branch = desk.repository, desk.run.branch
    if branch and branch not in repository.branches:
        with repository.lock():
            sync(repository)
            if branch not in repository.branches:
                if isinstance(source := repository.source, Remote):
                    source.publish(repository.mirror, branch, "", repository.tip)
                else:
                    source.create_branch(branch, repository.tip)
                sync(repository)


def _contenders(lane: Lane, before: int | None = None) -> list[Contender]:
    """The wins that still wait. One that a person has kept is in the branch's tip."""
    waiting = lane.attempts.filter(round__state=State.REVIEW).exclude(merit=[])
    return [
        Contender(each.round_id, each.parent_id, tuple(each.merit))
        for each in waiting
        if each.round_id and (before is None or each.number <= before)
    ]


def best(lane: Lane) -> Round | None:
    leaders = optimising.frontier(_contenders(lane))
    return Round.objects.get(pk=leaders[0].id) if leaders else None


def _parent(lane: Lane) -> Round | None:
    """Rivals of one generation do not build on each other."""
    done = lane.attempts.count()
    place = done % lane.run.rivals
    leaders = optimising.frontier(_contenders(lane, done - place))
    return Round.objects.get(pk=leaders[place % len(leaders)].id) if leaders else None


def _write_round(desk: Desk, attempt: Attempt) -> None:
    lane, skill = desk.lane, desk.at(attempt.base)

    def storing(field: str) -> Callable[[Answer], None]:
        def store(answer: Answer) -> None:
            setattr(attempt, field, answer.model_dump())
            attempt.save(update_fields=[field])

        return store

    files = evidence.shown(skill, desk.protected, with_scripts=True)
    if attempt.proposal is None:
        traces = desk.traces(skill)
        attempt.target = target = targets.choose(lane, skill, traces, desk.reading(skill))
        attempt.save(update_fields=["target"])
        rejections = briefs.rejections(lane, attempt)
        question = run_questions.proposing(
            files,
            target["brief"],
            briefs.traces(traces, desk.run.feedback),
            rejections,
            briefs.lessons(skill),
        )
        desk.ask(Purpose.PROPOSE, question, storing("proposal"))
    if attempt.edits is None:
        change = briefs.change(attempt)
        desk.ask(
            Purpose.BUILD,
            run_questions.building(files, change, is_rewrite=attempt.is_rewrite),
            storing("edits"),
        )
    _store_round(desk, attempt, skill)


def _store_round(desk: Desk, attempt: Attempt, skill: Snapshot) -> None:
    repository, exam = desk.repository, Exam(skill)
    proposal, target = attempt.proposal or {}, attempt.target or {}
    edits = exact_edits.apply(
        exam, (attempt.edits or {})["edits"], desk.protected, may_rewrite=attempt.is_rewrite
    )
    hypothesis = {
        key: proposal[key]
        for key in ("problem", "proposed_change", "rollback_condition", "reflection", "lesson")
    }
    hypothesis |= {key: target.get(key, "") for key in ("issue", "target_eval")} | {
        "feedback": desk.run.feedback
    }
    with repository.lock():
        repository.refresh_from_db()
        draft = Draft(repository.mirror, desk.objects, attempt.base, writes=True)
        files = editing.lay_over(draft, skill, edits).files
        round, proposed = submit.prepare(
            draft,
            desk.lane.skill,
            files,
            hypothesis,
            [target.get("dimension") or proposal["dimension"]],
        )
        after = Revision(desk.objects, round.commit).skill(round.folder)
        exact_edits.lint(skill.assessment(), after.assessment())
        for line in crossings.crossed(
            exam, after, (round.added or 0) + (round.removed or 0), round.dimensions
        ):
            if not (attempt.is_rewrite and line.rule in _OF_A_REWRITE):
                raise BadInput(say("It crosses a red line. %(cause)s", cause=line.message))
        tried = [State.REVIEW, State.CHECKING, State.LANDING, State.REVERTED, State.DROPPED]
        if same := desk.lane.skill.rounds.filter(edit=round.edit, state__in=tried).first():
            raise Repeated(
                say(
                    "It is the same edit as round %(round)s, so it was not judged again.",
                    round=same.key,
                )
            )
        round.source, round.parent = Source.RUN, attempt.parent
        round.state, round.is_checking = State.CHECKING, True
        round.branch = desk.run.branch or repository.indexed_branch
        round.is_current = (
            Revision(desk.objects, desk.run.tip).skill(round.folder).digests.key
            == round.base_digest
        )
        with transaction.atomic():
            # A cancelled run has released its rounds, and would leave this one being checked.
            if not desk.task.is_wanted():
                raise Cancelled
            attempt.round = submit.store(repository, round, proposed)
            attempt.save(update_fields=["round"])
            desk.lane.skill.rounds.follow_parents()
            calls = desk.run.calls.filter(
                skill=round.skill, round=None, purpose__in=[Purpose.PROPOSE, Purpose.BUILD]
            )
            calls.filter(started_at__gte=attempt.started_at).update(round=round)


@transaction.atomic
def _finish(desk: Desk, attempt: Attempt, outcome: Outcome, note: Message | None) -> None:
    """What the advice rejects is dropped. It stays visible, and can be rescued."""
    lane, run = desk.lane, desk.run
    attempt.outcome_data, attempt.note = list(outcome), note
    attempt.save()
    own = Round.objects.filter(attempt=attempt)
    own.filter(advice="revert", is_checking=True).update(is_dismissed=True)
    runs.release(own)
    if run.rivals > 1:
        outranked = optimising.outranked(_contenders(lane))
        lane.attempts.filter(round__in=outranked).update(note=say("Three rivals are better."))
        Round.objects.filter(id__in=outranked).update(is_dismissed=True)
        lane.skill.rounds.follow_parents()
        lane.skill.rounds.exclude(state=State.LANDING).settle(by="")
    outcomes = [each.outcome for each in lane.attempts.all()]
    limit = len(outcomes) if attempt.is_rewrite else run.most_rounds
    stop = optimising.stop_reason(outcomes, limit, optimising.PRESETS[run.preset].least_gain)
    if stop:
        Lane.objects.filter(pk=lane.pk, stop="").update(
            stop=stop, stop_cause=note if stop in optimising.FAULTS else None
        )
