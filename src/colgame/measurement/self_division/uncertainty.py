"""The estimator's own error: what is left however many repeats are run.

Its standard deviation in a party's gain has three parts, added in squares:

    luck / sqrt(ratings)     which users the party happens to have
    relative * stake         the estimator's bias, in proportion to what is gained or lost
    ASSUMED * change         half of whatever the assumptions about resemblance changed

The stake is |g(0, 0)| + |g(0, 0) - g| under joint, where a gain is a benefit less a harm, and the
mean of |g(0, 0)| and |g| under exchange. It is raised for sizes beyond those evaluated.
"""

import math
from dataclasses import dataclass

import numpy as np

from colgame.common.arrays import Floats

EVALUATED_RATIO = 4.0
ASSUMED = 0.5


@dataclass(frozen=True)
class Spread:
    luck: float
    relative: float


# Fitted by ``experiments.self_division``.
SPREADS = {"corrected": Spread(0.2, 0.08), "plain": Spread(0.2, 0.1)}


def estimator_error(
    gains: Floats, protocol: str, ratings: int, size: float, spread: Spread
) -> Floats:
    """For ``gains`` as [party, level, level], where one's own ``ratings`` meet that ``size``."""
    unprotected = gains[:, :1, :1]
    if protocol == "joint":
        stake = np.abs(unprotected) + np.abs(unprotected - gains)
    else:
        stake = (np.abs(unprotected) + np.abs(gains)) / 2
    reach = max(1.0, abs(math.log(size, EVALUATED_RATIO)))
    luck = spread.luck / np.sqrt([ratings, ratings * size])[:, None, None]
    return np.asarray(np.hypot(luck, spread.relative * reach * stake))
