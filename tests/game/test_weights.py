import numpy as np
import pytest
from hypothesis import given

from colgame.game.solve import solve
from colgame.game.sweep import ADVICES
from experiments.published import PUBLISHED
from tests.game.games import small_curves, small_terms


def inside(weight, ranges):
    return any(low - 1e-9 <= weight <= high + 1e-9 for low, high in ranges)


def test_the_weights_with_a_deal_are_not_one_interval():
    shared = solve(PUBLISHED).shared_break_even
    assert np.array(shared.deal) == pytest.approx(np.array([[0, 0], [0.05, 0.175]]))
    assert np.array(shared.contract) == pytest.approx(np.array([[0, 0.1875]]))


@pytest.mark.slow
@given(small_curves(), small_terms)
def test_break_even_ranges_agree_with_solving_at_each_weight(curves, terms):
    found = solve(curves, **terms)
    first, second = terms["privacy_weight"]
    cases = (
        (found.break_even[0], lambda weight: (weight, second)),
        (found.break_even[1], lambda weight: (first, weight)),
        (found.shared_break_even, lambda weight: weight),
    )
    for ranges, weights in cases:
        ends = [end for pair in (*ranges.deal, *ranges.contract) for end in pair]
        near_ends = {end + step for end in ends for step in (-0.01, 0.01) if end + step > 0}
        for weight in near_ends | {0, 0.77, 3.1}:
            there = solve(curves, **{**terms, "privacy_weight": weights(weight)})
            assert bool(there.deals) == inside(weight, ranges.deal)
            assert bool(there.contract) == inside(weight, ranges.contract)


def test_a_range_has_no_end_where_a_level_costs_no_privacy():
    found = solve(PUBLISHED, privacy_loss=lambda level: float(level == 0))
    assert found.break_even[0].contract == ((0, np.inf),)


@pytest.mark.slow
@given(small_curves(), small_terms)
def test_the_map_agrees_with_solving_at_each_point(curves, terms):
    rows, columns = [0, 1, 4], [0, 2]
    chart = solve(curves, **terms).answers_at(np.array(rows)[:, None], columns)
    for i, j in np.ndindex(3, 2):
        there = solve(curves, **{**terms, "privacy_weight": (rows[i], columns[j])})
        assert ADVICES[chart.advice[i, j]] == there.recommendation == there.game_recommendation
        first_deal = there.deals[0] if there.deals else None
        for found, outcome in ((chart.deals, there.recommended), (chart.equilibria, first_deal)):
            flat = np.ravel_multi_index(outcome.cell, curves.gains[0].shape) if outcome else -1
            assert found[i, j] == flat
        price = np.nan if there.price_of_privacy is None else there.price_of_privacy
        assert chart.price_of_privacy[i, j] == pytest.approx(price, nan_ok=True)


def test_a_large_map_spans_every_outcome_and_equals_its_parts():
    found = solve(PUBLISHED)
    rows, columns = np.linspace(0, 0.5, 200)[:, None], np.linspace(0, 0.5, 150)
    chart = found.answers_at(rows, columns)
    assert set(chart.advice.flat) == {0, 1, 2}
    assert not chart.advice[-1].any()
    assert (chart.recommended_price[-1] == 1).all()
    assert np.array_equal(chart.deals[20:25], found.answers_at(rows[20:25], columns).deals)
