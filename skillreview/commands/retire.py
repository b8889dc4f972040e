from argparse import ArgumentParser, Namespace

from skillreview.actions.upkeep import retire
from skillreview.commands.output import print_json, print_text
from skillreview.commands.round_output import as_line
from skillreview.commands.setup import land_now, open_repository
from skillreview.formats.text import printable
from skillreview.reports.health import loose_ends
from skillreview.reports.lookup import find_skill
from skillreview.reports.round_json import as_json


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("repo", metavar="REPO")
    parser.add_argument("skill", type=printable, metavar="SKILL")
    parser.add_argument("--into", type=printable, metavar="SKILL", help="merge it into this one")
    parser.add_argument("--reason", default="", metavar="TEXT")


def run(options: Namespace) -> int:
    repository = open_repository(options.repo)
    into = find_skill(repository, options.into) if options.into else None
    skill = find_skill(repository, options.skill)
    land_now(landing := retire(skill, into, options.reason))
    rounds = [repository.rounds.get(key=key) for key in landing.details["rounds"]]
    if options.json:
        print_json({"rounds": list(map(as_json, rounds)), "evidence": rounds[-1].problem})
    else:
        closing = "Nothing is on your branch until you decide."
        if any(left := loose_ends(skill)):
            closing += (
                f" It would leave behind waiting rounds: {left.waiting};"
                f" unfinished issues: {left.open_issues}."
            )
        print_text("\n".join([*map(as_line, rounds), rounds[-1].problem, closing]))
    return 0
