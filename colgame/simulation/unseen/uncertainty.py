"""The estimator's own error: what is left however many repeats are procedure.

Its standard deviation in a party's gain g has these parts, added in squares:

    luck / sqrt(ratings)       which users the party happens to have
    benefit * stake * reach    the learning curve, which is less sure the further it is carried
    harm * |g(0, 0) - g|       what protection costs, under joint

The stake is |g(0, 0)| under joint, and the mean of that and |g| under exchange. The reach is the
square root of the number of doublings from the own data to the pool, and at least 1.
"""

import math
from dataclasses import dataclass

import numpy as np

from colgame.common.arrays import Floats

# Of what the formulas for a partner that differs change in a gain, this share counts as error.
ASSUMED = 0.5


@dataclass(frozen=True)
class Spread:
    luck: float
    benefit: float
    harm: float


# Fitted by ``experiments.self_division``.
SPREADS = {"corrected": Spread(0.23, 0.23, 0.10), "plain": Spread(0.00, 0.21, 0.09)}


def estimator_error(
    gains: Floats, protocol: str, ratings: int, size: float, spread: Spread
) -> Floats:
    """For ``gains`` as [party, level, level], where one's own ``ratings`` meet that ``size``."""
    unprotected = gains[:, :1, :1]
    if protocol == "joint":
        stake, harm = np.abs(unprotected), np.abs(unprotected - gains)
    else:
        stake, harm = (np.abs(unprotected) + np.abs(gains)) / 2, np.zeros_like(gains)
    reach = math.sqrt(max(1.0, math.log2(1 + size)))
    luck = spread.luck / np.sqrt([ratings, ratings * size])[:, None, None]
    return np.asarray(np.hypot(np.hypot(luck, spread.benefit * stake * reach), spread.harm * harm))
