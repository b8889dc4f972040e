from argparse import ArgumentParser, Namespace

from skillreview.actions.repositories import choose_branch, open_branch
from skillreview.commands.output import print_json, print_text
from skillreview.commands.round_output import as_line
from skillreview.commands.score_output import few_problems, problems_as_json
from skillreview.commands.setup import open_repository
from skillreview.jobs.sync import sync
from skillreview.models import Round, State
from skillreview.reports.lookup import rounds_of_branch
from skillreview.reports.round_json import as_json


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("repo", metavar="REPO")
    parser.add_argument("--branch", metavar="B", help="open this branch against its merge base")
    parser.add_argument("--choose", metavar="B", help="review this branch from now on")
    parser.add_argument("--state", choices=State.values, help="list only these")


def run(options: Namespace) -> int:
    repository = open_repository(options.repo, options.branch)
    if options.choose:
        choose_branch(repository, options.choose)
        sync(repository)
    rounds = Round.objects.visible_in(repository).select_related("skill").in_order()
    if options.branch:
        open_branch(repository, options.branch)
        sync(repository)
        rounds = rounds.filter(
            pk__in=[round.pk for round in rounds_of_branch(repository, options.branch)]
        )
    if options.state:
        rounds = rounds.filter(state=options.state)
    problems = [stored.problem for stored in repository.problems.filter(is_excluded=False)]
    if options.json:
        listed = problems_as_json(problems)
        print_json({"rounds": [as_json(round) for round in rounds], "problems": listed})
        return 0
    branch = options.branch or repository.indexed_branch
    waiting = sum(round.state == State.REVIEW for round in rounds)
    summary = f"Rounds on {branch}: {len(rounds)}. Awaiting review: {waiting}."
    if options.state:
        summary = f"Rounds on {branch} whose state is {options.state}: {len(rounds)}."
    elif 0 < waiting < len(rounds):
        summary += " `--state review` lists only those."
    lines = [*few_problems(problems), *map(as_line, rounds), summary]
    if options.branch and not rounds:
        lines.append("Only edits to existing skills are rounds: adding or deleting a skill is not.")
    print_text("\n".join(lines))
    return 0
