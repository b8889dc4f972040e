"""Resolving a revert that later edits overlap."""

from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods

from skillreview.actions import rounds as actions
from skillreview.decisions.notes import summary
from skillreview.decisions.undo import CURRENT, ORIGINAL, FileConflict, Hunk
from skillreview.diff import lines
from skillreview.diff.combining import combined
from skillreview.formats.text import line_end, printable
from skillreview.library.snapshot import Revision
from skillreview.messages import Refused, first_few, say
from skillreview.models import Repository, Round, State
from skillreview.reports import changes
from skillreview.reports.lookup import later_rounds
from skillreview.reports.overwriting import lost_among, taken_out
from skillreview.reports.plans import Preview, breaks_of_revert, preview, revert_with
from skillreview.reports.review import folder_in
from skillreview.vcs.objects import Objects
from skillreview.web.deciding import follow
from skillreview.web.forms import reason_and_step, seen_at
from skillreview.web.pages import filters_from, get_round, in_repository, show

EDITED = "edited"
CONTEXT_LINES = 2


@require_http_methods(["GET", "POST"])
@in_repository()
def resolve(request: HttpRequest, repository: Repository, key: str) -> HttpResponse:
    round = get_round(repository, key)
    is_open = round.state in (State.REVIEW, State.KEPT, State.HISTORY) and round.commit
    with repository.mirror.objects() as objects:
        conflict = preview(repository, objects, [round], "revert").conflict if is_open else None
        questions = conflict.questions if conflict else []
        if request.method == "POST":
            answers = {question.id: _answer(request.POST, question) for question in questions}
            reason, _ = reason_and_step(request.POST)
            wiped = _wiped_by(objects, round, answers)
            _check_reason(wiped, reason)
            landing = actions.decide(
                repository,
                [key, *(each.key for each in wiped)],
                "revert",
                seen_at=seen_at(request.POST),
                reason=reason,
                answers=answers,
            )
            return follow(request, repository, landing, key)
        if not questions:
            return redirect("round", repository.slug, key)
        return show(
            request,
            repository,
            "conflict.html",
            round=round,
            filters=filters_from(request.GET),
            questions=[_shown(objects, question) for question in questions],
            is_lost=any(lost_among(Revision(objects, round.branch_tip), [round])),
            changes_nothing=_changes_nothing(objects, round, questions),
            **_if_all_go_back(objects, round, questions),
            **_with_later(objects, round),
        )


def _answered(objects: Objects, round: Round, answers: dict[str, str]) -> Preview:
    return preview(round.repository, objects, [round], "revert", answers=answers, is_brief=True)


def _wiped_by(objects: Objects, round: Round, answers: dict[str, str]) -> list[Round]:
    if not answers:
        return []
    tried = _answered(objects, round, answers)
    return taken_out(Revision(objects, round.branch_tip), tried.draft, later_rounds(round))


def _check_reason(wiped: list[Round], reason: str) -> None:
    if not reason and (advised := [each for each in wiped if each.advice == "keep"]):
        raise actions.NeedsReason(
            say(
                "This also reverts %(titles)s, against the advice to keep. Give a reason, "
                "or choose otherwise.",
                titles=first_few([f"“{summary(each.subject)}”" for each in advised], 5),
            )
        )


def _changes_nothing(objects: Objects, round: Round, questions: list[Hunk | FileConflict]) -> bool:
    """Whether leaving each place as it is now would leave the whole round."""
    answers = {each.id: each.current if isinstance(each, Hunk) else CURRENT for each in questions}
    tried = _answered(objects, round, answers)
    folder = folder_in(tip := Revision(objects, round.branch_tip), round)
    return tried.draft.skill(folder).digests == tip.skill(folder).digests


def _if_all_go_back(
    objects: Objects, round: Round, questions: list[Hunk | FileConflict]
) -> dict[str, Any]:
    answers = {each.id: each.original if isinstance(each, Hunk) else ORIGINAL for each in questions}
    tried = _answered(objects, round, answers)
    tip = Revision(objects, round.branch_tip)
    return {
        "wiped": taken_out(tip, tried.draft, later_rounds(round)),
        "breaks": breaks_of_revert(tip, tried.draft, round),
    }


def _with_later(objects: Objects, round: Round) -> dict[str, Any]:
    if not (later := revert_with(objects, round)):
        return {}
    tried = preview(round.repository, objects, [round, *later], "revert", is_brief=True)
    tip = Revision(objects, round.branch_tip)
    return {"later": later, "later_breaks": breaks_of_revert(tip, tried.draft, round)}


def _answer(form: QueryDict, question: Hunk | FileConflict) -> str:
    choice = form.get(f"choice-{question.id}")
    if isinstance(question, FileConflict) and choice in (CURRENT, ORIGINAL):
        return choice
    if isinstance(question, Hunk) and choice in (CURRENT, ORIGINAL):
        return question.current if choice == CURRENT else question.original
    if isinstance(question, Hunk) and choice == EDITED:
        return _as_in_file(form.get(f"text-{question.id}", ""), question)
    raise Refused(
        say(
            "%(file)s has a conflict with no choice made, or has changed since this page "
            "was drawn. "
            "Nothing was written. Choose for each, or reload.",
            file=printable(question.path),
        )
    )


def _as_in_file(typed: str, hunk: Hunk) -> str:
    """Browsers send CRLF, and people do not type the newline that ends their last line."""
    text = typed.replace("\r\n", "\n")
    is_open_ended = not hunk.below and hunk.current and not hunk.current.endswith("\n")
    if text and not is_open_ended and not text.endswith("\n"):
        text += "\n"
    return text.replace("\n", line_end(hunk.above + hunk.current + hunk.below))


def _shown(objects: Objects, question: Hunk | FileConflict) -> dict[str, object]:
    shown: dict[str, object] = {"id": question.id, "path": printable(question.path)}
    if isinstance(question, FileConflict):
        return shown | {
            "file": changes.file_diff(objects, question.path, question.current, question.original)
        }
    above, below = (
        lines.split(question.above)[-CONTEXT_LINES:],
        lines.split(question.below)[:CONTEXT_LINES],
    )
    both = combined(question.after_round, question.original, question.current)
    both = None if both in (question.original, question.current) else both
    return shown | {
        "hunk": question,
        "both": both,
        "height": min(20, (both or question.current).count("\n") + 2),
        "above": "".join(above).rstrip("\r\n"),
        "below": "".join(below).rstrip("\r\n"),
        "round_rows": lines.compare(question.original, question.after_round),
        "later_rows": lines.compare(question.after_round, question.current),
    }
