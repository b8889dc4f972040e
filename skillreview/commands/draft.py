from argparse import ArgumentParser, Namespace
from pathlib import Path

from skillreview import limits
from skillreview.actions import studies
from skillreview.commands import asking, studying
from skillreview.commands.setup import open_repository
from skillreview.formats.text import as_text, decode, printable
from skillreview.library.disk import read_file
from skillreview.messages import BadInput, Unreadable, cannot_read, say


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("repo", metavar="REPO")
    add("name", type=printable, metavar="NAME", help="of the new skill")
    add(
        "--use",
        type=int,
        action="append",
        default=[],
        metavar="ID",
        help="an uncovered task; may be repeated",
    )
    add("--trace", type=Path, metavar="FILE", help="the record of an agent doing such a task")
    add(
        "--in",
        dest="parent",
        default="",
        type=printable,
        metavar="FOLDER",
        help="the default is where most skills are",
    )
    asking.add_arguments(parser)


def run(options: Namespace) -> int:
    repository = open_repository(options.repo)
    uses = [use for id in set(options.use) for use in repository.uses.filter(pk=id, skill=None)]
    if unknown := set(options.use) - {use.pk for use in uses}:
        raise BadInput(
            say(
                "There is no uncovered task %(id)s. `skillreview uses` lists them.", id=min(unknown)
            )
        )
    try:
        trace = (
            as_text(decode(read_file(options.trace, limits.TEXT_BYTES))) if options.trace else ""
        )
    except Unreadable as error:
        raise BadInput(cannot_read(str(options.trace), error.message)) from None
    with repository.mirror.objects() as objects:
        study = studies.new_skill(objects, repository, options.name, options.parent, uses, trace)
        return studying.carry_out(
            objects, study, options, lambda result: ["The draft awaits review."]
        )
