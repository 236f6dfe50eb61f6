"""A trained matrix factorization."""

from dataclasses import dataclass

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.compiled import compiled


@dataclass(frozen=True, eq=False)
class Factorization:
    """prediction = mean + spread * (b_u + b_i + p_u . q_i).

    Users and items without training rows hold zeros, so they fall back to what is known.
    """

    mean: float
    spread: float
    user_biases: Floats
    item_biases: Floats
    user_factors: Floats
    item_factors: Floats

    def predict(self, users: Ints, items: Ints) -> Floats:
        learned = self.user_biases, self.item_biases, self.user_factors, self.item_factors
        deviations = np.empty(len(users), self.user_biases.dtype)
        _predict(users, items, *learned, deviations)
        return self.mean + self.spread * deviations


@compiled
def _predict(
    users: Ints,
    items: Ints,
    user_biases: Floats,
    item_biases: Floats,
    user_factors: Floats,
    item_factors: Floats,
    deviations: Floats,
) -> None:
    for row in range(len(users)):
        user, item = np.uint32(users[row]), np.uint32(items[row])  # unsigned: no wrap-around test
        total = user_biases[user] + item_biases[item]
        for factor in range(user_factors.shape[1]):
            total += user_factors[user, factor] * item_factors[item, factor]
        deviations[row] = total
