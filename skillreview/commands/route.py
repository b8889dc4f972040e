from argparse import ArgumentParser, Namespace

from skillreview.commands import asking, studying
from skillreview.commands.setup import open_repository
from skillreview.commands.studying import Result
from skillreview.formats.text import printable
from skillreview.models import Study
from skillreview.reports import studies
from skillreview.reports.lookup import find_round, find_skill


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("repo", metavar="REPO")
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument("skill", nargs="?", type=printable, metavar="SKILL", help="only its prompts")
    scope.add_argument("--round", metavar="ROUND", help="what its new description wins and steals")
    asking.add_arguments(parser)


def run(options: Namespace) -> int:
    repository = open_repository(options.repo)
    round = find_round(repository, options.round) if options.round else None
    skill = (
        round.skill if round else find_skill(repository, options.skill) if options.skill else None
    )
    with repository.mirror.objects() as objects:
        study = studies.prepared(objects, repository, Study.Kind.ROUTING, skill, round)
        return studying.carry_out(objects, study, options, _describe, _fault)


def _fault(result: Result) -> str:
    count = sum(None in (row["taken_by"], row.get("before", "")) for row in result["prompts"])
    return f"Prompts with no answer: {count}. Run it again to fill them." * bool(count)


def _describe(result: Result) -> list[str]:
    lines = []
    for row in result["prompts"]:
        taken = "no answer" if row["taken_by"] is None else row["taken_by"] or "no skill"
        meant = f"{'for' if row['should_trigger'] else 'not for'} {row['skill']}"
        prompt = " ".join(row["prompt"].split())[:80]
        lines.append(f"{row.get('change') or row['result']:<9}{prompt}  ({meant}; went to {taken})")
    return [*lines, f"Descriptions listed: {result['listed']} of {result['of']}."]
