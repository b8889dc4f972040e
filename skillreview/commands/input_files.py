"""Files that a command reads, where one that cannot be used is bad input."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skillreview import limits
from skillreview.formats import results_log
from skillreview.formats.text import decode
from skillreview.library.disk import read_file
from skillreview.messages import BadInput, Problem, Unreadable, say


@contextmanager
def reading_log(path: Path) -> Iterator[results_log.Log]:
    """What the block itself finds wrong with the log is also reported against the file."""
    try:
        yield results_log.read(decode(read_file(path, limits.LOG_BYTES)))
    except Unreadable as error:
        raise unusable(error.problem(str(path))) from None


def unusable(problem: Problem) -> BadInput:
    return BadInput(
        say("%(file)s cannot be used. %(cause)s", file=problem.place, cause=problem.message)
    )
