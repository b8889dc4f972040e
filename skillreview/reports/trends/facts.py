"""What the report is computed from, whether a repository or a bare log supplies it."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from skillreview.messages import Problem

SkillKey = int | str  # its row, or its name in a bare log


class Scope(NamedTuple):
    since: date | None = None
    until: date | None = None
    skills: Sequence[int] | None = None
    most_rows: int | None = None  # in a table
    names: Sequence[str] = ()  # of the skills and folders, as they were asked for

    @property
    def period(self) -> str:
        return f"{self.since or '…'} – {self.until or '…'}" if self.since or self.until else ""


class SkillFact(NamedTuple):
    id: SkillKey
    name: str
    path: str
    scores: str = ""  # nine numbers or blanks, joined by commas; empty if it is gone
    scored_by: str = ""
    share: float | None = None


class RoundFact(NamedTuple):
    """A round with a diff. They come oldest first."""

    id: int
    skill: SkillKey
    state: str
    source: str
    dimensions: str
    was_kept: bool
    stands: bool  # its edit is on the branch, and has not been reverted or overwritten
    gain: float | None  # in static points
    growth: int | None  # in lines
    is_advised: bool  # the advice is keep
    time: str | None  # as the database spells it, since few are ever read

    @property
    def moment(self) -> datetime | None:
        if self.time is None:
            return None
        moment = datetime.fromisoformat(self.time)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


class LogFact(NamedTuple):
    """An optimiser's row, of a skill that has scores or reverts. They come in file order."""

    skill: SkillKey
    file: str
    kind: str
    status: str
    old: float | None
    new: float | None
    mode: str


class LogCount(NamedTuple):
    """How many of the optimisers' rows are alike."""

    kind: str
    status: str
    dimensions: str
    mode: str
    rows: int


class EvalFact(NamedTuple):
    skill: SkillKey
    case: str
    type: str
    version: str
    time: datetime | None
    result: str
    mode: str
    is_flaky: bool


class Step(NamedTuple):
    """One place on the ratchet: a round, a logged score, or both."""

    skill: SkillKey
    title: str
    time: datetime | None
    round: str = ""
    state: str = ""
    static: float | None = None
    model: float | None = None
    model_name: str = ""
    imported: float | None = None
    imported_of: float | None = None
    is_dry_run: bool = False
    logged: str = ""  # the optimiser's own word
    place: str = ""
    file: str = ""
    static_before: float | None = None


class DecisionFact(NamedTuple):
    verdict: str
    advice: str  # the judges', before the evals had their say
    advised_by: str
    hours_waited: float | None
    votes: Mapping[
        str, Sequence[int]
    ]  # by model: paired judges, those swayed, votes, those that agree


class Cost(NamedTuple):
    round: str
    skill: SkillKey
    title: str
    calls: int
    tokens: int | None
    dollars: float | None
    unpriced: int


class IssueFact(NamedTuple):
    stage: str
    opened: str
    fixed: str


@dataclass
class Facts:
    title: str
    scope: Scope
    skills: Mapping[SkillKey, SkillFact]
    log: Sequence[LogFact]
    log_counts: Sequence[LogCount]
    evals: Sequence[EvalFact]
    steps: Sequence[Step]
    has_earlier_steps: bool = False
    is_bare_log: bool = False
    static_points: int = 0  # what a static total is out of
    static_today: float | None = None  # of a lone skill, where the range reaches today
    rounds: Sequence[RoundFact] = ()
    fixing: Set[int] = frozenset()  # the rounds that fix a case
    unscored: int = 0
    decisions: Sequence[DecisionFact] = ()
    costs: Sequence[Cost] = ()  # of the kept rounds
    spent: Cost | None = None
    issues: Sequence[IssueFact] = ()
    problems: list[Problem] = field(default_factory=list)

    @property
    def is_one_skill(self) -> bool:
        return len(self.skills) == 1

    @cached_property
    def states(self) -> Counter[str]:
        return Counter(map(attrgetter("state"), self.rounds))
