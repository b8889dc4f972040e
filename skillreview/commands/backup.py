from argparse import ArgumentParser, Namespace
from pathlib import Path

from skillreview.commands.output import print_json, print_text, writing
from skillreview.jobs import backups


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="a new file, such as backup.jsonl.gz"
    )


def run(options: Namespace) -> int:
    with writing(options.file):
        rows = backups.write(options.file)
    if options.json:
        print_json({"rows": rows})
    else:
        print_text(f"Rows saved: {rows:,}. It holds prompts and secrets, so keep it private.")
    return 0
