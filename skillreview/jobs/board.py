"""Lands the board's edits, together in one commit."""

from collections import defaultdict
from typing import Any

from django.db import transaction
from django.utils import timezone

from skillreview.decisions import issue_files
from skillreview.decisions.draft import Changes, Draft
from skillreview.messages import Message, Refused, say
from skillreview.models import Landing, Repository
from skillreview.models.issue import UNPUBLISHED
from skillreview.vcs.objects import Person

MOST_LISTED = 30
_MOVE = ("status", "fixed_by", "fixed_at")


def add_commit(draft: Draft, landing: Landing) -> None:
    """A file with uncommitted lines waits, and one that cannot be edited holds up no other."""
    repository = landing.repository
    edits: dict[str, dict[str, Any]] = defaultdict(dict)
    lines: dict[str, list[str]] = defaultdict(list)
    editors: dict[str, list[Person]] = defaultdict(list)
    names = {}
    for issue in (
        repository.issues.filter(UNPUBLISHED)
        .exclude(file__in=repository.uncommitted_issues)
        .order_by("id")
    ):
        edits[issue.file][issue.key] = issue.pending
        editors[issue.file] += [Person(*each) for each in issue.editors]
        edit = f"Set to {issue.status}" if "status" in issue.pending else "Edit"
        what = edit if issue.line else "Log"
        names[issue.file] = " ".join(issue.skill_name.split())
        lines[issue.file].append(f"{what}: {issue.key} ({names[issue.file]})")
    changes: Changes = {}
    for path in edits:
        try:
            changes |= issue_files.edited(draft, {path: edits[path]})
        except Refused as refusal:
            take_back(repository, refusal.message, path)
    listed = [line for path in changes for line in lines[path]]
    verb = "Log" if all(line.startswith("Log:") for line in listed) else "Update"
    named = next((names[path] for path in changes), "")
    title = f"{verb} an issue of {named}" if len(listed) == 1 else f"{verb} {len(listed)} issues"
    # Whoever's decision or click lands the edits need not have made any.
    people = list(dict.fromkeys(person for path in changes for person in editors[path]))
    author, *others = people or [landing.reviewer]
    credits = [" ".join(f"Co-authored-by: {name} <{email}>".split()) for name, email in others]
    parts = (title, "\n".join(listed[:MOST_LISTED]), "\n".join(credits))
    draft.add(changes, "\n\n".join(filter(None, parts)) + "\n", author, timezone.localtime())


@transaction.atomic
def take_back(repository: Repository, cause: Message, path: str | None = None) -> None:
    """Moves go back. What was typed stays, and is tried again after the next quiet minute."""
    edited = repository.issues.filter(UNPUBLISHED).exclude(file__in=repository.uncommitted_issues)
    for issue in edited.filter(file=path) if path else edited:
        issue.edited_at = timezone.now()
        issue.withdraw(_MOVE if issue.line else ())
        issue.save()
    notice = say(
        "The board's changes could not land, so moved cards went back. Typed text is "
        "kept. %(cause)s",
        cause=cause,
    )
    repository.update(board_notice=notice)
    repository.announce_change()
