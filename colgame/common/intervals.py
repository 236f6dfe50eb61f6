"""95% intervals over repeats: Student's t for a mean, Fieller's for a ratio of means."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval. The ends are NaN where unknown, infinite where unbounded."""

    mean: float
    low: float = math.nan
    high: float = math.nan

    @property
    def within_noise(self) -> bool:
        """Whether the interval is known and includes zero."""
        return self.low <= 0 <= self.high


def t_quantile(repeats: int) -> float:
    """How many standard errors the interval reaches to each side; NaN below two repeats."""
    from scipy.special import stdtrit  # slow to import, and not needed without repeats

    return float(stdtrit(repeats - 1, (1 + CONFIDENCE) / 2)) if repeats > 1 else math.nan


def mean_interval(samples: ArrayLike) -> Estimate:
    """Student's interval for the mean of independent repeats."""
    values = np.asarray(samples, dtype=float)
    mean = float(values.mean())
    if values.size < 2:
        return Estimate(mean)
    reach = t_quantile(values.size) * float(values.std(ddof=1)) / math.sqrt(values.size)
    return Estimate(mean, mean - reach, mean + reach)


def ratio_interval(numerators: ArrayLike, denominators: ArrayLike) -> Estimate:
    """Fieller's interval for mean(numerators) / mean(denominators) over paired repeats.

    It holds the ratios r at which mean(numerators - r * denominators) is within noise, and is
    unbounded where the denominator itself is.
    """
    pairs = np.array([numerators, denominators], dtype=float)
    top, bottom = (float(mean) for mean in pairs.mean(axis=1))
    repeats = pairs.shape[1]
    ratio = top / bottom if bottom else math.nan
    if repeats < 2 or not bottom:
        return Estimate(ratio)
    spread = np.cov(pairs) * t_quantile(repeats) ** 2 / repeats
    square = bottom**2 - spread[1, 1]
    if square <= 0:
        return Estimate(ratio, -math.inf, math.inf)
    cross = top * bottom - spread[0, 1]
    root = math.sqrt(max(0.0, cross**2 - square * (top**2 - spread[0, 0])))
    return Estimate(ratio, float((cross - root) / square), float((cross + root) / square))
