"""`gate --base`. It reads the repository itself, since a checkout in CI is often on no branch."""

from argparse import Namespace
from collections.abc import Mapping

from skillreview.actions.repositories import register
from skillreview.commands import grading
from skillreview.commands.gate_output import Line, Verdict
from skillreview.commands.input_files import unusable
from skillreview.formats import layout
from skillreview.library import crossings
from skillreview.library.exam import Exam
from skillreview.library.history import Edit, HistoryReader
from skillreview.library.snapshot import Revision
from skillreview.library.survey import find_skills
from skillreview.messages import BadInput, say
from skillreview.method import gate
from skillreview.method.red_lines import UNLOADABLE
from skillreview.models import Repository
from skillreview.reports.case_work import Order
from skillreview.reports.comparison import Comparison
from skillreview.vcs.mirror import Mirror
from skillreview.vcs.objects import Entry, Objects


def against_base(options: Namespace) -> Verdict:
    repository = register(options.repo, for_review=False)
    source = repository.user_repository
    store, head = Mirror(source.git_folder), source.commit_of("HEAD")
    if (base := store.merge_base(source.commit_of(options.base), head)) is None:
        raise BadInput(
            say(
                "%(base)s and HEAD share no commit here. In a shallow clone, fetch the "
                "whole history.",
                base=options.base,
            )
        )
    grading.allow_scripts(repository, options)
    with store.objects() as objects:
        edits, notes = _edits(repository, store, objects, base, head)
        before, after = Revision(objects, base), Revision(objects, head)
        callers = _callers(before, store.files(base))
        compared = {
            edit: Comparison(
                repository,
                before.skill(edit.folder_before),
                after.skill(edit.folder),
                callers=callers,
            )
            for edit in edits
        }
        for each in compared.values():
            if each.candidate.problems:
                raise unusable(each.candidate.problems[0])
        jobs = [
            grading.Job(
                Order(
                    head, edit.folder, base, edit.folder_before, in_mirror=False, callers=callers
                ),
                each.pairs,
            )
            for edit, each in compared.items()
        ]
        failure = grading.carry_out(repository, jobs, with_model=options.with_model)
        lines = []
        for edit, each in compared.items():
            lines += _lines(edit.folder, each, options)
            if not each.candidate.skill.file_name:
                continue
            crossed = crossings.crossed(
                each.base, each.candidate.skill, edit.added + edit.removed, []
            )
            for line in crossed:
                if line.rule == UNLOADABLE:
                    lines.append(Line(edit.folder, "SKILL.md", line.rule, True, str(line.message)))
                else:
                    notes.append(f"{edit.folder} crosses a red line. {line.message}")
            notes += [
                f"{p.place} could not be read on the base, so its cases were not run."
                for p in each.base.problems
            ]
            notes += [f"{edit.folder} has no cases."] * (not each.rows)
    notes += [f"Versions and bookkeeping aside, {options.base} and HEAD have the same skills."] * (
        not edits and not notes
    )
    errors = (
        f"{line.skill}, case {line.id}: {line.detail}"
        for line in lines
        if line.result == "error" and not line.blocks
    )
    return Verdict(lines, notes, str(failure or next(errors, "")))


def _callers(base: Revision, files: Mapping[str, Entry]) -> list[str]:
    """The skills whose cases chain others."""
    found = []
    for folder, skill in find_skills(files).items():
        if layout.case_files(skill.files) and Exam(base.skill(folder)).chained:
            found.append(folder)
    return found


def _edits(
    repository: Repository, store: Mirror, objects: Objects, base: str, head: str
) -> tuple[list[Edit], list[str]]:
    old, new = (
        {layout.split(path)[0] for path in store.files(id) if layout.is_skill_file(path)}
        for id in (base, head)
    )
    edits = HistoryReader(store, objects, old | new).edits(
        base, head, store.compare(base, head), with_whole=True
    )
    edits = [edit for edit in edits if edit.folder_before in old]
    # A skill that only moved has no edit, but a chain that names it breaks all the same.
    moved = sorted(old - new - {edit.folder_before for edit in edits})
    edits += [Edit(folder, folder, False, "", 0, 0, frozenset()) for folder in moved]
    old -= {edit.folder_before for edit in edits if edit.folder in new} - new
    new -= {edit.folder for edit in edits} - old
    notes = [
        f"{folder} is gone from HEAD, so its own cases were not run."
        for folder in sorted(old - new)
    ]
    notes += [
        f"{folder} is new in HEAD, so it has no base to be compared with."
        for folder in sorted(new - old)
    ]
    return [
        edit for edit in edits if not layout.is_excluded(edit.folder, repository.excludes)
    ], notes


def _lines(folder: str, comparison: Comparison, options: Namespace) -> list[Line]:
    lines = []
    for result, _, after in comparison.rows:
        about = [
            f"Before: {result.before}." if result.before not in (None, result.after) else "",
            "By the change's own case or checker." if result.is_own else "",
            str(after.cause(comparison.repository) or ""),
            "Same output on both sides." if result.is_same_output and after.repeats else "",
        ]
        word = result.change if result.change in ("fixed", "flaky") else result.after
        blocks = bool(gate.blocking([result], options.risk))
        lines.append(Line(folder, result.id, word, blocks, " ".join(filter(None, about))))
    return lines
