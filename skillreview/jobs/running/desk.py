"""What every step of a lane needs: versions of the skill, its cases, and a way to each role."""

import json
from collections.abc import Callable, Iterable
from copy import copy
from statistics import fmean
from typing import Any

from skillreview.formats import layout, log_cells
from skillreview.formats.cases import Case, program_of
from skillreview.jobs.asking import cases, gateway
from skillreview.jobs.asking.gateway import optional
from skillreview.jobs.grading.free import run_free
from skillreview.library import evidence
from skillreview.library.exam import Exam, Pair, Sitting
from skillreview.library.snapshot import Revision, Snapshot
from skillreview.llm import run_questions
from skillreview.llm.answers import GoalMarks
from skillreview.llm.calls import Question
from skillreview.messages import Message, Refused, say
from skillreview.method.optimising import Reading, Split
from skillreview.models import Lane, ModelSettings, Purpose, Round, Stage, Task
from skillreview.reports import briefs
from skillreview.reports.ledger import Ledger, Run
from skillreview.vcs.objects import Objects

MOST_PAID_TRACES = 6


class Desk:
    def __init__(self, task: Task, lane: Lane, objects: Objects) -> None:
        self.task, self.lane, self.objects = task, lane, objects
        self.run, self.repository = lane.run, lane.run.repository

    @property
    def held_out(self) -> Split:
        return Split(*self.lane.held_out or ([], []))

    @property
    def protected(self) -> list[str]:
        return [program_of(command)] if (command := self.lane.goal.command) else []

    def cases_of_issues(self) -> list[str]:
        """The most urgent first."""
        issues = self.lane.skill.issues.filter(stage=Stage.HAS_EVAL).order_by("rank")
        return [id for issue in issues for id in issue.case_ids]

    def at(self, commit: str) -> Snapshot:
        skill = Revision(self.objects, commit).skill(self.lane.skill.path)
        if skill.assessment() is None:
            raise Refused(say("Its SKILL.md is gone, or cannot be read."))
        return skill

    def as_role(self, purpose: Purpose, round: Round | None = None) -> Task:
        """The same task, under which calls are booked to that purpose and round."""
        task = copy(self.task)
        task.purpose, task.round = purpose, round
        return task

    def ask(
        self,
        purpose: Purpose,
        question: Question,
        store: Callable[[Any], object],
        round: Round | None = None,
    ) -> None:
        settings = ModelSettings.load()
        model = settings.judge if purpose == Purpose.GOAL else settings.proposer
        gateway.ask(
            self.as_role(purpose, round), model, question, lambda answer, call: store(answer)
        )

    def exam(self, skill: Snapshot) -> Exam:
        """With the drafted prompts, where the skill has no cases of its own."""
        exam = Exam(skill)
        if exam.cases or not self.lane.prompts:
            return exam
        return Exam(skill.with_files({layout.EVALS: json.dumps(self.lane.prompts).encode()}))

    def sit(self, pairs: Iterable[Pair], round: Round | None = None) -> None:
        cases.sit_all(self.as_role(Purpose.GRADE, round), list(pairs), confirms=round is not None)

    def traces(self, skill: Snapshot) -> list[Run]:
        """The executor's runs of the cases that the proposer may see."""
        exam, hidden = self.exam(skill), {*self.held_out.validation, *self.held_out.test}
        seen = [sitting for sitting in exam.sittings(skill) if sitting.case.id not in hidden]
        wanted = self.cases_of_issues()
        seen.sort(
            key=lambda each: wanted.index(each.case.id) if each.case.id in wanted else len(wanted)
        )
        paid = [sitting for sitting in seen if not sitting.is_free or sitting.case.asks_model]
        run_free(self.repository, seen)
        ledger, is_first = Ledger(self.repository, paid), self.lane.baseline is None
        # A call whose answer was of no use is not paid for again at every step.
        self.sit(
            Pair(None, sitting)
            for sitting in paid[:MOST_PAID_TRACES]
            if is_first or ledger.run(sitting).standing.result != "error"
        )
        ledger = Ledger(self.repository, seen)
        return [run for run in map(ledger.run, seen) if run.repeats]

    def number(self, skill: Snapshot) -> float | None:
        """What the goal's command prints last. Raises Refused where it prints no number."""
        if not (command := self.lane.goal.command):
            return None
        if not self.repository.runs_scripts:
            raise Refused(
                say(
                    "The goal's command is a script, and scripts are not allowed in this "
                    "repository yet."
                )
            )
        case = Case("goal", "", (), "", source="command", command=tuple(command))
        sitting = Sitting(Exam(skill), case, skill, "command")
        run_free(self.repository, [sitting], again=True)
        trial = self.repository.trials.get(key=sitting.key, repeat=1)
        if trial.error:
            raise Refused(Message(*trial.error))
        if (number := log_cells.last_number(trial.text, self.lane.goal.threshold)) is None:
            raise Refused(
                say(
                    "The goal's command must end its output with a number: %(text)s",
                    text=trial.text[-200:],
                )
            )
        return number

    def mark(self, skill: Snapshot, round: Round | None = None) -> float | None:
        """An independent judge's mark on the goal's criteria, asked for once for each version."""
        criteria, key = self.lane.goal.criteria, skill.digests.content

        def store(answer: GoalMarks) -> None:
            is_whole = len(answer.marks) == len(criteria)
            marks = [mark.model_dump() for mark in answer.marks] if is_whole else []
            self.lane.update(readings=self.lane.readings | {key: marks})

        if criteria and key not in self.lane.readings:
            outputs = briefs.outputs(self.traces(skill))
            with optional():
                question = run_questions.marking(
                    evidence.shown(skill), criteria, outputs, briefs.lessons(skill)
                )
                self.ask(Purpose.GOAL, question, store, round)
            self.lane.update(readings={key: []} | self.lane.readings)
        marks = self.lane.readings.get(key) if criteria else None
        return _out_of_100(marks) if marks else None

    def reading(self, skill: Snapshot) -> Reading:
        return Reading(self.number(skill), self.mark(skill))


def _out_of_100(marks: list[dict[str, Any]]) -> float:
    return round(10 * fmean(mark["score"] for mark in marks), 1)
