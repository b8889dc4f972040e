from argparse import ArgumentParser, Namespace

from skillreview.actions import people
from skillreview.commands.output import print_json, print_text
from skillreview.commands.setup import open_repository
from skillreview.models.people import Scope


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("repo", metavar="REPO")
    parser.add_argument("name", metavar="NAME", help="of the agent")
    parser.add_argument(
        "--scope",
        action="append",
        choices=Scope.values,
        help="may be repeated; the default is read",
    )


def run(options: Namespace) -> int:
    repository = open_repository(options.repo)
    token = people.make_token(repository, options.name, options.scope or [Scope.READ.value])
    if options.json:
        print_json({"token": token, "repository": repository.slug})
    else:
        print_text(token)
    return 0
