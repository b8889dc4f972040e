"""The demo beside other dashboards, in turn and in one run. Linux only, for memory.

    python -m benchmarks.peers PROGRAM 'OTHER/bin/program serve --port {port}'...

PROGRAM is an installed skillreview. Each program is alone in a virtual environment, whose size
counts as its install.
"""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import httpx2
from playwright.sync_api import Browser, Response, sync_playwright

from benchmarks.timing import environment
from tests.services import free_port

RUNS = 5
NEEDED = ("document", "script", "stylesheet")
LOADED = """() => [
    performance.getEntriesByType("navigation")[0].loadEventEnd,
    performance.getEntriesByType("resource")
        .filter((each) => new URL(each.name).pathname.endsWith(".js"))
        .reduce((sum, each) => sum + each.decodedBodySize, 0) / 1000,
]"""


class Figures(NamedTuple):
    start: float
    memory: float
    load: float
    script: float


def wait_for(url: str, process: subprocess.Popen[bytes]) -> None:
    with httpx2.Client(trust_env=False, follow_redirects=True, timeout=60) as client:
        while process.poll() is None:
            with suppress(httpx2.TransportError):
                client.get(url)
                return
            time.sleep(0.02)
    raise RuntimeError(f"{process.args!r} ended without serving.")


def megabytes(session: int) -> float:
    """Of all its processes, with shared pages counted once."""
    kilobytes = 0
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            if os.getsid(int(folder.name)) == session:
                rollup = (folder / "smaps_rollup").read_text()
                kilobytes += int(rollup.partition("Pss:")[2].split()[0])
    return kilobytes / 1024


def measure(browser: Browser, command: str, home: Path, *, is_ours: bool) -> Figures:
    port, start = free_port(), time.perf_counter()
    url = f"http://127.0.0.1:{port}/"
    with subprocess.Popen(
        shlex.split(command.format(port=port)),
        cwd=home,
        env=environment(home),
        stdout=subprocess.PIPE if is_ours else subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        try:
            wait_for(url, process)
            seconds = time.perf_counter() - start
            with browser.new_context() as context:
                if process.stdout:
                    context.request.get(json.loads(process.stdout.readline())["link"])
                page, answers = context.new_page(), list[Response]()
                page.on("response", lambda answer: answers.append(answer))
                page.goto(url)
                page.wait_for_timeout(3_000)  # for scripts that load later
                for answer in answers:
                    if answer.status >= 400 and answer.request.resource_type in NEEDED:
                        raise RuntimeError(f"{answer.url} gave {answer.status}.")
                load, script = page.evaluate(LOADED)
                return Figures(seconds, megabytes(process.pid), load, script)
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def installed(command: str) -> str:
    folder = Path(shlex.split(command)[0]).parent.parent
    return subprocess.check_output(["du", "-sm", folder], text=True).split()[0]


def main(ours: str, *others: str) -> None:
    commands = [f"{shlex.quote(ours)} serve --demo --no-browser --json --port {{port}}", *others]
    found: dict[str, list[Figures]] = {command: [] for command in commands}
    with sync_playwright() as playwright, TemporaryDirectory() as home:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )
        for _ in range(RUNS):
            for command, runs in found.items():
                runs.append(measure(browser, command, Path(home), is_ours=command not in others))
    print("| Program | Install | Start | Memory | Page load | Script |\n|---|---|---|---|---|---|")
    for command, runs in found.items():
        start, memory, load, script = map(median, zip(*runs, strict=True))
        print(
            f"| {shlex.split(command)[0]} | {installed(command)} MiB | {start:.1f} s "
            f"| {memory:.0f} MB | {load:.0f} ms | {script:,.0f} KB |"
        )


main(*sys.argv[1:])
