"""Student's 95% intervals for whole arrays, whose first axis is the repeat."""

import math

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.intervals import Estimate, t_quantile


def margins(samples: Floats) -> Floats:
    """Half the width of each mean's interval; NaN with a single repeat."""
    repeats = len(samples)
    if repeats < 2:
        return np.full(samples.shape[1:], np.nan)
    return t_quantile(repeats) * samples.std(axis=0, ddof=1) / math.sqrt(repeats)


def estimates(samples: Floats) -> tuple[Estimate, ...]:
    """One for each column of [repeat, column]."""
    pairs = zip(samples.mean(axis=0).tolist(), margins(samples).tolist(), strict=True)
    return tuple(Estimate(mean, mean - margin, mean + margin) for mean, margin in pairs)
