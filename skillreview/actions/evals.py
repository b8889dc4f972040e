"""What a person can do about cases, short of spending."""

from collections.abc import Mapping

from django.db import transaction

from skillreview import limits
from skillreview.actions.writes import request_write
from skillreview.decisions.cases import CaseEdit
from skillreview.formats import traces
from skillreview.formats.cases import Case
from skillreview.formats.text import as_text
from skillreview.library.exam import Sitting, opinion_key
from skillreview.messages import BadInput, Refused, say, verbatim
from skillreview.method.marks import Mark
from skillreview.models import (
    Grading,
    Issue,
    Landing,
    Repository,
    Round,
    Scripts,
    Skill,
    State,
    Trial,
)
from skillreview.models.evals import PASTED
from skillreview.runners import sandbox


@transaction.atomic
def set_scripts(repository: Repository, choice: str) -> None:
    """Leave to run scripts in a sandbox is never taken as leave to run them without one."""
    if choice not in Scripts.values:
        raise BadInput(say("Choose whether scripts may run."))
    if choice == Scripts.SANDBOXED and (cause := sandbox.missing()):
        raise Refused(
            say("Scripts were not allowed, because there is no sandbox. %(cause)s", cause=cause)
        )
    if choice != repository.scripts:
        repository.change(scripts=choice)
        repository.rounds.filter(state=State.REVIEW).update(grading=Grading.DUE)
        repository.skills.filter(case_count__gt=0).update(grading=Grading.DUE)


def run_free_cases(subject: Round | Skill) -> None:
    type(subject).objects.filter(pk=subject.pk).update(grading=Grading.AGAIN)


@transaction.atomic
def grade_by_hand(skill: Skill, case: Case, trial: Trial, passes: bool, note: str) -> None:
    """It is stored beside any model's grade, and counts in its place."""
    if trial.error or not case.needs_opinion:
        raise Refused(say("This output is not one for a person to grade."))
    note = as_text(note).strip()[: limits.REASON_CHARACTERS]
    mark = Mark(
        "human",
        say("A person's grade"),
        "pass" if passes else "fail",
        verbatim(note) if note else None,
    )
    skill.repository.opinions.create(
        key=opinion_key(case, trial.output_digest),
        by=skill.repository.actor.name,
        is_person=True,
        marks_data=[mark],
    )
    skill.grade_soon()


@transaction.atomic
def paste(skill: Skill, sitting: Sitting, text: str) -> None:
    """An output that a person got from this version elsewhere. It replaces an earlier one."""
    if sitting.source != "model" or sitting.is_free:
        raise Refused(say("This case does not take a pasted output."))
    if not text.strip():
        raise BadInput(say("Paste the output first."))
    limits.check_size(len(text.encode()), limits.OUTPUT_BYTES)
    skill.repository.trials.filter(output_key=sitting.output_key, runner=PASTED).delete()
    trial = Trial.of(skill.repository, sitting, PASTED, 1)
    trial.set_output(traces.read(text))
    trial.save()
    skill.grade_soon()


def save_case(repository: Repository, edit: CaseEdit, issue: Issue | None = None) -> Landing:
    return request_write(
        repository, Landing.Kind.CASE, {"edit": edit._asdict(), "issue": issue and issue.pk}
    )


def append_results(repository: Repository, by_folder: Mapping[str, object]) -> Landing:
    return request_write(repository, Landing.Kind.RESULTS, by_folder)
