from argparse import ArgumentParser, Namespace
from pathlib import Path

from skillreview.commands.output import print_json, print_text
from skillreview.jobs import backups
from skillreview.messages import BadInput, say


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="a new file, such as backup.jsonl.gz"
    )


def run(options: Namespace) -> int:
    try:
        rows = backups.write(options.file)
    except OSError as error:
        raise BadInput(
            say(
                "%(file)s could not be written: %(cause)s.",
                file=str(options.file),
                cause=error.strerror or "",
            )
        ) from None
    if options.json:
        print_json({"rows": rows})
    else:
        print_text(f"Rows saved: {rows:,}. It holds prompts and secrets, so keep it private.")
    return 0
