"""evolution-hypothesis.json: what a round is meant to fix, and what became of it."""

from collections.abc import Mapping

from skillreview.formats import json_text, meta
from skillreview.formats.text import as_text

FIELDS = ("problem", "proposed_change", "target_eval", "rollback_condition")


def read(text: str) -> dict[str, str]:
    values = json_text.read_object(text)
    json_text.check_letter_case(values, FIELDS)
    return {
        as_text(key): as_text(value) for key, value in values.items() if value not in (None, "")
    }


def write(text: str, values: Mapping[str, object]) -> str:
    """What an earlier hypothesis said under our keys is blanked, and other keys stay."""
    old = json_text.read_object(text)
    stale = dict.fromkeys(
        key for key in (*FIELDS, "dimension", "issue", "revert_reason") if key in old
    )
    return meta.update(text, stale | dict(values))
