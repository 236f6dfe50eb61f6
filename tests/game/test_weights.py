import numpy as np
import pytest
from hypothesis import given

from colgame.game.rules import RECOMMENDATIONS
from colgame.game.solve import solve
from colgame.game.weight_map import weight_axis, weight_map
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
    chart = weight_map(solve(curves, **terms), rows, columns)
    for i, j in np.ndindex(3, 2):
        there = solve(curves, **{**terms, "privacy_weight": (rows[i], columns[j])})
        assert RECOMMENDATIONS[chart.recommendation[i, j]] == there.recommendation
        assert tuple(chart.cell[i, j]) == (
            there.recommended.cell if there.recommended else (-1, -1)
        )
        assert tuple(chart.deal_cell[i, j]) == (there.deals[0].cell if there.deals else (-1, -1))
        price = np.nan if there.price_of_privacy is None else there.price_of_privacy
        assert chart.price_of_privacy[i, j] == pytest.approx(price, nan_ok=True)


def test_a_large_map_spans_every_outcome_and_equals_its_parts():
    found = solve(PUBLISHED)
    rows, columns = weight_axis(found, 0, 200), weight_axis(found, 1, 150)
    chart = weight_map(found, rows, columns)
    assert set(chart.recommendation.flat) == {0, 1, 2}
    assert not chart.recommendation[-1].any()
    assert (chart.recommended_price[-1] == 1).all()
    assert np.array_equal(chart.cell[120:125], weight_map(found, rows[120:125], columns).cell)
