"""The fields that every decision form has."""

from datetime import UTC, datetime
from typing import cast, get_args

from django.http import QueryDict

from skillreview.formats.versions import Step


def reason_and_step(form: QueryDict) -> tuple[str, Step]:
    reason, step = form.get("reason", "").replace("\0", ""), form.get("step")
    return reason, cast(Step, step) if step in get_args(Step) else "patch"


def seen_at(form: QueryDict) -> datetime:
    """When the page was drawn. Without that, every earlier decision counts as unseen."""
    try:
        return datetime.fromisoformat(form.get("seen_at", "")).astimezone(UTC)
    except (ValueError, OverflowError):
        return datetime.fromtimestamp(0, UTC)
