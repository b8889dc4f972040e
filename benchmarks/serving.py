"""The real server over loopback HTTP: start, sync, pages and decisions. Linux only, for memory."""

import gzip
import json
import random
import re
import sqlite3
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from statistics import median, quantiles
from typing import Any
from urllib.parse import urlencode, urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from benchmarks.timing import SKILLREVIEW, edit_a_skill, environment, git, report, seconds

REQUESTS = 100
DECISIONS = 5


class Server:
    def __init__(self, home: Path, process: subprocess.Popen[bytes]) -> None:
        assert process.stdout
        self.home, self.process = home, process
        self.browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
        with self.browser.open(json.loads(process.stdout.readline())["link"]) as page:
            self.root: str = page.url

    def fetch(self, path: str, form: Mapping[str, object] | None = None) -> str:
        data = urlencode(form, doseq=True).encode() if form else None
        with self.browser.open(urljoin(self.root, path), data) as page:
            return str(page.read().decode())

    def time(
        self,
        label: str,
        path: Callable[[], str],
        form: Mapping[str, object] | None = None,
        requests: int = REQUESTS,
    ) -> None:
        times = []
        for _ in range(requests):
            chosen, start = path(), time.perf_counter()
            self.fetch(chosen, form)
            times.append(1000 * (time.perf_counter() - start))
        report(
            label,
            f"median {median(times):.0f} ms, 95th percentile "
            f"{quantiles(times, n=20, method='inclusive')[-1]:.0f} ms",
        )

    def column(self, query: str) -> list[Any]:
        with closing(sqlite3.connect(self.home / "skillreview.sqlite3")) as database, database:
            return [row[0] for row in database.execute(query)]

    def wait_for(self, query: str, pause: float) -> None:
        deadline = time.monotonic() + 600
        while not self.column(query):
            if time.monotonic() > deadline:
                raise TimeoutError(query)
            time.sleep(pause)

    def wait_until_idle(self) -> None:
        """After a first sync, old rounds are scored in the background."""
        self.wait_for(
            "SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM skillreview_round WHERE NOT is_scored)", 0.5
        )

    def decide(self, key: str, verdict: str, token: str) -> float:
        """The seconds from the click until the round has left `landing`."""
        form = {"round": key, "verdict": verdict, "reason": "Timing", "csrfmiddlewaretoken": token}
        start = time.perf_counter()
        self.fetch("decide/", form | {"seen_at": datetime.now(UTC).isoformat()})
        self.wait_for(
            f"SELECT 1 FROM skillreview_round WHERE key = '{key}' AND state != 'landing'", 0.005
        )
        return time.perf_counter() - start

    def megabytes(self, field: str) -> str:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return f"{int(status.partition(f'{field}:')[2].split()[0]) / 1024:.0f} MB"


@contextmanager
def serving(
    source: str, home: Path, label: str, variables: Mapping[str, str] = {}
) -> Iterator[Server]:
    start = time.perf_counter()
    command = [*SKILLREVIEW, "serve", source, "--port", "0", "--no-browser", "--json"]
    with subprocess.Popen(
        command, env={**environment(home), **variables}, stdout=subprocess.PIPE
    ) as process:
        try:
            server = Server(home, process)
            report(f"Start to first page, {label}", f"{time.perf_counter() - start:.2f} s")
            yield server
        finally:
            process.terminate()


def measure(repository: Path, home: Path) -> None:
    git(repository, "status")  # a copy's index is out of date, as a user's own would not be
    with serving("--demo", home.with_name("demo-home"), "building the demo"):
        pass
    with serving(str(repository), home, "empty data folder") as server:
        start = time.perf_counter()
        server.wait_for("SELECT 1 FROM skillreview_repository WHERE synced_at IS NOT NULL", 0.1)
        report(
            "First sync", f"{time.perf_counter() - start:.1f} s, peak {server.megabytes('VmHWM')}"
        )
    _commands(repository, home)
    with serving(str(repository), home, "later") as server:
        server.wait_until_idle()
        _pages(server)
        _decisions(server)
        report("Server memory after all that", server.megabytes("VmRSS"))


