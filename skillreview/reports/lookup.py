"""Finds a round or a skill by what a person typed."""

import re
from collections.abc import Container

from django.db.models import Q

from skillreview.messages import BadInput, say
from skillreview.models import Origin, Repository, Round, Skill, Source, State
from skillreview.models.repository import base_branch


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
    found = list(skills.filter(path=path)) or list(
        skills.filter(Q(name=path) | Q(path__endswith=f"/{path}"))
    )
    if not found:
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


def blocked_later(round: Round, together: Container[Round] = ()) -> list[Round]:
    """Keeping a commit releases the branch as it stands, with these edits in it."""
    blocked = later_rounds(round, state=State.REVIEW, is_blocked=True)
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
