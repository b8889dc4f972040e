"""What the evidence on a round recommends. Scores never count: they only choose what to fix."""

from typing import Literal, NamedTuple

from skillreview.formats.log_cells import Tally
from skillreview.messages import Message, say
lazy from skillreview.formats.record import Measure


class Advice(NamedTuple):
    verdict: Literal["keep", "revert", "unsure"]
    reason: Message
    adjustments: tuple[Message, ...] = ()  # what the evals made of it

    @property
    def reasons(self) -> tuple[Message, ...]:
        return self.reason, *self.adjustments


def from_imported(tally: Tally | None, is_dry_run: bool) -> Advice | None:
    return None if tally is None or is_dry_run else by_darwins_rule(tally)


def by_darwins_rule(tally: Tally) -> Advice:
    """Keep, unless "worse" leads."""
    counts = {"better": tally.better, "worse": tally.worse}
    if tally.worse > tally.better:
        return Advice("revert", say('"Worse" leads, %(worse)s to %(better)s.', **counts))
    if tally.worse == tally.better:
        return Advice("keep", say('The votes are level, and the rule keeps unless "worse" leads.'))
    return Advice("keep", say('"Better" leads, %(better)s to %(worse)s.', **counts))


def with_measure(judges: Advice | None, measure: Measure | None) -> Advice | None:
    """A goal's number that got worse outranks the judges. Without criteria, it alone advises."""
    if measure is None:
        return judges
    if measure.after is None:
        return Advice("revert", say("The goal's command gave a number before, and gives none now."))
    gain = (measure.after - measure.before) * (1 if measure.at_most is None else -1)
    numbers = {"before": f"{measure.before:g}", "after": f"{measure.after:g}"}
    if gain < 0 or (gain == 0 and measure.decides and judges is None):
        return Advice(
            "revert", say("The goal's number did not improve: %(before)s to %(after)s.", **numbers)
        )
    if measure.decides and judges is None:
        return Advice(
            "keep", say("The goal's number improved, from %(before)s to %(after)s.", **numbers)
        )
    return judges
