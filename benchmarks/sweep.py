"""What no other part times: more pages, the API, commands, and ten times the usual sizes."""

import json
import random
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import quote
from urllib.request import Request

from benchmarks.serving import Server, serving
from benchmarks.timing import SKILLREVIEW, environment, git, report
from tests.model_server import ModelServer

BIG = "ten-times"
BIG_BYTES, BIG_DIFF, BIG_HISTORY, BIG_LOG = 80_000, 200, 50, 1_000
REQUESTS = 30
PLAIN_PAGES = (
    *("issues/new/", "library/problems/", "library/score/", "runs/", "runs/new/", "settings/"),
    *(f"health/{tab}/" for tab in ("routing", "hand-offs", "uses")),
    *(
        f"settings/{tab}/"
        for tab in ("people", "connections", "models", "rubric", "jobs", "audit-log")
    ),
)
SKILL_PAGES = (
    "?tab=source",
    "?tab=evals",
    "?tab=health",
    "edit/",
    "case/edit/",
    "retire/",
    "card.svg",
)


def add_big_skill(repository: Path) -> None:
    """Its text is the library's own, and each round rewrites lines all through it."""
    chance, folder = random.Random(1), repository / BIG
    texts = (
        file.read_text("utf-8", "replace") for file in sorted(repository.rglob("SKILL.md"))[:50]
    )
    lines = "\n".join(texts).encode()[:BIG_BYTES].decode(errors="ignore").split("\n")
    (folder / "evals").mkdir(parents=True)
    cases = [{"target": "SKILL.md", "checks": [{"not_contains": f"bad {n}"}]} for n in range(3)]
    (folder / "evals" / "evals.json").write_text(json.dumps(cases))
    (folder / "evals" / "triggers.json").write_text(
        '[{"query": "Help", "should_trigger": true, "risk": "low"}]'
    )
    rows = (f"case-{n % 50}\t{n % 3 > 0}\t2026-01-01\t1.0.{n // 50}\n" for n in range(BIG_LOG))
    (folder / "results.tsv").write_text("eval_id\tpass\tdate\tversion\n" + "".join(rows))
    for round in range(BIG_HISTORY + 1):
        for row in chance.sample(range(len(lines)), min(len(lines), BIG_DIFF // 2)):
            lines[row] = lines[row].partition(" ~")[0] + f" ~{round}"
        text = f"---\nname: {BIG}\ndescription: Use when timing.\n---\n" + "\n".join(lines)
        (folder / "SKILL.md").write_text(text, "utf-8")
        git(repository, "add", BIG)
        git(repository, "commit", "-qm", f"Big round {round}")


def measure(repository: Path, home: Path) -> None:
    add_big_skill(repository)
    with ModelServer() as model:

        def run(command: str, *arguments: str, place: str = str(repository)) -> Any:
            start, words = time.perf_counter(), [command, place, *arguments, "--json"]
            variables = environment(home) | model.environment
            done = subprocess.run(
                [*SKILLREVIEW, *filter(None, words)], env=variables, capture_output=True
            )
            if done.returncode > 1:
                raise RuntimeError(done.stdout)
            seconds = time.perf_counter() - start
            report(
                f"`{' '.join([command, *arguments[:2]])[:40]}`",
                f"{seconds:.2f} s, exit {done.returncode}",
            )
            return json.loads(done.stdout)

        run("add")
        scopes = [f"--scope={scope}" for scope in ("read", "submit", "vote", "log")]
        token = run("token", "timing", *scopes)
        with serving(str(repository), home, "for the sweep") as server:
            _pages(server)
            _api(server, token["repository"], token["token"])
        _commands(run, git(repository, "rev-parse", "HEAD"), home)


def _pages(server: Server) -> None:
    choose = random.Random(1).choice
    skills = server.column("SELECT id FROM skillreview_skill WHERE is_present")
    [big] = server.column(f"SELECT id FROM skillreview_skill WHERE path = '{BIG}'")
    rounds = server.column(f"SELECT key FROM skillreview_round WHERE skill_id = {big}")
    server.wait_until_idle()
    for page in PLAIN_PAGES:
        server.time(page, page.__str__, requests=REQUESTS)
    server.time(
        "search/", lambda: f"search/?q={choose(['review', 'report', 'plan'])}", requests=REQUESTS
    )
    for page in SKILL_PAGES:
        paths = iter([f"skills/{choose(skills)}/{page}" for _ in range(REQUESTS)])
        server.time(f"skills/N/{page}", paths.__next__, requests=REQUESTS)
    for page in ("", "?tab=rendered", "?tab=history", "?tab=evals", "edit/", "release/"):
        server.time(f"Ten times: skills/N/{page}", f"skills/{big}/{page}".__str__, requests=5)
    server.time("Ten times: trends/", f"trends/?skill={BIG}".__str__, requests=5)
    server.time("Ten times: a round", lambda: f"rounds/{rounds.pop()}/", requests=REQUESTS)


def _api(server: Server, slug: str, token: str) -> None:
    def call(method: str, path: str, body: object = None) -> Any:
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        url = f"{server.root.partition('/r/')[0]}/api/v1/repositories/{quote(slug)}/{path}"
        data = json.dumps(body).encode() if body else None
        with server.browser.open(Request(url, data, headers, method=method)) as answer:
            return json.load(answer)

    def timed(method: str, path: str, body: object = None) -> Any:
        times = []
        for _ in range(5):
            start, found = time.perf_counter(), call(method, path, body)
            times.append(1000 * (time.perf_counter() - start))
        report(f"API: {method} {path[:24]}", f"median {median(times):.0f} ms")
        return found

    path = timed("GET", "skills")["skills"][0]["path"]
    read = timed("GET", f"skill?skill={quote(path)}")
    timed("GET", "rounds")
    new = {
        "skill": path,
        "base": read["commit"],
        "files": {"references/new.md": "New"},
        "problem": "Timing",
    }
    round = timed("POST", "rounds", new)["round"]["id"]
    timed("GET", f"rounds/{round}")
    timed("PUT", f"rounds/{round}/votes", {"better": 1, "worse": 0})
    timed("POST", "issues", {"skill": path, "symptom": "Timing"})
    timed("POST", "uses", {"task": "Timing"})


def _commands(run: Callable[..., Any], head: str, home: Path) -> None:
    for arguments in (
        ["use", BIG, "--task=Timing", "--outcome=success"],
        ["uses"],
        ["issue", BIG, "Timing"],
        ["grade", BIG, "--free"],
        ["gate", "--base", f"{head}~1"],
        ["judge", head],
        ["score", BIG],
        ["route", BIG],
        ["prune", BIG],
        ["revert", head, "--reason=Timing"],
        ["retire", BIG],
        ["invite", "timing@example.invalid"],
    ):
        run(*arguments)
    run("doctor", place="")
    run("backup", place=str(home / "backup"))
