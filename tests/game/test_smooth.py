import numpy as np
import pytest

from colgame.common.streams import stream
from colgame.game.solve import solve
from experiments.planted import bowl, curves_of
from experiments.published import LEVELS

BOWL = curves_of(bowl(LEVELS), LEVELS)


def levels_of(curves, **options):
    return [deal.levels for deal in solve(curves, smooth=True, **options).smooth.deals]


@pytest.mark.parametrize("weights", [(0.5, 0.9), (0.7, 0), (0, 0.7), (0, 0)])
def test_the_first_order_condition_of_a_quadratic(weights):
    """With y = g - a p^2 - d q, the best level is C / (2 a B), for an unconcerned party too."""
    expected = [weight / (2 * 0.02 * 100) for weight in weights]
    assert levels_of(BOWL, privacy_weight=weights) == [pytest.approx(expected, abs=1e-5)]


def test_the_fit_and_the_price():
    smooth = solve(BOWL, privacy_weight=1, smooth=True).smooth
    assert smooth.degrees == (2, 2)
    assert max(smooth.fit_error) < 1e-12
    assert smooth.deals[0].price_of_privacy == pytest.approx(0.25, abs=1e-5)


def test_noise_shows_in_the_fit_error():
    gains = bowl(LEVELS) + stream(0, "fit").normal(0, 1e-3, (2, 4, 4))
    assert 2e-4 < min(solve(curves_of(gains, LEVELS), smooth=True).smooth.fit_error) < 2e-3


def test_levels_that_depend_on_each_other():
    """With y = g - a (p - q / 2)^2, each best reply is q / 2 + C / (2 a B)."""
    first, second = np.meshgrid(*LEVELS, indexing="ij")
    gains = [0.02 - 0.02 * (p - q / 2) ** 2 for p, q in ((first, second), (second, first))]
    found = levels_of(curves_of(gains, LEVELS), privacy_weight=(0.4, 0.8))
    assert found == [pytest.approx((4 / 15, 1 / 3), abs=1e-5)]


def test_several_equilibria_are_all_found():
    """Matching the partner pays: both ends are deals, and so is the balance between them."""
    first, second = np.meshgrid(*LEVELS, indexing="ij")
    gains = [0.02 - 0.01 * (p - 2 * q + 0.25) ** 2 for p, q in ((first, second), (second, first))]
    found = sorted(levels_of(curves_of(gains, LEVELS), privacy_weight=0))
    assert found == [pytest.approx((level, level), abs=1e-5) for level in (0, 0.25, 0.6)]


def test_no_deal_where_walking_away_is_better():
    assert levels_of(BOWL, privacy_weight=2) == []


def test_the_epsilon_limit_binds_between_levels():
    assert levels_of(BOWL, max_epsilon=3) == [pytest.approx((0.25, 0.25))]


def test_the_existence_condition():
    assert solve(BOWL, smooth=True).smooth.condition.holds
    lopsided = curves_of([bowl(LEVELS)[0], bowl(LEVELS, own=0.04)[1]], LEVELS)
    condition = solve(lopsided, smooth=True).smooth.condition
    assert not condition.holds
    assert (condition.slope_mismatch, condition.curvature_mismatch) == pytest.approx((0.5, 0.5))


def test_two_levels_show_no_curvature():
    levels = [0, 0.5], [0, 0.2, 0.4]
    assert solve(curves_of(bowl(levels), levels), smooth=True).smooth.condition is None


@pytest.mark.slow
def test_own_error_and_privacy_loss_reach_past_the_grid():
    """With y = g - a p^2 and c = (1 - p)^2, the best level is C / (C + a B)."""
    smooth = solve(
        BOWL,
        privacy_weight=(6, 1),
        privacy_loss=lambda level: (1 - level) ** 2,
        error=lambda first, second: (0.97 + 0.02 * first**2, 0.97 + 0.02 * second**2),
    ).smooth
    assert smooth.degrees is None
    assert [deal.levels for deal in smooth.deals] == [pytest.approx((0.75, 1 / 3), abs=1e-5)]
