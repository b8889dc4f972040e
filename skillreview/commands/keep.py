from argparse import ArgumentParser, Namespace
from typing import get_args

from skillreview.commands import deciding
from skillreview.formats.meta import MATURITIES
from skillreview.formats.versions import Step


def add_arguments(parser: ArgumentParser) -> None:
    deciding.add_arguments(parser)
    parser.add_argument("--step", choices=get_args(Step), default="patch", help="the version step")
    parser.add_argument(
        "--acknowledge", action="store_true", help="accept all that needs acknowledging"
    )
    parser.add_argument(
        "--lesson", metavar="TEXT", help="a line for LEARNINGS.md, in place of a run's own"
    )
    parser.add_argument("--maturity", choices=MATURITIES, help="set the skill's maturity as well")


def run(options: Namespace) -> int:
    return deciding.run(options, "keep")
