from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from skillreview.commands.round_output import print_round
from skillreview.commands.setup import open_repository
from skillreview.formats import log_cells
from skillreview.formats.text import printable
from skillreview.jobs.submit import submit
from skillreview.messages import BadInput, say
from skillreview.reports.lookup import find_skill


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("repo", metavar="REPO")
    parser.add_argument(
        "skill", type=printable, metavar="SKILL", help="its path in the repository, or its name"
    )
    parser.add_argument(
        "--from",
        dest="source",
        type=Path,
        required=True,
        metavar="FILE_OR_DIR",
        help="a new SKILL.md, or a folder that replaces the skill's",
    )
    parser.add_argument(
        "--problem", default="", type=printable, metavar="TEXT", help="what this is meant to fix"
    )
    parser.add_argument(
        "--dimension",
        type=_dimensions,
        default=[],
        metavar="D",
        help="1 to 9, or one of: " + ", ".join(log_cells.DIMENSION_WORDS),
    )
    parser.add_argument(
        "--target-eval",
        default="",
        type=printable,
        metavar="ID",
        help="the case that it should fix",
    )
    parser.add_argument(
        "--issue", default="", type=printable, metavar="ID", help="the issue that it should fix"
    )


def _dimensions(text: str) -> list[log_cells.Dimension]:
    if found := log_cells.dimensions(text):
        return found
    raise ArgumentTypeError(
        f"{text} is not 1 to 9, or one of {', '.join(log_cells.DIMENSION_WORDS)}"
    )


def run(options: Namespace) -> int:
    repository = open_repository(options.repo)
    skill = find_skill(repository, options.skill)
    if options.issue and not skill.issues.filter(key=options.issue).exists():
        raise BadInput(
            say("%(skill)s has no issue %(id)s.", skill=skill.path, id=options.issue[:100])
        )
    hypothesis = {
        name: getattr(options, name).strip() for name in ("problem", "target_eval", "issue")
    }
    round = submit(skill, options.source.expanduser(), hypothesis, options.dimension)
    print_round(
        round,
        "It awaits review. Nothing is on your branch until you keep or revert it.",
        options.json,
    )
    return 0
