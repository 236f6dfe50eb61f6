"""95% intervals: Student's t for a mean, Fieller's for a ratio, and the luck of the sample."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from colgame.common.arrays import Floats

CONFIDENCE = 0.95
# A figure's *variants* each take this much off the weight of one group of users.
LIGHTER_BY = 0.5
NORMAL_QUANTILE = 1.96
# The groups already show most of a split's noise, so few repeats need no more caution than five.
_LEAST_COUNTED = 5
_SHARE_IF_UNKNOWN = 0.5
_TRAINING_LUCK = 0.25  # test rows for each other row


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
        counted: The share of the repeats' own variance that it holds already.
    """

    components: Floats
    groups: int
    lasting: float
    counted: float = 0.0

    @property
    def margins(self) -> Floats:
        """Half the width of each 95% interval, from this error alone."""
        return t_quantile(self.groups) * np.linalg.norm(self.components, axis=0)

    def shortened(self, count: int) -> "SamplingError":
        """The ``count`` largest components, stretched so that every figure keeps its variance."""
        kept = self.components[:count]
        whole, part = (np.linalg.norm(some, axis=0) for some in (self.components, kept))
        return replace(self, components=kept * whole / np.where(part > 0, part, 1))


def sampling_error(figures: Floats, *, folds: bool = False) -> SamplingError:
    """From [repeat, variant, ...], where variant 0 is the figure itself. NaN counts as no error.

    The variants show the luck of who is tested. For that of the training rows, a fixed share of
    one split's variance is added (Nadeau and Bengio 2003). With ``folds``, the repeats take turns
    at testing the rows, so what that explains of their spread is not counted again.
    """
    repeats, shape = len(figures), figures.shape[2:]
    figures = figures.reshape(*figures.shape[:2], -1)
    moves = np.nan_to_num(figures[:, 1:] - figures[:, :1]) / LIGHTER_BY
    moved = moves.any(axis=0).sum(axis=0)
    groups = max(2, int(moved.min(where=moved > 0, initial=moves.shape[1])))
    moves -= moves.mean(axis=1, keepdims=True)
    sources, lasting, counted = moves.mean(axis=0), _SHARE_IF_UNKNOWN, folds * _SHARE_IF_UNKNOWN
    if repeats > 1:
        splits = np.nan_to_num(_contrasts(repeats) @ figures[:, 0]) / math.sqrt(repeats - 1)
        from_test_rows = float(moves.var(axis=0, ddof=1).sum())
        counted = _share(from_test_rows, splits) if folds else 0.0
        sources = np.concatenate([sources, splits * math.sqrt(_TRAINING_LUCK * (1 - counted))])
        lasting = 1 - _share(from_test_rows / repeats, sources)
    # Principal components keep the covariance, and nothing else.
    _, sizes, directions = np.linalg.svd(sources, full_matrices=False)
    kept = max(1, int(np.sum(sizes > 1e-9 * sizes[0])))
    components = (sizes[:, None] * directions)[:kept].reshape(kept, *shape)
    return SamplingError(components, groups, lasting, counted)


def _share(variance: float, sources: Floats) -> float:
    whole = float(np.square(sources).sum())
    return min(1.0, variance / whole) if whole else 0.0


def reaches(samples: Floats, sampling: SamplingError, repeats: int | None = None) -> Floats:
    """How far each independent source of error reaches at 95%, as [source, ...].

    A margin is their length. ``samples`` is [repeat, ...], and ``repeats`` asks what to expect of
    another number of them. A single split is taken to add as much noise as the sample does.
    """
    measured, repeats = len(samples), repeats or len(samples)
    split = sampling.components
    if measured > 1:
        split = np.tensordot(_contrasts(measured), samples, 1) / math.sqrt(measured**2 - measured)
    split = split * math.sqrt(1 - sampling.counted)
    left = sampling.lasting + (1 - sampling.lasting) * measured / repeats
    return np.concatenate(
        [
            sampling.components * t_quantile(sampling.groups) * math.sqrt(left),
            split * t_quantile(max(repeats, _LEAST_COUNTED)) * math.sqrt(measured / repeats),
        ]
    )


def replicates(samples: Floats, sampling: SamplingError | None) -> Floats:
    """Stand-ins for the repeats, with the same mean, whose spread includes the sampling error.

    Whatever gives an interval from independent repeats gives the full interval from these.
    """
    if sampling is None:
        return samples
    sources = np.nan_to_num(reaches(samples, sampling))
    count = len(sources) + 1
    stretch = math.sqrt(count**2 - count) / t_quantile(count)
    return np.asarray(
        samples.mean(axis=0) + np.tensordot(stretch * _contrasts(count).T, sources, 1)
    )


def replicates_of(figures: Floats, *, folds: bool = False) -> Floats:
    """The same for [repeat, variant, ...]."""
    return replicates(figures[:, 0], sampling_error(figures, folds=folds))


def clustered_interval(figures: Floats, *, folds: bool = False) -> Estimate:
    """The mean of a figure over its repeats, from [repeat, variant]."""
    return mean_interval(replicates_of(figures, folds=folds))


def clustered_ratio(numerators: Floats, denominators: Floats, *, folds: bool = False) -> Estimate:
    """The ratio of two figures' means, each from [repeat, variant]."""
    pairs = replicates_of(np.stack([numerators, denominators], axis=-1), folds=folds)
    return ratio_interval(*pairs.T)


def bounded(estimate: Estimate, *, highest: float = math.inf) -> Estimate:
    """With the interval cut to the range from 0 to ``highest`` that a score can take."""
    low, high = np.clip([estimate.low, estimate.high], 0, highest).tolist()
    return Estimate(estimate.mean, low, high)


def _contrasts(count: int) -> Floats:
    """Helmert's orthonormal rows, each of which sums to zero."""
    steps = np.arange(1, count)[:, None]
    rows = np.tri(count - 1, count) - steps * np.eye(count - 1, count, 1)
    return np.asarray(rows / np.sqrt(steps * (steps + 1)))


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
