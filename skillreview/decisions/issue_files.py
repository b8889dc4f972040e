"""Edits to issue files, gathered into changes for one commit."""

from collections.abc import Mapping

from skillreview import limits
from skillreview.decisions.draft import Changes, Draft, cannot_edit
from skillreview.formats import issues
from skillreview.messages import Unreadable
from skillreview.vcs.process import to_text

IssueEdits = Mapping[str, Mapping[str, issues.Fields]]  # by file, and then by id


def edited(draft: Draft, edits: IssueEdits) -> Changes:
    changes: Changes = {}
    for path, by_key in edits.items():
        text = draft.text(path, limits.LOG_BYTES, to_text)  # a line may be cut in a character
        try:
            if (new := issues.edit(text, path, by_key)) != text:
                changes |= draft.edited(path, new)
        except Unreadable as error:
            raise cannot_edit(path, error) from None
    return changes
