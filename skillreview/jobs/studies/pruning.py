"""Takes the harmful units worst first. Each cut that holds up when re-tested is a round."""

from typing import Any

from skillreview.jobs.asking.cases import sit_all
from skillreview.jobs.submit import propose_upkeep
from skillreview.library.exam import Exam, Pair
from skillreview.library.snapshot import Snapshot
from skillreview.method import pruning
from skillreview.method.pruning import Contribution, Unit
from skillreview.models import Round, Task
from skillreview.reports.studies import pruning as measures

RETEST = 2  # a fresh repeat, so that the luck that marked a unit cannot also accept its cut
ARCHITECTURE = 7

_TITLES = {
    "delete": "Delete “{}”",
    "merge": "Merge “{}” into the section that it repeats",
    "move": "Move “{}” to the references",
}


def conclude(task: Task, exam: Exam) -> dict[str, Any]:
    assert task.skill is not None
    found = measures.measured(task.repository, exam)
    whole = _size(exam, exam.skill)
    current, rounds, rows, saved = exam.skill, list[Round](), [], 0
    retests = list(range(pruning.MOST_RETESTS))
    for unit, contribution in found:
        row = {**measures.as_row(unit, contribution), "action": None, "round": None}
        rows.append(row)
        if contribution is None or contribution.verdict != "harmful":
            continue
        if saved >= pruning.MOST_SHRINKAGE * whole or not retests:
            row["action"] = "deferred"
        elif (accepted := _remedy(task, exam, current, unit, retests)) is None:
            row["action"] = "rejected"
        else:
            action, version, retest = accepted
            saved += _saving(exam, current, version)
            hypothesis = _hypothesis(unit, action, contribution, retest)
            parent = rounds[-1] if rounds else None
            rounds.append(propose_upkeep(task.skill, version, hypothesis, [ARCHITECTURE], parent))
            current, row["action"], row["round"] = version, action, rounds[-1].key
    return {
        "units": rows,
        "rounds": [round.key for round in rounds],
        "cases": len(measures.cases(task.repository, exam)),
        "of": len(exam.cases),
        "shrinkage": round(saved / whole, 3),
    }


def _remedy(
    task: Task, exam: Exam, current: Snapshot, wanted: Unit, retests: list[int]
) -> tuple[str, Snapshot, Contribution] | None:
    """The first that is shorter, and breaks no case. Each try uses up one of `retests`."""
    units, cases = measures.units(exam, current), measures.cases(task.repository, exam)
    named = [each for each in units if (each.kind, each.name) == (wanted.kind, wanted.name)]
    same = [each for each in named if len(named) == 1 or each.text.strip() == wanted.text.strip()]
    for action, edit in pruning.remedies(current.raw_text or "", same[0], units) if same else ():
        version = measures.edited(current, edit)
        if _saving(exam, current, version) <= 0 or not retests:
            continue
        retests.pop()
        before, after = (measures.sittings(exam, cases, side) for side in (current, version))
        sit_all(task, [Pair(*sides) for sides in zip(before, after, strict=True)], RETEST)
        retest = measures.contribution(task.repository, before, after, RETEST)
        if retest.is_whole and not retest.helps:
            return action, version, retest
    return None


def _size(exam: Exam, skill: Snapshot) -> int:
    references = sum(u.size for u in measures.units(exam, skill) if u.kind == "reference")
    return len((skill.raw_text or "").encode()) + references


def _saving(exam: Exam, old: Snapshot, new: Snapshot) -> int:
    """Moving text to a reference shortens what is always loaded, so that counts too."""
    own = len((old.raw_text or "").encode()) - len((new.raw_text or "").encode())
    return max(own, _size(exam, old) - _size(exam, new))


def _hypothesis(
    unit: Unit, action: str, found: Contribution, retest: Contribution
) -> dict[str, str]:
    (low, high), lift, again = found.lift.interval, found.lift, retest.lift
    return {
        "proposed_change": _TITLES[action].format(unit.name[:80]),
        "problem": (
            f"Of {lift.cases} cases, {lift.with_skill} pass with it and "
            f"{lift.without_skill} without: "
            f"a contribution of {lift.difference:+.0%} (95% interval {low:+.0%} to {high:+.0%}). "
            f"Re-tested, {again.with_skill} pass before this edit and {again.without_skill} after."
        ),
        "target_eval": next(iter(retest.harms), ""),
        "rollback_condition": "A case that passed before fails.",
    }
