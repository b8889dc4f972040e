"""Rounds that were selected for keeping. They ride along in the URL, until each is dealt with."""

from urllib.parse import urlencode

from django.urls import reverse

from skillreview.models import Repository, State
from skillreview.models.skill import IS_RETIREMENT
from skillreview.reports.inbox import Filters

MOST_KEPT_TOGETHER = 200


def page_for(repository: Repository, keys: list[str]) -> str | None:
    """The page for the first skill among these rounds. The others queue behind it."""
    if not keys or not (places := by_place(repository, keys[:MOST_KEPT_TOGETHER])):
        return None
    ((skill_id, branch), first), *others = places.items()
    queued = [key for _, each in others for key in each]
    query = urlencode({"branch": branch, "round": first}, doseq=True) + f"&{as_query(queued)}"
    return f"{reverse('release', args=[repository.slug, skill_id])}?{query}"


def as_query(keys: list[str]) -> str:
    return Filters(queued=" ".join(keys[:MOST_KEPT_TOGETHER])).query


def by_place(repository: Repository, keys: list[str]) -> dict[tuple[int, str], list[str]]:
    # A retirement may wait for the round that carries its text over.
    waiting = repository.rounds.filter(key__in=keys, state=State.REVIEW)
    waiting = waiting.alias(retires=IS_RETIREMENT).order_by("retires", "skill_id", "id")
    places: dict[tuple[int, str], list[str]] = {}
    for skill_id, branch, key in waiting.values_list("skill", "branch", "key"):
        places.setdefault((skill_id, branch), []).append(key)
    return places
