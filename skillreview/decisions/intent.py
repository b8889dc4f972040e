"""What a reviewer asks for, and about which rounds."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from skillreview.decisions import issue_files
from skillreview.decisions.results import Measured
from skillreview.formats.record import (
    Acknowledgement,
    Comment,
    Evals,
    Measure,
    Panel,
    Record,
    Verdict,
    Votes,
)
from skillreview.formats.versions import Step
from skillreview.vcs.objects import Person


class Subject(NamedTuple):
    """A round that is being decided, with the evidence that the reviewer saw."""

    record: Record
    is_on_branch: bool
    was_kept: bool = False
    was_reverted: bool = False  # and then brought back in git
    votes: Votes | None = None
    panel: Panel | None = None
    advice: str | None = None
    evals: Evals | None = None
    measure: Measure | None = None
    issues: Sequence[str] = ()
    comments: Sequence[Comment] = ()


@dataclass(frozen=True)
class Intent:
    id: str
    verdict: Verdict
    reviewer: Person
    time: datetime
    reason: str = ""
    step: Step = "patch"
    # To the first round's conflicts. Any other rounds are those that the answers leave nothing of.
    answers: Mapping[str, str] = field(default_factory=dict)
    acknowledged: Mapping[str, list[Acknowledgement]] = field(default_factory=dict)  # by round
    maturity: str = ""
    results: Sequence[Measured] = ()  # of the version that is released
    other_logs: Container[str] = ()
    issue_edits: issue_files.IssueEdits = field(default_factory=dict)
    lesson: str | None = None
    breaks: Sequence[str] = ()  # the cases that the release ships broken
    failing: Sequence[str] = ()  # the other regression cases that it fails
