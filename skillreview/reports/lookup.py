"""Finds a round or a skill by what a person typed."""

import re
from collections.abc import Container
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Concat

from skillreview.formats import layout
from skillreview.messages import BadInput, say
from skillreview.models import Origin, Repository, Round, Skill, Source, State
from skillreview.models.repository import base_branch
from skillreview.models.round import DISMISSED_WHILE_BLOCKED, Event, Rounds


def find_round(repository: Repository, text: str) -> Round:
    text = text.strip().lower()
    rounds = repository.rounds.select_related("skill")
    found = list(rounds.filter(key=text))
    if not found and re.fullmatch(r"[0-9a-f]{4,64}", text):
        found = list(rounds.filter(commit__startswith=text)) or list(
            rounds.filter(first_commit__startswith=text)
        )
        found = [r for r in found if r.state != State.STALE and not r.covered_by] or found
    if not found:
        raise BadInput(
            say(
                "There is no round %(round)s on %(branch)s. `skillreview rounds` lists them, "
                "and takes --branch or --choose for another branch.",
                round=text[:80],
                branch=repository.indexed_branch,
            )
        )
    if len(found) > 1:
        listed = ", ".join(
            f"{round.key} ({round.skill.path}, from a {round.origin})" for round in found[:10]
        )
        raise BadInput(
            say("%(round)s has several rounds. Name one: %(rounds)s.", round=text, rounds=listed)
        )
    return found[0]


def find_skill(repository: Repository, text: str) -> Skill:
    path = re.sub(r"(?i)(?:^|/)skill\.md$", "", text.replace("\\", "/"))
    path = path.removeprefix(f"{repository.path}/").removeprefix("./").rstrip("/") or "."
    skills = repository.skills.filter(is_present=True)
    found = list(skills.filter(path=path)) or list(skills.filter(_named(path)))
    if not found:
        _refuse_if_retired(repository, path)
        raise BadInput(
            say(
                "There is no skill %(skill)s on %(branch)s. Give its name, or its path "
                "in the repository.",
                skill=text,
                branch=repository.indexed_branch,
            )
        )
    if len(found) > 1:
        listed = ", ".join(skill.path for skill in found[:10])
        raise BadInput(
            say(
                "Several skills are called %(skill)s. Give a path: %(paths)s.",
                skill=text,
                paths=listed,
            )
        )
    return found[0]


def _named(name: str) -> Q:
    return Q(name=name) | Q(path__endswith=f"/{name}")


def _refuse_if_retired(repository: Repository, path: str) -> None:
    gone = repository.skills.filter(_named(path) | Q(path=path)).first()
    if gone and (retirement := gone.retirement):
        raise BadInput(
            say(
                "%(skill)s has been retired, by round %(round)s: %(title)s.",
                skill=gone.name,
                round=retirement.key,
                title=retirement.subject,
            )
        )


def skills_called(repository: Repository, name: str) -> QuerySet[Skill]:
    """Also those that are gone. A path comes before a name, and a name before a folder."""
    name = name.strip().removeprefix("./").rstrip("/") or "."
    folders = Q(path__startswith=f"{name}/"), Q(path__contains=f"/{name}/")
    found = map(repository.skills.filter, (Q(path=name), _named(name), *folders))
    return next((skills for skills in found if skills.exists()), repository.skills.none())


def about(skills: QuerySet[Skill]) -> Q:
    """For issues. Those of a skill that has gone are known by their file, or by its name."""
    own_file = Concat("path", Value(f"/{layout.ISSUES}"), output_field=TextField())
    by_name = Q(skill_name__in=skills.filter(is_present=False).values("name"))
    return Q(skill__in=skills) | Q(Q(file__in=skills.values_list(own_file)) | by_name, skill=None)


def unkept(round: Round, dismissed: Q = DISMISSED_WHILE_BLOCKED) -> Rounds:
    """The commits of its skill and branch that wait, or were dismissed in that way.

    Once a later round is kept, a dismissed edit has been released.
    """
    own = round.skill.rounds.filter(origin=Origin.COMMIT, branch=round.branch, is_current=True)
    kept_later = own.filter(state=State.KEPT, position__gt=OuterRef("position"))
    return own.filter(Q(state=State.REVIEW) | Q(dismissed, ~Exists(kept_later)))


class Riders(NamedTuple):
    """The edits that a release holds, though nobody kept them. Blocked ones need a tick instead."""

    unwanted: list[Round]  # by their advice
    dismissed: list[Round]
    waiting: list[Round]


def riding_along(round: Round, together: Container[Round] = ()) -> Riders:
    # History that never waited was released long ago, by other means.
    has_waited = Event.objects.filter(round=OuterRef("pk"), start=State.REVIEW)
    dismissed = Q(Exists(has_waited), state=State.HISTORY, is_dismissed=True)
    found = unkept(round, dismissed).filter(is_blocked=False).exclude(pk=round.pk)
    riders = Riders([], [], [])
    for other in found.in_order().only("key", "subject", "advice", "state", "position", "skill"):
        if other not in together:
            rest = riders.waiting if other.state == State.REVIEW else riders.dismissed
            (riders.unwanted if other.advice == "revert" else rest).append(other)
    return riders


def blocked_later(round: Round, together: Container[Round] = ()) -> list[Round]:
    """Keeping a commit releases the branch as it stands, with these edits in it."""
    blocked = later_rounds(round, id__in=unkept(round).filter(is_blocked=True))
    return [other for other in blocked if other not in together]


def later_rounds(round: Round, **only: object) -> list[Round]:
    """The rounds whose edits now stand on top of this one's, oldest first."""
    later = round.skill.rounds.filter(
        position__gt=round.position,
        branch=round.branch,
        origin=Origin.COMMIT,
        is_current=True,
        state__in=[State.REVIEW, State.KEPT, State.HISTORY],
        **only,
    )
    if round.origin == Origin.SUBMIT:
        return []
    return [other for other in later.in_order() if other.commit not in round.covers]


def rounds_of_branch(repository: Repository, branch: str) -> list[Round]:
    """One for each skill that an opened branch changes: its own, or else its one commit's."""
    rounds = repository.rounds.filter(Q(is_current=True) | ~Q(verdict=""), branch=branch)
    whole = list(rounds.filter(source=Source.BRANCH))
    base = base_branch(branch, repository.indexed_branch, repository.branches) or branch
    ahead = set(
        repository.mirror.commits([repository.branches[branch]], [repository.branches[base]])
    )
    others = rounds.filter(origin=Origin.COMMIT).exclude(
        skill__in=[round.skill_id for round in whole]
    )
    return whole + [round for round in others.only("commit") if round.commit in ahead]
