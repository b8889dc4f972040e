"""Gathers a run's evidence on one of its rounds, the cheapest first."""

from typing import NamedTuple

from django.db import transaction

from skillreview.formats.record import Measure
from skillreview.jobs.asking import judging
from skillreview.jobs.asking.gateway import is_fatal
from skillreview.jobs.grading import grade_round
from skillreview.jobs.running.desk import Desk
from skillreview.messages import Message, Refused
from skillreview.method import optimising
from skillreview.method.optimising import Outcome, Reading
from skillreview.models import Attempt, Purpose, Round, State

TRIES_AT_A_PANEL = 2


class Merit(NamedTuple):
    """What wins are ranked by, the weightiest first."""

    number: float
    validation_passes: int
    depth: int  # of its stack
    mark: float
    clear_votes: int


def gather(desk: Desk, attempt: Attempt) -> tuple[Outcome, Message | None]:
    """Returns the outcome, and whatever went wrong on the way."""
    round = Round.objects.select_related("repository", "skill").get(attempt=attempt)
    goal = desk.lane.goal
    if round.state not in (State.CHECKING, State.REVIEW) or not round.is_current:
        return Outcome(), None  # it cannot be kept now, so evidence would be paid for in vain
    before, after = desk.at(round.base), desk.at(round.commit)
    was, (number, trouble) = desk.reading(before), _number(desk, round)
    comparison = grade_round(desk.objects, round)
    assert comparison is not None
    if round.advice != "revert":
        desk.sit(
            (pair for pair in comparison.pairs if pair.after.case.id not in desk.held_out.test),
            round,
        )
        comparison = grade_round(desk.objects, round) or comparison
    if goal.needs_judges and round.advice != "revert":
        trouble = _judge(desk, round) or trouble
    round.refresh_from_db()
    is_win = round.advice == "keep"
    now = Reading(number, desk.mark(after, round) if is_win else None)
    attempt.reading_data = list(now)
    margins = [vote.margin for vote in round.panel.votes] if round.panel else []
    if is_win:
        hidden = [
            case.after for case in comparison.evals.cases if case.id in desk.held_out.validation
        ]
        below = (
            Attempt.objects.filter(round=attempt.parent_id).first() if attempt.parent_id else None
        )
        merit = Merit(
            number=optimising.signed(goal, number or 0),
            validation_passes=hidden.count("pass"),
            depth=Merit(*below.merit).depth + 1 if below and below.merit else 1,
            mark=now.mark or 0,
            clear_votes=margins.count("clear"),
        )
        attempt.merit = list(merit)
    is_slight = 2 * margins.count("slight") > len(margins)
    fault = "bad_answers" if trouble and goal.needs_judges and not round.advice else ""
    return Outcome(
        fault, is_win, is_slight, optimising.gain(goal, was, now), optimising.is_reached(goal, now)
    ), trouble


def _number(desk: Desk, round: Round) -> tuple[float | None, Message | None]:
    """Measures the goal's command on both sides, and puts that on the round."""
    goal, trouble = desk.lane.goal, None
    if (before := desk.number(desk.at(round.base))) is None:
        return None, None
    try:
        after = desk.number(desk.at(round.commit))
    except Refused as error:
        after, trouble = None, error.message
    measure = Measure(
        command=goal.command,
        before=before,
        after=after,
        at_least=goal.at_least,
        at_most=goal.at_most,
        decides=not goal.criteria,
    )
    with transaction.atomic():
        round.refresh_from_db()
        round.set_measure(measure)
        round.save(update_fields=["measure_data", "advice"])
    return after, trouble


def _judge(desk: Desk, round: Round) -> Message | None:
    trouble = None
    for _ in range(TRIES_AT_A_PANEL):
        try:
            judging.run(desk.as_role(Purpose.JUDGE, round))
            return None
        except Refused as error:
            if is_fatal(error):
                raise
            trouble = error.message
    return trouble
