"""Empirical Bayes for sums that cannot be negative, seen through Gaussian noise of deviation 1.

Sums with a like expectation form a band. How the true sums of a band are distributed is estimated
from its noisy ones, by EM on a grid (Kiefer and Wolfowitz, 1956). Each sum is then replaced by its
posterior mean. So a sum far above the noise stays as it is, and pure noise becomes its band's mean.
"""

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.compiled import compiled

_STEP, _LOWEST, _HIGHEST = 0.25, -4.0, 16.0
_CLEAR = 12.0  # beyond this the grid's end is near, and the noise hardly matters
_SEEN = np.arange(_LOWEST, _HIGHEST + _STEP, _STEP)
_TRUE = _SEEN[_SEEN >= 0]
_MOST_BANDS = 24
_ROUNDS = 60
_SAMPLE = 200_000
_TINY = 1e-30


def posterior_means(observed: Floats, expected: Floats) -> Floats:
    """``expected`` is positive, must not depend on the same entry's noise, and may be rough."""
    bands = int(np.clip(np.sqrt(len(observed)) / 8, 2, _MOST_BANDS))
    places = _places(expected, bands)
    histograms = _histograms(observed, places, bands) + 1e-9
    likelihood = np.exp(-0.5 * (_SEEN - _TRUE[:, None]) ** 2)
    likelihood /= likelihood.sum(axis=1, keepdims=True)
    means = (histograms @ _SEEN / histograms.sum(axis=1)).clip(0.003)[:, None]
    priors = np.exp(-_TRUE / means) + 0.01 * means / (1 + _TRUE) ** 3
    for _ in range(_ROUNDS):
        priors *= (histograms / (priors @ likelihood + _TINY)) @ likelihood.T
        priors /= priors.sum(axis=1, keepdims=True)
    table = (priors * _TRUE) @ likelihood / (priors @ likelihood + _TINY)
    _look_up(observed, places, table)
    return places


def _places(expected: Floats, bands: int) -> Floats:
    """From 0 to just under ``bands`` - 1, by the logarithm."""
    places = np.log(expected + np.float32(0.02 * expected.mean() + _TINY), dtype=np.float32)
    sample = places[:: 1 + len(places) // _SAMPLE]
    low, high = np.quantile(sample, [0.02, 1 - min(0.1, 100 / len(places))])
    places -= low
    places *= (bands - 1) / max(high - low, 1e-3)
    return places.clip(0, bands - 1.001, out=places)


@compiled
def _histograms(observed: Floats, places: Floats, bands: int) -> Floats:
    """A sum that lies between two bands counts partly in each."""
    counts = np.zeros((bands, len(_SEEN)))
    for row in range(len(observed)):
        cell = int((min(max(observed[row], _LOWEST), _HIGHEST) - _LOWEST) / _STEP + 0.5)
        band = int(places[row])
        counts[band, cell] += band + 1 - places[row]
        counts[band + 1, cell] += places[row] - band
    return counts


@compiled
def _look_up(observed: Floats, places: Floats, table: Floats) -> None:
    """Replace ``places`` by what ``table`` has there, interpolated."""
    for row in range(len(observed)):
        if observed[row] > _CLEAR:
            places[row] = observed[row]
            continue
        exact = (max(observed[row], _LOWEST) - _LOWEST) / _STEP
        band, cell = int(places[row]), int(exact)
        up, right = places[row] - band, exact - cell
        below = (1 - right) * table[band, cell] + right * table[band, cell + 1]
        above = (1 - right) * table[band + 1, cell] + right * table[band + 1, cell + 1]
        places[row] = (1 - up) * below + up * above
