"""Randomized response on a few bins of the scale (after Ghazi et al. 2023, arXiv 2212.06074).

Under strong noise, two or three choices keep more of a rating than five or ten do. The true
value's bin is released with probability e^epsilon / (e^epsilon + k - 1), and each other with
1 / (e^epsilon + k - 1): epsilon-DP for that value, as long as the bins depend on no rating.

They depend on the scale and epsilon alone. Of all partitions into k runs of values, for all k,
they have the largest Var(E[r | y]) under a fixed histogram that leans high, as ratings do.
"""

import math
from functools import lru_cache

import numpy as np

from colgame.common.arrays import Floats
from colgame.curves.guarantee import Guarantee, epsilon_of
from colgame.data.scale import Scale
from colgame.privacy.channel import true_values
from colgame.privacy.mechanism import VALUES_ONLY, ValueMechanism, levels_at
from colgame.privacy.noise import NoiseSource
from colgame.privacy.randomized_response import percent_changed, replaced_share
from colgame.privacy.release import Distortion

# Of the fixed histogram, a Gaussian cut to the scale, as shares of the scale's width.
_PEAK, _DEVIATION = 0.7, 0.33


class BinnedResponse(ValueMechanism):
    name = "binned-response"
    unit = "value"
    in_default_plan = False
    default_levels = {  # noqa: RUF012
        "joint": levels_at(7, 5, 4, 3, 2),
        "exchange": levels_at(7, 5, 4, 3, 2, 1),
    }

    def guarantee(self, level: float, scale: Scale) -> Guarantee:
        distortion = self.distortion(level, scale)
        return Guarantee(
            epsilon=epsilon_of(level),
            unit=self.unit,
            shares=(
                f"every training rating, as one of {distortion.choices} ranges of the scale and "
                f"with {percent_changed(distortion)}% changed at random"
            ),
            leaks=VALUES_ONLY,
        )

    def protect(self, values: Floats, level: float, scale: Scale, noise: NoiseSource) -> Floats:
        """A bin is released as its mean under the fixed histogram."""
        distortion, points = self.distortion(level, scale), true_values(scale)
        bins, shares = np.searchsorted(distortion.cuts, points), usual_shares(scale)
        means = np.bincount(bins, shares * points) / np.bincount(bins, shares)
        replaced = noise.coins(distortion.replaced, len(values))
        drawn = noise.choices(distortion.choices, len(values))
        return means[np.where(replaced, drawn, np.searchsorted(distortion.cuts, values))]

    def distortion(self, level: float, scale: Scale) -> Distortion:
        cuts = best_cuts(epsilon_of(level), scale)
        choices = len(cuts) + 1
        replaced = replaced_share(epsilon_of(level), choices)
        return Distortion(replaced=replaced, choices=choices, cuts=cuts)


def usual_shares(scale: Scale) -> Floats:
    """The fixed histogram, over ``true_values``."""
    places = (true_values(scale) - scale.low) / scale.width
    shares = np.exp(-np.square((places - _PEAK) / _DEVIATION) / 2)
    return shares / shares.sum()


@lru_cache(maxsize=256)
def best_cuts(epsilon: float, scale: Scale) -> tuple[float, ...]:
    """The values at which one bin ends and the next begins."""
    values = true_values(scale)
    edges = best_edges(values / scale.width, usual_shares(scale), epsilon)
    return tuple(float(values[edge - 1] + values[edge]) / 2 for edge in edges)


def best_edges(values: Floats, shares: Floats, epsilon: float) -> list[int]:
    """The places in ascending ``values`` at which a new bin begins.

    Where a share t of the values is replaced, a bin of mass p whose values add s to the centred
    mean adds (1 - t)^2 s^2 / ((1 - t) p + t / k) to the variance. So dynamic programming finds
    the best k bins.
    """
    centred = values - shares @ values
    masses, sums = (np.append(0, np.cumsum(one)) for one in (shares, shares * centred))
    first, end = np.triu_indices(len(masses), 1)

    def partition(count: int) -> tuple[float, list[int]]:
        kept = -math.expm1(-epsilon) / (1 + (count - 1) * math.exp(-epsilon))
        chances = kept * (masses[end] - masses[first]) + (1 - kept) / count
        adds = np.full((len(masses), len(masses)), -np.inf)
        adds[first, end] = np.square(kept * (sums[end] - sums[first])) / chances
        totals, beginnings = adds[0], []
        for _ in range(count - 1):
            longer = totals[:, None] + adds
            totals = longer.max(axis=0)
            beginnings.append(longer.argmax(axis=0))
        edges = [len(values)]
        for beginning in reversed(beginnings):
            edges.append(int(beginning[edges[-1]]))
        return float(totals[-1]), edges[:0:-1]

    _, edges = max(map(partition, range(2, len(values) + 1)), key=lambda found: found[0])
    return edges
