"""The estimator's own error: what is left however many repeats are measured.

Its standard deviation in a party's gain g has two parts, added in squares:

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
    benefit: float
    harm: float


# Somewhat wider than MovieLens, MovieTweetings and Jester need: the next data may be harder.
SPREADS = {"corrected": Spread(0.13, 0.09), "plain": Spread(0.21, 0.09)}


def estimator_error(gains: Floats, protocol: str, size: float, spread: Spread) -> Floats:
    """For ``gains`` as [party, level, level], with a partner of that ``size``."""
    unprotected = gains[:, :1, :1]
    if protocol == "joint":
        stake, harm = np.abs(unprotected), np.abs(unprotected - gains)
    else:
        stake, harm = (np.abs(unprotected) + np.abs(gains)) / 2, np.zeros_like(gains)
    reach = math.sqrt(max(1.0, math.log2(1 + size)))
    return np.asarray(np.hypot(spread.benefit * stake * reach, spread.harm * harm))
