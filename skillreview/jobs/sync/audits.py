"""Spares the Health page from reading the library again, where no SKILL.md has changed."""

from skillreview.formats.layout import is_skill_file
from skillreview.jobs.sync.run import SyncRun
from skillreview.models import LibraryAudit
from skillreview.reports.health import stamp


def carry_over(run: SyncRun) -> None:
    repository = run.repository
    old = repository.tips.get(repository.indexed_branch)
    if not old or old == run.tip or not run.objects.has_commit(old):
        return
    audit = LibraryAudit.objects.filter(repository=repository, stamp=stamp(repository, old))
    if audit.exists() and not any(
        is_skill_file(change.path) or is_skill_file(change.old_path)
        for change in run.mirror.compare(old, run.tip)
    ):
        audit.update(stamp=stamp(repository, run.tip))
