import numpy as np
import pytest

from colgame.curves.guarantee import level_of
from colgame.data.scale import Scale
from colgame.data.trial import Catalogue
from colgame.privacy.mechanism import ValueMechanism
from colgame.privacy.mechanisms import MECHANISMS
from colgame.privacy.noise import SeededNoise, paired_noise
from tests.privacy.tools import STARS, Scaled, rows_of

COUNT = 200_000
ALL = [name for name, one in MECHANISMS.items() if isinstance(one, ValueMechanism)]


def release(name, values, level, scale=STARS):
    values = np.resize(np.asarray(values, np.float32), COUNT)
    return MECHANISMS[name].protect(values, level, scale, SeededNoise(np.random.default_rng(0)))


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize("level", [1e-9, 0.2, 0.999])
def test_contract(name, level):
    values = np.resize(np.arange(1, 6, dtype=np.float32), 1000)
    values.flags.writeable = False
    mechanism = MECHANISMS[name]
    first, again = (
        mechanism.protect(values, level, STARS, SeededNoise(np.random.default_rng(0))) for _ in "ab"
    )
    np.testing.assert_array_equal(first, again)
    assert first.shape == values.shape
    assert not ((first < 1) | (first > 5)).any()
    guarantee = mechanism.guarantee(level, STARS)
    assert guarantee.unit == mechanism.unit
    assert guarantee.shares
    assert guarantee.leaks


@pytest.mark.parametrize("name", ALL)
def test_a_level_is_released_alike_whichever_others_are_asked_for(name):
    values, levels = np.resize(np.arange(1, 6, dtype=np.float32), COUNT), [0.4, 0.1, 0.7]
    sources = paired_noise(np.random.default_rng(0))
    together = [MECHANISMS[name].protect(values, level, STARS, next(sources)) for level in levels]
    np.testing.assert_array_equal(together, [release(name, values, level) for level in levels])


def test_suppression_drops_its_share_and_levels_nest():
    light, heavy = (np.isnan(release("suppression", 3, level)) for level in (0.2, 0.6))
    assert (light.mean(), heavy.mean()) == pytest.approx((0.2, 0.6), abs=0.005)
    assert heavy[light].all()


def test_a_release_carries_its_catalogue_and_guarantee_and_no_withheld_row():
    own, catalogue = rows_of(range(1000), range(1000), [3] * 1000), Catalogue(1000, 1000, STARS)
    made = MECHANISMS["suppression"].release(own, catalogue, 0.6, Scaled(1))
    assert (made.catalogue, made.guarantee.unit) == (catalogue, "none")
    assert len(made.payload.rows) == pytest.approx(400, abs=40)
    assert (made.payload.rows.values == 3).all()


def test_paired_noise_does_not_depend_on_what_other_levels_drew():
    def draws(source, count):
        return source.coins(0.5, 10), source.add_gaussian(np.zeros(count), 1), source.choices(9, 50)

    sources = paired_noise(np.random.default_rng(0))
    for count in (3, 7, 3):
        alone = SeededNoise(np.random.default_rng(0))
        np.testing.assert_equal(draws(next(sources), count), draws(alone, count))


def test_laplace_scale_is_range_over_epsilon():
    moved = np.abs(release("bounded-dp", 3, level_of(5)) - 3)
    assert np.median(moved) == pytest.approx(4 / 5 * np.log(2), rel=0.02)


@pytest.mark.parametrize("epsilon", [1, 5])
def test_corrected_laplace_is_unbiased_with_the_stated_variance(epsilon):
    mechanism, level = MECHANISMS["bounded-dp"], level_of(epsilon)
    true = np.linspace(1, 5, COUNT)
    own, noise = rows_of(np.arange(COUNT), np.zeros(COUNT), true), Scaled(1)
    shared = mechanism.release(own, Catalogue(COUNT, 1, STARS), level, noise).payload
    errors = shared.unclipped(STARS) - true
    for part in np.split(errors, 4):
        assert abs(part.mean()) < 4 * part.std() / np.sqrt(len(part))
    assert errors.var() == pytest.approx(shared.distortion.variance, rel=0.02)


def test_randomized_response_keeps_the_truth_as_often_as_it_says():
    shares = np.bincount(release("randomized-response", 2, level_of(2)).astype(int))[1:] / COUNT
    np.testing.assert_allclose(shares, np.exp([0, 2, 0, 0, 0]) / (np.exp(2) + 4), atol=0.004)
    assert "35% changed" in MECHANISMS["randomized-response"].guarantee(level_of(2), STARS).shares


def test_a_continuous_scale_is_binned():
    true = np.linspace(-10, 10, COUNT)
    released = release("randomized-response", true, level_of(30), Scale(-10, 10))
    assert len(np.unique(released)) == 8
    assert np.abs(released - true).max() <= 1.2501
