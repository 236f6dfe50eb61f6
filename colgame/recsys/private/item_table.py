"""What private training takes and gives: parties' contributions in, an item table out.

Private training may not look at a mean, a spread or tuned settings. Its unit comes from the
public scale, and its settings are constants.
"""

from dataclasses import dataclass

import numpy as np

from colgame.common.arrays import Floats
from colgame.data.scale import Scale
from colgame.data.trial import Rows
from colgame.privacy.noise import NoiseSource
from colgame.recsys.als import AlsSettings

SETTINGS = AlsSettings(penalty=0.04, prior=4.5)
# The variance that a good model leaves unexplained, in squared units.
RESIDUAL_VARIANCE = 0.75
# The mean square of one factor.
_TYPICAL_TASTE = 0.03


@dataclass(frozen=True, eq=False)
class Contribution:
    """One party's raw rows, and its noise. A multiplier of 0 means neither noise nor clipping."""

    rows: Rows
    multiplier: float
    noise: NoiseSource


@dataclass(frozen=True, eq=False)
class ItemTable:
    """What the parties end up with in common. All of it is computed from noised sums.

    Attributes:
        items: The item table, for ratings less ``mean`` in units of ``spread``.
        worth: [item, 2]: how many clean ratings' worth its bias and its factors rest on.
        tastes: The mean of p p^T over the ratings, with p a user's factors.
    """

    mean: float
    spread: float
    items: Floats
    worth: Floats
    tastes: Floats


def unit_of(scale: Scale) -> float:
    """A guess at the ratings' deviation: a quarter of the scale, or more with very few steps."""
    return scale.width / min(scale.steps or 4, 4)


def middle_of(scale: Scale) -> float:
    return scale.low + scale.width / 2


def centred(values: Floats, scale: Scale) -> Floats:
    """The scale mapped to [-1, 1]. The clip keeps a stray value from breaking a sensitivity."""
    return ((values - middle_of(scale)) / (scale.width / 2)).clip(-1, 1)


def credible(counts: Floats, deviation: float) -> Floats:
    """Noised counts less half a deviation, so that few rows seem rated by noise alone."""
    return np.maximum(counts - deviation / 2, 0)


def reliability(counts: Floats, deviation: float, bias_feature: float) -> Floats:
    """[row, 2]: the weight of a noised sum in generalised least squares, for bias and factors.

    A sum of error times feature over n ratings has the sampling variance v = n s r, where s is
    the feature's mean square and r the error's. With noise on top, its weight is v / (v + d^2).
    """
    if not deviation:
        return np.ones((len(counts), 2))
    sampling = np.outer(counts, [bias_feature**2, _TYPICAL_TASTE]) * RESIDUAL_VARIANCE
    return sampling / (sampling + deviation**2)


def by_column(pairs: Floats, factors: int) -> Floats:
    """[row, 2], for the bias and the factors, spread over a table's columns."""
    return np.repeat(pairs, (1, factors), axis=1).astype(np.float32)


def pooled_mean(totals: Floats, counts: Floats, deviations: Floats, scale: Scale) -> float:
    """The mean rating, from each party's noised total and count of ``centred`` values.

    Each party is weighed by its precision, and the middle of the scale counts as one rating.
    """
    counts = np.maximum(counts, 0)
    weights = counts / np.maximum(counts + deviations**2, 1)
    mean = np.clip(weights @ totals / (weights @ counts + 1), -1, 1)
    return middle_of(scale) + float(mean) * scale.width / 2
