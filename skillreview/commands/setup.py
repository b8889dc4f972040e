"""What every command with a database does first."""

from pathlib import Path

from skillreview.actions.repositories import register
from skillreview.commands.output import progress_bar
from skillreview.jobs.land import catch_up
from skillreview.models import Repository


def open_repository(path: Path, side_branch: str | None = None) -> Repository:
    """Registers and syncs it, and finishes any decision that a killed process left."""
    repository = register(path, side_branch)
    with progress_bar() as progress:
        catch_up(repository, progress)
    return repository
