"""The rating scale, which is taken as public."""

from dataclasses import dataclass

import numpy as np

from colgame.common.arrays import Floats

MOST_STEPS = 21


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
    """The coarsest even grid from ``low`` to ``high`` that holds all ``values``."""
    positions = (np.unique(values).astype(float) - low) / (high - low)
    for steps in range(max(2, len(positions)), MOST_STEPS + 1):
        places = positions * (steps - 1)
        if np.allclose(places, np.round(places), rtol=0, atol=1e-3):
            return Scale(low, high, steps)
    return Scale(low, high)
