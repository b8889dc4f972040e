"""The board's cards as HTML, built here because a template loop takes most of the page's time."""

from collections.abc import Iterable
from functools import cache
from html import escape

from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _

from skillreview.formats.issues import SEVERITIES
from skillreview.formats.text import as_text
from skillreview.models import Issue, Repository, Stage
from skillreview.reports.board import Board
from skillreview.web.filters import age, severity_name

SHOWN_CHARACTERS = 240


def tickets(
    repository: Repository, board: Board, issues: Iterable[Issue], top: Issue | None
) -> SafeString:
    root = escape(reverse("inbox", args=[repository.slug]))
    select, first, seen, unsaved, round = map(
        escape, (_("Select"), _("Fix first"), _("Times seen"), _("Not committed yet"), _("Round"))
    )
    no_skill = escape(_("Not in the library"))
    gone = f' <span class="tag">{no_skill}</span>'
    aged, named = cache(age), cache(severity_name)
    html = []
    for issue in issues:
        tone = issue.severity if issue.severity in SEVERITIES else ""
        about = [
            f'<b class="down">{first}</b>' if issue == top else "",
            f'<span class="tag {tone}">{escape(named(issue.severity))}</span>',
            f'<span class="tag">{escape(issue.status)}</span>'
            if issue.status not in Stage.values
            else "",
            f"<span>{escape(aged(issue.day))}</span>",
            f'<b title="{seen}">×{issue.recurrence}</b>' if issue.recurrence > 1 else "",
            f'<span title="{unsaved}">●</span>' if issue.pending else "",
        ]
        html.append(
            f'<article class="ticket{" top" * (issue == top)}" id="issue-{issue.pk}" '
            'draggable="true" '
            f'data-stage="{board.stage_of(issue).value}" data-status="{escape(issue.status)}">'
            f'<div class="row">{"".join(about)}'
            f'<input type="checkbox" name="issue" '
            f'value="{issue.pk}:{escape(issue.status)}" aria-label="{select}"></div>'
            f'<a href="{root}issues/{issue.pk}/" data-item draggable="false">'
            f"{escape(issue.symptom[:SHOWN_CHARACTERS] or issue.key)}</a>"
            "<div "
            f'class="row"><span>{escape(issue.skill_name)}{gone * (not issue.skill_id)}</span>'
            f"{_evidence(root, board, issue, round)}</div></article>"
        )
    return mark_safe("".join(html))


def _evidence(root: str, board: Board, issue: Issue, link_text: str) -> str:
    cases = f"<code>{escape(', '.join(issue.case_ids)[:60])}</code>" if issue.case_ids else ""
    round = board.in_review.get(issue.pk)
    key = round.key if round else as_text(issue.fields.get("fixed_by"))
    is_key = key.isascii() and key.isalnum()
    return cases + f'<a href="{root}rounds/{key}/" draggable="false">{link_text}</a>' * is_key
