"""`scan` beside its peers: the median of runs that take turns, so that all meet the same load."""

from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks.timing import SKILLREVIEW, edit_a_skill, git, report, seconds

RUNS = 3


def measure(repository: Path, scratch: Path, peers: dict[str, str]) -> None:
    times = defaultdict(list)
    scan = [*SKILLREVIEW, "scan", str(repository), "--json"]
    for run in range(RUNS):
        home = scratch / f"scan-{run}"
        times["first"].append(seconds(scan, home))
        edit_a_skill(repository, run)
        times["again"].append(seconds(scan, home))
        for name, program in peers.items():
            # A linter exits 1 when it has findings.
            times[name].append(seconds([program, str(repository)], home, check=False))
    git(repository, "restore", ".")
    for name in peers:
        report(name, f"{median(times[name]):.2f} s")
    for key, label in (("first", "`scan`, first time"), ("again", "`scan` after one edit")):
        ours = median(times[key])
        ratios = (f", {ours / median(times[name]):.2f}× {name}" for name in peers)
        report(label, f"{ours:.2f} s{''.join(ratios)}")
