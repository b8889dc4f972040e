from argparse import ArgumentParser, Namespace

from skillreview.commands.output import print_json, print_text
from skillreview.commands.setup import open_repository


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("repo", metavar="REPO", help="a folder, or a URL that git can reach")


def run(options: Namespace) -> int:
    repository = open_repository(options.repo)
    if options.json:
        print_json({"repository": repository.slug, "branch": repository.indexed_branch})
    else:
        print_text(
            f"Added, on {repository.indexed_branch}. Commands now know it as {repository.slug}."
        )
    return 0
