"""What commands print. Results go to standard output, and progress to standard error."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

lazy from rich.console import Console
lazy from rich.progress import Progress

from skillreview.messages import BadInput, Message, say

SECONDS_BETWEEN_LINES = 3
ROWS_IN_A_TERMINAL = 40


_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def print_json(result: Mapping[str, object]) -> None:
    print(json.dumps(result))


def print_text(text: str) -> None:
    """Repository text must not be able to send escape codes to the terminal."""
    print(_CONTROL_CHARACTERS.sub("\ufffd", text))


def top_of[T](ranked: list[T]) -> tuple[list[T], list[str]]:
    """What a terminal shows, where the top would scroll away; and a line about the rest."""
    if not sys.stdout.isatty() or len(ranked) <= 2 * ROWS_IN_A_TERMINAL:
        return ranked, []
    rest = len(ranked) - ROWS_IN_A_TERMINAL
    return ranked[:ROWS_IN_A_TERMINAL], [f"… and {rest:,} more. A pipe or a file gets them all."]


def save(path: Path, text: str) -> None:
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(errors="replace"))


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(
            say(
                "%(file)s could not be written: %(cause)s.",
                file=str(path),
                cause=error.strerror or "",
            )
        ) from None


@contextmanager
def progress_bar() -> Iterator[Callable[[Message, int, int], None]]:
    """Yields a function that takes the step, how much is done, and the total."""
    if not sys.stderr.isatty():
        yield _line_now_and_then()
        return

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", visible=False)
        yield lambda step, done, total: bar.update(
            task, description=str(step), completed=done, total=total, visible=True
        )


def _line_now_and_then() -> Callable[[Message, int, int], None]:
    last = time.monotonic()

    def report(step: Message, done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            print(f"{step} ({done} of {total})", file=sys.stderr)

    return report
