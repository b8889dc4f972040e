"""Git holds what was decided. These tables index it, and hold what is still in flight."""

from skillreview.models.asking import Call, ModelScore, Purpose, Task, Transcript, Vote
from skillreview.models.decision import DecisionRow
from skillreview.models.editing import Comment, Sketch
from skillreview.models.evals import Opinion, StoredLift, Trial
from skillreview.models.health import Chained, HealthFinding, LibraryAudit, Study, Use
from skillreview.models.history import LogRow, Move, Revert
from skillreview.models.issue import Issue, Stage
from skillreview.models.landing import Landing
from skillreview.models.model_settings import ModelSettings
from skillreview.models.repository import Grading, Repository, Scripts, StoredProblem
from skillreview.models.round import Event, Origin, ProposedFile, Round, Source, State
from skillreview.models.run import Attempt, Feedback, Lane, Run
from skillreview.models.skill import Skill

__all__ = [
    "Attempt",
    "Call",
    "Chained",
    "Comment",
    "DecisionRow",
    "Event",
    "Feedback",
    "Grading",
    "HealthFinding",
    "Issue",
    "Landing",
    "Lane",
    "LibraryAudit",
    "LogRow",
    "ModelScore",
    "ModelSettings",
    "Move",
    "Opinion",
    "Origin",
    "ProposedFile",
    "Purpose",
    "Repository",
    "Revert",
    "Round",
    "Run",
    "Scripts",
    "Sketch",
    "Skill",
    "Source",
    "Stage",
    "State",
    "StoredLift",
    "StoredProblem",
    "Study",
    "Task",
    "Transcript",
    "Trial",
    "Use",
    "Vote",
]
