"""The rating scale, which is taken as public."""

from dataclasses import dataclass

import numpy as np

from colgame.common.arrays import Floats

MOST_STEPS = 21
STRAY_SHARE = 0.005


@dataclass(frozen=True)
class Scale:
    """The range of the ratings, and how many evenly spaced values it has (None: continuous)."""

    low: float
    high: float
    steps: int | None = None

    @property
    def width(self) -> float:
        return self.high - self.low


def scale_of(values: Floats, low: float, high: float) -> Scale:
    """The coarsest even grid from ``low`` to ``high`` that holds nearly all ``values``.

    A few stray values must not decide how many choices randomized response has.
    """
    distinct, counts = np.unique(values, return_counts=True)
    positions = (distinct.astype(float) - low) / (high - low)
    for steps in range(2, MOST_STEPS + 1):
        places = positions * (steps - 1)
        if counts[np.abs(places - np.round(places)) > 1e-3].sum() <= STRAY_SHARE * len(values):
            return Scale(low, high, steps)
    return Scale(low, high)
