"""Moving values that went through randomized response to another epsilon.

Let k be the chance that a value is kept and not drawn anew. The response at a lower epsilon is the
one at a higher epsilon, kept with chance r = k_low / k_high and else drawn anew. Anyone can take
that step down. The sender can also take it up, by drawing the higher response given the lower one
and the truth: the two together then tell no more than the higher one alone (Xiao, Tao and Chen,
"Optimal random perturbation at multiple privacy levels", VLDB 2009).
"""

import numpy as np

from colgame.common.arrays import Floats
from colgame.curves.guarantee import level_of
from colgame.data.scale import Scale
from colgame.privacy.noise import NoiseSource
from colgame.privacy.randomized_response import RandomizedResponse

_RESPONSE = RandomizedResponse()


def tightened(
    released: Floats, scale: Scale, noise: NoiseSource, *, before: float, after: float
) -> Floats:
    """What was released at epsilon ``before``, as it would be at the lower epsilon ``after``."""
    drawn = _RESPONSE.protect(released, level_of(0), scale, noise)
    kept = _kept(after, scale) / _kept(before, scale)
    return np.where(noise.coins(1 - kept, len(released)), drawn, released)


def relaxed(
    true: Floats, released: Floats, scale: Scale, noise: NoiseSource, *, before: float, after: float
) -> Floats:
    """A response at the higher epsilon ``after``, which costs no more than that with ``released``.

    By Bayes' rule a value is drawn afresh with chance (1 - r) / (K P(released | true)).
    """
    low, high = (_RESPONSE.distortion(level_of(epsilon), scale) for epsilon in (before, after))
    # 1 - r and K P, from the shares replaced, since those kept are too close to 1 to subtract.
    lost = (low.replaced - high.replaced) / (1 - high.replaced)
    if_true, if_false = low.replaced + low.choices * (1 - low.replaced), low.replaced
    exact = _RESPONSE.protect(true, 0.0, scale, noise)
    was_true = np.abs(released - exact) < scale.width / (4 * low.choices)
    count = len(true)
    afresh = np.where(
        was_true, noise.coins(lost / if_true, count), noise.coins(lost / if_false, count)
    )
    return np.where(afresh, _RESPONSE.protect(true, level_of(after), scale, noise), released)


def _kept(epsilon: float, scale: Scale) -> float:
    return 1 - _RESPONSE.distortion(level_of(epsilon), scale).replaced
