"""How much Gaussian noise an (epsilon, delta) guarantee needs.

Noise is always a *multiplier*: the deviation added to each coordinate of a sum, divided by the
most that one neighbour can move that sum in Euclidean norm.

A Gaussian release with multiplier z is as telling as one draw from N(0, 1) against N(1/z, 1).
Several, even if each depends on the ones before, are exactly as telling as one with
1/z^2 = sum 1/z_j^2 (Dong, Roth and Su, "Gaussian Differential Privacy"). No limit is taken, so
this is not the approximation that Opacus calls GDP.
"""

import math
from functools import cache

from scipy.special import log_ndtr, ndtr

DELTA = 1e-7
_HALVINGS = 64


def gaussian_delta(epsilon: float, noise: float) -> float:
    """delta = Phi(1/2z - epsilon z) - e^epsilon Phi(-1/2z - epsilon z) (Balle and Wang, 2018)."""
    first = float(log_ndtr(0.5 / noise - epsilon * noise))
    second = float(log_ndtr(-0.5 / noise - epsilon * noise)) + epsilon
    return math.exp(first) * -math.expm1(min(0.0, second - first))


@cache
def gaussian_noise(epsilon: float, delta: float = DELTA) -> float:
    """The least multiplier at which one Gaussian release is (epsilon, delta)-DP."""
    if math.isinf(epsilon):
        return 0.0
    too_little, enough = 1e-30, 1 / delta  # the latter is enough even at epsilon 0
    for _ in range(_HALVINGS):
        middle = math.sqrt(too_little * enough)
        if gaussian_delta(epsilon, middle) <= delta:
            enough = middle
        else:
            too_little = middle
    return enough


def gaussian_epsilon(noise: float, delta: float = DELTA) -> float:
    """The least epsilon of one Gaussian release with this multiplier.

    >>> round(gaussian_epsilon(gaussian_noise(3)), 9)
    3.0
    """
    too_little, enough = 0.0, 0.5 / noise**2 + math.sqrt(-2 * math.log(delta)) / noise
    for _ in range(_HALVINGS):
        middle = (too_little + enough) / 2
        if gaussian_delta(middle, noise) <= delta:
            enough = middle
        else:
            too_little = middle
    return enough


def best_guess(noise: float) -> float:
    """How often the best attacker tells two equally likely neighbours apart: Phi(1/2z)."""
    return float(ndtr(0.5 / noise))
