from argparse import ArgumentParser


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--allow-scripts",
        action="store_true",
        help="run the repository's scripts, in a sandbox; this is remembered",
    )
    parser.add_argument(
        "--allow-unsandboxed-scripts",
        action="store_true",
        help="the same, and with your own rights where there is no sandbox",
    )
