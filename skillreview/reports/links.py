"""Which issues a round is linked to, and what deciding it does to them."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Any

from django.db.models import Q

from skillreview.decisions.notes import evident_reason
from skillreview.formats import issues
from skillreview.formats.issues import FINISHED
from skillreview.formats.record import Evals, Verdict
from skillreview.models import Issue, Origin, Repository, Round, Stage, State
from skillreview.models.round import MAY_HAVE_ISSUES
from skillreview.reports.ledger import rows_with


def _is_linked(round: Round, issue: Issue, fixed: set[str]) -> bool:
    return round.issue == issue.key or not fixed.isdisjoint(issue.case_ids)


def _fixed(evals: Evals | None) -> set[str]:
    return {case.id for case in evals.cases if case.change == "fixed"} if evals else set()


def linked(round: Round, evals: Evals | None) -> list[Issue]:
    """The one that it started from, and those whose case it fixes."""
    fixed, record = _fixed(evals), round.stored_record
    recorded = (
        {key for decision in record.decisions for key in decision.issues} if record else set()
    )
    named = Q(key__in=[round.issue, *recorded])
    if not (fixed or recorded or round.issue):
        return []
    found = round.skill.issues.filter(
        named | Q(stage__in=[Stage.HAS_EVAL, Stage.FIXED]) if fixed else named
    )
    return [issue for issue in found if issue.key in recorded or _is_linked(round, issue, fixed)]


def in_review(repository: Repository) -> dict[int, Round]:
    """Each unfinished issue that has a waiting round, with the newest."""
    waiting = repository.rounds.filter(state__in=[State.REVIEW, State.LANDING]).filter(
        MAY_HAVE_ISSUES
    )
    by_skill = defaultdict(list)
    # Sorted here, or SQLite would walk every round in order and not use the small index.
    narrow = waiting.only("key", "skill", "issue", "evals_data", "repository", "position")
    for round in sorted(narrow, key=lambda round: (round.position, round.pk)):
        by_skill[round.skill_id].append((round, _fixed(round.evals)))
    keys = [round.issue for rounds in by_skill.values() for round, _ in rounds if round.issue]
    fixing = [skill for skill, rounds in by_skill.items() if any(fixed for _, fixed in rounds)]
    unfinished = repository.issues.exclude(stage__in=FINISHED)
    candidates = [
        *rows_with(unfinished, "key", keys),
        *rows_with(unfinished.filter(stage=Stage.HAS_EVAL), "skill", fixing),
    ]
    return {
        issue.pk: round
        for issue in candidates
        for round, fixed in by_skill.get(issue.skill_id or 0, ())
        if _is_linked(round, issue, fixed)
    }


def on_decision(
    rounds: Sequence[tuple[Round, Evals | None]], verdict: Verdict, reason: str, day: date
) -> dict[str, dict[str, dict[str, Any]]]:
    """The edits, by file and by id."""
    edits: dict[str, dict[str, dict[str, Any]]] = defaultdict(dict)
    for round, evals in rounds:
        for issue in linked(round, evals):
            earlier = edits.get(issue.file, {}).get(issue.key, {})
            if verdict == "keep":
                values = _on_keep(round, evals, issue, day)
            else:
                values = _on_revert(round, evals, issue, issue.fields | earlier, reason, day)
            if values:
                edits[issue.file][issue.key] = earlier | values
    return dict(edits)


def unproven(found: list[Issue], evals: Evals | None) -> list[Issue]:
    """Those that keeping the round marks fixed, though no case of theirs has a result."""
    results = [(case.id, case.after) for case in (evals.cases if evals else [])]
    settled = {id for id, result in results if result in ("pass", "fail")}
    return [each for each in found if not each.is_finished and settled.isdisjoint(each.case_ids)]


def _on_keep(round: Round, evals: Evals | None, issue: Issue, day: date) -> dict[str, Any]:
    cases = evals.cases if evals else []
    is_partly = any(case.id in issue.case_ids and case.after == "fail" for case in cases)
    if issue.is_finished or is_partly:
        return {}
    return {"status": "fixed", "fixed_by": round.key, "fixed_at": day.isoformat()}


def _on_revert(
    round: Round, evals: Evals | None, issue: Issue, fields: issues.Fields, reason: str, day: date
) -> dict[str, Any]:
    reason = reason or evident_reason(evals, round.outside_votes, round.advice)
    attempt = {"round": round.key, "date": day.isoformat(), "reason": reason}
    values: dict[str, Any] = {"attempts": [*issues.entries(fields, "attempts"), attempt]}
    breaks_again = round.origin != Origin.SUBMIT and not _fixed(evals).isdisjoint(issue.case_ids)
    was_its_fix = round.verdict == "keep" and fields.get("fixed_by") in (None, round.key)
    if issue.stage == Stage.FIXED and (breaks_again or was_its_fix):
        values |= {"status": "open"} | dict.fromkeys(
            key for key in ("fixed_by", "fixed_at") if key in fields
        )
    return values
