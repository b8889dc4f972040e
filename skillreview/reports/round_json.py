"""A round, as commands and the API give it."""

from skillreview.models import Round


def as_json(round: Round) -> dict[str, object]:
    record = round.stored_record
    return {
        "id": round.key,
        "skill": round.skill.path,
        "commit": round.commit or None,
        "state": round.state,
        "dimensions": round.dimensions,
        "votes": round.tally and {key: round.tally[key] for key in ("better", "worse", "tie")},
        "votes_source": round.tally
        and {key: round.tally[key] for key in ("source", "mode", "file", "line")},
        "panel": round.panel_data and round.panel_data["votes"],
        "advice": round.advice or None,
        "parent": round.parent.key if round.parent_id and round.parent and not record else None,
        "blocked": round.is_blocked,
        "subject": round.subject,
        "source": round.source,
        "branch": round.branch or None,
        "created_at": round.created_at and round.created_at.isoformat(),
        "version": record.decisions[-1].version if record and record.decisions else None,
    }
