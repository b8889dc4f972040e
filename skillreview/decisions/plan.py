"""The commits that a decision adds to a branch."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple, get_args

from skillreview.decisions import issue_files, lessons
from skillreview.decisions.bookkeeping import Bookkeeping, version_of
from skillreview.decisions.draft import Changes, Draft, cannot_edit
from skillreview.decisions.intent import Intent, Subject
from skillreview.decisions.notes import notes_for, summary
from skillreview.decisions.proposal import replace_files
from skillreview.decisions.results import logged, pass_rates
from skillreview.decisions.undo import Conflict, Undo
from skillreview.formats import record as records
from skillreview.formats.record import (
    Decision,
    Record,
    Scores,
    Transition,
)
from skillreview.formats.versions import Step, Version, highest, is_newer
from skillreview.library import team_rubric
from skillreview.library.history import BY_REVIEWER
from skillreview.library.snapshot import Revision, Snapshot
from skillreview.messages import Refused, Unreadable, say
from skillreview.vcs.cat_file import MissingObject

MOST_CASES_RECORDED = 300


class Outcome(NamedTuple):
    old_version: Version | None
    version: Version | None
    steps: dict[Step, Version | None]  # what each step would give
    issue_edits: issue_files.IssueEdits = {}  # with those that must wait for a commit of their file


class _Round(NamedTuple):
    subject: Subject
    record: Record
    before: Snapshot
    after: Snapshot


def decide(
    draft: Draft, folder: str, name: str, subjects: list[Subject], intent: Intent
) -> Outcome:
    """Adds a decision on rounds of one skill, given oldest first, to the draft."""
    if not draft.has_skill(folder) and not any(_is_whole(draft, s.record) for s in subjects):
        raise Refused(
            say(
                "%(folder)s has been deleted, so there is nothing to keep or revert. "
                "Dismiss the round in the inbox, or bring the skill back first.",
                folder=folder,
            )
        )
    rounds = [_bring_onto_branch(draft, folder, subject) for subject in subjects]
    undoings: dict[str, Transition] = {}
    if intent.verdict == "revert":
        for group in [rounds] if intent.answers else [[round] for round in rounds[::-1]]:
            undoing = _undo(draft, folder, group, intent)
            undoings |= {round.record.id: undoing for round in group}
    books = Bookkeeping(draft, folder, name, highest(round.before.version for round in rounds))
    choices = {
        step: _kept_version(books, rounds, step)
        if intent.verdict == "keep"
        else _reverted_version(books, rounds, undoings)
        for step in get_args(Step)
    }
    version, entry = choices[intent.step]
    review: dict[str, object] = {
        "decision": intent.verdict,
        "rounds": [round.record.id for round in rounds],
        "reviewer": intent.reviewer.name,
        "date": intent.time.date().isoformat(),
    }
    existed = bool(rounds[0].before.file_name)
    notes = notes_for(subjects, intent, undoings, existed, draft.has_skill(folder))
    changes = books.changes(
        version, entry, notes, review, intent.time, intent.results, intent.maturity
    )
    if not draft.has_skill(folder) and not existed and not books.released:
        changes = {}  # a drafted skill that was never released leaves only its record
    if pass_rates(intent.results):
        about = {"skill": name, "version": str(version or ""), "reviewer": intent.reviewer.name}
        changes |= logged(draft, folder, intent.results, about, intent.time, intent.other_logs)
    changes |= issue_files.edited(draft, intent.issue_edits)
    learnt = {round.record.id: _lesson(round, rounds[-1], intent) for round in rounds}
    lines = learnt.values() if intent.verdict == "keep" else _withdrawn(draft, rounds, intent)
    changes |= lessons.learnt(draft, folder, list(filter(None, lines)), intent.time.date())
    changes |= lessons.case_history(
        draft,
        folder,
        [round.record for round in rounds],
        intent.verdict,
        intent.reason,
        intent.time.date(),
    )
    for round in rounds:
        sides, status = (round.before, round.after), _status(round, intent)
        if draft.has_skill(folder):
            changes |= lessons.outcome(draft, folder, name, round.record, sides, status)
        id = round.record.id
        own = intent if round is rounds[0] or not intent.answers else _along(rounds[0], intent)
        changes |= _record(draft, round, own, entry, undoings.get(id), learnt[id])
    released = version if draft.has_skill(folder) else None  # a retirement releases nothing
    message = _message(name, rounds, intent, books.version, released)
    draft.add(changes, message, intent.reviewer, intent.time)
    return Outcome(books.version, version or books.version, {s: v for s, (v, _) in choices.items()})


def _along(first: _Round, intent: Intent) -> Intent:
    """The reviewer's reason is about the first round, so the others' records say which that is."""
    cause = f'It went with the revert of "{summary(first.record.subject)}"'
    return replace(intent, reason=": ".join(filter(None, [cause, intent.reason])))


def _is_whole(draft: Draft, record: Record) -> bool:
    """Whether the round adds or retires its skill."""
    sides = (record.base, record.skill_before), (record.commit, record.skill)
    return all(draft.objects.has_commit(commit) for commit, _ in sides) and not all(
        Revision(draft.objects, commit).has_skill(folder) for commit, folder in sides
    )


def _bring_onto_branch(draft: Draft, folder: str, subject: Subject) -> _Round:
    record = subject.record
    try:
        before = Revision(draft.objects, record.base).skill(record.skill_before)
        after = Revision(draft.objects, record.commit).skill(record.skill)
    except MissingObject:
        raise Refused(
            say(
                "This round's own commit is not in the repository any more, so it cannot be undone "
                "alone. If it was squashed, revert the round of the squashed commit."
            )
        ) from None
    if not subject.is_on_branch:
        current = draft.skill(folder)
        if current.digests != before.digests:
            raise Refused(say("The skill changed after this round was made. Submit it again."))
        commit, base = draft.objects.commit(record.commit), draft.head
        changes = replace_files(draft, current, after.reviewed_files)
        draft.add(changes, commit.message, commit.author, commit.authored_at)
        before, after = current, draft.skill(folder)
        place = {"commit": draft.head, "base": base, "skill": folder, "skill_before": folder}
        record = record.model_copy(update=place if draft.writes else {})
    return _Round(subject, record, before, after)


def _undo(draft: Draft, folder: str, group: list[_Round], intent: Intent) -> Transition:
    """Undoes the first, in a commit that also names those that go with it."""
    round = group[0]
    current, record = draft.skill(folder), round.record
    undo = Undo(draft, round.subject.record.commit, intent.answers)
    changes = undo.changes(round.before, round.after, current)
    if undo.questions:
        raise Conflict(record.id, undo.questions)
    trailer = f"{BY_REVIEWER}: {record.id}"
    commits = "\n".join(
        f"This reverts commit {id}."
        for each in group
        for id in each.record.covers or [each.record.commit]
    )
    message = "\n\n".join(
        filter(None, [f'Revert "{record.subject}"', commits, _reason(intent), trailer])
    )
    draft.add(changes, message + "\n", intent.reviewer, intent.time)
    return Transition(before=current.digests, after=draft.skill(folder).digests)


def _kept_version(
    books: Bookkeeping, rounds: list[_Round], step: Step
) -> tuple[Version | None, Version | None]:
    """The skill's version from now on, and the changelog entry that takes the notes."""
    old, new = version_of(rounds[-1].before), version_of(rounds[-1].after)
    if is_newer(new, old) and books.version and step == "patch":
        return books.version, new if new in books.released else books.version
    version = books.next_version(step)
    return version, version


