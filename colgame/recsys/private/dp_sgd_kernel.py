"""The sum of clipped per-rating gradients of matrix factorization, in closed form.

One table holds the users' rows and then the items'. With a = ``BIAS_FEATURE``, a rating r has the
error e = a (b_u + b_i) + p . q - r, and e^2 / 2 has the gradient e (a, q) on the user's row and
e (a, p) on the item's. Its norm is |e| sqrt(2 a^2 + |p|^2 + |q|^2), so none is ever stored.
"""

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.compiled import compiled

# Below 1, so that the biases, which are easy to learn, do not use up the clipping norm.
BIAS_FEATURE = 0.5


@compiled
def add_clipped_gradients(
    total: Floats, table: Floats, users: Ints, items: Ints, values: Floats, batch: Ints, clip: float
) -> None:
    """Add the gradient of each rating in ``batch`` to ``total``, shrunk to a norm of ``clip``."""
    for rating in batch:
        user, item = np.uint32(users[rating]), np.uint32(items[rating])
        error = BIAS_FEATURE * (table[user, 0] + table[item, 0]) - values[rating]
        square = 2 * BIAS_FEATURE**2
        for column in range(1, table.shape[1]):
            error += table[user, column] * table[item, column]
            square += table[user, column] ** 2 + table[item, column] ** 2
        limit = clip / np.sqrt(square)
        error = min(max(error, -limit), limit)
        total[user, 0] += error * BIAS_FEATURE
        total[item, 0] += error * BIAS_FEATURE
        for column in range(1, table.shape[1]):
            total[user, column] += error * table[item, column]
            total[item, column] += error * table[user, column]
