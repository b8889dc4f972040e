"""What the evidence on a round recommends. Scores never count: they only choose what to fix."""

from typing import Literal, NamedTuple

from skillreview.formats.log_cells import Tally
from skillreview.messages import Message, say


class Advice(NamedTuple):
    verdict: Literal["keep", "revert"]
    reason: Message


def from_imported(tally: Tally | None, is_dry_run: bool) -> Advice | None:
    """darwin-skill's rule, by which its tallies were made: keep unless "worse" leads."""
    if tally is None or is_dry_run:
        return None
    counts = {"better": tally.better, "worse": tally.worse}
    if tally.worse > tally.better:
        return Advice("revert", say('"Worse" leads, %(worse)s to %(better)s.', **counts))
    if tally.worse == tally.better:
        return Advice("keep", say('The votes are level, and the rule keeps unless "worse" leads.'))
    return Advice("keep", say('"Better" leads, %(better)s to %(worse)s.', **counts))
