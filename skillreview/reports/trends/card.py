"""A skill's result card: its radar before and after, its rounds, and what changed."""

import math
import textwrap
import unicodedata
from typing import Any

from django.utils.translation import gettext as _

from skillreview.decisions.notes import summary
from skillreview.library import team_rubric
from skillreview.library.snapshot import Revision
from skillreview.messages import Refused, say
from skillreview.method.rubric import NAMES, Scores
from skillreview.models import Lane, Origin, Skill, State
from skillreview.reports import skills
from skillreview.reports.overwriting import overwritten
from skillreview.reports.trends import index

RADIUS = 150
LABEL_COLUMNS = 14
CHANGES_LISTED = 6


def card(skill: Skill, lane: Lane | None = None) -> dict[str, Any]:
    """With a lane, it is of that run alone."""
    with skill.repository.mirror.objects() as objects:
        start = lane and lane.baseline and lane.baseline["commit"]
        baseline = (
            Revision(objects, start).skill(skill.path) if start else skills.baseline(objects, skill)
        )
        before = baseline.assessment() if baseline else None
        after = (
            Revision(objects, lane.run.tip if lane else skill.repository.tip)
            .skill(skill.path)
            .assessment()
        )
    if after is None:
        raise Refused(say("This skill has no scores today, so there is no card."))
    total, rounds = team_rubric.current().total, index.counted(skill.rounds.all())
    rounds = rounds.filter(attempt__lane=lane) if lane else rounds
    states = list(rounds.values_list("state", flat=True))
    changes = (
        rounds.exclude(origin=Origin.SUBMIT).exclude(state=State.REVERTED).order_by("-position")
    )
    changes = changes.exclude(id__in=overwritten(skill.repository, changes))
    return {
        "name": _clipped(skill.name, 44),
        "version": _clipped(skill.version, 20),
        "before": before and total(before.scores),
        "after": total(after.scores),
        "gain": round(total(after.scores).points - total(before.scores).points, 1)
        if before
        else None,
        "failing": 0 if lane else skill.failing,
        "counts": {
            "all": len(states),
            "kept": states.count(State.KEPT),
            "reverted": states.count(State.REVERTED),
            "other": sum(state not in (State.KEPT, State.REVERTED) for state in states),
        },
        "changes": [
            (372 + 34 * place, change.state == State.KEPT, _clipped(summary(change.subject), 56))
            for place, change in enumerate(changes[:CHANGES_LISTED])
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


def _label(dimension: int, score: int | None) -> tuple[int, int, str, list[str], bool]:
    x, y = _point(dimension, 11.2)
    anchor = "middle" if abs(x) < 10 else "start" if x > 0 else "end"
    lines = textwrap.wrap(_(NAMES[dimension].template), LABEL_COLUMNS)
    return x, y + 23 - 18 * len(lines), anchor, lines, score is not None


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
