"""Runs through the tests' loopback server: their overhead, and a simulation of their advice.

python -m benchmarks.runs
"""

import json
import random
import re
import sqlite3
import subprocess
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.timing import SKILLREVIEW, environment, git, report
from tests.model_server import ModelServer, next_step, sensible, verdict
from tests.support import skill_text

SIMULATED_RUNS = 200
IN_PARALLEL = 20
ACCURACY = 0.74
NOISE = 8
# An edit's worth in rubric points. A third are useful.
WORTHS = (-6, -4, -2, -1, 2, 5)


def optimize(model: ModelServer, skills: int, **settings: int) -> tuple[Any, float]:
    """A run over that many new skills, and its seconds from the first call to the last."""
    with TemporaryDirectory() as folder:
        repository, home = Path(folder, "repository"), Path(folder, "home")
        for number in range(skills):
            file = repository / f"skill-{number}" / "SKILL.md"
            file.parent.mkdir(parents=True)
            file.write_text(skill_text(file.parent.name), encoding="utf-8")
        for arguments in (["init"], ["add", "."], ["commit", "-m", "Add skills"]):
            git(repository, *arguments)
        variables = environment(home) | model.environment
        variables["DJANGO_SETTINGS_MODULE"] = "skillreview.settings"
        change = (
            "from skillreview.database import start_django; start_django(); "
            "from skillreview.models import ModelSettings; "
            f"ModelSettings(pk=1, daily_dollars=10**6, daily_tokens=10**9, **{settings}).save()"
        )
        subprocess.run([SKILLREVIEW[0], "-c", change], env=variables, check=True)
        command = [*SKILLREVIEW, "optimize", str(repository), f"--weakest={skills}", "--yes"]
        done = subprocess.run([*command, "--json"], env=variables, capture_output=True, check=True)
        found = json.loads(done.stdout)
        with closing(sqlite3.connect(home / "skillreview.sqlite3")) as database:
            edits = dict(
                database.execute(
                    "SELECT key, edits FROM skillreview_attempt a "
                    "JOIN skillreview_round r ON r.id = a.round_id"
                )
            )
    rounds = [each | {"edits": edits[each["id"]]} for each in found["rounds"]]
    return rounds, model.times[-1] - model.times[0] + model.seconds


def overhead() -> None:
    with ModelServer() as model:
        rounds, seconds = optimize(model, 1)
        report("A round, with a model that answers at once", f"{seconds / len(rounds):.2f} s")
    for skills in (1, IN_PARALLEL):
        with ModelServer() as model:
            model.seconds = 1
            rounds, seconds = optimize(model, skills, at_once=IN_PARALLEL)
            report(
                f"{skills} skills and {len(rounds)} rounds, at 1 s a call",
                f"{seconds:.1f} s for {len(model.times)} calls, {model.most_open} at once",
            )


def simulated(shares_errors: bool) -> Callable[[str], object]:
    """Each edit states its worth, which the judge reads and then gets right 74% of the time."""
    numbers, votes = count(), Counter[str]()

    def answer(prompt: str) -> object:
        if prompt.startswith("You write the exact edits"):
            number = next(numbers)
            worth = random.Random(number).choice(WORTHS)
            return next_step(prompt, f"has edit {number} worth {worth}")
        if not prompt.startswith("You compare"):
            return sensible(prompt)
        first, second = (
            set(re.findall(r"edit (\d+) worth (-?\d+)", passages))
            for passages in re.split(r"<version-[AB]-\w+>", prompt)[-2:]
        )
        [(edit, points)] = first ^ second
        votes[edit] += 1
        # With this spread, two votes on one edit correlate by 0.5.
        ease = random.Random(f"ease {edit}").betavariate(ACCURACY, 1 - ACCURACY)
        chance = random.Random(f"vote {edit} {votes[edit]}").random()
        prefers_new = (chance < (ease if shares_errors else ACCURACY)) == (int(points) > 0)
        return verdict("A" if prefers_new == (first > second) else "B")

    return answer


def row(rule: str, advised: list[tuple[int, str]], calls: float) -> None:
    harmful, useful = (
        Counter(advice for worth, advice in advised if (worth > 0) == side)
        for side in (False, True)
    )
    cells = [
        f"{counts[advice]} of {counts.total()} ({counts[advice] / counts.total():.1%})"
        for counts, advice in ((harmful, "keep"), (useful, "revert"), (useful, "unsure"))
    ]
    print(f"| {rule} | {' | '.join(cells)} | {calls:.2f} |", flush=True)


def simulate(shares_errors: bool) -> None:
    for rule in ("ours", "darwin"):
        with ModelServer() as model:
            model.answer = simulated(shares_errors)
            rounds, _ = optimize(model, SIMULATED_RUNS, uses_darwins_rule=rule == "darwin")
        advised = [
            (int(re.findall(r"worth (-?\d+)", each["edits"])[0]), each["advice"]) for each in rounds
        ]
        calls = sum(sum(each["votes"].values()) for each in rounds) / len(rounds)
        row(f"{rule}, {'shared' if shares_errors else 'independent'} errors", advised, calls)
    if shares_errors:
        noise = random.Random(0).uniform
        by_totals = [
            (worth, "keep" if worth + noise(-NOISE, NOISE) > noise(-NOISE, NOISE) else "revert")
            for worth, _ in advised
        ]
        row(f"Totals, each ±{NOISE}", by_totals, 2)


print("| Measure | Result |\n|---|---|")
overhead()
print(
    "\n| Simulated rule | Harmful, advised keep | Useful, advised revert | Useful, unsure | Calls |"
)
print("|---" * 5 + "|")
for shares_errors in (False, True):
    simulate(shares_errors)
