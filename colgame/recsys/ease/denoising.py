"""Reading a ``co-occurrence`` release: the sender's G as well as the receiver can know it.

Each pair's sum is shrunk by what may be expected of it. At first that is the product of the two
items' counts. Then it is a regression on three things that are free of the pair's own noise: that
product, the paths of two steps through all other pairs, and the receiver's own sum for the pair.
A release that has nothing in common with the receiver's data gets no weight on the last.

That is done densely among the release's first items, its *head*. In the *tail* nearly every pair
is pure noise, so only those are looked at that a path or the receiver's own data points to.
"""

import numpy as np
from scipy import sparse

from colgame.common.arrays import Floats
from colgame.common.compiled import compiled
from colgame.privacy.co_occurrence import CoOccurrences, pair_norms_squared
from colgame.recsys.ease.gram import (
    NEIGHBOURS,
    Estimated,
    pair_baskets,
    paths_of,
    products,
    strongest,
)
from colgame.recsys.ease.gram_kernel import mirror
from colgame.recsys.ease.shrinkage import posterior_means

_TINY = 1e-12
# In deviations of the noise: from where a pair of the tail counts by itself, and the least to keep.
_LOUD, _FAINT = 3.0, 0.1
_PATH_NEIGHBOURS = 16


def denoised(sums: CoOccurrences, baskets: sparse.csr_array, head: int) -> Estimated:
    """``baskets`` are the raw rows that the receiver has, as ``scaled_baskets``."""
    items, head = sums.items, min(head, len(sums.items))
    counts, shared = _counts(sums, baskets.power(2).sum(axis=0)), baskets[:, items]
    unit = np.float32(sums.pair_deviation * _exchange_rate(sums, shared))
    own = shared / np.sqrt(unit)  # from here on, all is in deviations of the noise
    block, pairs = np.zeros((head, head), np.float32), baskets[:0]
    if head > 1:
        block = unit * _head(sums, counts[items[:head]], own)
    if head < len(items):
        tail = _tail(sums, counts[items], own, head)
        pairs = pair_baskets(items[tail.row], items[tail.col], unit * tail.data, len(counts))
    return Estimated(counts, items[:head], block, pairs)


def _head(sums: CoOccurrences, counts: Floats, baskets: sparse.csr_array) -> Floats:
    size = len(counts)
    own = _below(products(baskets, size))
    observed = sums.pairs[: len(own)] / np.float32(sums.pair_deviation)
    by_chance = _scaled_to(observed, _below(np.outer(counts, counts)))
    pooled = _square(posterior_means(observed, by_chance) + own, size)
    paths = _below(paths_of(pooled, pooled.sum(axis=1)))
    return _square(posterior_means(observed, _expected(observed, by_chance, paths, own)), size)


def _tail(
    sums: CoOccurrences, counts: Floats, baskets: sparse.csr_array, head: int
) -> sparse.coo_array:
    """Below the diagonal, from row ``head`` on."""
    deviation, size = np.float32(sums.pair_deviation), len(counts)
    starts = np.arange(size) * np.arange(-1, size - 1) // 2
    places = np.flatnonzero(sums.pairs > _LOUD * deviation)
    rows = np.searchsorted(starts, places, side="right") - 1
    excess = sums.pairs[places] / deviation - np.float32(_LOUD)
    found = sparse.coo_array((excess, (rows, places - starts[rows])), (size, size))

    pooled = sparse.vstack([baskets, pair_baskets(found.row, found.col, excess, size)], "csr")
    degrees = pooled.sum(axis=1) @ pooled - pooled.power(2).sum(axis=0)
    steps = strongest(pooled, _PATH_NEIGHBOURS)
    paths = steps.T @ (sparse.diags_array(1 / degrees.clip(_TINY)) @ steps)
    own = strongest(baskets, NEIGHBOURS)
    own, paths = (_from_row(head, sparse.tril(one, k=-1)) for one in (own.maximum(own.T), paths))

    rows, columns = (own + paths).nonzero()
    if len(rows):
        observed = sums.pairs[starts[rows] + columns] / deviation
        by_chance = _scaled_to(observed, counts[rows] * counts[columns])
        expected = _expected(observed, by_chance, paths[rows, columns], own[rows, columns])
        means = posterior_means(observed, expected)
        means[means < _FAINT] = 0
        found = found.maximum(sparse.coo_array((means, (rows, columns)), (size, size)))
    return _from_row(head, found.tocoo()).tocoo()


def _from_row(first: int, matrix: sparse.coo_array) -> sparse.csr_array:
    kept = (matrix.row >= first) & (matrix.data > 0)
    entries = matrix.data[kept], (matrix.row[kept], matrix.col[kept])
    return sparse.csr_array(entries, matrix.shape, np.float32)


def _scaled_to(observed: Floats, values: Floats) -> Floats:
    values *= max(observed.sum(dtype=float), 1) / max(values.sum(dtype=float), _TINY)
    return values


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
