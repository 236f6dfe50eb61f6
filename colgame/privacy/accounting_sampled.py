"""Noise for many Poisson-sampled Gaussian steps, by Opacus's Renyi accountant.

Neighbours differ by one example that is added or removed. Opacus loads torch, so it is imported
only when a number is needed.
"""

import math
import threading
import warnings
from dataclasses import dataclass
from functools import cache

from colgame.privacy.accounting import DELTA

# The highest order bounds what can be certified, and Opacus's binomials overflow beyond it.
HIGHEST_ORDER = 1024
LEAST_EPSILON = 0.02
# Beyond this the orders crowd against 1. Its noise is negligible, and serves any larger epsilon.
_MOST_EPSILON = 1e7
_TOLERANCE = 0.005
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Sampling:
    """In each of ``steps``, each example takes part with probability ``rate``, independently.

    The sampler and the accountant read the same object, so they cannot disagree.
    """

    rate: float
    steps: int


def sampled_noise(epsilon: float, sampling: Sampling) -> float:
    """The multiplier for each step, for an epsilon of at least ``LEAST_EPSILON``."""
    if math.isinf(epsilon):
        return 0.0
    with _ONE_AT_A_TIME:  # workers ask at once, and warning filters are global
        return _calibrate(min(epsilon, _MOST_EPSILON), sampling)


def best_sampled_guess(noise: float, sampling: Sampling) -> float:
    """A bound on how often any attacker tells two equally likely neighbours apart.

    That is (1 + total variation) / 2. Total variation is at most sqrt(KL / 2) (Pinsker) and
    sqrt(1 - exp(-KL)) (Bretagnolle and Huber), and KL is at most any higher Renyi divergence.
    """
    from opacus.accountants.analysis.rdp import compute_rdp

    divergence = compute_rdp(
        q=sampling.rate, noise_multiplier=noise, steps=sampling.steps, orders=1.1
    )
    return (1 + math.sqrt(min(divergence / 2, -math.expm1(-divergence)))) / 2


@cache
def _calibrate(epsilon: float, sampling: Sampling) -> float:
    from opacus.accountants.utils import get_noise_multiplier

    with warnings.catch_warnings():
        # The search passes through noise far from the answer, which the orders do not suit.
        warnings.filterwarnings("ignore", "Optimal order is the")
        return get_noise_multiplier(
            target_epsilon=epsilon,
            target_delta=DELTA,
            sample_rate=sampling.rate,
            steps=sampling.steps,
            accountant="rdp",
            epsilon_tolerance=_TOLERANCE * epsilon,
            alphas=_orders(epsilon),
        )


def _orders(epsilon: float) -> list[float]:
    """Orders around the one that is best for plain Gaussian noise. Any order gives a bound."""
    surprise = -math.log(DELTA)
    best = math.sqrt(surprise) / (math.sqrt(surprise + epsilon) - math.sqrt(surprise))
    orders = (1 + best * 2 ** (step / 4) for step in range(-8, 4))
    return sorted({min(round(order), HIGHEST_ORDER) if order > 4 else order for order in orders})
