"""Which judge to call next, and what their votes advise."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from skillreview.formats.log_cells import Tally
from skillreview.messages import say
from skillreview.method.advice import Advice, by_darwins_rule

Rule = Literal["paired", "darwin"]
Choice = Literal["better", "worse", "tie"]

JUDGES = 3
MOST_JUDGES = 5


class Seat(NamedTuple):
    """One call: a judge, seeing the versions in one order."""

    judge: int
    new_first: bool


Ballots = Mapping[Seat, Choice]


def next_seat(rule: Rule, ballots: Ballots, least_judges: int = 0) -> Seat | None:
    """None once the panel is finished. `least_judges` calls on past an early stop."""
    orders = (False, True) if rule == "paired" else (False,)
    least_judges = max([least_judges, *(seat.judge for seat in ballots)])
    for judge in range(1, MOST_JUDGES + 1):
        for new_first in orders:
            if Seat(judge, new_first) not in ballots:
                return Seat(judge, new_first)
        if judge >= least_judges and _may_stop(rule, judge, _lead(ballots)):
            break
    return None


def _may_stop(rule: Rule, judges: int, lead: int) -> bool:
    if rule == "darwin":
        return judges == JUDGES and abs(lead) > 1
    # After two judges, one dissent already rules out the unanimous panel that "keep" needs.
    return lead < 0 or judges >= JUDGES or (judges == 2 and lead < 4)


def advise(rule: Rule, ballots: Ballots) -> Advice | None:
    """An unfinished panel gives no advice, but an added judge that failed takes none away."""
    while next_seat(rule, ballots) is not None:
        if not ballots:
            return None
        last = max(seat.judge for seat in ballots)
        ballots = {seat: choice for seat, choice in ballots.items() if seat.judge < last}
    counts = tally(ballots)
    if rule == "darwin" or counts.worse > counts.better:
        return by_darwins_rule(counts)
    if counts.better == len(ballots):
        reason = say("All %(judges)s judges chose it in both orders.", judges=len(ballots) // 2)
        return Advice("keep", reason)
    values = {"better": counts.better, "votes": len(ballots)}
    reason = say('%(better)s of %(votes)s votes chose it, and "keep" needs them all.', **values)
    if swayed := sum(is_order_dependent(judge, ballots) for judge in range(1, MOST_JUDGES + 1)):
        reason = say(
            '%(better)s of %(votes)s votes chose it, and "keep" needs them all. '
            "Judges who went by the order alone: %(swayed)s.",
            swayed=swayed,
            **values,
        )
    return Advice("unsure", reason)


def tally(ballots: Ballots) -> Tally:
    choices = list(ballots.values())
    return Tally(choices.count("better"), choices.count("worse"), choices.count("tie"))


def _lead(ballots: Ballots) -> int:
    counts = tally(ballots)
    return counts.better - counts.worse


def choice_of(winner: str, seat: Seat) -> Choice:
    """What a judge's "a", "b" or "tie" says about the new version."""
    if winner == "tie":
        return "tie"
    return "better" if (winner == "a") == seat.new_first else "worse"


def is_order_dependent(judge: int, ballots: Ballots) -> bool:
    """It picked the same position twice, and so each version once."""
    return {ballots.get(Seat(judge, order)) for order in (False, True)} == {"better", "worse"}


def call_range(rule: Rule, ballots: Ballots, least_judges: int = 0) -> tuple[int, int]:
    """The fewest and the most calls that finishing the panel can take."""
    seat = next_seat(rule, ballots, least_judges)
    if seat is None:
        return 0, 0
    ranges = [
        call_range(rule, {**ballots, seat: choice}, least_judges) for choice in ("better", "worse")
    ]
    return 1 + min(low for low, _ in ranges), 1 + max(high for _, high in ranges)
