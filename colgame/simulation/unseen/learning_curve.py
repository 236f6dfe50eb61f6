"""How the error falls with the amount of data, carried beyond the data that there is.

An item with n ratings is taken to be unknown in the proportion k / (k + n), as under a Gaussian
prior that is worth k ratings. With N times the data every n grows N-fold, so the log error is

    L(N) = floor + A * (mean over the ratings of k / (k + N n)).

The items' own counts thus give the curve its shape: a long tail of rare items keeps it falling,
and dense data soon levels off. Only A and k are fitted, to the falls between a few nested sizes.

That form cannot see factors that only more data would reveal. A population drawn from the posterior
can, but leans on its prior where items have few ratings. So beyond the own size, the two are
averaged, and the simulation counts as far as the items are known.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from colgame.common.arrays import Floats, Ints

_STEPS = np.arange(-28, 29) / 4  # log2 of the sizes, as far as the least and the most allowed
_WORTHS = np.geomspace(1, 2000, 34)
# A wide log-normal prior on k, for ladders that are too short or noisy to settle it.
_USUAL_WORTH = 27
_PRIOR = -0.5 * (np.log(_WORTHS / _USUAL_WORTH) / 1.2) ** 2
_RELATIVE_NOISE, _LEAST_NOISE = 0.06, 0.0003


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """The log error by size, in multiples of the own data. It never rises."""

    errors: Floats

    def at(self, size: ArrayLike) -> Floats:
        return np.asarray(np.interp(np.log2(size), _STEPS, self.errors))

    def fall(self, size: float, added: ArrayLike) -> Floats:
        return self.at(size) - self.at(np.add(size, added))


@dataclass(frozen=True, eq=False)
class Foresight:
    """A simulated population's falls for each doubling beyond the own data, and their weight."""

    falls: Floats
    weight: float


NO_FORESIGHT = Foresight(np.zeros(0), 0.0)


def known_share(counts: Ints) -> float:
    """The mean over the ratings of n / (k + n), at the usual k."""
    return float(np.average(counts / (_USUAL_WORTH + counts), weights=counts))


def shapes_of(counts: Ints) -> Floats:
    """The mean of k / (k + N n) as [k, N], for items with these numbers of ratings."""
    sizes, items = np.unique(counts, return_counts=True)
    worths, grown = _WORTHS[:, None, None], 2 ** _STEPS[:, None] * sizes
    return np.average(worths / (worths + grown), axis=2, weights=sizes * items)


def fit_curve(ladder: Floats, shapes: Floats, foresight: Foresight = NO_FORESIGHT) -> LearningCurve:
    """``ladder`` holds the log errors at the sizes ..., 1/4, 1/2, 1.

    The curve falls as measured over each of these doublings, and the nearest one sets A beyond,
    together with ``foresight``.
    """
    marks = np.searchsorted(_STEPS, np.arange(1 - len(ladder), 1 + len(foresight.falls)))
    rungs, ahead = marks[: len(ladder)], marks[len(ladder) - 1 :]
    measured = np.maximum(0, -np.diff(ladder))
    shape = _likely_shape(measured, shapes, rungs)
    heights = measured / -np.diff(shape[rungs])
    foreseen = np.maximum(0, foresight.falls) / -np.diff(shape[ahead])
    heights = np.append(heights, heights[-1] + foresight.weight * (foreseen - heights[-1]))
    nearest = np.searchsorted(marks[1:-1], np.arange(len(shape) - 1), side="right")
    errors = np.cumsum([0, *np.diff(shape) * heights[nearest]])
    return LearningCurve(errors - errors[rungs[-1]] + ladder[-1])


def _likely_shape(measured: Floats, shapes: Floats, rungs: Ints) -> Floats:
    """The posterior mean over k, given the falls that were measured between the rungs."""
    expected = -np.diff(shapes[:, rungs])
    heights = (expected @ measured / (expected**2).sum(axis=1))[:, None]
    noise = _RELATIVE_NOISE * measured.mean() + _LEAST_NOISE
    belief = _PRIOR - (((heights * expected - measured) / noise) ** 2).sum(axis=1) / 2
    return np.average(shapes / expected[:, -1:], axis=0, weights=np.exp(belief - belief.max()))
