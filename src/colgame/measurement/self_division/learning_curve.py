"""How the error falls with the amount of data, carried beyond the data that there is.

An item with n ratings is taken to be unknown in the proportion k / (k + n), as under a Gaussian
prior that is worth k ratings. With N times the data every n grows N-fold, so the log error is

    L(N) = floor + A * (mean over the ratings of k / (k + N n)).

The items' own counts thus give the curve its shape: a long tail of rare items keeps it falling,
and dense data soon levels off. Only A and k are fitted, to the falls between a few nested sizes.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from colgame.common.arrays import Floats, Ints

_STEPS = np.arange(-28, 29) / 4  # log2 of the sizes, as far as the least and the most allowed
_WORTHS = np.geomspace(1, 2000, 34)
# A wide log-normal prior on k, for ladders that are too short or noisy to settle it.
_PRIOR = -0.5 * (np.log(_WORTHS / 27) / 1.2) ** 2
_RELATIVE_NOISE, _LEAST_NOISE = 0.06, 0.0003


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """The log error by size, in multiples of the own data. It never rises."""

    errors: Floats

    def at(self, size: ArrayLike) -> Floats:
        return np.asarray(np.interp(np.log2(size), _STEPS, self.errors))

    def fall(self, size: float, added: ArrayLike) -> Floats:
        return self.at(size) - self.at(np.add(size, added))


def shapes_of(counts: Ints) -> Floats:
    """The mean of k / (k + N n) as [k, N], for items with these numbers of ratings."""
    sizes, items = np.unique(counts, return_counts=True)
    worths, grown = _WORTHS[:, None, None], 2 ** _STEPS[:, None] * sizes
    return np.average(worths / (worths + grown), axis=2, weights=sizes * items)


def fit_curve(ladder: Floats, shapes: Floats) -> LearningCurve:
    """The posterior mean over k. ``ladder`` holds the log errors at the sizes ..., 1/4, 1/2, 1."""
    rungs = np.searchsorted(_STEPS, np.arange(1 - len(ladder), 1))
    measured, expected = -np.diff(ladder), -np.diff(shapes[:, rungs])
    heights = np.maximum(0, expected @ measured / (expected**2).sum(axis=1))
    noise = _RELATIVE_NOISE * np.abs(measured).mean() + _LEAST_NOISE
    misfits = (((heights[:, None] * expected - measured) / noise) ** 2).sum(axis=1)
    belief = _PRIOR - misfits / 2
    errors = np.average(heights[:, None] * shapes, axis=0, weights=np.exp(belief - belief.max()))
    return LearningCurve(errors - errors[rungs[-1]] + ladder[-1])
