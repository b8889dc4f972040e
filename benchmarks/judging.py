"""Judging through the tests' loopback server: what a panel's input costs, and how fast many go."""

import json
import re
import subprocess
import time
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from benchmarks.serving import Server, serving
from benchmarks.timing import SKILLREVIEW, environment, git, report
from skillreview.llm.prices import CACHE_READ, CACHE_WRITE
from tests.model_server import ModelServer, tokens

MOST_ROUNDS_PRICED = 10
ROUNDS = 50
PENDING = "SELECT 1 FROM skillreview_task WHERE status = 'pending'"


def measure(repository: Path, scratch: Path) -> None:
    for least_cached in (512, 1024, 4096):
        _input_cost(repository, scratch / f"cost-{least_cached}", least_cached)
    _throughput(repository, scratch / "throughput")


def _input_cost(repository: Path, home: Path, least_cached: int) -> None:
    """Each round starts with a cold cache and runs all six calls, which is the dearest case."""

    def run(*arguments: str) -> Any:
        command = [*SKILLREVIEW, arguments[0], str(repository), *arguments[1:], "--json"]
        variables = environment(home) | model.environment
        return json.loads(
            subprocess.run(command, env=variables, capture_output=True, check=True).stdout
        )

    ratios = []
    with ModelServer(least_cached) as model:
        for round in [found for found in run("rounds")["rounds"] if found["commit"]][
            -MOST_ROUNDS_PRICED:
        ]:
            model.cache.clear()
            model.usages.clear()
            run("judge", round["id"], "--judges", "3")
            ours = sum(
                used["input_tokens"]
                + CACHE_WRITE * used["cache_creation_input_tokens"]
                + CACHE_READ * used["cache_read_input_tokens"]
                for used in model.usages
            )
            texts = (
                git(repository, "show", f"{round['commit']}{side}:./{round['skill']}/SKILL.md")
                for side in ("^", "")
            )
            whole = tokens(model.requests[-1]["system"][0]["text"]) + sum(map(tokens, texts))
            ratios.append(ours / (3 * whole))
    if ratios:
        listed = ", ".join(f"{ratio:.2f}" for ratio in ratios)
        report(f"Input cost against three full calls, caching from {least_cached} tokens", listed)


def _throughput(repository: Path, home: Path) -> None:
    skills = sorted(repository.rglob("SKILL.md"))
    for number in range(ROUNDS + 5):
        with skills[number % len(skills)].open("a", encoding="utf-8") as file:
            file.write(f"\nIf timed step {number} fails, stop and report it.\n")
        git(repository, "commit", "-qam", f"timed {number}")
    with (
        ModelServer() as model,
        serving(str(repository), home, "for judging", model.environment) as server,
    ):
        model.seconds = 1
        server.wait_for("SELECT 1 FROM skillreview_repository WHERE synced_at IS NOT NULL", 0.1)
        keys = server.column(
            "SELECT key FROM skillreview_round WHERE subject LIKE 'timed %' ORDER BY position"
        )
        token = re.findall(r'csrfmiddlewaretoken" value="(\w+)', server.fetch(""))[0]
        start = time.perf_counter()
        server.fetch(
            "judge/", {"round": keys[:ROUNDS], "confirmed": "1", "csrfmiddlewaretoken": token}
        )
        pages, landings = _use_meanwhile(server, keys[:ROUNDS], keys[ROUNDS:], token)
        judged = len(server.column("SELECT 1 FROM skillreview_task WHERE status = 'done'"))
        report(
            f"{judged} rounds judged, at 1 s a call",
            f"{time.perf_counter() - start:.1f} s for {len(model.requests)} calls",
        )
    report(
        "Pages meanwhile",
        f"95th percentile {quantiles(pages, n=20)[-1]:.0f} ms, slowest {max(pages):.0f} ms",
    )
    report(
        "Click to landed meanwhile",
        f"median {median(landings):.2f} s, slowest {max(landings):.2f} s",
    )


def _use_meanwhile(
    server: Server, judged: list[str], spare: list[str], token: str
) -> tuple[list[float], list[float]]:
    pages: list[float] = []
    landings = []
    while server.column(PENDING):
        start = time.perf_counter()
        server.fetch(
            ("", f"rounds/{judged[len(pages) % len(judged)]}/", "library/")[len(pages) % 3]
        )
        pages.append(1000 * (time.perf_counter() - start))
        if len(pages) % 40 == 0 and spare:
            landings.append(server.decide(spare.pop(), "keep", token))
        time.sleep(0.1)
    return pages, landings
