from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from skillreview.commands.round_output import print_round
from skillreview.commands.setup import open_repository
from skillreview.formats import log_cells
from skillreview.formats.text import printable
from skillreview.jobs.submit import submit
from skillreview.messages import BadInput, say
from skillreview.method.rubric import NAMES
from skillreview.models import Round
from skillreview.reports import review
from skillreview.reports.lookup import find_skill


def add_arguments(parser: ArgumentParser) -> None:
    scored = ", ".join(f"{number} for {name}" for number, name in NAMES.items())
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
        "--change",
        dest="proposed_change",
        default="",
        type=printable,
        metavar="TEXT",
        help='what it does: its title and changelog line, which is otherwise "Fix: PROBLEM"',
    )
    parser.add_argument(
        "--dimension",
        type=_dimensions,
        default=[],
        metavar="D",
        help=f"{scored}; or a label that has no score: {', '.join(log_cells.DIMENSION_WORDS)}",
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
    fields = ("problem", "proposed_change", "target_eval", "issue")
    hypothesis = {name: getattr(options, name).strip() for name in fields}
    known = set(skill.rounds.values_list("id", flat=True))
    round = submit(skill, options.source.expanduser(), hypothesis, options.dimension)
    state = "This edit was waiting already." if round.pk in known else "It awaits review."
    sentence = f"{state} Nothing is on your branch until you keep or revert it."
    print_round(round, sentence + ("" if options.json else _moved_scores(round)), options.json)
    return 0


def _moved_scores(round: Round) -> str:
    with round.repository.mirror.objects() as objects:
        versions = review.versions(objects, round)
        rows = review.score_changes(versions).rows if versions else []
    moved = [f"{NAMES[row.dimension]} {row.before} to {row.after}" for row in rows if row.delta]
    return f"\nStatic scores: {', '.join(moved)}." if moved else ""
