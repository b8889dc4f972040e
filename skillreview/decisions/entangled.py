"""Which later rounds must be reverted with one that they overlap."""

from collections.abc import Iterator, Sequence

from skillreview.decisions.draft import Draft
from skillreview.decisions.proposal import replace_files
from skillreview.decisions.undo import Undo
from skillreview.library.snapshot import Snapshot


def entangled(
    scratch: Draft, folder: str, before: Snapshot, later: Sequence[tuple[Snapshot, Snapshot]]
) -> Iterator[bool]:
    """Replays the later rounds without that one. Those that no longer apply depended on it."""
    scratch.assume(replace_files(scratch, scratch.skill(folder), before.reviewed_files))
    for old, new in later:
        redo = Undo(scratch, scratch.commit, {})
        changes = redo.changes(new, old, scratch.skill(folder))
        if not redo.questions:
            scratch.assume(changes)
        yield bool(redo.questions)
