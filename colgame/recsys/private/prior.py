"""Using a partner's item table as a prior.

Two models trained apart agree on their factors only up to a linear map. So the table is turned
into the ratings of a few *stand-in users*, two for each of its principal tastes, each with as
much weight on an item as the release is worth there. For least squares that is a Gaussian prior
on the item's row, and solving for the stand-ins against the receiver's own items finds the map.
A table that has nothing in common with those items gets stand-ins without tastes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.data.trial import Rows
from colgame.recsys.als import ITEMS, USERS, LeastSquares, factorization, standardised
from colgame.recsys.model import Factorization
from colgame.recsys.private.item_table import SETTINGS, ItemTable

_LEAST_TASTE = 1e-4
_LEAST_WORTH = 1e-3


@dataclass(frozen=True, eq=False)
class Informed:
    """The alone model, plus the difference that the prior makes to otherwise equal refits.

    Whatever refitting or averaging would gain by itself is in both refits, and cancels.
    """

    alone: Factorization
    with_prior: Factorization
    without: Factorization

    def predict(self, users: Ints, items: Ints) -> Floats:
        change = self.with_prior.predict(users, items) - self.without.predict(users, items)
        return self.alone.predict(users, items) + change


def informed_models(
    alone: Factorization, own: Rows, tables: Sequence[ItemTable], strengths: Sequence[float]
) -> Iterator[Informed]:
    """One model for each strength: 1 takes the tables at their worth, 0 ignores them."""
    ratings = [stand_in_ratings(table) for table in tables]
    values, weights = (np.concatenate(part) for part in zip(*ratings, strict=True))
    stand_ins, items = np.nonzero(weights > _LEAST_WORTH)
    user_count, item_count = len(alone.user_biases), len(alone.item_biases)
    rows = Rows(
        np.concatenate([own.users, user_count + stand_ins], dtype=np.int32),
        np.concatenate([own.items, items], dtype=np.int32),
        np.concatenate([own.values, values[stand_ins, items]], dtype=np.float32),
    )
    rows = standardised(rows, alone.mean, alone.spread)

    def refit(strength: float) -> Factorization:
        weighed = [np.ones(len(own)), strength * weights[stand_ins, items]]
        shape = user_count + len(values), item_count
        return _refit(alone, LeastSquares(rows, np.concatenate(weighed, dtype=np.float32), shape))

    without = refit(0)
    return (Informed(alone, refit(strength), without) for strength in strengths)


def stand_in_ratings(table: ItemTable) -> tuple[Floats, Floats]:
    """Values and weights, each [stand-in, item], from which ALS would learn ``table``.

    The sender's penalty shrank each entry by h / (h + penalty), where h is its worth times the
    mean square of its feature. That is undone, as the receiver applies a penalty of its own.
    """
    tastes, axes = np.linalg.eigh(table.tastes)
    tastes, axes = tastes[tastes > _LEAST_TASTE], axes[:, tastes > _LEAST_TASTE]
    bias_worth, factor_worth = np.maximum(table.worth, _LEAST_WORTH).T
    bias_penalties, factor_penalties = SETTINGS.penalties(factor_worth).T
    biases = table.items[:, 0] * (1 + bias_penalties / bias_worth)
    factors = (table.items[:, 1:] @ axes).T * (
        1 + factor_penalties / np.outer(tastes, factor_worth)
    )
    likings = np.sqrt(len(tastes) * tastes)[:, None] * factors
    values = np.vstack([biases + likings, biases - likings, biases])
    weights = np.tile(factor_worth / max(2 * len(tastes), 1), (len(values), 1))
    weights[-1] = bias_worth - weights[:-1].sum(axis=0)
    return table.mean + table.spread * values, weights


def _refit(alone: Factorization, problem: LeastSquares) -> Factorization:
    items = np.column_stack([alone.item_biases, alone.item_factors])
    real = len(alone.user_biases)
    users = problem.solve(USERS, items, SETTINGS)
    items = problem.solve(ITEMS, users, SETTINGS)
    # The stand-ins stay as the alone model placed them. Left free, they would learn the noise.
    users[:real] = problem.solve(USERS, items, SETTINGS)[:real]
    return factorization(alone.mean, alone.spread, users, problem.solve(ITEMS, users, SETTINGS))
