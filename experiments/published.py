"""Gains on MovieLens 1M under bounded DP, as published with Pejó, Tang and Biczók, "Together or
Alone: The Price of Privacy in Collaborative Learning", PoPETs 2019(2)."""

import numpy as np

from experiments.planted import curves_of

_HUNDREDTHS_OF_A_PERCENT = [
    [[17, 12, 11, -3], [15, 14, 8, -26], [-13, -19, -33, -69], [-116, -132, -149, -208]],
    [[31, 31, -14, -113], [23, 22, -16, -125], [17, 11, -22, -130], [-5, -18, -52, -185]],
]
LEVELS = ([0, 0.2, 0.4, 0.6],) * 2
PUBLISHED = curves_of(np.array(_HUNDREDTHS_OF_A_PERCENT) / 1e4, LEVELS)
