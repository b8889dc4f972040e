"""A skill's result card: its radar before and after, its rounds, and what changed."""

import math
import unicodedata
from typing import Any

from django.utils.translation import gettext as _

from skillreview.decisions.plan import summary
from skillreview.library import team_rubric
from skillreview.library.snapshot import Revision
from skillreview.messages import Refused, say
from skillreview.method.rubric import NAMES, Scores
from skillreview.models import Skill, State
from skillreview.reports import skills
from skillreview.reports.trends import index
from skillreview.reports.trends.facts import Scope

RADIUS = 150
CHANGES_LISTED = 6


def card(skill: Skill) -> dict[str, Any]:
    with skill.repository.mirror.objects() as objects:
        baseline = skills.baseline(objects, skill)
        before = baseline.assessment() if baseline else None
        after = Revision(objects, skill.repository.tip).skill(skill.path).assessment()
    if after is None:
        raise Refused(say("This skill has no scores today, so there is no card."))
    total, facts = (
        team_rubric.current().total,
        index.facts_of(skill.repository, Scope(skills=[skill.pk])),
    )
    states = [round.state for round in facts.rounds]
    standing = {
        step.round: step
        for step in facts.steps
        if step.state in (State.KEPT, State.HISTORY, State.REVIEW)
    }
    submitted = set(skill.rounds.filter(origin="submit").values_list("key", flat=True))
    changes = [step for key, step in standing.items() if key not in submitted][::-1]
    return {
        "name": _clipped(skill.name, 44),
        "version": _clipped(skill.version, 20),
        "before": before and total(before.scores),
        "after": total(after.scores),
        "gain": round(total(after.scores).points - total(before.scores).points, 1)
        if before
        else None,
        "counts": {
            "all": len(states),
            "kept": states.count(State.KEPT),
            "reverted": states.count(State.REVERTED),
        },
        "changes": [
            (372 + 34 * place, step.state == State.KEPT, _clipped(summary(step.title), 56))
            for place, step in enumerate(changes[:CHANGES_LISTED])
        ],
        "rings": [_path(dict.fromkeys(NAMES, level), closed=True) for level in (2, 4, 6, 8, 10)],
        "labels": [_label(dimension, after.scores[dimension]) for dimension in NAMES],
        "outline_before": before and _path(before.scores),
        "outline_after": _path(after.scores),
    }


def _point(dimension: int, score: float) -> tuple[int, int]:
    angle = 2 * math.pi * (dimension - 1) / len(NAMES)
    return round(RADIUS * score / 10 * math.sin(angle)), round(
        -RADIUS * score / 10 * math.cos(angle)
    )


def _path(scores: Scores, closed: bool = False) -> str:
    """It starts after the unmeasured dimension and ends before it, which leaves the hole."""
    points = (
        "{},{}".format(*_point(d, score))
        for d in (9, *range(1, 9))
        if (score := scores[d]) is not None
    )
    return "M" + " L".join(points) + " Z" * closed


def _label(dimension: int, score: int | None) -> tuple[int, int, str, str]:
    x, y = _point(dimension, 11.2)
    name = _(NAMES[dimension].template) if score is not None else _("Not measured")
    return x, y + 5, "middle" if abs(x) < 10 else "start" if x > 0 else "end", name


def _clipped(text: str, columns: int) -> str:
    """An image cannot wrap or scroll. A Chinese character takes two columns."""
    text, used = (
        "".join(character for character in " ".join(text.split()) if character.isprintable()),
        0,
    )
    for place, character in enumerate(text):
        if (used := used + 1 + (unicodedata.east_asian_width(character) in "WF")) > columns:
            return text[:place] + "…"
    return text
