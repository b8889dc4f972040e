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
from skillreview.models.operations import TeamRubric, Worker
from skillreview.models.people import AuditEntry, Invitation, Member, Role, SignInAttempt, Token
from skillreview.models.repository import Grading, Repository, Scripts, StoredProblem
from skillreview.models.round import Event, Origin, ProposedFile, Round, Source, State
from skillreview.models.run import Attempt, Feedback, Lane, Run
from skillreview.models.skill import Skill

__all__ = [
    "Attempt",
    "AuditEntry",
    "Call",
    "Chained",
    "Comment",
    "DecisionRow",
    "Event",
    "Feedback",
    "Grading",
    "HealthFinding",
    "Invitation",
    "Issue",
    "Landing",
    "Lane",
    "LibraryAudit",
    "LogRow",
    "Member",
    "ModelScore",
    "ModelSettings",
    "Move",
    "Opinion",
    "Origin",
    "ProposedFile",
    "Purpose",
    "Repository",
    "Revert",
    "Role",
    "Round",
    "Run",
    "Scripts",
    "SignInAttempt",
    "Sketch",
    "Skill",
    "Source",
    "Stage",
    "State",
    "StoredLift",
    "StoredProblem",
    "Study",
    "Task",
    "TeamRubric",
    "Token",
    "Transcript",
    "Trial",
    "Use",
    "Vote",
    "Worker",
]
