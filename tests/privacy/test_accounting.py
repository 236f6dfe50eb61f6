import math
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from scipy.integrate import quad
from scipy.stats import norm

from colgame.privacy.accounting import DELTA, best_guess, gaussian_delta, gaussian_noise
from colgame.privacy.accounting_sampled import (
    LEAST_EPSILON,
    Sampling,
    best_sampled_guess,
    sampled_noise,
)
from colgame.recsys.private.dp_sgd import SAMPLING


@pytest.mark.parametrize(("epsilon", "noise"), [(0.05, 20), (1, 1), (1, 4), (8, 0.5)])
def test_delta_is_the_integral_that_defines_it(epsilon, noise):
    def excess(x):
        return norm.pdf(x, 1, noise) - math.exp(epsilon) * norm.pdf(x, 0, noise)

    start = 0.5 + epsilon * noise**2
    integral, _ = quad(excess, start, start + 12 * noise, epsabs=0)
    assert gaussian_delta(epsilon, noise) == pytest.approx(integral, rel=1e-6)


@pytest.mark.parametrize("epsilon", [1e-12, 1e-3, 0.05, 1, 5, 1e3, 1e6, 1e12])
def test_gaussian_noise_is_enough_and_no_more(epsilon):
    noise = gaussian_noise(epsilon)
    assert gaussian_delta(epsilon, noise) <= DELTA < gaussian_delta(epsilon, 0.999 * noise)


def test_no_privacy_needs_no_noise():
    assert gaussian_noise(math.inf) == sampled_noise(math.inf, SAMPLING) == 0


@pytest.mark.slow
@pytest.mark.parametrize("epsilon", [1, 5])
def test_an_independent_accountant_confirms_the_sampled_noise(epsilon):
    from opacus.accountants import PRVAccountant

    accountant = PRVAccountant()
    accountant.history = [(sampled_noise(epsilon, SAMPLING), SAMPLING.rate, SAMPLING.steps)]
    with warnings.catch_warnings(action="ignore"):
        assert 0.9 * epsilon < accountant.get_epsilon(DELTA) <= epsilon


@pytest.mark.slow
@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
def test_sampled_noise_falls_over_the_whole_range_from_any_thread():
    epsilons = [LEAST_EPSILON, 0.05, 0.3, 2, 10, 1e6, 1e300]
    with ThreadPoolExecutor(4) as pool:
        noises = list(pool.map(lambda epsilon: sampled_noise(epsilon, SAMPLING), epsilons))
    assert noises == sorted(set(noises), reverse=True)
    assert noises[-1] > 0


@pytest.mark.slow
@pytest.mark.parametrize("epsilon", [0.05, 1, 10])
def test_without_sampling_renyi_bounds_lie_just_above_the_exact_values(epsilon):
    everything = Sampling(rate=1.0, steps=4)
    noise = sampled_noise(epsilon, everything)
    assert 1 < noise / 2 / gaussian_noise(epsilon) < 1.12
    assert 1 < (best_sampled_guess(noise, everything) - 0.5) / (best_guess(noise / 2) - 0.5) < 1.5
