"""Grading and the gate, on cases and logs that are made up here."""

import json
import os
import random
import subprocess
import time
from pathlib import Path
from statistics import median

from benchmarks.timing import SKILLREVIEW, environment, git, report, seconds
from tests.model_server import ModelServer

FIXTURE_CASES = 1_000
SCRIPT_CASES = 100
MODEL_CASES = 10
LOG_ROWS = 100_000


def measure(repository: Path, home: Path) -> None:
    scratch = home.parent
    skill = min(repository.rglob("SKILL.md")).parent
    for other in skill.glob("test-prompts.json"):
        other.unlink()
    grade = [*SKILLREVIEW, "grade", str(repository), str(skill), "--allow-scripts", "--json"]

    def commit(count: int, case: dict[str, object]) -> None:
        (skill / "evals").mkdir(exist_ok=True)
        cases = [{"prompt": f"Task {n}", "fixture": f"evals/{n}.md"} | case for n in range(count)]
        for number in range(count):
            rows = "".join(f"| row {n} | {random.random()} |\n" for n in range(60))
            (skill / f"evals/{number}.md").write_text(f"# Report\n\n{rows}\nTotal: {number}\n")
        (skill / "evals/evals.json").write_text(json.dumps(cases))
        (skill / "evals/check.sh").write_text("#!/bin/sh\n")
        git(repository, "add", "-A")
        git(repository, "commit", "-qm", "Cases")
        seconds([*SKILLREVIEW, "rounds", str(repository), "--state", "stale"], home)

    commit(0, {})
    idle = median(seconds(grade, home) for _ in range(3))
    commit(SCRIPT_CASES, {"checks": [{"script": "evals/check.sh"}]})
    each = (seconds(grade, home) - idle) / SCRIPT_CASES
    report("A case with a script that does nothing", f"{1000 * each:.0f} ms")

    checks = [
        {"contains": "row 59"},
        {"not_contains": "TODO"},
        {"regex": r"^Total: \d+$"},
        {"heading": "Report"},
    ]
    commit(FIXTURE_CASES, {"checks": checks})
    first, again = seconds(grade, home), seconds(grade, home)
    report(
        f"`grade`, {FIXTURE_CASES:,} fixtures of 2 KB with four rules each",
        f"{first:.2f} s, again {again:.2f} s, with none {idle:.2f} s",
    )

    commit(MODEL_CASES, {"fixture": None, "risk": "low", "expected": "Has a total"})
    with ModelServer() as model:
        calls = []
        for _ in range(2):
            subprocess.run(
                grade, env=environment(home) | model.environment, capture_output=True, check=True
            )
            calls.append(len(model.requests))
    report(f"Calls for {MODEL_CASES} prose cases", f"{calls[0]}, again {calls[1] - calls[0]}")
    (scratch / "log").mkdir()  # the gate looks for skills beside the log
    _gate(scratch / "log" / "results.tsv", home)


def _gate(log: Path, home: Path) -> None:
    with log.open("w", encoding="utf-8") as file:
        file.write("date\tskill\tversion\teval_id\teval_type\tpass\tgrader_mode\tnotes\treviewer\n")
        for number in range(LOG_ROWS):
            day = f"2026-{number % 12 + 1}-{number % 28 + 1} {number % 24}:{number % 59:02}"
            result = "no" if number % 97 == 0 else "yes"
            cells = (
                day,
                f"skill-{number % 5000}",
                "1.0.0",
                f"case-{number}",
                "regression",
                result,
                "rule",
                f"第 {number} 次运行",
                "auto",
            )
            file.write("\t".join(cells) + "\n")
    start = time.perf_counter()
    command = [*SKILLREVIEW, "gate", "--results", str(log), "--json"]
    process = subprocess.Popen(command, env=environment(home), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 1:
        raise RuntimeError("The gate should have blocked.")
    report(
        f"`gate` on {LOG_ROWS:,} rows, each another eval",
        f"{time.perf_counter() - start:.2f} s, peak {usage.ru_maxrss / 1024:.0f} MB",
    )