def _reverted_version(
    books: Bookkeeping, rounds: list[_Round], undoings: Mapping[str, Transition]
) -> tuple[Version | None, Version | None]:
    if all(undoing.before == undoing.after for undoing in undoings.values()):
        return None, None
    was_kept = any(round.subject.was_kept for round in rounds)
    if was_kept or version_of(rounds[0].before) != books.version:
        version = books.next_version("patch")
        return version, version
    return None, None


def _lesson(round: _Round, last: _Round, intent: Intent) -> str:
    """The reviewer's line, or where they gave none, the one that the round came with."""
    if intent.verdict != "keep":
        return ""
    if intent.lesson is None:
        return round.record.hypothesis.get("lesson", "")
    return intent.lesson if round is last else ""


def _withdrawn(draft: Draft, rounds: list[_Round], intent: Intent) -> list[str]:
    """Proposers read the lessons, and must learn which ones did not hold."""
    latest = (each for round in rounds for each in _stored(draft, round.record).decisions[-1:])
    return [lessons.withdrawal(each.lesson, intent.reason) for each in latest if each.lesson]


def _status(round: _Round, intent: Intent) -> dict[str, str]:
    if intent.verdict == "revert":
        return {"status": "reverted", "revert_reason": intent.reason}
    evals = round.subject.evals
    return {"status": "verified" if evals and evals.fixed_target else "kept"}


def _stored(draft: Draft, record: Record) -> Record:
    """With its earlier decisions, if the branch has any."""
    path = records.path_of(record.id)
    if not (text := draft.text(path)):
        return record
    try:
        stored = records.read(text)
    except Unreadable as error:
        raise cannot_edit(path, error) from None
    return stored.model_copy(update={"commit": record.commit, "base": record.base})


def _record(
    draft: Draft,
    round: _Round,
    intent: Intent,
    version: Version | None,
    undoing: Transition | None,
    lesson: str,
) -> Changes:
    record = _stored(draft, round.record)
    before, after = (
        found and found.scores for found in (round.before.assessment(), round.after.assessment())
    )
    evals = round.subject.evals
    decision = Decision(
        id=intent.id,
        verdict=intent.verdict,
        reviewer=intent.reviewer.name,
        decided_at=intent.time.replace(microsecond=0),
        reason=intent.reason,
        version=str(version) if version else None,
        advice=round.subject.advice,
        votes=round.subject.votes,
        panel=round.subject.panel,
        scores=Scores(
            source="static", rubric=team_rubric.current().version, before=before, after=after
        ),
        evals=evals and evals.model_copy(update={"cases": evals.cases[:MOST_CASES_RECORDED]}),
        acknowledged=intent.acknowledged.get(record.id, []),
        issues=list(round.subject.issues),
        comments=list(round.subject.comments),
        measure=round.subject.measure,
        lesson=lesson,
        undoing=undoing,
    )
    digests = Transition(before=round.before.digests, after=round.after.digests)
    record = record.model_copy(
        update={"digests": digests, "decisions": [*record.decisions, decision]}
    )
    return draft.edited(records.path_of(record.id), records.write(record))


def _reason(intent: Intent) -> str:
    # Git's own phrase in a reviewer's words must not mark another round as reverted.
    return intent.reason.replace("This reverts commit", "This undoes commit")


def _message(
    name: str, rounds: list[_Round], intent: Intent, old: Version | None, new: Version | None
) -> str:
    verb = "Keep" if intent.verdict == "keep" else "Revert"
    what = f"round {rounds[0].record.id}" if len(rounds) == 1 else f"({len(rounds)} rounds)"
    if new and new != old:
        title = f"Release {name} {new}"
    else:
        title = f"Record the {verb.lower()} of {name} {what}"
    lines = "\n".join(f"{verb} {r.record.id}: {summary(r.record.subject)}" for r in rounds)
    return "\n\n".join(filter(None, [" ".join(title.split()), lines, _reason(intent)])) + "\n"
