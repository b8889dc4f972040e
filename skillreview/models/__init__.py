"""Git holds what was decided. These tables index it, and hold what is still in flight."""

from skillreview.models.asking import Call, ModelScore, Purpose, Task, Transcript, Vote
from skillreview.models.history import LogRow, Move, Revert
from skillreview.models.landing import Landing
from skillreview.models.model_settings import ModelSettings
from skillreview.models.repository import Repository, StoredProblem
from skillreview.models.round import Event, Origin, ProposedFile, Round, Source, State
from skillreview.models.skill import Skill

__all__ = [
    "Call",
    "Event",
    "Landing",
    "LogRow",
    "ModelScore",
    "ModelSettings",
    "Move",
    "Origin",
    "ProposedFile",
    "Purpose",
    "Repository",
    "Revert",
    "Round",
    "Skill",
    "Source",
    "State",
    "StoredProblem",
    "Task",
    "Transcript",
    "Vote",
]
