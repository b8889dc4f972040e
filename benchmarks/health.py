"""`audit`, and the Health page."""

import json
import os
import subprocess
import time
from pathlib import Path

from benchmarks.serving import serving
from benchmarks.timing import SKILLREVIEW, environment, report


def measure(repository: Path, home: Path) -> None:
    start = time.perf_counter()
    command = [*SKILLREVIEW, "audit", str(repository), "--json"]
    with subprocess.Popen(
        command, env=environment(home.with_name("empty-home")), stdout=subprocess.PIPE
    ) as process:
        assert process.stdout is not None
        found = json.loads(process.stdout.read())
        peak = os.wait4(process.pid, 0)[2].ru_maxrss / 1024
    report(
        "`audit`, with an empty data folder",
        f"{time.perf_counter() - start:.1f} s, {peak:.0f} MB, {len(found['overlaps']):,} pairs",
    )
    with serving(str(repository), home, "for health") as server:
        server.wait_for("SELECT 1 FROM skillreview_repository WHERE synced_at IS NOT NULL", 0.1)
        server.wait_until_idle()
        server.fetch("health/")
        server.wait_for("SELECT 1 FROM skillreview_libraryaudit", 0.1)
        server.time("Health", lambda: "health/")
