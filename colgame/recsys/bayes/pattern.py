"""Features that say who rated what, whatever the values.

They are the leading singular vectors of the binary training matrix, as found by subspace
iteration. Each row and column is first divided by the cube root of 10 plus its count, so that
neither the most active nor the rarest set the vectors. Held-out pairs are not in that matrix.
"""

import numpy as np

from colgame.common.arrays import Floats
from colgame.recsys.bayes.kernel import sum_neighbours
from colgame.recsys.bayes.layout import Layout
from colgame.recsys.lanes import Size, aligned, aligned_zeros

_ITERATIONS = 6
_EVENING = 0.7  # 1 would give every row's vector the same length


def pattern_features(users: Layout, items: Layout, start: Floats) -> tuple[Floats, Floats]:
    """For each user and each item. ``start`` has a random row for each item."""
    vectors = start
    for _ in range(_ITERATIONS):
        of_users = _orthonormal(_across(users, items, vectors))
        vectors = _orthonormal(_across(items, users, of_users))
    # The singular vectors themselves, so that the weak ones can get ridges of their own.
    product = _across(items, users, of_users)
    axes = np.linalg.eigh(product.T @ product)[1]
    axes *= np.copysign(1, axes[0])
    return _features(users, of_users @ axes), _features(items, vectors @ axes)


def _across(side: Layout, other: Layout, vectors: Floats) -> Floats:
    """The scaled matrix times ``vectors``, less its first singular vector: mere activity."""
    sums = aligned_zeros(len(side.numbers), vectors.shape[1])
    table = aligned(vectors * _damping(other))
    sum_neighbours(side.starts, side.others, table, sums, Size(vectors.shape[1]))
    counts = side.counts.astype(np.float32)
    sums -= np.outer(counts, sums.sum(axis=0) / max(1, counts.sum()))
    return sums * _damping(side)


def _damping(side: Layout) -> Floats:
    return 1 / np.cbrt(side.counts + 10, dtype=np.float32)[:, None]


def _orthonormal(vectors: Floats) -> Floats:
    """The nearest orthonormal basis. It may lack rank."""
    squares, axes = np.linalg.eigh((vectors.T @ vectors).astype(float))
    kept = squares > max(1e-5 * squares[-1], 1e-10)
    whitening = (axes[:, kept] / np.sqrt(squares[kept])) @ axes[:, kept].T
    return vectors @ whitening.astype(np.float32)


def _features(side: Layout, vectors: Floats) -> Floats:
    """An intercept, how active the row is, and the direction of its vector."""
    activity = np.log1p(side.counts)
    rated = activity[:-1] if len(activity) > 1 else activity
    activity = 2 * (activity - rated.mean()) / max(rated.std(), 0.5)
    vectors = vectors / (_size(vectors, axis=1) ** _EVENING)
    directions = vectors / _size(vectors, axis=None)
    return np.column_stack([np.ones(len(activity)), activity, directions]).astype(np.float32)


def _size(vectors: Floats, *, axis: int | None) -> Floats:
    return np.sqrt(np.mean(np.square(vectors), axis=axis, keepdims=True)).clip(1e-12)
