"""The samplers of real releases, against closed forms and against OpenDP.

They have no seed, so each test would fail by chance once in a million runs.
"""

import os

import numpy as np
import pytest
from scipy import stats

from colgame.curves.guarantee import level_of
from colgame.privacy.randomized_response import RandomizedResponse
from colgame.privacy.system_noise import MARGIN, SystemNoise, discrete_gaussian
from tests.privacy.tools import STARS

dp = pytest.importorskip("opendp.prelude")
dp.enable_features("contrib")

BY_CHANCE = 1e-6
NOISE = SystemNoise()


@pytest.fixture
def seeded_system():
    """In place of the fixture that seeds the other tests."""


def histogram(numbers, reach):
    return np.bincount(np.clip(numbers, -reach, reach) + reach, minlength=2 * reach + 1)


@pytest.mark.slow
@pytest.mark.parametrize("deviation", [1, 2, 3, 7])
def test_the_discrete_gaussian_has_its_exact_chances(deviation):
    support, reach = np.arange(-100, 101), 4 * deviation
    chances = np.bincount(support.clip(-reach, reach) + reach, stats.norm.pdf(support / deviation))
    seen = histogram(discrete_gaussian(deviation, 300_000), reach)
    assert stats.chisquare(seen, chances / chances.sum() * seen.sum()).pvalue > BY_CHANCE


@pytest.mark.slow
def test_the_discrete_gaussian_is_that_of_opendp():
    integers = dp.vector_domain(dp.atom_domain(T=int)), dp.l2_distance(T=int)
    theirs = histogram(np.array(dp.m.make_gaussian(*integers, scale=3.0)([0] * 20_000)), 8)

    def likeness(deviation):
        ours = histogram(discrete_gaussian(deviation, 100_000), 8)
        return stats.chi2_contingency([ours, theirs]).pvalue

    assert likeness(3) > BY_CHANCE > likeness(4)


@pytest.mark.slow
def test_gaussian_noise_on_floats_is_that_of_opendp():
    floats = dp.vector_domain(dp.atom_domain(T=float, nan=False)), dp.l2_distance(T=float)
    theirs = dp.m.make_gaussian(*floats, scale=0.6)([1234.5] * 4000)
    ours = NOISE.add_gaussian(np.full((500, 1000), 1234.5), 0.6)
    assert ours.shape == (500, 1000)
    assert stats.ks_2samp(ours.ravel(), theirs).pvalue > BY_CHANCE
    assert stats.kstest(ours.ravel(), stats.norm(1234.5, 0.6 * MARGIN).cdf).pvalue > BY_CHANCE
    assert abs(np.corrcoef(ours.ravel()[1:], ours.ravel()[:-1])[0, 1]) < 0.008


def test_the_last_digits_do_not_tell_the_value():
    step = MARGIN / 2**32
    for value in (0.0, 1 / 3):
        noisy = NOISE.add_gaussian(np.full(1000, value), 1.0)
        assert np.array_equal(np.rint(noisy / step) * step, noisy)


def test_randomized_response_is_that_of_opendp():
    response = dp.m.make_randomized_response([1, 2, 3, 4, 5], np.e / (np.e + 4))
    assert response.map(1) == pytest.approx(1)
    theirs = np.bincount([response(2) for _ in range(3000)])[1:]
    ours = RandomizedResponse().protect(np.full(200_000, 2.0), level_of(1), STARS, NOISE)
    assert stats.chi2_contingency([np.bincount(ours.astype(int))[1:], theirs]).pvalue > BY_CHANCE


@pytest.mark.parametrize("options", [2, 5, 300])
def test_choices_are_even(options):
    seen = np.bincount(NOISE.choices(options, 100_000))
    assert len(seen) == options
    assert stats.chisquare(seen).pvalue > BY_CHANCE


def test_a_tiny_chance_is_rounded_up(monkeypatch):
    assert NOISE.coins(1.0, 3).all()
    monkeypatch.setattr(os, "urandom", bytes)  # all zeros
    assert NOISE.coins(1e-300, 3).all()
    assert not NOISE.coins(0.0, 3).any()
