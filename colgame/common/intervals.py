"""95% intervals: Student's t for a mean, Fieller's for a ratio, and the luck of the sample."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from colgame.common.arrays import Floats

CONFIDENCE = 0.95
# A figure's *variants* each take this much off the weight of one group of users.
LIGHTER_BY = 0.5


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


@dataclass(frozen=True, eq=False)
class SamplingError:
    """How far some figures' means would move with another sample of users.

    Attributes:
        components: Independent sources of error, [component, ...]. Each moves all figures at
            once, by a standard normal multiple of itself. They say nothing of any one group.
        groups: How many groups of users it was estimated from.
        lasting: The share of its variance that would stay however many repeats were measured.
    """

    components: Floats
    groups: int
    lasting: float

    @property
    def margins(self) -> Floats:
        """Half the width of each 95% interval, from this error alone."""
        return t_quantile(self.groups) * np.linalg.norm(self.components, axis=0)


def sampling_error(figures: Floats) -> SamplingError:
    """From [repeat, variant, ...], where variant 0 is the figure itself. NaN counts as no error."""
    repeats, shape = len(figures), figures.shape[2:]
    moves = np.nan_to_num(figures[:, 1:] - figures[:, :1]) / LIGHTER_BY
    moves = moves.reshape(*moves.shape[:2], -1)
    moved = moves.any(axis=0).sum(axis=0)
    groups = max(2, int(moved.min(where=moved > 0, initial=moves.shape[1])))
    moves -= moves.mean(axis=1, keepdims=True)
    means = moves.mean(axis=0)
    passing = moves.var(axis=0, ddof=1).sum() / repeats if repeats > 1 else math.inf
    lasting = max(0.0, 1 - passing / total) if (total := np.square(means).sum()) else 0.0
    # Principal components keep the covariance, and nothing else.
    _, sizes, directions = np.linalg.svd(means, full_matrices=False)
    kept = max(1, int(np.sum(sizes > 1e-9 * sizes[0])))
    components = (sizes[:, None] * directions)[:kept]
    return SamplingError(components.reshape(kept, *shape), groups, float(lasting))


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
