"""Which cases still need a model, and the tasks that would ask it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from skillreview.library import evidence
from skillreview.library.exam import (
    Exam,
    Pair,
    Sitting,
    catalogue_facts,
    hand_off_pairs,
    lift_pairs,
    pairs,
    sittings_of,
)
from skillreview.library.snapshot import Revision, Snapshot
from skillreview.method import gate
from skillreview.models import ModelSettings, Purpose, Round, Skill, Task
from skillreview.models.evals import PASTED
from skillreview.reports.ledger import Graded, Ledger
from skillreview.vcs.objects import Objects


class Order(NamedTuple):
    """Cases to run: on one version, on a base as well, or with and without the skill."""

    commit: str
    folder: str
    base: str = ""
    base_folder: str = ""
    repeats: int = 1
    lift: bool = False
    in_mirror: bool = True  # a commit on no branch is only in the user's repository
    callers: Sequence[str] = []
    among: str = ""  # the commit that has the other skills, if not each side's own

    def pairs(self, objects: Objects) -> list[Pair]:
        def skill(commit: str, folder: str) -> Snapshot:
            return (
                Revision(objects, commit)
                .skill(folder)
                .among(Revision(objects, self.among or commit))
            )

        exam = Exam(skill(self.commit, self.folder))
        if self.base:
            base = Exam(skill(self.base, self.base_folder))
            return pairs(base, exam) + hand_off_pairs(base.skill, exam.skill, self.callers)
        return lift_pairs(exam) if self.lift else [Pair(None, s) for s in exam.sittings(exam.skill)]


class Work(NamedTuple):
    pair: Pair
    runs: int
    grades: int
    more_runs: int  # if the case breaks, and must be repeated
    more_grades: int
    size: int  # of a run's prompt, in bytes


def for_round(round: Round, repeats: int = 1) -> Order:
    order = Order(round.commit, round.folder, round.base, round.folder_before, repeats)
    return order._replace(
        callers=round.repository.callers_of(round.folder_before), among=round.among
    )


def runner_of(sitting: Sitting, settings: ModelSettings) -> str:
    return sitting.source if sitting.is_free else settings.label(settings.runner)


def needs_grade(graded: Graded, settings: ModelSettings) -> bool:
    """A person's grade stands. Another model's is replaced."""
    if not graded.case.asks_model or graded.by_person or graded.objective in ("fail", "error"):
        return False
    return graded.awaits_opinion or bool(
        graded.by_model and graded.by_model.by != settings.label(settings.grader)
    )


def outstanding(
    ledger: Ledger, settings: ModelSettings, order: Order, found: list[Pair]
) -> list[Work]:
    paid = [p for p in found if not p.after.is_free or p.after.case.asks_model]
    ledger.load(sittings_of(paid))
    work = []
    for pair in paid:
        repeats, (before, after) = order.repeats, ledger.runs(pair)
        may_break = bool(order.base) and len({s.key for s in sittings_of([pair])}) > 1
        if before and may_break and gate.change(before.standing, after.standing) == "unconfirmed":
            repeats = max(repeats, gate.REPEATS)
        runs, grades = _calls(ledger, pair, settings, repeats)
        most = _calls(ledger, pair, settings, max(repeats, gate.REPEATS * may_break))
        if runs or grades:
            work.append(
                Work(pair, runs, grades, most[0] - runs, most[1] - grades, size_of(pair.after))
            )
    return work


def tasks(
    order: Order, work: Iterable[Work], skill: Skill | None, round: Round | None = None
) -> list[Task]:
    return [
        Task(
            purpose=Purpose.GRADE,
            skill=skill,
            round=round,
            details={"order": order._asdict(), "case": id},
        )
        for id in dict.fromkeys(each.pair.after.case.id for each in work)
    ]


def _calls(ledger: Ledger, pair: Pair, settings: ModelSettings, repeats: int) -> tuple[int, int]:
    runs = grades = 0
    for sitting in {sitting.key: sitting for sitting in sittings_of([pair])}.values():
        if sitting.case.runs_commands and not ledger.repository.runs_scripts:
            continue
        found = ledger.run_by(sitting, runner_of(sitting, settings)).repeats[:repeats]
        if sitting.is_free and found and found[0].objective in ("fail", "error"):
            continue
        missing = repeats - sum(not graded.trial.error for graded in found)
        runs += missing * model_runs(sitting)
        grades += missing * sitting.case.asks_model
        grades += sum(
            needs_grade(g, settings) for g in (*found, *ledger.run_by(sitting, PASTED).repeats)
        )
    return runs, grades


def model_runs(sitting: Sitting) -> int:
    steps = sum((not step.command) + bool(step.trigger) for step in sitting.case.chain)
    return steps if sitting.source == "chain" else int(not sitting.is_free)


def size_of(sitting: Sitting) -> int:
    skill, size = sitting.version, len(sitting.case.prompt.encode())
    if sitting.catalogue:
        return size + catalogue_facts(sitting.catalogue)[1]
    if sitting.source == "routing":
        return size + len("".join(skill.introduction).encode())
    return size + sum(
        skill.objects.size(skill.listing[path].id)
        for path in evidence.loaded_files(skill).values()
        if skill.listing[path].is_file
    )
