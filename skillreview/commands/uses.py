from argparse import ArgumentParser, Namespace

from skillreview.commands.output import print_json, print_text
from skillreview.commands.setup import open_repository
from skillreview.formats.text import printable
from skillreview.reports import uses
from skillreview.reports.lookup import find_skill

MOST_LISTED = 100


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("repo", metavar="REPO")
    parser.add_argument("skill", nargs="?", type=printable, metavar="SKILL")


def run(options: Namespace) -> int:
    repository = open_repository(options.repo)
    logged = (find_skill(repository, options.skill) if options.skill else repository).uses.all()
    coverage, versions = uses.coverage(logged), uses.by_version(logged)
    uncovered = uses.uncovered(logged)[:MOST_LISTED]
    if options.json:
        keys = {
            "skill": "skill__path",
            "version": "version",
            "uses": "uses",
            "succeeded": "succeeded",
        }
        print_json(
            coverage._asdict()
            | {
                "quality": coverage.quality,
                "overall": coverage.overall,
                "versions": [{key: row[name] for key, name in keys.items()} for row in versions],
                "uncovered": list(map(uses.as_json, uncovered)),
            }
        )
        return 0
    lines = [
        f"{r['skill__path']} {r['version']}: {r['succeeded']} of {r['uses']} succeeded"
        for r in versions
    ]
    lines += [f"Uncovered task {use.pk}: {' '.join(use.task.split())[:100]}" for use in uncovered]
    lines.append(
        f"Succeeded: {coverage.succeeded} of {coverage.covered} covered tasks, and "
        f"{coverage.succeeded} of {coverage.tasks} in all."
        if coverage.tasks
        else "No use has been logged. Log one with `skillreview use`."
    )
    print_text("\n".join(lines))
    return 0
