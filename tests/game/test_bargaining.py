import math
from dataclasses import astuple

import numpy as np
import pytest

from colgame.game.solve import solve
from experiments.planted import bowl, curves_of
from experiments.published import LEVELS, PUBLISHED
from tests.game.games import means

ONE_CELL = ([0], [0])


def test_frontier_optimum_and_price_of_anarchy():
    found = solve(PUBLISHED)
    assert [outcome.levels for outcome in found.frontier] == [(0, 0.2), (0, 0)]
    assert found.optimum.levels == (0, 0)
    assert found.price_of_anarchy == pytest.approx(0.28 / 0.20)


def test_the_price_of_anarchy_without_a_deal_or_a_surplus():
    assert solve(PUBLISHED, privacy_weight=0.18).price_of_anarchy == math.inf
    hopeless = solve(PUBLISHED, privacy_weight=5)
    assert (hopeless.price_of_anarchy, hopeless.optimum, hopeless.frontier) == (None, None, ())


def test_what_breaking_the_contract_would_win():
    content, tempted = solve(PUBLISHED).temptations
    assert astuple(content) == (0, 0, 0)
    assert astuple(tempted) == pytest.approx((0.2, 0.02, 0.05))


def test_a_payment_counts_the_harm_that_the_benefit_hides():
    found = solve(curves_of([[[-0.01]], [[0.04]]], ONE_CELL), privacy_weight=0.5)
    payment = found.side_payment
    assert found.recommendation == "alone"
    assert (payment.payer, payment.needed) == (1, True)
    assert payment.utilities == pytest.approx((-1.5, 3.5))
    assert (payment.low, payment.fair, payment.high) == pytest.approx((1.5, 2.5, 3.5))


def test_no_payment_where_the_harm_outweighs_the_gain():
    assert solve(curves_of([[[-0.05]], [[0.04]]], ONE_CELL), privacy_weight=0).side_payment is None


def test_no_payment_is_needed_where_both_gain():
    payment = solve(PUBLISHED).side_payment
    assert (payment.needed, payment.low) == (False, 0)
    assert payment.fair == pytest.approx(0.07)


def test_a_party_with_no_task_must_be_paid():
    curves = curves_of(
        np.reshape([0.02, np.nan, 0.021, np.nan], (2, 2, 1, 1)),
        ONE_CELL,
        alone=np.array([[1, np.nan]] * 2),
    )
    found = solve(curves, privacy_weight=(0, 0.5), smooth=True)
    assert found.recommendation == "alone"
    assert (found.side_payment.low, found.side_payment.high) == pytest.approx((0.5, 2.05))
    assert solve(curves, privacy_weight=0).recommendation == "collaborate"


def test_fixed_cost_and_rivalry_are_charged_to_their_own_party():
    curves = curves_of([[[0.02]], [[0.04]]], ONE_CELL)
    found = solve(curves, privacy_weight=0, fixed_cost=(0.5, 0), rivalry=(0, 50))
    assert means(found.deals[0].utilities) == pytest.approx([1.5, 3])
    assert solve(curves, rivalry=(60, 0)).recommendation == "alone"


def test_parties_free_ride_when_their_own_level_costs_them_nothing():
    gains = bowl(LEVELS, own=0, partner=0.02)
    found = solve(curves_of(gains, LEVELS, protocol="exchange"))
    assert found.free_riding
    assert (found.deals[0].levels, found.recommended.levels) == ((0.6, 0.6), (0, 0))
    assert not solve(curves_of(gains, LEVELS)).free_riding
    assert not solve(found.curves, privacy_weight=0).free_riding
