"""One party's side of DP-ALS: the only code that sees its ratings.

It solves for its users at home and sends sums over users, each with Gaussian noise. A user with
n ratings weighs each by w <= 1 / sqrt(n), so sum w^2 <= 1 (Krichene et al., 2023). With
x = (a, the user's factors) and t = rating - mean - the user's bias, one user moves the sums by:

    message     sum over users of                 at most
    mean        (1, mean value within [-1, 1])    sqrt(2)
    counts      w, for each item                  1
    matrices    w x x^T, for each item            |x|^2 sqrt(sum w^2)    <= MATRIX_BOUND
    vectors     w t x, for each item              |x| sqrt(sum w^2 t^2)  <= VECTOR_BOUND

The last two hold because w is lowered until they do. Clipping x or t would bias the items.
"""

import math

import numpy as np

from colgame.common.arrays import Floats
from colgame.data.trial import Catalogue
from colgame.recsys import als_kernel
from colgame.recsys.als import ITEMS, USERS, LeastSquares, standardised
from colgame.recsys.private.item_table import SETTINGS, Contribution, centred, middle_of, unit_of

SWEEPS = 6
BIAS_FEATURE = 0.7  # a
MATRIX_BOUND, VECTOR_BOUND = 0.7, 0.75
# For each message: its sensitivity, and its share of the budget 1 / multiplier^2.
MESSAGES = {
    "mean": (math.sqrt(2), 0.02),
    "counts": (1.0, 0.18),
    "matrices": (MATRIX_BOUND, 0.08 / SWEEPS),
    "vectors": (VECTOR_BOUND, 0.72 / SWEEPS),
}


class AlsSender:
    """The budget covers one call of ``mean``, one of ``counts`` and ``SWEEPS`` of ``equations``."""

    def __init__(self, contribution: Contribution, catalogue: Catalogue) -> None:
        self.multiplier, self._noise = contribution.multiplier, contribution.noise
        self._scale = catalogue.scale
        self._rows = standardised(contribution.rows, middle_of(self._scale), unit_of(self._scale))
        self._centred = centred(contribution.rows.values, self._scale)
        ones = np.ones(len(self._rows), np.float32)
        self._problem = LeastSquares(self._rows, ones, catalogue.shape)
        self._sizes = np.maximum(self._problem.totals[USERS], 1)
        self._weights = self._sizes[self._rows.users] ** -0.5 if self.multiplier else ones

    def deviation(self, message: str) -> float:
        sensitivity, share = MESSAGES[message]
        return self.multiplier * sensitivity / math.sqrt(share)

    def mean(self) -> Floats:
        shares = np.square(self._weights, dtype=float)
        return self._noised("mean", np.array([shares.sum(), shares @ self._centred]))

    def counts(self) -> Floats:
        sums = np.bincount(self._rows.items, self._weights, self._problem.shape[ITEMS])
        return self._noised("counts", sums.astype(float))

    def equations(self, items: Floats, mean: float) -> tuple[Floats, Floats]:
        """Each item's matrix and vector, for the users that fit the item table ``items`` best."""
        rows, offset = self._rows, (mean - middle_of(self._scale)) / unit_of(self._scale)
        shifted = items.copy()
        shifted[:, 0] += offset
        users = self._problem.solve(USERS, shifted, SETTINGS)
        targets = rows.values - np.float32(offset) - users[rows.users, 0]
        users[:, 0] = 0
        weights = (
            self._weights * self._lowering(users, targets) if self.multiplier else self._weights
        )
        groups = self._problem.groups[ITEMS]
        sums = als_kernel.moments(groups, targets, weights.astype(np.float32), users)
        sums[:, 0] *= BIAS_FEATURE
        sums[:, :, 0] *= BIAS_FEATURE
        return self._noised("matrices", sums[:, :-1, :-1]), self._noised(
            "vectors", sums[:, -1, :-1]
        )

    def _lowering(self, users: Floats, targets: Floats) -> Floats:
        """For each rating, what brings its user within both bounds."""
        squares = BIAS_FEATURE**2 + np.square(users).sum(axis=1)
        mean_targets = np.bincount(self._rows.users, np.square(targets), len(users)) / self._sizes
        excess = np.maximum(squares / MATRIX_BOUND, np.sqrt(squares * mean_targets) / VECTOR_BOUND)
        return (1 / np.maximum(excess, 1))[self._rows.users]

    def _noised(self, message: str, sums: Floats) -> Floats:
        return self._noise.add_gaussian(sums, self.deviation(message))