def _commands(repository: Path, home: Path) -> None:
    def run(*arguments: str) -> float:
        return seconds(
            [*SKILLREVIEW, arguments[0], str(repository), *arguments[1:], "--json"], home
        )

    listing = ("rounds", "--state", "stale")  # an empty list, to leave out the printing
    idle = median(run(*listing) for _ in range(3))
    log = repository / "results.tsv"
    for label, appends in (("one commit", False), ("one commit and a log row", True)):
        times = []
        for number in range(3):
            edit_a_skill(repository, number)
            git(repository, "commit", "-qam", f"optimize: benchmark {number}")
            if appends and log.exists():
                cells = (
                    "2027-01-01",
                    git(repository, "rev-parse", "HEAD"),
                    "",
                    "-",
                    "3-0 better",
                    "keep",
                )
                with log.open("a", encoding="utf-8") as file:
                    file.write("\t".join([*cells, "dim3", "benchmark", "paired"]) + "\n")
            times.append(run(*listing))
        report(
            f"Later sync of {label}",
            f"{median(times) - idle:.2f} s more than an idle command's {idle:.2f} s",
        )
    report("`rounds`, all of them", f"{run('rounds'):.2f} s")
    for verdict, commit in (("keep", "HEAD"), ("revert", "HEAD~1")):
        report(
            f"`{verdict}`",
            f"{run(verdict, git(repository, 'rev-parse', commit), '--reason', 'Timing'):.2f} s",
        )
    draft = home / "SKILL.md"
    skill = min(repository.rglob("SKILL.md"))
    draft.write_bytes(skill.read_bytes() + b"\nNever guess.\n")
    report(
        "`submit`",
        f"{run('submit', str(skill.parent.relative_to(repository)), '--from', str(draft)):.2f} s",
    )


def _pages(server: Server) -> None:
    """Each request picks its round or skill at random, so caches help as they would in use."""
    choose = random.Random(1).choice
    rounds = server.column("SELECT key FROM skillreview_round WHERE state = 'review'")
    skills = server.column("SELECT id FROM skillreview_skill WHERE is_present")
    pages: dict[str, Callable[[], str]] = {
        "Inbox": lambda: f"?page={choose(range(1, 40))}",
        "Inbox, searching history": lambda: f"?view=history&q=step+{choose(range(100))}",
        "Library": lambda: f"library/?page={choose(range(1, 100))}",
        "Library, searching": lambda: f"library/?q={choose(['review', 'report', 'test', 'plan'])}",
        "Skill": lambda: f"skills/{choose(skills)}/",
        "Skill, rendered": lambda: f"skills/{choose(skills)}/?tab=rendered",
        "Skill, history": lambda: f"skills/{choose(skills)}/?tab=history",
        "Review": lambda: f"rounds/{choose(rounds)}/",
        "Review, rendered": lambda: f"rounds/{choose(rounds)}/rendered/",
        "Review, what will be written": lambda: f"rounds/{choose(rounds)}/writes/",
        "Usage": lambda: "usage/",
        "Keep together": lambda: f"skills/{choose(skills)}/release/",
    }
    for name, path in pages.items():
        server.time(f"Page: {name}", path)
    for name in ("Review", "Skill"):
        scripts = re.findall(r'<script src="([^"]+)"', server.fetch(pages[name]()))
        size = sum(len(gzip.compress(server.fetch(script).encode())) for script in scripts)
        report(f"Script, gzipped: {name}", f"{size / 1000:.0f} KB")


def _decisions(server: Server) -> None:
    newest = (
        "SELECT key FROM skillreview_round WHERE state = 'review' AND origin = 'commit' "
        "ORDER BY position DESC"
    )
    keys = server.column(newest)
    for verdict in ("revert", "keep"):
        times = []
        for key in (keys.pop(0) for _ in range(min(DECISIONS, (len(keys) + 1) // 2))):
            token = re.findall(
                r'csrfmiddlewaretoken" value="(\w+)', server.fetch(f"rounds/{key}/")
            )[0]
            elapsed = server.decide(key, verdict, token)
            # A revert that meets a conflict lands nothing, and is left out.
            if server.column(f"SELECT verdict FROM skillreview_round WHERE key = '{key}'") == [
                verdict
            ]:
                times.append(elapsed)
        if times:
            report(
                f"Click to landed: {verdict}",
                f"median {median(times):.2f} s, slowest of {len(times)} {max(times):.2f} s",
            )
