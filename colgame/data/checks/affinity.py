"""Whether the items that go together in one party's log go together in another's.

Popularity cannot show that IDs differ where it is flat, or where each party numbered its items by
it. Each party's users are halved, so that the agreement of the halves says how much is no noise.
"""

import math

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.streams import stream
from colgame.data.checks.agreement import Correlation, judged

_FEWEST_ITEMS, _MOST_ITEMS = 20, 200
_MOST_USERS = 40_000
_SURE = 4  # standard errors by which a party's halves must agree

Log = tuple[Ints, Ints]  # distinct pairs of users and items


def affinity(first: Log, second: Log, size: int) -> Correlation:
    """Over the pairs of the commonest shared items, which both number alike, below ``size``."""
    counts = np.minimum(*(np.bincount(items, minlength=size) for _, items in (first, second)))
    chosen = np.argsort(-counts, kind="stable")[: min(_MOST_ITEMS, np.count_nonzero(counts))]
    if len(chosen) < _FEWEST_ITEMS:
        return Correlation()
    places = np.full(size, -1)
    places[chosen] = np.arange(len(chosen))
    ours, theirs = (
        [_affinities(half) for half in _halves(users, places[items], len(chosen))]
        for users, items in (first, second)
    )
    signals, errors = np.transpose([_mean_product(*halves) for halves in (ours, theirs)])
    least = signals - _SURE * errors
    if least.min() <= 0:
        return Correlation()
    covariance, error = _mean_product(np.mean(ours, axis=0), np.mean(theirs, axis=0))
    return judged(covariance, error, math.sqrt(signals.prod()), math.sqrt(least.prod()))


def _mean_product(first: Floats, second: Floats) -> tuple[float, float]:
    """The mean product of the two, and its standard error."""
    products = first * second
    return float(products.mean()), float(products.std() / math.sqrt(len(products)))


def _halves(users: Ints, places: Ints, count: int) -> tuple[Floats, Floats]:
    """[user, item] for two samples of the users who have several of the chosen items."""
    users, places = users[places >= 0], places[places >= 0]
    several = np.flatnonzero(np.bincount(users) > 1)
    sampled = stream(0, "affinity").permutation(several)[:_MOST_USERS]
    rows = np.full(users.max() + 1, -1)
    rows[sampled] = np.arange(len(sampled))
    is_kept = rows[users] >= 0
    has = np.zeros((len(sampled), count), np.float32)
    has[rows[users[is_kept]], places[is_kept]] = 1
    return has[::2], has[1::2]


def _affinities(has: Floats) -> Floats:
    """For each pair of items, how much more often than by chance one user has both."""
    together = (has / has.sum(axis=1, keepdims=True)).T @ has
    np.fill_diagonal(together, 0)
    totals = together.sum(axis=1) + 1e-9
    expected = np.outer(totals, totals) / totals.sum()
    # The root keeps a few inseparable pairs from deciding everything.
    excess = np.sqrt(together) - np.sqrt(expected)
    np.fill_diagonal(excess, 0)
    usual = excess.mean(axis=1)
    centred = excess - usual - usual[:, None] + usual.mean()
    return np.asarray(centred[np.triu_indices(len(centred), 1)], float)
