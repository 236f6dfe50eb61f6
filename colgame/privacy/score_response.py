"""One score for each of a vertical partner's users, under randomized response.

A score says how far the user's row shifts the log odds that the label holder predicts by itself.

Neighbouring tables differ in one row's values. A row either teaches or is scored, never both, so
each may spend the whole of epsilon:

- The teaching rows reach the other party only through sums with Gaussian noise. Each sum is over
  buckets of which a row lies in one, and adds between -1 and 1 to it, within a range of 1. So
  replacing a row moves it by at most sqrt(2), and all the sums together are (epsilon, DELTA)-DP.
  They give a logistic regression, and the histogram of its scores.
- Any other row's score is put into one of a few bins, chosen for that histogram and epsilon. The
  bin is released by randomized response, which is epsilon-DP.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from colgame.common.arrays import Floats, Ints
from colgame.privacy.accounting import gaussian_noise
from colgame.privacy.binned_response import best_edges
from colgame.privacy.noise import NoiseSource
from colgame.privacy.randomized_response import replaced_share
from colgame.privacy.vertical import BUCKETS, DELTA

_PASSES = 3
_LONGEST_STEP = 2.0
_GRID = np.linspace(-4, 4, 33)  # of scores


@dataclass(frozen=True, eq=False)
class TeachingRows:
    """The partner's ``codes``, beside the other party's ``labels`` in [0, 1] and its ``logits``."""

    codes: Ints
    labels: Floats
    logits: Floats


def released_scores(
    codes: Ints, teaching: TeachingRows, *, epsilon: float, noise: NoiseSource
) -> Floats:
    """For each row of ``blind_codes``, the mean score of its bin or of one drawn at random.

    >>> from colgame.privacy.noise import SeededNoise
    >>> codes, noise = np.arange(2000)[:, None] % 2, SeededNoise(np.random.default_rng(0))
    >>> teaching = TeachingRows(codes, codes[:, 0], np.zeros(2000))
    >>> np.sign(released_scores(codes[:2], teaching, epsilon=8, noise=noise)).tolist()
    [-1.0, 1.0]
    """
    columns = codes.shape[1]
    deviation = gaussian_noise(epsilon, DELTA) * math.sqrt(2 * (columns * (1 + _PASSES) + 1))

    def noisy_sums(buckets: Ints, amounts: Floats | None, count: int = BUCKETS) -> Floats:
        return noise.add_gaussian(np.bincount(buckets, amounts, count).astype(float), deviation)

    weights = _fitted(teaching, noisy_sums, deviation)

    def places(some: Ints) -> Ints:
        return np.searchsorted((_GRID[1:] + _GRID[:-1]) / 2, weights[range(columns), some].sum(1))

    # Less one deviation, or the noise would put users at every score.
    counts = (noisy_sums(places(teaching.codes), None, len(_GRID)) - deviation).clip(0.1)
    edges = best_edges(_GRID, counts / counts.sum(), epsilon)
    bins, choices = np.searchsorted(edges, np.arange(len(_GRID)), "right"), len(edges) + 1
    means = np.bincount(bins, counts * _GRID) / np.bincount(bins, counts)
    replaced = noise.coins(replaced_share(epsilon, choices), len(codes))
    return means[np.where(replaced, noise.choices(choices, len(codes)), bins[places(codes)])]


def _fitted(
    teaching: TeachingRows,
    noisy_sums: Callable[[Ints, Floats | None], Floats],
    deviation: float,
) -> Floats:
    """Weights by [column, bucket]: Newton steps, a column at a time, shrunk where rows are few."""
    codes, labels, logits = teaching.codes, teaching.labels, teaching.logits.astype(float)
    spread = np.mean(expit(logits) * expit(-logits))  # from the other party's numbers alone
    information = [spread * noisy_sums(column, None).clip(0) for column in codes.T]
    weights = np.zeros((codes.shape[1], BUCKETS))
    for _ in range(_PASSES):
        for own, column, known in zip(weights, codes.T, information, strict=True):
            slopes = noisy_sums(column, labels - expit(logits))
            steps = slopes * known / (known**2 + known + deviation**2)
            steps = steps.clip(-_LONGEST_STEP, _LONGEST_STEP)
            own += steps
            logits += steps[column]
    return weights
