"""Times skillreview on repositories that you name. It works on copies, and changes none of them.

python -m benchmarks REPO [REPO...] [--agnix PROGRAM] [--skillsaw PROGRAM] [--only PART...]
"""

import argparse
import platform
import shutil
from collections.abc import Callable
from os import cpu_count
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import board, evals, health, judging, scanning, serving, sweep, trends
from benchmarks.timing import report_yardstick

# In this order, they share one data folder, and so one first sync.
PARTS: dict[str, Callable[[Path, Path], None]] = {
    "server": serving.measure,
    "health": health.measure,
    "trends": trends.measure,
    "sweep": sweep.measure,
    "board": board.measure,
    "evals": evals.measure,
}
NAMES = ["scan", *PARTS, "judges"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("repositories", nargs="+", type=Path, metavar="REPO")
    parser.add_argument("--agnix", metavar="PROGRAM", help="a peer to time beside scan")
    parser.add_argument("--skillsaw", metavar="PROGRAM", help="another; slow past 1,000 skills")
    parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES)
    options = parser.parse_args()
    peers = {name: program for name in ("agnix", "skillsaw") if (program := getattr(options, name))}
    print(f"{platform.machine()}, {cpu_count()} cores, Python {platform.python_version()}")
    for source in options.repositories:
        with TemporaryDirectory() as folder:
            repository = Path(shutil.copytree(source, Path(folder, "repository"), symlinks=True))
            print(f"\n## {source.name}\n\n| Measure | Result |\n|---|---|")
            if "scan" in options.only:
                scanning.measure(repository, Path(folder), peers)
            for name in filter(options.only.__contains__, PARTS):
                report_yardstick()
                PARTS[name](repository, Path(folder, "home"))
            if "judges" in options.only:  # it prices the real rounds, and not those added above
                untouched = shutil.copytree(source, Path(folder, "untouched"), symlinks=True)
                judging.measure(Path(untouched), Path(folder))


main()
