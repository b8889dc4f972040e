"""What the commands that run a study share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

from skillreview.actions import studies as actions
from skillreview.commands import asking, script_options
from skillreview.commands.output import print_json, print_text
from skillreview.commands.round_output import as_line
from skillreview.formats.text import printable
from skillreview.messages import Refused, say
from skillreview.models import Study
from skillreview.reports import studies
from skillreview.reports.round_json import as_json
from skillreview.vcs.objects import Objects

Result = dict[str, Any]


def add_skill_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("repo", metavar="REPO")
    parser.add_argument("skill", type=printable, metavar="SKILL")
    script_options.add_arguments(parser)
    asking.add_arguments(parser)


def carry_out(
    objects: Objects,
    study: Study,
    options: Namespace,
    describe: Callable[[Result], list[str]],
    fault: Callable[[Result], str] = lambda result: "",
) -> int:
    """`fault` says what a finished study could not measure."""
    estimate = studies.estimate(objects, study)
    if options.estimate:
        return asking.print_estimate(estimate, options.json)
    parts = [piece.part for piece in studies.pieces(objects, study)]
    tasks = asking.carry_out(
        study.repository, estimate, lambda batch: actions.start(study, parts, batch).tasks.count()
    )
    study.refresh_from_db()
    if (result := study.result) is None:
        raise Refused(asking.first_failure(tasks) or say("It was interrupted."))
    rounds = [study.repository.rounds.get(key=key) for key in result.get("rounds", ())]
    error = fault(result)
    if options.json:
        shown = {"rounds": list(map(as_json, rounds))} if "rounds" in result else {}
        print_json(result | shown | ({"error": error} if error else {}))
    else:
        print_text(
            "\n".join(
                [*describe(result), *map(as_line, rounds), *[f"Error: {error}"] * bool(error)]
            )
        )
    return 1 if error else 0


def with_interval(share: float | None, interval: list[float] | None) -> str:
    return (
        f"{share:+.0%} ({interval[0]:+.0%} to {interval[1]:+.0%})"
        if share is not None and interval
        else ""
    )
