from argparse import ArgumentParser, Namespace

from skillreview.commands import deciding


def add_arguments(parser: ArgumentParser) -> None:
    deciding.add_arguments(parser)
    parser.add_argument(
        "--with-later", action="store_true", help="also revert the skill's later rounds"
    )


def run(options: Namespace) -> int:
    return deciding.run(options, "revert")
