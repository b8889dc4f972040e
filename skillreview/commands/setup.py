"""What commands with a database do first, and last."""

import shlex
from pathlib import Path

from skillreview.actions.repositories import register_any
from skillreview.commands.output import progress_bar
from skillreview.jobs.land import catch_up, land_pending
from skillreview.messages import Message, Refused, say
from skillreview.models import Landing, Repository


def open_repository(place: str | Path, side_branch: str | None = None) -> Repository:
    """Registers and syncs it, and finishes any decision that a killed process left."""
    repository = register_any(str(place), side_branch)
    with progress_bar() as progress:
        catch_up(repository, progress)
    return repository


def land_now(landing: Landing) -> None:
    land_pending(landing.repository)
    landing.refresh_from_db()
    if landing.status == Landing.Status.PENDING:
        landing.repository.refresh_from_db()
        cause = Message(*landing.repository.error)
        raise Refused(
            say("%(cause)s It is stored, and lands once the remote answers.", cause=cause)
        )
    if landing.refusal:
        raise _explained(Message(*landing.refusal), landing)


def _explained(cause: Message, landing: Landing) -> Refused:
    if landing.refusal_kind != "Blocked":
        return with_hint(cause, landing.refusal_kind)
    words = ["skillreview", "grade", landing.repository.path, "--round", next(iter(landing.seen))]
    return Refused(
        say(
            "%(cause)s No reason overrides that. `%(command)s` shows each case.",
            cause=cause,
            command=shlex.join(words),
        )
    )


def with_hint(refusal: Message, kind: str) -> Refused:
    hints = {
        "NeedsReason": say("%(cause)s Pass it with --reason.", cause=refusal),
        "NeedsAcknowledgement": say("%(cause)s Pass --acknowledge to accept them.", cause=refusal),
    }
    return Refused(hints.get(kind, refusal))
