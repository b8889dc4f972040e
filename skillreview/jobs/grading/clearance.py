"""What every keep must get past, however it was asked for."""

from skillreview.actions.rounds import check_reason
from skillreview.formats.record import Acknowledgement
from skillreview.jobs.grading import grade_round
from skillreview.jobs.grading.free import run_free
from skillreview.messages import Refused, say
from skillreview.method.gate import includes_blocked
from skillreview.models import Landing, Round
from skillreview.reports.comparison import (
    EVERYTHING,
    concerns_of,
    later_breaks,
    through,
    why_blocked,
)
from skillreview.vcs.objects import Objects


class Blocked(Refused):
    pass


class NeedsAcknowledgement(Refused):
    pass


def clear(
    objects: Objects, round: Round, together: list[Round], landing: Landing
) -> list[Acknowledgement]:
    """Runs the free cases first. Returns what the reviewer acknowledged, for the record."""
    last = together[-1]
    if (comparison := grade_round(objects, round, again=True)) is None:
        raise Refused(say("The round's commit is not in the repository, so it cannot be graded."))
    if comparison.why_blocked and (whole := through(objects, round, last)):
        run_free(round.repository, whole.sittings, again=True)
    if blocked := why_blocked(objects, round, comparison, last):
        raise Blocked(blocked)
    concerns = concerns_of(round, comparison, together)
    unseen = [
        " ".join([str(concern.message), *(f"({id}: {title})" for id, title in concern.causes)])
        for token, concern in concerns.items()
        if token not in landing.acknowledged
    ]
    if unseen and EVERYTHING not in landing.acknowledged:
        raise NeedsAcknowledgement(
            say(
                "To keep round %(round)s, acknowledge each of these. %(concerns)s",
                round=round.key,
                concerns=" ".join(unseen),
            )
        )
    check_reason(round, "keep", landing.reason)
    return [Acknowledgement(rule=c.rule, text=str(c.message)) for c in concerns.values()]


def ticked_later(objects: Objects, rounds: list[Round], landing: Landing) -> list[Acknowledgement]:
    """The blocked edits that the reviewer agreed to release along with these rounds."""
    return [
        Acknowledgement(rule="later", text=str(includes_blocked(other.key)))
        for other in later_breaks(objects, rounds)
        if other.key in landing.acknowledged or EVERYTHING in landing.acknowledged
    ]
