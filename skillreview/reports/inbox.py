"""Lists of rounds, and the way through them."""

import re
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from django.db.models import BooleanField, Count, F, Q
from django.db.models.expressions import RawSQL

from skillreview.models import Landing, Repository, Round, Skill, Source, State
from skillreview.models.repository import OPTIMISER_BRANCHES
from skillreview.models.round import DISMISSED_WHILE_BLOCKED, Event, Rounds
from skillreview.reports.filtering import UrlFilters

WAITING = [State.REVIEW, State.LANDING]
VIEWS: dict[str, list[State]] = {
    "waiting": WAITING,
    "decided": [State.KEPT, State.REVERTED],
    "history": [State.HISTORY, State.DROPPED],
    "stale": [State.STALE],
    "checking": [State.CHECKING],
}

_ID = re.compile(r"r?[0-9a-f]{6,64}")


@dataclass(frozen=True)
class Filters(UrlFilters):
    view: str = "waiting"
    q: str = ""
    advice: str = ""
    source: str = ""
    dimension: str = ""
    queued: str = ""  # the ids of rounds that were chosen for keeping, and are returned to

    @property
    def narrows(self) -> bool:
        return any((self.q, self.advice, self.source, self.dimension))

    @property
    def _order(self) -> list[str]:
        """What waits is grouped by skill, oldest first. The other lists are newest first."""
        return ["skill_id", "position", "id"] if self.view == "waiting" else ["-position", "-id"]

    def rounds(self, repository: Repository) -> Rounds:
        rounds = Round.objects.visible_in(repository).filter(state__in=VIEWS[self.view])
        rounds = matching(repository, rounds, self.q)
        if self.advice == "blocked":
            rounds = rounds.filter(is_blocked=True)
        elif self.advice == "gone":
            rounds = rounds.of_deleted_skills(repository)
        elif self.advice == "fell":
            rounds = rounds.filter(static_after__lt=F("static_before"))
        elif self.advice:
            rounds = rounds.filter(advice="" if self.advice == "none" else self.advice)
        if self.source:
            rounds = rounds.filter(source=self.source)
        if self.dimension:
            rounds = rounds.filter(dimension_tags__contains=f" {self.dimension} ")
        return rounds.order_by(*self._order)

    def neighbours(self, round: Round) -> tuple[str | None, str | None]:
        """The ids before and after this round, which need not be in the list itself."""
        keys = self.rounds(round.repository).values_list("key", flat=True)
        back, forth = ("<", ">") if self.view == "waiting" else (">", "<")
        return (
            keys.filter(self._beyond(round, back)).last(),
            keys.filter(self._beyond(round, forth)).first(),
        )

    def _beyond(self, round: Round, operator: str) -> RawSQL:
        """A comparison of rows, which the ORM lacks, lets the database seek in an index."""
        names = [term.lstrip("-") for term in self._order]
        columns = ", ".join(f"{Round._meta.db_table}.{name}" for name in names)
        places, values = ", ".join(["%s"] * len(names)), [getattr(round, name) for name in names]
        return RawSQL(f"({columns}) {operator} ({places})", values, BooleanField())


def matching(repository: Repository, rounds: Rounds, words: str) -> Rounds:
    for word in words.split()[:8]:
        skills = repository.skills.filter(Q(name__icontains=word) | Q(path__icontains=word))
        named = Q(key=word) | Q(commit__startswith=word) if _ID.fullmatch(word) else Q()
        rounds = rounds.filter(Q(subject__icontains=word) | Q(skill__in=skills) | named)
    return rounds


class Group(NamedTuple):
    skill: Skill
    branch: str
    rounds: list[Round]
    waiting: int  # on all pages


def view_of(state: str) -> str:
    return next(view for view, states in VIEWS.items() if state in states)


def counts(repository: Repository) -> dict[str, int]:
    rounds = Round.objects.visible_in(repository)
    by_state = dict(rounds.values_list("state").annotate(count=Count("*")))
    return {view: sum(by_state.get(state, 0) for state in states) for view, states in VIEWS.items()}


def waiting_count(repository: Repository) -> int:
    return Round.objects.visible_in(repository).filter(state__in=WAITING).count()


def gone_stale(repository: Repository) -> Rounds:
    """Someone's own work, which left the inbox without a decision."""
    return Round.objects.visible_in(repository).filter(state=State.STALE, source=Source.SUBMITTED)


def dismissed_while_blocked(repository: Repository) -> Rounds:
    return Round.objects.visible_in(repository).filter(
        DISMISSED_WHILE_BLOCKED, skill__is_present=True
    )


def last_dismissed(repository: Repository) -> Rounds:
    """The rounds that this person last dismissed in one go, and that have not come back."""
    moves = Event.objects.filter(
        round__repository=repository,
        by=repository.actor.name,
        start__in=[State.REVIEW, State.STALE],
        end__in=VIEWS["history"],
    )
    together = moves.filter(at__in=moves.order_by("-id").values("at")[:1])
    return Round.objects.filter(id__in=together.values("round"), state__in=VIEWS["history"])


def last_decided(repository: Repository) -> Round | None:
    own = repository.landings.filter(
        kind__in=[Landing.Kind.KEEP, Landing.Kind.REVERT],
        status=Landing.Status.LANDED,
        reviewer_email=repository.actor.email,
    )
    landing = own.order_by("id").last()
    return landing.rounds.order_by("position").last() if landing else None


def grouped(rounds: list[Round]) -> list[Group]:
    waiting = Round.objects.filter(
        skill__in={round.skill_id for round in rounds}, state=State.REVIEW
    )
    totals = {
        (s, b): n for s, b, n in waiting.values_list("skill", "branch").annotate(count=Count("*"))
    }
    return [
        Group(skill, branch, list(members), totals.get((skill.pk, branch), 0))
        for (skill, branch), members in groupby(rounds, lambda round: (round.skill, round.branch))
    ]


def branches_to_merge(repository: Repository) -> dict[str, str]:
    """Unmerged branches whose rounds are all decided, with their tips."""
    others = {b for b in repository.tips if b.startswith(OPTIMISER_BRANCHES)}.union(
        repository.opened_branches
    )
    others &= repository.branches.keys() - {repository.indexed_branch}
    if not others:
        return {}
    states = set(
        repository.rounds.filter(branch__in=others).values_list("branch", "state").distinct()
    )
    decided = {branch for branch, state in states if state in VIEWS["decided"]}
    waiting = {branch for branch, state in states if state in WAITING}
    return {branch: repository.branches[branch] for branch in sorted(decided - waiting)}
