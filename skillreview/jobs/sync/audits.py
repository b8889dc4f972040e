"""Spares the Health page from reading the library again, where no SKILL.md has changed."""

from skillreview.formats.layout import is_skill_file
from skillreview.jobs.sync.run import SyncRun
from skillreview.models import LibraryAudit
from skillreview.reports.health import stamp


def read(run: SyncRun) -> str | None:
    """The stamp of the stored audit, if that holds for the new tip too."""
    repository = run.repository
    old = repository.tips.get(repository.indexed_branch)
    if not old or old == run.tip or not run.objects.has_commit(old):
        return None
    stored = stamp(repository, old)
    if LibraryAudit.objects.filter(repository=repository, stamp=stored).exists() and not any(
        is_skill_file(change.path) or is_skill_file(change.old_path)
        for change in run.mirror.compare(old, run.tip)
    ):
        return stored
    return None


def store(run: SyncRun, stored: str | None) -> None:
    if stored:
        audit = LibraryAudit.objects.filter(repository=run.repository, stamp=stored)
        audit.update(stamp=stamp(run.repository, run.tip))
