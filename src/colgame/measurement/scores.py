"""How good predictions are. Labels are 0 or 1, except for ``rmse``."""

import math

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.intervals import Estimate, mean_interval

_SMALLEST_PROBABILITY = 1e-7


def auc(labels: Floats, scores: Floats) -> float:
    """The chance that a positive row outscores a negative one, a tie counting half.

    NaN where either class is absent.
    """
    positive, negative = scores[labels == 1], np.sort(scores[labels == 0])
    if not len(positive) or not len(negative):
        return math.nan
    below = np.searchsorted(negative, positive, "left")
    not_above = np.searchsorted(negative, positive, "right")
    return float((below + not_above).mean() / (2 * len(negative)))


def log_loss(labels: Floats, probabilities: Floats) -> float:
    """The mean of -y ln p - (1 - y) ln(1 - p), with p kept 1e-7 away from 0 and 1."""
    kept = np.clip(probabilities.astype(float), _SMALLEST_PROBABILITY, 1 - _SMALLEST_PROBABILITY)
    return float(-np.mean(labels * np.log(kept) + (1 - labels) * np.log1p(-kept)))


def rmse(labels: Floats, predictions: Floats) -> float:
    return math.sqrt(np.mean(np.square(labels - predictions, dtype=float)))


def bounded_interval(scores: Floats, *, highest: float = math.inf) -> Estimate:
    """Student's interval, cut to the range from 0 to ``highest`` that the score can take."""
    estimate = mean_interval(scores)
    low, high = np.clip([estimate.low, estimate.high], 0, highest)
    return Estimate(estimate.mean, float(low), float(high))
