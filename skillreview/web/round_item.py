"""A round's line in a list, built here because a template took half of the inbox's time."""

from html import escape

from django import template
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext, ngettext

from skillreview.decisions.notes import summary
from skillreview.messages import Message
from skillreview.models import Origin, Round, State
from skillreview.web import filters

COLUMNS = (
    *("key", "subject", "origin", "source", "state", "is_dismissed", "created_at", "dimensions"),
    *("added", "removed", "votes", "panel_data", "evals_data", "is_blocked", "advice"),
    *("static_before", "static_after"),
)

register = template.Library()


@register.simple_tag(takes_context=True)
def round_item(
    context: template.Context,
    round: Round,
    *,
    query: str = "",
    selectable: bool = False,
    checked: bool = False,
    with_skill: bool = False,
    with_state: bool = False,
    note: Message | None = None,
) -> SafeString:
    url = f"{context['inbox_url']}rounds/{round.key}/{'?' * bool(query)}{query}"
    box = (
        f'<input type="checkbox" name="round" value="{escape(round.key)}" '
        f'aria-label="{escape(round.subject)}"{" checked" * checked}>'
        if selectable and (round.state == State.REVIEW or round.is_dismissed)
        else ""
    )
    remark = f"<div>{_span('obstacle down small', filters.translated(note))}</div>" if note else ""
    standing = _standing(round, with_state, round.pk in (context.get("overwritten") or ()))
    if round.pk in (context.get("unchanged") or ()):
        standing = _span("tag", gettext("Reverted, with no file changed"))
    return mark_safe(
        f'<div class="item">{box}<div class="grow">'
        f'<a href="{escape(url)}" data-item>{escape(summary(round.subject))}</a>'
        f'<div class="muted small">{_about(round, with_skill)}</div>{remark}</div>'
        f'<div class="row evidence">{_evidence(round)} {standing}</div></div>\n'
    )


def _about(round: Round, with_skill: bool) -> str:
    is_logged = round.origin == Origin.LOG
    words = [
        round.skill.name if with_skill else "",
        gettext("Log row, no diff") if is_logged else filters.source_name(round.source),
        filters.day(round.created_at) if round.created_at else "",
        *map(filters.dimension_name, round.dimensions),
    ]
    parts = [escape(word) for word in words if word]
    if round.added is not None:
        parts.append(f"{_span('up', f'+{round.added}')}&nbsp;{_span('down', f'−{round.removed}')}")
    return " · ".join(parts)


def _evidence(round: Round) -> str:
    parts = []
    if (count := round.count_of("fixed")) and not round.is_blocked:
        fixes = ngettext("Fixes %(count)s case", "Fixes %(count)s cases", count)
        parts.append(_span("up small", fixes % {"count": count}))
    if count := round.count_of("broken"):
        breaks = ngettext("Breaks %(count)s case", "Breaks %(count)s cases", count)
        parts.append(_span("down small", breaks % {"count": count}))
    before, after = round.static_before, round.static_after
    if before is not None and after is not None and after < before:
        fall = gettext("Static score −%(points)s") % {"points": f"{before - after:.1f}"}
        parts.append(_span("down small", fall))
    if votes := round.tally:
        parts += [_span("muted small", filters.tally(votes)), filters.vote_marks(votes)]
    return " ".join(parts)


def _standing(round: Round, with_state: bool, is_lost: bool) -> str:
    if is_lost and round.state == State.KEPT:
        return _span("tag", gettext("Kept, then overwritten"))
    if with_state or round.state != State.REVIEW:
        if round.state == State.HISTORY and round.is_dismissed and round.is_blocked:
            return _span("tag revert", gettext("Dismissed while blocked"))
        return _span(f"tag {round.state}", filters.state_name(round.state))
    if is_lost:
        return _span("tag", gettext("Nothing left to keep"))
    if round.is_blocked:
        return _span("tag revert", gettext("Blocked"))
    if round.advice:
        return _span(f"tag {round.advice}", filters.advice_name(round.advice))
    return _span("muted small", gettext("No advice"))


def _span(classes: str, text: str) -> str:
    return f'<span class="{escape(classes)}">{escape(text)}</span>'
