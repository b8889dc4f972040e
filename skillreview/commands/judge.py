from argparse import ArgumentParser, Namespace

from skillreview.actions.asking import can_be_judged, judge
from skillreview.commands import asking
from skillreview.commands.output import print_json, print_text
from skillreview.commands.round_output import as_line
from skillreview.commands.setup import open_repository
from skillreview.messages import Message, Refused, say
from skillreview.method.panel import MOST_JUDGES
from skillreview.models import ModelSettings, Round
from skillreview.reports import estimates
from skillreview.reports.lookup import find_round
from skillreview.reports.matchups import matchup
from skillreview.reports.round_json import as_json


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("repo", metavar="REPO")
    parser.add_argument("round", metavar="ROUND", help="its id, or its commit's hash")
    parser.add_argument(
        "--judges",
        type=int,
        choices=range(1, MOST_JUDGES + 1),
        default=0,
        help="call at least this many, past any early stop",
    )
    parser.add_argument(
        "--model",
        default="",
        help="for the judges that are called now; with --judges, for the last",
    )
    asking.add_arguments(parser)


def run(options: Namespace) -> int:
    repository, settings = open_repository(options.repo), ModelSettings.load()
    round = find_round(repository, options.round)
    error: Message | None = None
    warnings = []
    if can_be_judged(round):
        with repository.mirror.objects() as objects:
            versions = matchup(objects, round, settings.rule)
        warnings = [
            f"{found.file}:{found.line} addresses the judge: {found.text}"
            for found in versions.steering
        ]
        estimate = estimates.for_judging(settings, [versions], options.judges, options.model)
        if options.model and not estimate.most_calls:
            raise Refused(say("The panel is finished. Add a judge on that model with --judges."))
        if options.estimate:
            return asking.print_estimate(estimate, options.json)
        tasks = asking.carry_out(
            repository,
            estimate,
            lambda batch: judge(
                repository,
                [round],
                least_judges=options.judges,
                model=options.model,
                command_batch=batch,
            ),
        )
        error = asking.first_failure(tasks)
        round = find_round(repository, round.key)
    elif not (round.panel and round.advice) or options.judges or options.model or options.estimate:
        raise Refused(
            say("This round cannot be judged: it is %(state)s, or has no diff.", state=round.state)
        )
    if options.json:
        print_json(
            as_json(round) | {"warnings": warnings} | ({"error": str(error)} if error else {})
        )
    else:
        notes = [
            *(f"Warning: {warning}" for warning in warnings),
            *([f"Error: {error}"] if error else []),
        ]
        print_text("\n".join([as_line(round), *_describe(round), *notes]))
    return 1 if error else 0


def _describe(round: Round) -> list[str]:
    if round.panel is None:
        return []
    lines = [
        f"  Judge {vote.judge} ({vote.model}), new as {vote.new_is}: {vote.choice}, "
        f"{vote.margin}. {vote.explanation}"
        for vote in round.panel.votes
    ]
    advice = round.full_advice
    return [
        *lines,
        f"Advice: {advice.verdict}. {' '.join(map(str, advice.reasons))}"
        if advice
        else "No advice: the panel is unfinished.",
    ]
