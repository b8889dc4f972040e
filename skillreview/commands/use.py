from argparse import ArgumentParser, Namespace

from skillreview.actions import issues, upkeep
from skillreview.commands.output import print_json, print_text
from skillreview.commands.setup import open_repository
from skillreview.formats.text import printable
from skillreview.jobs.land import land_pending
from skillreview.messages import BadInput, say
from skillreview.models import Use
from skillreview.reports import uses
from skillreview.reports.lookup import find_skill


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("repo", metavar="REPO")
    add(
        "skill",
        nargs="?",
        type=printable,
        metavar="SKILL",
        help="leave it out if none covered the task",
    )
    add("--task", required=True, metavar="TEXT")
    add("--outcome", default="", choices=[Use.Outcome.SUCCESS.value, Use.Outcome.FAILURE.value])
    add("--context", default="", metavar="TEXT", help="such as the agent, the model or the project")
    add("--note", default="", metavar="TEXT", help="what happened")
    add("--version", default="", help="the default is the skill's version now")
    add("--issue", action="store_true", help="also log a failure as an issue")


def run(options: Namespace) -> int:
    if options.issue and (not options.skill or options.outcome != Use.Outcome.FAILURE):
        raise BadInput(say("Only a failed use of a skill can become an issue."))
    repository = open_repository(options.repo)
    skill = find_skill(repository, options.skill) if options.skill else None
    typed = {name: getattr(options, name) for name in ("task", "context", "note", "version")}
    use = upkeep.log_use(repository, skill, options.outcome, typed)
    if options.issue:
        upkeep.as_issue(use)
        issues.publish(repository)
        land_pending(repository)
    if options.json:
        print_json(uses.as_json(use))
    else:
        print_text(
            f"Logged use {use.pk}: {use.outcome}."
            + f" It is issue {use.issue_key}." * options.issue
        )
    return 0
