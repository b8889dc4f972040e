from argparse import ArgumentParser, Namespace

from skillreview.commands import issue_output
from skillreview.commands.output import print_json, print_text, top_of
from skillreview.commands.score_output import describe_problem, problems_as_json
from skillreview.commands.setup import open_repository
from skillreview.formats import issues
from skillreview.models import Stage
from skillreview.reports import board


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("repo", metavar="REPO")
    parser.add_argument(
        "--status", metavar="S", help="list only these; also takes has-eval and in-review"
    )


def run(options: Namespace) -> int:
    repository = open_repository(options.repo)
    listed = issue_output.as_json(repository, board.ranked(board.Filters().issues(repository)))
    if options.status:
        wanted = issues.status({"status": options.status})
        key = "stage" if wanted in (Stage.HAS_EVAL, Stage.IN_REVIEW) else "status"
        listed = [issue for issue in listed if issue[key] == wanted]
    problems = [
        stored.problem
        for stored in repository.problems.filter(scope__startswith="issues:", is_excluded=False)
    ]
    if options.json:
        print_json({"issues": listed, "problems": problems_as_json(problems)})
    else:
        summary = (
            f"Issues: {len(listed)}, most urgent first."
            if listed or options.status
            else "No issues. `skillreview issue` logs one."
        )
        shown, rest = top_of(listed)
        strays = set(repository.issues.filter(skill=None).values_list("file", "key"))
        lines = [
            issue_output.as_line(each)
            + " [not in the library]" * ((each["file"], each["id"]) in strays)
            for each in shown
        ]
        lines += [*rest, summary]
        print_text("\n".join([*lines, *map(describe_problem, problems)]))
    return 0
