"""Template filters, built into every template."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

from django import template
from django.utils import timezone
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext, gettext_lazy

from skillreview.decisions.notes import summary
from skillreview.formats.cases import Case
from skillreview.formats.record import CaseResult
from skillreview.formats.text import printable
from skillreview.messages import render
from skillreview.method import gate
from skillreview.method.rubric import LABELS
from skillreview.models import Source, State
from skillreview.models.issue import UNDATED
from skillreview.reports.studies.transfer import CONDITIONS
from skillreview.web import diff_html, markdown_html

MOST_MARKS = 8

_MARKS = {"better": "▲", "worse": "▼", "tie": "="}

_ADVICE = {
    "keep": gettext_lazy("Advice: keep"),
    "revert": gettext_lazy("Advice: revert"),
    "unsure": gettext_lazy("Advice: unsure"),
}
_TALLIES = {
    "sample": gettext_lazy("%(better)s–%(worse)s, sample"),
    "supplied": gettext_lazy("%(better)s–%(worse)s, supplied"),
    "panel": gettext_lazy("%(better)s–%(worse)s"),
    "imported": gettext_lazy("%(better)s–%(worse)s, imported"),
}
_SOURCES = dict(Source.choices)
_RESULTS = {
    "pass": gettext_lazy("Pass"),
    "fail": gettext_lazy("Fail"),
    "error": gettext_lazy("Error"),
    "pending": gettext_lazy("No result"),
    "broken": gettext_lazy("Broken"),
    "unconfirmed": gettext_lazy("Needs repeats"),
    "unanswered": gettext_lazy("No result now"),
    "fixed": gettext_lazy("Fixed"),
    "flaky": gettext_lazy("Flaky"),
    "failing": gettext_lazy("Failing"),
    "not-run": gettext_lazy("No result"),
    "passing": gettext_lazy("Passing"),
}
_RUNNERS = {
    "fixture": gettext_lazy("stored fixture"),
    "target": gettext_lazy("file of the skill"),
    "command": gettext_lazy("script of the skill"),
    "model": gettext_lazy("needs a model"),
    "routing": gettext_lazy("trigger prompt"),
    "chain": gettext_lazy("chain of skills"),
    "pasted": gettext_lazy("pasted by a person"),
}
_SEVERITIES = {
    "critical": gettext_lazy("Critical"),
    "high": gettext_lazy("High"),
    "medium": gettext_lazy("Medium"),
    "low": gettext_lazy("Low"),
    "": gettext_lazy("No severity"),
}
_KINDS = {
    "regression": gettext_lazy("regression"),
    "capability": gettext_lazy("capability"),
    "high": gettext_lazy("high risk"),
    "medium": gettext_lazy("medium risk"),
    "low": gettext_lazy("low risk"),
    None: gettext_lazy("no risk stated, so a break blocks"),
}
_STUDY_WORDS = {
    "harmful": gettext_lazy("Harmful"),
    "mixed": gettext_lazy("Mixed"),
    "needed": gettext_lazy("Needed"),
    "untested": gettext_lazy("Untested"),
    "protected": gettext_lazy("Protected"),
    "unmeasured": gettext_lazy("Not measured"),
    "delete": gettext_lazy("Delete it"),
    "merge": gettext_lazy("Merge it"),
    "move": gettext_lazy("Move it to the references"),
    "rejected": gettext_lazy("None: the re-test was worse"),
    "deferred": gettext_lazy("Left for the next pruning"),
    "wins": gettext_lazy("Wins"),
    "steals": gettext_lazy("Steals"),
    "loses": gettext_lazy("Loses"),
    "gives up": gettext_lazy("Rightly gives up"),
    "all": gettext_lazy("All"),
    "learning": gettext_lazy("Learning"),
    "shifted-context": gettext_lazy("Shifted context"),
    "shortcut-trap": gettext_lazy("Shortcut trap"),
    "composition": gettext_lazy("Composition"),
    "selection": gettext_lazy("Selection"),
    "input binding": gettext_lazy("Input binding"),
    "execution": gettext_lazy("Execution"),
    "hand-off": gettext_lazy("Hand-off"),
}

register = template.Library()
register.filter("summary", summary)
register.filter("case_ids", gate.named)
register.filter("diff_rows", diff_html.rows)
register.filter("source_lines", diff_html.source)
register.filter("markdown", markdown_html.render)


@register.filter
def translated(message: Sequence[Any]) -> str:
    """A Message, or one that was stored as JSON."""
    return printable(render(message, gettext))


@register.filter
def dimension_name(dimension: int | str) -> str:
    return translated(LABELS[dimension]) if dimension in LABELS else str(dimension)


@register.filter
def line_anchor(line: int | None) -> str:
    return f"#L{line}" if line else ""


@register.filter
def signed(number: float, decimals: int = 0) -> str:
    return f"{number:+.{decimals}f}".replace("-", "−")


@register.filter
def day(moment: datetime) -> str:
    return timezone.localdate(moment).isoformat()


@register.filter
def state_name(state: str) -> str:
    return str(State(state).label)


@register.filter
def source_name(source: str) -> str:
    return str(_SOURCES.get(source, source))


@register.filter
def advice_name(advice: str) -> str:
    return str(_ADVICE.get(advice, _ADVICE["unsure"]))


@register.filter
def tally(votes: dict[str, Any]) -> str:
    return str(_TALLIES.get(votes["source"], _TALLIES["imported"])) % votes


@register.filter
def result_name(result: str) -> str:
    return str(_RESULTS.get(result, result))


@register.filter
def runner_name(runner: str) -> str:
    return str(_RUNNERS.get(runner, runner))


@register.filter
def study_word(word: str) -> str:
    return str(_STUDY_WORDS.get(word, word))


@register.filter
def taker(path: str | None) -> str:
    return gettext("No answer") if path is None else path or gettext("No skill")


@register.filter
def in_study_order(cells: dict[str, Any]) -> list[tuple[str, Any]]:
    """A database need not keep the order of a JSON object's keys."""
    return [(name, cells[name]) for name in CONDITIONS]


@register.filter
def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


@register.filter
def case_kind(case: Case | CaseResult) -> str:
    return f"{_KINDS.get(case.type, case.type)} · {_KINDS[case.risk]}"


@register.filter
def severity_name(severity: str) -> str:
    return str(_SEVERITIES.get(severity, severity))


def age(day: str) -> str:
    if day == UNDATED:
        return ""
    days = (timezone.localdate() - date.fromisoformat(day)).days
    if days < 0:
        return day
    return gettext("%(days)s d") % {"days": days} if days else gettext("today")


@register.filter
def points(share: float) -> str:
    return signed(100 * share)


@register.filter
def dollars(amount: float | None) -> str:
    if amount is None:
        return gettext("unknown")
    return f"${amount:,.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


@register.filter
def thousands(count: int | None) -> str:
    return "–" if count is None else f"{count:,}"


@register.filter
def vote_marks(votes: dict[str, Any]) -> SafeString:
    marks = (
        f'<i class="vote {kind}">{sign}</i>' * min(votes[kind], MOST_MARKS)
        for kind, sign in _MARKS.items()
    )
    return mark_safe(f'<span class="votes" aria-hidden="true">{"".join(marks)}</span>')


@register.simple_tag(takes_context=True)
def page_link(context: template.Context, number: int, parameter: str) -> str:
    query = context["request"].GET.copy()
    query[parameter or "page"] = str(number)
    return f"?{query.urlencode()}"
