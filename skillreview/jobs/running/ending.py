"""Phases 2.5 and 3: test prompts side by side, and the full regression once people have decided."""

from contextlib import suppress
from typing import Any

from skillreview.jobs.asking.gateway import is_fatal
from skillreview.jobs.running import attempts, baseline
from skillreview.jobs.running.desk import Desk
from skillreview.library import evidence
from skillreview.library.exam import Pair, sittings_of
from skillreview.library.snapshot import Snapshot
from skillreview.llm import run_questions
from skillreview.llm.answers import Criteria
from skillreview.llm.calls import CallFailed
from skillreview.messages import Refused
from skillreview.method import gate, optimising
from skillreview.method.optimising import Reading
from skillreview.models import Purpose
from skillreview.reports import briefs
from skillreview.reports.ledger import Ledger, Run

PROMPTS_COMPARED = 3
SHOWN_CHARACTERS = 4_000


def compare(desk: Desk) -> None:
    lane, found = desk.lane, []
    if (leader := attempts.best(lane)) and lane.baseline and not desk.run.target:
        with suppress(Refused):  # it is a courtesy, and the lane's own reason to stop stands
            old, new = _answered(desk, lane.baseline["commit"]), _answered(desk, leader.commit)
            found = [_side_by_side(old[id], new[id]) for id in new if id in old]
    lane.update(comparison=found[:PROMPTS_COMPARED])


def _answered(desk: Desk, commit: str) -> dict[str, Run]:
    runs = desk.traces(desk.at(commit))
    return {r.sitting.case.id: r for r in runs if r.sitting.source == "model" and r.has_output}


def _side_by_side(old: Run, new: Run) -> dict[str, Any]:
    sides = [[r.standing.result, r.repeats[0].trial.text[:SHOWN_CHARACTERS]] for r in (old, new)]
    return {"prompt": new.sitting.case.prompt[:SHOWN_CHARACTERS], "sides": sides}


def regression(desk: Desk) -> None:
    """Every case, the frozen ones too, on the baseline and on what people kept."""
    lane = desk.lane
    if not lane.baseline:
        lane.update(final={})
        return
    before, after = desk.at(lane.baseline["commit"]), desk.at(desk.run.tip)
    exam, is_changed = desk.exam(after), before.digests.content != after.digests.content
    pairs = [
        Pair(*sides) for sides in zip(exam.sittings(before), exam.sittings(after), strict=True)
    ]
    reading, trouble = Reading(), None
    try:
        desk.sit(
            pair
            for pair in pairs
            if is_changed or (pair.after.is_free and not pair.after.case.asks_model)
        )
        reading = desk.reading(after)
        if is_changed and optimising.is_reached(lane.goal, reading) and lane.sharper_goal is None:
            _sharpen(desk, after, reading)
    except Refused as error:
        if _must_wait(error):
            raise
        trouble = error.message
    ledger = Ledger(desk.repository, sittings_of(pairs))
    runs = [(old, new) for old, new in map(ledger.runs, pairs) if old]
    groups: dict[str, Any] = {}
    held_out = {"test": desk.held_out.test, "validation": desk.held_out.validation}
    for old, new in runs:
        id = new.sitting.case.id
        name = next((name for name, ids in held_out.items() if id in ids), "seen")
        counts = groups.setdefault(name, {"cases": 0, "before": [0, 0], "after": [0, 0]})
        counts["cases"] += 1
        for side, run in (("before", old), ("after", new)):
            counts[side][0] += run.standing.result == "pass"
            counts[side][1] += run.standing.is_measured
    broken = [
        new.sitting.case.id
        for old, new in runs
        if gate.change(old.standing, new.standing) in ("broken", "unconfirmed")
    ]
    summary = {
        "is_changed": is_changed,
        "reading": list(reading),
        "groups": groups,
        "broken": broken,
        "trouble": trouble,
    }
    lane.update(final=summary | baseline.standing(after, [new for _, new in runs]))


def _must_wait(error: Refused) -> bool:
    """An outage passes. With no budget left or no model, what is known goes to sign-off."""
    return (
        isinstance(error, CallFailed)
        and is_fatal(error)
        and error.code not in (*optimising.BUDGETS, "no_model")
    )


def _sharpen(desk: Desk, skill: Snapshot, reading: Reading) -> None:
    """It proposes to hold on to the number that was reached, and to ask more by the criteria."""
    lane, goal = desk.lane, desk.lane.goal
    sharper = goal.model_dump()
    if reading.number is not None:
        sharper["at_least" if goal.at_most is None else "at_most"] = reading.number

    def store(answer: Criteria) -> None:
        criteria = list(filter(None, answer.criteria))[: baseline.MOST_CRITERIA]
        lane.update(sharper_goal=sharper | {"criteria": criteria or goal.criteria})

    if goal.criteria:
        question = run_questions.specifying(
            evidence.shown(skill), goal.description, goal.criteria, briefs.lessons(skill)
        )
        desk.ask(Purpose.PLAN, question, store)
    elif reading.number != goal.threshold:
        lane.update(sharper_goal=sharper)
