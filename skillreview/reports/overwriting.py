"""Rounds whose state does not tell whether their edit is in the skill."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from django.db.models import QuerySet

from skillreview.decisions.notes import summary
from skillreview.decisions.survival import comes_back, is_lost
from skillreview.library.snapshot import Revision
from skillreview.messages import Message, say
from skillreview.models import Landing, Origin, Repository, Round, State
from skillreview.reports import review

MOST_LOOKED_BACK = 10


def nothing_to_keep(lost: Round) -> Message:
    return say(
        "A later revert or merge took out all that “%(title)s” changed, so there is "
        "nothing to keep. Dismiss it, or make the edit again.",
        title=summary(lost.subject),
    )


def lost_among(tip: Revision, rounds: list[Round]) -> Iterator[Round]:
    """Those whose commit is on the branch, though nothing is left of their edit."""
    rounds = [round for round in rounds if round.origin == Origin.COMMIT]
    if not rounds or not (today := review.released(tip, rounds[0])).file_name:
        return
    since_first = rounds[0].skill.rounds.filter(
        origin=Origin.COMMIT,
        is_current=True,
        branch=rounds[0].branch,
        position__gt=rounds[0].position,
    )
    candidates, living = since_first.in_order(), set[str]()  # read only if an edit does not show

    def after(round: Round) -> Iterator[review.Versions]:
        for each in candidates:
            if each.position > round.position and (found := review.versions(tip.objects, each)):
                yield found

    for round in reversed(rounds):
        if (found := review.versions(tip.objects, round)) is None:
            continue
        if is_lost(found, after(round), today, living):
            yield round
        else:
            living.add(found.after.fingerprint)


def taken_out(tip: Revision, reverted: Revision, rounds: list[Round]) -> list[Round]:
    lost = set(lost_among(reverted, rounds)) - set(lost_among(tip, rounds))
    return [round for round in rounds if round in lost]


def reverts_by_hand(repository: Repository) -> QuerySet[Landing]:
    return repository.landings.filter(kind=Landing.Kind.REVERT).exclude(answers={})


def overwritten(repository: Repository, rounds: QuerySet[Round]) -> set[int]:
    """Which of these a revert by hand has taken out. Git is asked only after one."""
    if not reverts_by_hand(repository).exists():
        return set()
    exposed = rounds.filter(
        state__in=[State.REVIEW, State.KEPT, State.HISTORY],
        is_current=True,
        skill__in=reverts_by_hand(repository).values("rounds__skill"),
    )
    lost: set[int] = set()
    ordered = exposed.select_related("skill").order_by("skill", "branch", "position")
    for _, group in groupby(ordered, attrgetter("skill_id", "branch")):
        with repository.mirror.objects() as objects:
            tip = Revision(objects, (own := list(group))[0].branch_tip)
            lost.update(round.pk for round in lost_among(tip, own))
    return lost


def reverted_in_name(repository: Repository, ids: list[int]) -> set[int]:
    reverted = repository.rounds.filter(id__in=ids, state=State.REVERTED, verdict="revert")
    rounds = reverted.only("state", "record_data", "repository")
    return {round.pk for round in rounds if round.is_reverted_in_name}


def restored_by_revert(tip: Revision, reverted: Revision, round: Round) -> list[Round]:
    """Earlier rounds that were reverted in name, since this one had already replaced their text."""
    earlier = round.skill.rounds.filter(
        state=State.REVERTED, verdict="revert", branch=round.branch, position__lt=round.position
    )
    folder = review.folder_in(tip, round)
    return [
        each
        for each in earlier.order_by("-position")[:MOST_LOOKED_BACK]
        if each.is_reverted_in_name
        and (found := review.versions(tip.objects, each))
        and comes_back(found, tip.skill(folder), reverted.skill(folder))
    ]
