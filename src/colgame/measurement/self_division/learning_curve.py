"""How the error falls with the amount of data, carried beyond the data that there is.

Sizes are multiples of the own data. With d the fall in log error over the last measured doubling,
and g the logarithm of the factor by which that fall grew from one doubling to the next, the k-th
doubling beyond the own data lowers the log error by

    d * exp(trend * g * k - fading * k * (k + 1) / 2)

On sparse data the fall still grows, and on dense data it shrinks; in the end it always fades.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from colgame.common.arrays import Floats

_DOUBLINGS = np.arange(1, 8)  # as far as the largest and the smallest partner size
_NOISE = 0.002  # a fall so small that its growth means nothing
_FASTEST_GROWTH = math.log(1.3)


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """The log error at sizes 2 ** ``steps``. It never rises."""

    steps: Floats
    errors: Floats

    def at(self, size: ArrayLike) -> Floats:
        return np.asarray(np.interp(np.log2(size), self.steps, self.errors))

    def fall(self, size: float, added: ArrayLike) -> Floats:
        return self.at(size) - self.at(np.add(size, added))


def extend(ladder: Floats, *, trend: float, fading: float) -> LearningCurve:
    """``ladder`` holds the log errors at the sizes ..., 1/4, 1/2, 1."""
    measured = np.maximum(0, -np.diff(ladder))
    growth = math.log((measured[-1] + _NOISE) / (measured[0] + _NOISE)) / max(1, len(measured) - 1)
    k = _DOUBLINGS
    beyond = measured[-1] * np.exp(
        trend * min(growth, _FASTEST_GROWTH) * k - fading * k * (k + 1) / 2
    )
    # With ever less data the model tends to the users' means, so the falls fade there too.
    before = measured[0] * np.exp(-fading * k * (k + 1) / 2)[::-1]
    errors = -np.cumsum([0, *before, *measured, *beyond])
    steps = np.arange(len(errors)) - len(before) - len(measured)
    return LearningCurve(steps, errors - errors[steps == 0] + ladder[-1])
