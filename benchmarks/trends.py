"""The Trends page and the report's exports."""

import gzip
import random
import time
from pathlib import Path
from urllib.parse import quote

from benchmarks.serving import serving
from benchmarks.timing import SKILLREVIEW, report, seconds


def measure(repository: Path, home: Path) -> None:
    scratch = home.parent
    export = [*SKILLREVIEW, "report", str(repository), "--output"]
    seconds([*SKILLREVIEW, "rounds", str(repository), "--state", "stale"], home)
    report(
        "The first export after a sync",
        f"{seconds([*export, str(scratch / 'r.html')], home):.1f} s",
    )
    report(
        "`report --complete`",
        f"{seconds([*export, str(scratch / 'r.html'), '--complete'], home):.1f} s",
    )
    for format in ("html", "md", "json", "csv"):
        file = scratch / f"r.{format}"
        report(
            f"Export: {format}",
            f"{seconds([*export, str(file)], home):.1f} s, {file.stat().st_size / 1000:,.0f} KB",
        )
    with serving(str(repository), home, "for trends") as server:
        start = time.perf_counter()
        page = server.fetch("trends/").encode()
        report("Trends, the server's first", f"{1000 * (time.perf_counter() - start):.0f} ms")
        report(
            "Its size",
            f"{len(page) / 1000:.0f} KB; {len(gzip.compress(page)) / 1000:.0f} KB gzipped",
        )
        server.time("Trends, again", lambda: "trends/")

        def after_a_change() -> str:
            server.column("UPDATE skillreview_repository SET revision = revision + 1")
            return "trends/"

        server.time("Trends, after a change", after_a_change)
        paths = server.column("SELECT path FROM skillreview_skill WHERE is_present")
        server.time("Trends of a skill", lambda: f"trends/?skill={quote(random.choice(paths))}")
