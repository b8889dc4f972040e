"""How much a skill helps: its cases with it, against the same cases without it."""

from math import sqrt
from typing import NamedTuple

Z = 1.96  # for 95% intervals


class Lift(NamedTuple):
    cases: int
    with_skill: int
    without_skill: int

    @property
    def difference(self) -> float:
        return (self.with_skill - self.without_skill) / self.cases

    @property
    def interval(self) -> tuple[float, float]:
        """Newcombe's, which holds up for few cases and for rates of 0 or 1."""
        first, second = self.with_skill / self.cases, self.without_skill / self.cases
        low, high = wilson(self.with_skill, self.cases)
        other_low, other_high = wilson(self.without_skill, self.cases)
        return (
            self.difference - sqrt((first - low) ** 2 + (other_high - second) ** 2),
            self.difference + sqrt((high - first) ** 2 + (second - other_low) ** 2),
        )

    @property
    def is_clear(self) -> bool:
        low, high = self.interval
        return low > 0 or high < 0

    @property
    def score(self) -> int:
        """Dimension 8. A skill that makes no difference has 5."""
        return max(1, int(5.5 + 5 * self.difference))


def wilson(passed: int, total: int) -> tuple[float, float]:
    share, pull = passed / total, Z * Z / total
    spread = sqrt(pull * share * (1 - share) + pull * pull / 4)
    low, high = ((share + pull / 2 + side * spread) / (1 + pull) for side in (-1, 1))
    return max(0.0, low), min(1.0, high)
