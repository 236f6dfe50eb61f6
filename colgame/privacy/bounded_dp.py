"""Bounded differential privacy: Laplace noise on each rating, clipped back to the scale.

Replacing a rating's value moves it by at most the scale's width, so noise of scale
b = width / epsilon is epsilon-DP for that value. Clipping is post-processing and costs nothing.
"""

import math

from colgame.common.arrays import Floats
from colgame.curves.guarantee import Guarantee, epsilon_of
from colgame.data.scale import Scale
from colgame.privacy.mechanism import VALUES_ONLY, ValueMechanism, levels_at, two_digits
from colgame.privacy.noise import NoiseSource, SeededNoise
from colgame.privacy.release import Distortion


class BoundedDp(ValueMechanism):
    name = "bounded-dp"
    unit = "value"
    default_levels = {  # noqa: RUF012
        "joint": levels_at(30, 15, 10, 7, 5),
        "exchange": levels_at(15, 10, 5, 3, 2, 1),
    }

    def guarantee(self, level: float, scale: Scale) -> Guarantee:
        moved = _reach(level, scale) * (1 - _clipped_share(level))
        return Guarantee(
            epsilon=epsilon_of(level),
            unit=self.unit,
            shares=(
                f"every training rating, moved at random by about {two_digits(moved)} on average "
                f"on the scale of {scale.low:g} to {scale.high:g}"
            ),
            leaks=VALUES_ONLY,
        )

    def protect(self, values: Floats, level: float, scale: Scale, noise: NoiseSource) -> Floats:
        assert isinstance(noise, SeededNoise), "no real release takes Laplace noise"
        return noise.add_laplace(values, _reach(level, scale)).clip(scale.low, scale.high)

    def distortion(self, level: float, scale: Scale) -> Distortion:
        """Laplace tails have no memory, so a clipped value overshot by b on average.

        The variance is Laplace's 2 b^2, less b^2 for each clipped value.
        """
        reach = _reach(level, scale)
        return Distortion(variance=(2 - _clipped_share(level)) * reach**2, overshoot=reach)


def _clipped_share(level: float) -> float:
    """For ratings spread evenly over the scale."""
    epsilon = epsilon_of(level)
    return -math.expm1(-epsilon) / epsilon


def _reach(level: float, scale: Scale) -> float:
    return scale.width / epsilon_of(level)
