"""Phases 0 and 1: settle the goal and the test prompts, and measure where the skill stands."""

from typing import Any

from skillreview.formats import goal as goals
from skillreview.formats import layout
from skillreview.formats.goal import Goal
from skillreview.formats.text import decode
from skillreview.jobs.asking.gateway import optional
from skillreview.jobs.running.desk import Desk
from skillreview.library import evidence, team_rubric
from skillreview.library.exam import Exam
from skillreview.library.snapshot import Snapshot
from skillreview.llm import run_questions
from skillreview.llm.answers import Criteria, TestPrompts
from skillreview.messages import Refused, Unreadable, cannot_read
from skillreview.method import optimising
from skillreview.models import Purpose
from skillreview.reports.ledger import Run

MOST_PROMPTS = 3
MOST_CRITERIA = 5


def measure(desk: Desk) -> None:
    lane, skill = desk.lane, desk.at(desk.run.tip)
    exam = Exam(skill)
    if exam.problems:
        problem = exam.problems[0]
        raise Refused(cannot_read(problem.place, problem.message))
    if lane.held_out is None:
        goal = lane.goal if lane.goal_data or desk.run.target else _stored_goal(skill)
        lane.update(
            held_out=optimising.split(list(exam.cases), desk.cases_of_issues()),
            goal_data=goal.model_dump(),
        )
    number = desk.number(skill)  # before anything is paid for
    if lane.goal.is_vague:
        _specify(desk, skill)
    if lane.prompts is None and not exam.cases and lane.goal.needs_judges and not desk.run.target:
        _draft_prompts(desk, skill)
    traces = desk.traces(skill)
    lane.update(
        baseline={
            "commit": desk.run.tip,
            "reading": [number, desk.mark(skill)],
            **standing(skill, traces),
        }
    )


def read_confirmed_goal(desk: Desk) -> None:
    """The person may have changed the goal, and the result is compared with this reading."""
    if found := desk.lane.baseline:
        reading = optimising.Reading()
        with optional():  # the goal's script may be newer than the baseline
            reading = desk.reading(desk.at(found["commit"]))
        desk.lane.update(baseline=found | {"reading": list(reading)})


def standing(skill: Snapshot, runs: list[Run]) -> dict[str, Any]:
    assessment = skill.assessment()
    assert assessment is not None
    results = [run.standing.result for run in runs]
    return {
        "total": team_rubric.current().total(assessment.scores),
        "cluster": [assessment.scores[dimension] for dimension in (2, 3, 4)],
        "runtime_ties": len(assessment.runtime_ties),
        "passed": results.count("pass"),
        "measured": results.count("pass") + results.count("fail"),
        "errors": results.count("error"),
    }


def _stored_goal(skill: Snapshot) -> Goal:
    try:
        return goals.read(decode(skill.read(goals.FILE))) if goals.FILE in skill.listing else Goal()
    except Unreadable as error:
        file = error.problem(layout.join(skill.folder, goals.FILE)).place
        raise Refused(cannot_read(file, error.message)) from None


def _specify(desk: Desk, skill: Snapshot) -> None:
    lane = desk.lane

    def store(answer: Criteria) -> None:
        lane.update(
            goal_data=lane.goal_data
            | {
                "criteria": list(filter(None, answer.criteria))[:MOST_CRITERIA]
                or [lane.goal.description[:2_000]]
            }
        )

    with optional():
        desk.ask(
            Purpose.PLAN,
            run_questions.specifying(evidence.shown(skill), lane.goal.description),
            store,
        )


def _draft_prompts(desk: Desk, skill: Snapshot) -> None:
    def store(answer: TestPrompts) -> None:
        usable = [each.model_dump() for each in answer.prompts if each.prompt and each.expected]
        desk.lane.update(prompts=usable[:MOST_PROMPTS])

    with optional():
        desk.ask(Purpose.PLAN, run_questions.drafting_prompts(evidence.shown(skill)), store)
    if desk.lane.prompts is None:
        desk.lane.update(prompts=[])
