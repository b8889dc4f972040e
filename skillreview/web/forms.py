"""What several forms share."""

import shlex
from datetime import UTC, datetime
from typing import cast, get_args

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext as _

from skillreview.formats.versions import Step


def reason_and_step(form: QueryDict) -> tuple[str, Step]:
    reason, step = form.get("reason", "").replace("\0", ""), form.get("step")
    return reason, cast(Step, step) if step in get_args(Step) else "patch"


def seen_at(form: QueryDict) -> datetime:
    """When the page was drawn. Without that, every earlier decision counts as unseen."""
    try:
        return datetime.fromisoformat(form.get("seen_at", "")).astimezone(UTC)
    except ValueError, OverflowError:
        return datetime.fromtimestamp(0, UTC)


def lines_in(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def words_of_command(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        raise forms.ValidationError(_("A quotation mark is not closed.")) from None


def remembered(form: forms.Form, key: str) -> forms.Form:
    """The browser keeps what is typed in it through a reload."""
    for name, field in form.fields.items():
        if not isinstance(field, forms.BooleanField):
            field.widget.attrs["data-remember"] = f"{key}:{name}"
    return form
