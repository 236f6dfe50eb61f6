"""Randomized response on rating values.

With K possible values, the true one is released with probability e^epsilon / (e^epsilon + K - 1)
and each other with 1 / (e^epsilon + K - 1). The two differ by e^epsilon: epsilon-DP for that
value. A continuous scale is first cut into equal bins, each released as its centre.
"""

import math

import numpy as np

from colgame.common.arrays import Floats
from colgame.curves.guarantee import Guarantee, epsilon_of
from colgame.data.scale import Scale
from colgame.privacy.mechanism import VALUES_ONLY, ValueMechanism, levels_at, two_digits
from colgame.privacy.noise import NoiseSource
from colgame.privacy.release import Distortion

BINS = 8


class RandomizedResponse(ValueMechanism):
    name = "randomized-response"
    unit = "value"
    default_levels = {  # noqa: RUF012
        "joint": levels_at(7, 5, 4, 3, 2),
        "exchange": levels_at(7, 5, 4, 3, 2, 1),
    }

    def guarantee(self, level: float, scale: Scale) -> Guarantee:
        share = percent_changed(self.distortion(level, scale))
        binned = "" if scale.steps else f"rounded to one of {BINS} values and "
        return Guarantee(
            epsilon=epsilon_of(level),
            unit=self.unit,
            shares=f"every training rating, {binned}with {share}% changed at random",
            leaks=VALUES_ONLY,
        )

    def protect(self, values: Floats, level: float, scale: Scale, noise: NoiseSource) -> Floats:
        choices = scale.steps or BINS
        step = scale.width / (scale.steps - 1 if scale.steps else BINS)
        first = scale.low if scale.steps else scale.low + step / 2
        true = np.clip(np.rint((values - first) / step), 0, choices - 1)
        replaced = noise.coins(self.distortion(level, scale).replaced, len(values))
        return first + step * np.where(replaced, noise.choices(choices, len(values)), true)

    def distortion(self, level: float, scale: Scale) -> Distortion:
        choices = scale.steps or BINS
        return Distortion(replaced=replaced_share(epsilon_of(level), choices), choices=choices)


def replaced_share(epsilon: float, choices: int) -> float:
    """How often to draw anew among all ``choices``, the true one included."""
    odds = math.exp(-epsilon)
    return choices * odds / (1 + (choices - 1) * odds)


def percent_changed(distortion: Distortion) -> str:
    changed = distortion.replaced * (1 - 1 / distortion.choices)
    return two_digits(100 * changed) if changed >= 1e-4 else "under 0.01"
