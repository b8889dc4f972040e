"""Each unit of a skill left out in turn, and what the cases say of it."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from skillreview.formats.cases import Case
from skillreview.formats.text import decode
from skillreview.library import evidence
from skillreview.library.exam import Exam, Pair, Sitting
from skillreview.library.snapshot import Snapshot
from skillreview.messages import Refused, Unreadable, say
from skillreview.method import optimising, pruning
from skillreview.method.pruning import Contribution, Edit, Unit
from skillreview.models import ModelSettings, Repository, Study
from skillreview.reports.case_work import Work, model_runs, size_of
from skillreview.reports.ledger import Ledger, Run
from skillreview.reports.studies.work import Piece, exam_of
from skillreview.vcs.objects import Objects

LEAST_CASES_TO_FREEZE = 20


class TooFewCases(Refused):
    pass


def units(exam: Exam, skill: Snapshot) -> list[Unit]:
    references = {}
    for name, path in evidence.loaded_files(skill).items():
        if name != evidence.SKILL_FILE and name == path and not exam.is_yardstick(path):
            with suppress(Unreadable):
                references[path] = decode(skill.read(path))
    return pruning.units(skill.raw_text or "", references)


def edited(skill: Snapshot, edit: Edit) -> Snapshot:
    return skill.with_files(
        {
            skill.spelling_of(path): None if text is None else text.encode()
            for path, text in edit.items()
        }
    )


def cases(repository: Repository, exam: Exam) -> list[Case]:
    """Those that could notice an edit to the text, and can be run here."""
    has_model = not ModelSettings.load().missing
    found = [
        sitting.case
        for sitting in exam.sittings(exam.skill)
        if sitting.source not in ("fixture", "routing")
        and not sitting.case.fault
        and (sitting.case.asks_model or not sitting.case.needs_opinion)
        and (has_model or (sitting.is_free and not sitting.case.asks_model))
        and (repository.runs_scripts or not sitting.case.runs_scripts)
    ]
    if len(found) < LEAST_CASES_TO_FREEZE:
        return found
    frozen = optimising.split(list(exam.cases), ()).test
    return [case for case in found if case.id not in frozen]


def sittings(exam: Exam, chosen: list[Case], version: Snapshot) -> list[Sitting]:
    return [Sitting(exam, case, version, case.source) for case in chosen]


def pieces(objects: Objects, study: Study, part: str | None = None) -> list[Piece]:
    """One pass for the skill as it is, and one for each unit that may be cut."""
    exam = exam_of(objects, study)
    chosen, found = cases(study.repository, exam), units(exam, exam.skill)
    if len(found) > pruning.MOST_UNITS:
        raise Refused(
            say("It has more than %(limit)s sections and references.", limit=pruning.MOST_UNITS)
        )
    if len(chosen) < pruning.LEAST_CASES:
        raise TooFewCases(
            say(
                "There are too few cases to tell, so nothing is proposed. Pruning takes "
                "%(least)s that "
                "depend on the skill's text and can be run here, and it has %(count)s.",
                least=pruning.LEAST_CASES,
                count=len(chosen),
            )
        )
    versions = [exam.skill, *(_without(exam.skill, u) for u in found if not u.is_protected)]
    return [Piece(s.case.id, s) for version in versions for s in sittings(exam, chosen, version)]


def retests(found: list[Piece]) -> list[Work]:
    """The most that they can take: the skill as it is once more, and each cut that is tried."""
    passes = 1 + pruning.MOST_RETESTS
    return [
        Work(
            Pair(None, each),
            0,
            0,
            passes * model_runs(each),
            passes * each.case.asks_model,
            size_of(each),
        )
        for each in {piece.part: piece.sitting for piece in found}.values()
    ]


def contribution(
    repository: Repository, whole: list[Sitting], cut: list[Sitting], repeat: int = 1
) -> Contribution:
    ledger = Ledger(repository, [*whole, *cut])
    results = {
        old.case.id: (_passes(ledger.run(old), repeat), _passes(ledger.run(new), repeat))
        for old, new in zip(whole, cut, strict=True)
    }
    known = {id: pair for id, pair in results.items() if None not in pair}
    return Contribution(
        len(known),
        sum(bool(old) for old, _ in known.values()),
        [id for id, pair in known.items() if pair == (True, False)],
        [id for id, pair in known.items() if pair == (False, True)],
        len(known) == len(results),
    )


def measured(repository: Repository, exam: Exam) -> list[tuple[Unit, Contribution | None]]:
    """The most harmful first. A protected unit is not left out, so it has no contribution."""
    chosen = cases(repository, exam)
    whole = sittings(exam, chosen, exam.skill)
    found = [
        (
            unit,
            None
            if unit.is_protected
            else contribution(
                repository, whole, sittings(exam, chosen, _without(exam.skill, unit))
            ),
        )
        for unit in units(exam, exam.skill)
    ]
    return sorted(found, key=lambda pair: len(pair[1].helps) - len(pair[1].harms) if pair[1] else 0)


def as_row(unit: Unit, found: Contribution | None) -> Mapping[str, Any]:
    lift = found.lift if found and found.verdict not in ("untested", "unmeasured") else None
    return {
        "name": unit.name,
        "kind": unit.kind,
        "bytes": unit.size,
        "verdict": found.verdict if found else "protected" if unit.is_protected else "unmeasured",
        "contribution": lift.difference if lift else None,
        "interval": lift.interval if lift else None,
        "cases": found.cases if found else None,
        "helps": found.helps if found else [],
        "harms": found.harms if found else [],
    }


def _without(skill: Snapshot, unit: Unit) -> Snapshot:
    return edited(skill, pruning.without(skill.raw_text or "", unit))


def _passes(run: Run, repeat: int) -> bool | None:
    """A file or script that breaks has failed. A model's outage is no result."""
    by_repeat = {graded.trial.repeat: graded.attempt for graded in run.repeats}
    is_free = run.sitting.is_free and not run.sitting.case.asks_model
    attempt = by_repeat.get(1 if is_free else repeat)
    if attempt is None or attempt.result == "pending":
        return None
    return None if attempt.result == "error" and attempt.is_by_model else attempt.result == "pass"
