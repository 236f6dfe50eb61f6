"""Reading a ``co-occurrence`` release: the sender's G as well as the receiver can know it.

Each pair's sum is shrunk by what may be expected of it. At first that is the product of the two
items' counts. Then it is a regression on three things that are free of the pair's own noise: that
product, the paths of two steps through all other pairs, and the receiver's own sum for the pair.
A release that has nothing in common with the receiver's data gets no weight on the last.
"""

import numpy as np
from scipy import sparse

from colgame.common.arrays import Floats
from colgame.common.compiled import compiled
from colgame.privacy.co_occurrence import CoOccurrences, pair_norms_squared
from colgame.recsys.ease.gram import Estimated, paths_of, products
from colgame.recsys.ease.gram_kernel import mirror
from colgame.recsys.ease.shrinkage import posterior_means

_TINY = 1e-12
_ROUNDS = 1


def denoised(sums: CoOccurrences, baskets: sparse.csr_array) -> Estimated:
    """``baskets`` are the raw rows that the receiver has, as ``scaled_baskets``."""
    size, shared = len(sums.items), baskets[:, sums.items]
    counts = _counts(sums, baskets.power(2).sum(axis=0))
    if size < 2:
        return Estimated(counts, sums.items, np.zeros((size, size), np.float32))
    unit = np.float32(sums.pair_deviation * _exchange_rate(sums, shared))
    observed = sums.pairs / np.float32(sums.pair_deviation)
    own = _below(products(shared, size)) / unit
    by_chance = _below(np.outer(counts[sums.items], counts[sums.items]))
    by_chance *= max(observed.sum(dtype=float), 1) / max(by_chance.sum(dtype=float), _TINY)
    pairs = posterior_means(observed, by_chance)
    for _ in range(_ROUNDS):
        pooled = _square(pairs + own, size)
        paths = _below(paths_of(pooled, pooled.sum(axis=1)))
        pairs = posterior_means(observed, _expected(observed, by_chance, paths, own))
    return Estimated(counts, sums.items, _square(pairs * unit, size))


def _counts(sums: CoOccurrences, own: Floats) -> Floats:
    deviation = np.float32(sums.count_deviation)
    return deviation * posterior_means(sums.counts / deviation, own + own.mean() / 4)


def _exchange_rate(sums: CoOccurrences, shared: sparse.csr_array) -> float:
    """What G has for one unit of a released pair, since the two weigh a user differently.

    Without raw rows, it is what it would be if all users had as many items.
    """
    norms = pair_norms_squared(shared.astype(float))
    if not norms.any():
        return max(float(sums.pairs.sum() / max(sums.counts.sum(), 1)), 0.5**0.5)
    mass = (shared.sum(axis=1) ** 2 - shared.power(2).sum(axis=1))[norms > 0]
    return float(mass.sum() / np.sum(mass / np.sqrt(norms[norms > 0])))


def _expected(observed: Floats, by_chance: Floats, paths: Floats, own: Floats) -> Floats:
    """The weighted least-squares fit of ``observed``. It overwrites ``paths``."""
    moments = _moments(observed, by_chance, paths, own)
    lengths = np.sqrt(moments.diagonal()[:-1]) + _TINY
    alike = moments[:-1, :-1] / np.outer(lengths, lengths) + 1e-6 * np.eye(len(lengths))
    weights = (np.linalg.solve(alike, moments[-1, :-1] / lengths) / lengths).astype(np.float32)
    paths *= weights[1]
    paths += weights[0] * by_chance
    paths += weights[2] * own
    np.maximum(paths, 0.02 * by_chance, out=paths)
    return paths


@compiled
def _moments(observed: Floats, by_chance: Floats, paths: Floats, own: Floats) -> Floats:
    """A pair's variance is that of the noise, of sampling, and of what the fit cannot know."""
    moments = np.zeros((4, 4))
    for row in range(len(observed)):
        values = (by_chance[row], paths[row], own[row], observed[row])
        weight = 1 / (1 + values[0] + 0.3 * values[0] ** 2)
        for first in range(4):
            for second in range(4):
                moments[first, second] += weight * values[first] * values[second]
    return moments


@compiled
def _below(matrix: Floats) -> Floats:
    """The entries below the diagonal, row by row."""
    packed = np.empty(len(matrix) * (len(matrix) - 1) // 2, np.float32)
    for row in range(len(matrix)):
        source, target = matrix[row], packed[row * (row - 1) // 2 :]
        for column in range(row):
            target[column] = source[column]
    return packed


@compiled
def _square(packed: Floats, size: int) -> Floats:
    matrix = np.zeros((size, size), np.float32)
    for row in range(size):
        source, target = packed[row * (row - 1) // 2 :], matrix[row]
        for column in range(row):
            target[column] = source[column]
    mirror(matrix)
    return matrix
