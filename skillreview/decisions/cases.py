"""A case that a person adds, or gives a fixture and checks."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

from skillreview.decisions.draft import Changes, Draft, cannot_edit
from skillreview.formats import case_edits, cases, layout
from skillreview.formats import goal as goals
from skillreview.formats.cases import Case
from skillreview.library.exam import Exam
from skillreview.messages import BadInput, Refused, Unreadable, say


class CaseEdit(NamedTuple):
    folder: str
    skill_name: str
    fields: Mapping[str, Any]
    fixture: str | None = None  # its text
    case: str = ""  # the digest of the case to amend; empty adds one


class Saved(NamedTuple):
    case: Case
    changes: Changes


def save(draft: Draft, edit: CaseEdit) -> Saved:
    """Adding the same case again changes nothing."""
    if not draft.has_skill(edit.folder):
        raise Refused(
            say("%(folder)s has been deleted or moved. Nothing was written.", folder=edit.folder)
        )
    exam = Exam(draft.skill(edit.folder))
    old = next((case for case in exam.cases.values() if case.digest == edit.case), None)
    if edit.case and old is None:
        raise Refused(say("The case has changed in git. Nothing was written. Look at it again."))
    file = old.file if old else exam.main_file
    path = layout.join(edit.folder, file)
    text, fields, changes = draft.text(path), dict(edit.fields), {}
    try:
        before = cases.read(text, file)
        id = old.id if old else case_edits.next_id(text, edit.skill_name, exam.cases)
        if edit.fixture is not None:
            fields["fixture"] = _fixture_path(exam, old, str(id))
            changes = draft.edited(layout.join(edit.folder, fields["fixture"]), edit.fixture)
        if old:
            text = case_edits.amend(text, old, fields)
        else:
            text = case_edits.add(text, edit.skill_name, {"id": id, **fields})
        after = {case.place: case for case in cases.read(text, file)}
    except Unreadable as error:
        raise cannot_edit(path, error) from None
    (place,) = [old.place] if old else after.keys() - {case.place for case in before}
    case = replace(after[place], id=str(id))
    if case.fault:
        raise BadInput(case.fault)
    if not old and (same := _find_same(exam, case, edit.fixture)):
        return Saved(same, {})
    return Saved(case, draft.edited(path, text) | changes)


def with_goal_and_prompts(
    draft: Draft,
    folder: str,
    name: str,
    goal: Mapping[str, Any] | None,
    prompts: Sequence[Mapping[str, str]],
) -> Changes:
    """A model drafted the prompts, so they only warn until a person raises their risk."""
    changes: Changes = {}
    try:
        if goal:
            path = layout.join(folder, goals.FILE)
            changes |= draft.edited(path, goals.write(draft.text(path), goals.checked(dict(goal))))
        if prompts and not Exam(draft.skill(folder)).cases:
            text = draft.text(path := layout.join(folder, layout.EVALS))
            for each in prompts:
                fields = {
                    "id": case_edits.next_id(text, name, ()),
                    "prompt": each["prompt"],
                    "expectations": [each["expected"]],
                }
                text = case_edits.add(
                    text,
                    name,
                    fields | {"type": "capability", "risk": "medium", "source": "model-drafted"},
                )
            changes |= draft.edited(path, text)
    except Unreadable as error:
        raise cannot_edit(path, error) from None
    return changes


def _fixture_path(exam: Exam, old: Case | None, id: str) -> str:
    if old and old.source == "fixture":
        return old.path
    stem = "evals/fixtures/" + (re.sub(r"\W+", "-", id).strip("-")[:60] or "case")
    taken = {path.lower() for path in (*exam.skill.listing, *exam.fixtures)}
    paths = (f"{stem}{f'-{number}' * (number > 1)}.md" for number in count(1))
    return next(path for path in paths if path.lower() not in taken)


def _find_same(exam: Exam, case: Case, fixture: str | None) -> Case | None:
    def essence(each: Case, output: object) -> object:
        return each.prompt, each.checks, each.expectations, each.command, output

    def stored(each: Case) -> object:
        is_there = each.source == "fixture" and each.path in exam.skill.listing
        return exam.skill.read(each.path) if is_there else each.path

    wanted = essence(case, case.path if fixture is None else fixture.encode())
    alike = (each for each in exam.cases.values() if each.checks == case.checks)
    return next((each for each in alike if essence(each, stored(each)) == wanted), None)
