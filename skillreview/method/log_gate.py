"""The gate on a results log, where the latest row of each skill and eval counts."""

from collections.abc import Callable
from typing import NamedTuple

from skillreview.formats.log_cells import Risk, is_dry_run
from skillreview.formats.results_log import Kind, Log, Row
from skillreview.messages import Unreadable, say
from skillreview.method.gate import DryRuns, is_at_least


class LogVerdict(NamedTuple):
    latest: list[Row]
    failing: list[Row]
    dry_runs: list[Row]  # passes that block, for being simulated
    evidence: DryRuns


def judge(
    log: Log, least: Risk, allow_dry_runs: bool, stated_risk: Callable[[Row], Risk | None]
) -> LogVerdict:
    """A row that cannot be read may be the failure, so it leaves the gate without a verdict."""
    if log.faults:
        raise log.faults[0]
    if not log.rows:
        raise Unreadable(say("It has no results, so nothing can pass."))
    if log.rows[0].kind is not Kind.EVAL:
        raise Unreadable(say("It is an optimiser's log of rounds, and not a log of eval results."))
    latest = list({(row.skill, row.case): row for row in log.rows}.values())
    dry_modes = {mode for mode in {row.mode for row in latest} if is_dry_run(mode)}
    blocking = [
        row
        for row in latest
        if row.case_type == "regression"
        and (row.status != "pass" or (row.mode in dry_modes and not allow_dry_runs))
        and is_at_least(row.risk or stated_risk(row), least)
    ]
    return LogVerdict(
        latest,
        [row for row in blocking if row.status != "pass"],
        [row for row in blocking if row.status == "pass"],
        DryRuns(sum(row.mode in dry_modes for row in latest), len(latest)),
    )
