from argparse import ArgumentParser, Namespace
from pathlib import Path

from skillreview.commands.output import print_json, print_text
from skillreview.jobs import backups


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")


def run(options: Namespace) -> int:
    rows = backups.restore(options.file)
    if options.json:
        print_json({"rows": rows})
    else:
        print_text(f"Rows restored: {rows:,}. Everyone must sign in again.")
    return 0
