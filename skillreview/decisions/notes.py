"""What a decision says in the changelog."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from skillreview.decisions.intent import Intent, Subject
from skillreview.formats.changelog import Kind
from skillreview.formats.record import Evals, Transition, Votes
from skillreview.messages import first_few

_OPTIMISER_PREFIX = re.compile(
    r"(?:optimi[sz]e[ (][^:：]{1,80}|优化 ?[a-z0-9_./-]{1,80})[:：]\s*(?=\S)", re.IGNORECASE
)


class Notes(NamedTuple):
    lines: list[str]
    kind: Kind


def summary(subject_line: str) -> str:
    """A commit's subject without the "optimize my-skill:" that an optimiser puts first."""
    prefix = _OPTIMISER_PREFIX.match(subject_line)
    if prefix is None:
        return subject_line
    return re.sub(
        r"^[a-z](?=[a-z]* )", lambda first: first[0].upper(), subject_line[prefix.end() :]
    )


def notes_for(
    subjects: list[Subject],
    intent: Intent,
    undoings: Mapping[str, Transition],
    existed: bool,
    exists: bool,
) -> Notes:
    """The last two say whether there was a skill before the rounds, and is one now."""
    lines, by = _lines(subjects, intent, undoings), intent.reviewer.name
    if intent.breaks:
        cause = f"broken by an edit that was not kept (released by {by})"
        if intent.verdict == "revert":
            cause = f"broken by that revert (by {by}, round {subjects[0].record.id})"
        lines.append(f"Known to fail: {_cases(intent.breaks)}, {cause}")
    if intent.failing:
        lines.append(f"Known to fail: {_cases(intent.failing)}")
    if intent.verdict == "revert" or intent.breaks:
        return Notes(lines, "Changed")
    if existed != exists:
        return Notes(lines, "Added" if exists else "Removed")
    return Notes(lines, "Fixed" if all(each.issues for each in subjects) else "Changed")


def _lines(
    subjects: list[Subject], intent: Intent, undoings: Mapping[str, Transition]
) -> list[str]:
    """Where some of those kept together go against their advice, the reason is about them."""
    contested = {each.record.id for each in subjects if each.advice == "revert"}
    notes = []
    for subject in subjects:
        record = subject.record
        what, by = summary(record.subject), f"{intent.reviewer.name}, round {record.id}"
        if subject.was_reverted:
            notes.append(f'The earlier revert of "{what}" was undone in git (noted by {by})')
        if intent.answers and subject is not subjects[0]:
            notes.append(f'That also took out "{what}" (by {by})')
        elif intent.verdict == "revert":
            how = " and settled its conflicts" * bool(intent.answers)
            evident = evident_reason(subject.evals, subject.votes, subject.advice)
            reason = intent.reason or evident or "no reason given"
            if undoings[record.id].before == undoings[record.id].after:
                how, reason = (
                    ", with no file changed",
                    intent.reason or "the text was left as it is",
                )
            notes.append(f'Reverted "{what}"{how}: {reason} (by {by})')
        elif intent.reason and (record.id in contested or not contested):
            notes.append(f"{what}: {intent.reason} (kept by {by})")
        elif reason := record.hypothesis.get("reason", ""):  # a retirement's
            notes.append(f"{what}: {reason} (kept by {by})")
        else:
            notes.append(f"{what} (kept by {by})")
    return notes


def evident_reason(evals: Evals | None, votes: Votes | None, advice: str | None) -> str:
    """Why a round was reverted, where the reviewer did not say."""
    if broken := [case.id for case in (evals.cases if evals else []) if case.change == "broken"]:
        return f"it broke {_cases(broken)}"
    if advice != "revert":
        return ""
    if votes and votes.worse > votes.better and votes.source != "sample":
        return f"{votes.worse} of {votes.better + votes.worse + votes.tie} votes found it worse"
    return "the advice was to revert"


def _cases(ids: Sequence[str]) -> str:
    return f"case{'s' * (len(ids) > 1)} {first_few(ids)}"
