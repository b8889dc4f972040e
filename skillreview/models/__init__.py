"""Git holds what was decided. These tables index it, and hold what is still in flight."""

from skillreview.models.history import LogRow, Move, Revert
from skillreview.models.landing import Landing
from skillreview.models.repository import Repository, StoredProblem
from skillreview.models.round import Event, Origin, ProposedFile, Round, Source, State
from skillreview.models.skill import Skill

__all__ = [
    "Event",
    "Landing",
    "LogRow",
    "Move",
    "Origin",
    "ProposedFile",
    "Repository",
    "Revert",
    "Round",
    "Skill",
    "Source",
    "State",
    "StoredProblem",
]
