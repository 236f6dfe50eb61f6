"""What releases cost, alone and together.

All Gaussian noise, of cards and releases alike, adds up exactly as precisions 1 / z^2, whichever
partner got it and whichever edition of the data it was drawn on (``accounting.py``).
Randomized response comes on top: its steps for one partner and edition cost their largest epsilon,
and those series add up. Each list of items that is taken from the data adds to delta.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from colgame.curves.guarantee import level_of
from colgame.privacy.accounting import gaussian_epsilon, gaussian_noise

DELTA = 1e-6
# What rounding may leave between an epsilon as it was typed and as it is worked out again.
TOLERANCE = 1e-6

_Amount = Annotated[float, Meta(ge=0, lt=1e300, description="a number of at least 0")]


@dataclass(frozen=True)
class Cost:
    """What one release, or one step of it, spends.

    Attributes:
        response: The epsilon that its randomized response stands at, with the steps before it.
        series: A label that those steps share.
    """

    precision: _Amount = 0.0
    delta: _Amount = 0.0
    response: _Amount = 0.0
    series: str = ""

    @property
    def level(self) -> float:
        """That of a single release which costs this much."""
        return level_of(spent([self]).epsilon)


@dataclass(frozen=True)
class Spent:
    precision: float
    response: float
    delta: float

    @property
    def epsilon(self) -> float:
        gaussian = gaussian_epsilon(self.precision**-0.5, DELTA) if self.precision else 0.0
        return round(gaussian + self.response, 9)


def spent(costs: Iterable[Cost]) -> Spent:
    """
    >>> steps = [Cost(precision_at(3)), Cost(precision_at(10) - precision_at(3))]
    >>> spent(steps).epsilon, round(spent([Cost(precision_at(3))] * 2).epsilon, 2)
    (10.0, 4.42)
    """
    all_costs, series = list(costs), dict[str, float]()
    for cost in all_costs:
        series[cost.series] = max(cost.response, series.get(cost.series, 0.0))
    return Spent(
        precision=math.fsum(cost.precision for cost in all_costs),
        response=math.fsum(series.values()),
        delta=math.fsum([DELTA, *(cost.delta for cost in all_costs)]) if all_costs else 0.0,
    )


def precision_at(epsilon: float) -> float:
    return gaussian_noise(epsilon, DELTA) ** -2
