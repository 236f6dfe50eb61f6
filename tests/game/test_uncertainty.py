import math
from dataclasses import replace

import numpy as np
import pytest

from colgame.common.streams import stream
from colgame.game.solve import solve
from experiments.interval_coverage import MEASURES, trials
from experiments.planted import bowl, curves_of, noisy
from experiments.published import LEVELS, PUBLISHED

CLEAR = curves_of(noisy(bowl(LEVELS), stream(0, "clear"), spread=1e-4), LEVELS)


def one_cell(*gains):
    return curves_of(np.reshape(np.repeat(gains, 2), (-1, 2, 1, 1)), ([0], [0]))


def stands(found):
    return found.stability.shares[found.game_recommendation]


def test_a_single_repeat_claims_no_confidence():
    found = solve(PUBLISHED)
    assert (found.confidence, found.stability, found.deals[0].regret_bound) == (None, None, None)
    assert math.isnan(found.deals[0].utilities[0].low)
    assert math.isnan(found.price_interval.low)


def test_a_clear_answer_stands():
    found = solve(CLEAR, privacy_weight=0.8)
    assert (stands(found), found.stability.levels_confidence) == (1, 1)
    assert not found.stability.within_noise
    assert found.stability.suggested_repeats is None
    assert found.deals[0].regret_bound == 0


def test_a_close_answer_asks_for_enough_repeats():
    gains = [-0.002, 0.001, 0.003, 0.005, 0.008]
    found = solve(one_cell(*gains))
    assert found.stability.within_noise
    assert 0.5 < stands(found) < 0.95
    assert found.deals[0].regret_bound > 0
    assert found.stability.settles
    assert not solve(
        one_cell(*gains * (found.stability.suggested_repeats // 5))
    ).stability.within_noise


def test_doubt_about_the_contract_is_not_doubt_about_taking_part():
    found = solve(
        curves_of(noisy(bowl(LEVELS), stream(0, "form"), spread=1e-3), LEVELS), privacy_weight=0.4
    )
    assert found.stability.within_noise
    assert found.stability.together_is_sure
    assert not solve(one_cell(-0.002, 0.001, 0.008)).stability.together_is_sure


def test_a_near_tie_is_not_promised_a_cure():
    stability = solve(one_cell(-0.004, 0.001, 0.0061)).stability
    assert (stability.within_noise, stability.settles) == (True, False)
    assert stability.suggested_repeats > 3


@pytest.mark.parametrize("sign", [1, -1])
def test_two_repeats_that_happen_to_agree_settle_nothing(sign):
    found = solve(one_cell(sign * 0.01, sign * 0.016))
    assert stands(found) == 1
    assert found.stability.within_noise


def test_repeats_are_resampled_whole():
    shifts = np.reshape([-2e-3, 0, 2e-3], (3, 1, 1, 1))
    found = solve(curves_of(bowl(LEVELS) + shifts, LEVELS), privacy_weight=0.41)
    assert found.deals[0].regret_bound == 0


def test_an_estimators_error_widens_everything():
    sure, unsure = (
        solve(replace(CLEAR, estimator_error=np.full((2, 4, 4), error)), privacy_weight=0.8)
        for error in (0, 0.005)
    )

    def widths(found):
        deal = found.deals[0]
        estimates = deal.gains[0], deal.utilities[1], deal.price_of_privacy, found.price_interval
        return np.array([estimate.high - estimate.low for estimate in estimates])

    assert (widths(unsure) > 2 * widths(sure)).all()
    assert stands(unsure) < 0.95
    assert not unsure.stability.settles


def test_the_seed_decides_the_resamples():
    curves = one_cell(-0.002, 0.001, 0.003, 0.005)
    first, again, other = (stands(solve(curves, seed=seed)) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.slow
def test_intervals_cover_the_truth():
    held = trials("ordinary gain", 150)
    assert all(np.mean(held[measure]) >= 0.88 for measure in MEASURES)
