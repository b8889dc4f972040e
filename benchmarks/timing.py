import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from timeit import repeat

SKILLREVIEW = [sys.executable, str(Path(__file__).parent.parent / "manage.py")]


def environment(home: Path) -> dict[str, str]:
    """With no model key, and with compiled modules, as an installed copy has."""
    unwanted = ("ANTHROPIC_", "PYTHONDONTWRITEBYTECODE")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}
    return inherited | {"SKILLREVIEW_HOME": str(home)}


def seconds(command: list[str], home: Path, *, check: bool = True) -> float:
    start = time.perf_counter()
    subprocess.run(command, env=environment(home), capture_output=True, check=check)
    return time.perf_counter() - start


def git(repository: Path, *arguments: str) -> str:
    identity = (
        "-c",
        "user.name=Benchmark",
        "-c",
        "user.email=benchmark@example.invalid",
        "-c",
        "gc.auto=0",
    )
    command = ["git", "-C", str(repository), *identity, *arguments]
    return subprocess.run(command, capture_output=True, check=True, text=True).stdout.strip()


def edit_a_skill(repository: Path, number: int) -> None:
    path = min(repository.rglob("SKILL.md"))
    with path.open("a", encoding="utf-8") as file:
        file.write(f"\nIf benchmark step {number} fails, stop and report it.\n")


def report(measure: str, result: str) -> None:
    print(f"| {measure} | {result} |", flush=True)


def report_yardstick() -> None:
    """A shared machine's speed drifts, so each part starts with work that never changes."""
    source = "".join(
        f"def f{n}(a, b):\n    return [a + b * {n} for _ in a]\n" for n in range(2_000)
    )
    times = repeat(lambda: compile(source, "yardstick", "exec"), number=1, repeat=15)
    report("Yardstick: compiling 2,000 functions", f"{1000 * median(times):.0f} ms")
