"""What commands print. Results go to standard output, and progress to standard error."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

lazy from tqdm import tqdm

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

    layout = "{desc} {bar:30} {n:,} of {total:,}"
    with tqdm(total=1, leave=False, delay=0.2, miniters=0, bar_format=layout) as bar:

        def report(step: Message, done: int, total: int) -> None:
            bar.desc, bar.total = str(step), max(total, done, 1)
            bar.update(done - bar.n)

        yield report


def _line_now_and_then() -> Callable[[Message, int, int], None]:
    last = time.monotonic()

    def report(step: Message, done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            print(f"{step} ({done} of {total})", file=sys.stderr)

    return report
