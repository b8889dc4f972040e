"""What `keep` and `revert` share."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from skillreview.actions.rounds import NeedsReason, decide
from skillreview.commands.round_output import print_round
from skillreview.commands.setup import open_repository
from skillreview.formats.record import Verdict
from skillreview.formats.text import printable
from skillreview.jobs.land import land_pending
from skillreview.messages import Message, Refused, say
from skillreview.reports.lookup import find_round, later_rounds


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("repo", type=Path, metavar="REPO")
    parser.add_argument("round", metavar="ROUND", help="its id, or its commit's hash")
    parser.add_argument(
        "--reason",
        default="",
        type=printable,
        metavar="TEXT",
        help="goes into the changelog and the record",
    )
    parser.set_defaults(step="patch", with_later=False)


def run(options: Namespace, verdict: Verdict) -> int:
    repository = open_repository(options.repo)
    round = find_round(repository, options.round)
    keys = [each.key for each in (round, *(later_rounds(round) if options.with_later else ()))]
    try:
        landing = decide(
            repository,
            keys,
            verdict,
            seen_at=options.started_at,
            reason=options.reason,
            step=options.step,
        )
    except NeedsReason as refusal:
        raise Refused(say("%(cause)s Pass it with --reason.", cause=str(refusal))) from None
    if landing:
        land_pending(repository)
        landing.refresh_from_db()
        if landing.refusal:
            raise Refused(Message(*landing.refusal))
    round = find_round(repository, round.key)
    if landing is None:
        sentence = f"It was {round.state} already. Nothing was written."
    else:
        repository.refresh_from_db()
        sentence = (
            f"{round.state.capitalize()}. {round.branch} is now at "
            f"{repository.branches[round.branch][:8]}."
        )
    print_round(round, sentence, options.json)
    return 0
