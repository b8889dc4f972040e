from collections.abc import Mapping

from skillreview.models import Landing, Repository


def request_write(
    repository: Repository, kind: Landing.Kind, details: Mapping[str, object]
) -> Landing:
    """Asks for work in git that is no decision. `jobs.writes` does it."""
    return repository.landings.create(
        kind=kind,
        details=dict(details),
        reviewer_name=repository.actor.name,
        reviewer_email=repository.actor.email,
    )
