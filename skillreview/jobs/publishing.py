"""Moves a branch to the commits that a landing built."""

from contextlib import suppress

from skillreview.messages import say
from skillreview.models import Repository
from skillreview.vcs.remote import Declined, Remote

TRIES = 2  # a host's hook may fail once for other reasons


def publish(repository: Repository, branch: str, commit: str) -> None:
    source, mirror, tip = repository.source, repository.mirror, repository.branches[branch]
    if commit == tip:
        return
    if not isinstance(source, Remote) or branch != repository.branch:
        source.publish(mirror, branch, tip, commit)
        return
    is_known = repository.is_protected or repository.waits_for_merge
    for _ in range(0 if is_known else TRIES):
        with suppress(Declined):
            source.publish(mirror, branch, tip, commit)
            return
    # Once all of it is merged, our own branch starts again from the chosen one.
    source.replace(mirror, repository.review_branch, repository.review.get("tip", ""), commit)
    if not is_known:
        repository.update(is_protected=True)
        repository.note(
            say(
                "The host declined a push to %(branch)s, so decisions now land on a review branch.",
                branch=branch,
            ),
            by="",
        )
