"""Times skillreview on repositories that you name. It works on copies, and changes none of them.

python -m benchmarks REPO [REPO...] [--agnix PROGRAM] [--skillsaw PROGRAM] [--only PART]
"""

import argparse
import platform
import shutil
from os import cpu_count
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import board, evals, health, judging, scanning, serving, trends


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("repositories", nargs="+", type=Path, metavar="REPO")
    parser.add_argument("--agnix", metavar="PROGRAM", help="a peer to time beside scan")
    parser.add_argument("--skillsaw", metavar="PROGRAM", help="another; slow past 1,000 skills")
    parser.add_argument(
        "--only", choices=["scan", "server", "judges", "evals", "board", "trends", "health"]
    )
    options = parser.parse_args()
    peers = {name: program for name in ("agnix", "skillsaw") if (program := getattr(options, name))}
    print(f"{platform.machine()}, {cpu_count()} cores, Python {platform.python_version()}")
    for source in options.repositories:
        with TemporaryDirectory() as folder:
            repository = Path(shutil.copytree(source, Path(folder, "repository"), symlinks=True))
            print(f"\n## {source.name}\n\n| Measure | Result |\n|---|---|")
            if options.only in (None, "scan"):
                scanning.measure(repository, Path(folder), peers)
            if options.only in (None, "server"):
                serving.measure(repository, Path(folder, "home"))
            if options.only == "judges":
                judging.measure(repository, Path(folder))
            if options.only == "board":
                board.measure(repository, Path(folder, "board-home"))
            if options.only == "trends":
                trends.measure(repository, Path(folder))
            if options.only == "health":
                health.measure(repository, Path(folder, "health-home"))
            if options.only == "evals":
                evals.measure(repository, Path(folder))


main()
