from argparse import ArgumentParser, Namespace

from skillreview.actions import issues
from skillreview.commands import issue_output
from skillreview.commands.output import print_json, print_text
from skillreview.commands.setup import open_repository
from skillreview.formats.issues import SEVERITIES
from skillreview.formats.text import printable
from skillreview.jobs.land import land_pending
from skillreview.messages import BadInput, Message, say
from skillreview.reports import board
from skillreview.reports.lookup import find_skill


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("repo", metavar="REPO")
    parser.add_argument("skill", type=printable, metavar="SKILL")
    parser.add_argument("symptom", metavar="SYMPTOM", help="what went wrong")
    parser.add_argument("--expected", default="", metavar="TEXT", help="what should have happened")
    parser.add_argument("--severity", type=str.lower, choices=SEVERITIES, default="medium")
    parser.add_argument("--source", default="", metavar="TEXT", help="where it was seen")
    parser.add_argument(
        "--duplicate-of", type=printable, metavar="ID", help="count it as that issue recurring"
    )


def run(options: Namespace) -> int:
    repository = open_repository(options.repo)
    skill = find_skill(repository, options.skill)
    typed = {name: getattr(options, name) for name in ("symptom", "expected", "severity", "source")}
    if options.duplicate_of is None:
        issue = issues.log(skill, typed)
    elif original := skill.issues.filter(key=options.duplicate_of).first():
        issue = issues.see_again(original, typed)
    else:
        raise BadInput(
            say("%(skill)s has no issue %(id)s.", skill=skill.path, id=options.duplicate_of[:100])
        )
    issues.publish(repository)
    land_pending(repository)
    issue.refresh_from_db()
    repository.refresh_from_db()
    alike = [other.pk for other in board.similar(skill, issue.symptom, issue.pk)]
    (logged,), similar = (
        issue_output.as_json(repository, skill.issues.filter(id__in=ids))
        for ids in ([issue.pk], alike)
    )
    if not issue.pending:
        note = f"It is committed, in {issue.file}."
    elif issue.file in repository.uncommitted_issues or not repository.board_notice:
        note = f"It is on the board, and lands once you commit your changes to {issue.file}."
    else:
        note = str(Message(*repository.board_notice))
    if options.json:
        print_json(logged | {"committed": not issue.pending, "note": note, "similar": similar})
    else:
        lines = ["Similar issues:", *map(issue_output.as_line, similar)] if similar else []
        print_text("\n".join([issue_output.as_line(logged), note, *lines]))
    return 0
