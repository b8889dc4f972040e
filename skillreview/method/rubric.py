"""The nine dimensions, their weights, and what follows from a set of scores."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from skillreview.messages import BadInput, Message, say

Scores = Mapping[int, int | None]

NAMES = {
    1: say("Frontmatter"),
    2: say("Workflow"),
    3: say("Failure modes"),
    4: say("Checkpoints"),
    5: say("Specificity"),
    6: say("Resources"),
    7: say("Architecture"),
    8: say("Measured performance"),
    9: say("Blacklist"),
}
# A round may also name one of these, which get no score.
LABELS: dict[int | str, Message] = {
    **dict(NAMES.items()),
    "trigger": say("Trigger"),
    "workflow": say("Workflow, other"),
    "output-contract": say("Output contract"),
    "template": say("Template"),
    "anti-pattern": say("Anti-pattern"),
}
CLUSTER = (2, 3, 4)  # an edit to one of these tends to move the others
NEAR_GAP = 1.0


class Gap(NamedTuple):
    dimension: int
    score: int
    gap: float


class Total(NamedTuple):
    points: float
    measured: int  # the points that the scored dimensions can give


@dataclass(frozen=True)
class Rubric:
    version: str  # differs whenever the rest does
    weights: Mapping[int, int] = field(compare=False)
    phrases: Mapping[str, list[str]] = field(compare=False)

    def __post_init__(self) -> None:
        if self.weights.keys() != NAMES.keys() or min(self.weights.values()) < 0:
            raise BadInput(say("Each of the nine dimensions needs a weight of 0 or more."))
        if (total := sum(self.weights.values())) != 100:
            raise BadInput(say("The weights add up to %(sum)s, and must add up to 100.", sum=total))

    def total(self, scores: Scores) -> Total:
        scored = [(score, self.weights[d]) for d, score in scores.items() if score is not None]
        return Total(sum(s * weight for s, weight in scored) / 10, sum(w for _, w in scored))

    def gaps(self, scores: Scores) -> list[Gap]:
        """What to fix first. Among gaps near the largest, the lowest score leads."""
        remaining = [
            Gap(dimension, score, self.weights[dimension] * (10 - score) / 10)
            for dimension, score in scores.items()
            if score is not None
        ]
        remaining.sort(key=lambda gap: (gap.score, -gap.gap, gap.dimension))
        ranked = []
        while remaining:
            least = max([gap.gap for gap in remaining]) - NEAR_GAP - 1e-9
            ranked.append(next(gap for gap in remaining if gap.gap >= least))
            remaining.remove(ranked[-1])
        return ranked


def _default() -> Rubric:
    data = tomllib.loads(Path(__file__).with_name("rubric.toml").read_text("utf-8"))
    weights = {int(dimension): weight for dimension, weight in data["weights"].items()}
    return Rubric(data["version"], weights, data["phrases"])


DEFAULT = _default()
