"""What a skill still lacks for the way from an issue to a released fix."""

from collections.abc import Container
from datetime import date
from typing import NamedTuple

from skillreview.decisions import results
from skillreview.decisions.bookkeeping import version_of
from skillreview.decisions.draft import Changes, Draft
from skillreview.formats import json_text, layout, results_log
from skillreview.library.exam import Exam
from skillreview.messages import Message, say
from skillreview.method.gate import LEAST_CASES_FOR_BETA


class Need(NamedTuple):
    name: Message
    is_met: bool
    is_file: bool = True  # so it can be created; cases have to be written


def needs(exam: Exam, has_shared_issue_file: bool) -> list[Need]:
    skill, cases = exam.skill, [case for case in exam.cases.values() if case.source != "routing"]
    return [
        Need(say("Three cases"), len(cases) >= LEAST_CASES_FOR_BETA, is_file=False),
        Need(
            say("A fixture, or another free case"),
            any(case.source != "model" for case in cases),
            is_file=False,
        ),
        Need(
            say("An issue file"),
            has_shared_issue_file or any(map(layout.is_issue_file, skill.own_files)),
        ),
        Need(say("A results log"), any(map(layout.is_results_log, skill.own_files))),
        Need(say("A meta file"), skill.find(layout.META) is not None),
    ]


def scaffold(
    draft: Draft,
    folder: str,
    name: str,
    day: date,
    in_checkout: Container[str],
    has_shared_issue_file: bool,
) -> Changes:
    """Bookkeeping alone, so that no waiting round goes stale."""
    skill, issue_path = draft.skill(folder), layout.join(folder, layout.ISSUES)
    *_, issue_file, log, meta_file = needs(Exam(skill), has_shared_issue_file)
    changes: Changes = {}
    if not issue_file.is_met and issue_path not in in_checkout:
        changes |= draft.edited(issue_path, "")
    if not log.is_met:
        changes |= draft.edited(
            results.log_of(draft, folder, in_checkout)[0], results_log.append("", [])
        )
    if not meta_file.is_met:
        version = {"version": str(found)} if (found := version_of(skill)) else {}
        values = {
            "skill_name": name,
            **version,
            "maturity": "draft",
            "created_at": day.isoformat(),
            "updated_at": day.isoformat(),
        }
        changes |= draft.edited(layout.join(folder, layout.META), json_text.anew("", values))
    return changes
