from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings

from colgame import ColgameError
from colgame.curves.guarantee import Guarantee
from colgame.game.solve import solve
from experiments.planted import bowl, curves_of
from experiments.published import LEVELS, PUBLISHED
from tests.game.games import means, small_curves, small_terms


@pytest.mark.parametrize(
    ("weights", "deals", "contract", "recommendation"),
    [
        ((0.1, 0.1), [(0.2, 0.2, 0.06, 0.14, 0.25)], (0, 0, 0.07, 0.21), "contract"),
        ((0, 0), [(0, 0, 0.17, 0.31, 0)], (0, 0, 0.17, 0.31), "collaborate"),
        (
            (0.1, 0),
            [(0, 0, 0.07, 0.31, 0), (0.2, 0, 0.07, 0.23, 10 / 48)],
            (0, 0, 0.07, 0.31),
            "collaborate",
        ),
        ((0.18, 0.18), [], (0.2, 0, 0.006, 0.05), "contract"),
        ((0.2, 0.2), [], None, "alone"),
    ],
)
def test_the_published_example(weights, deals, contract, recommendation):
    found = solve(PUBLISHED, privacy_weight=weights)
    listed = [(*d.levels, *means(d.utilities), d.price_of_privacy.mean) for d in found.deals]
    assert listed == [pytest.approx(deal) for deal in deals]
    signed = found.contract and (*found.contract.levels, *means(found.contract.utilities))
    assert signed == pytest.approx(contract)
    assert found.price_of_privacy == pytest.approx(deals[0][-1] if deals else 1)
    assert found.recommendation == recommendation
    assert found.verdict == ("collaborate" if deals else "alone")


def by_the_definitions(curves, privacy_weight, fixed_cost, rivalry, max_epsilon):
    """Deals, contract and recommendation by plain loops, in exact arithmetic."""
    limit = 0 if max_epsilon is None else 1 / (1 + max_epsilon)
    own = [[i for i, level in enumerate(levels) if level >= limit] for levels in curves.levels]
    gain = {cell: [round(100 * curves.gains[n][cell]) for n in (0, 1)] for cell in product(*own)}
    level = {cell: [Fraction(curves.levels[n][cell[n]]) for n in (0, 1)] for cell in gain}
    u = {
        cell: [
            max(0, gain[cell][n])
            - Fraction(rivalry[n], 100) * max(0, gain[cell][1 - n])
            - privacy_weight[n] * (1 - level[cell][n])
            - fixed_cost[n]
            for n in (0, 1)
        ]
        for cell in gain
    }
    acceptable = [cell for cell in gain if min(gain[cell]) >= 0 and min(u[cell]) >= 0]
    deals = [
        (i, j)
        for i, j in acceptable
        if max(gain[i, j]) > 0
        and all(u[other, j][0] <= u[i, j][0] for other in own[0])
        and all(u[i, other][1] <= u[i, j][1] for other in own[1])
    ]
    deals.sort(key=lambda c: (sum(gain[c]), sum(u[c]), sum(level[c]), level[c]), reverse=True)
    contract = max(
        (cell for cell in acceptable if max(u[cell]) > 0),
        key=lambda c: (u[c][0] * u[c][1], sum(u[c]), sum(level[c]), level[c]),
        default=None,
    )
    if not deals:
        return deals, contract, "contract" if contract else "alone"
    rise = [u[contract or deals[0]][n] - u[deals[0]][n] for n in (0, 1)]
    return deals, contract, "contract" if min(rise) >= 0 < max(rise) else "collaborate"


@pytest.mark.slow
@settings(max_examples=300)
@given(small_curves(), small_terms)
def test_agrees_with_the_definitions(curves, terms):
    found = solve(curves, **terms)
    cells = [deal.cell for deal in found.deals]
    contract = found.contract and found.contract.cell
    assert (cells, contract, found.recommendation) == by_the_definitions(curves, **terms)
    assert all(deal.regret < 1e-9 for deal in found.deals)


@pytest.mark.parametrize("unit", [1e-9, 1e12])
def test_ties_do_not_depend_on_the_unit(unit):
    found = solve(PUBLISHED, accuracy_weight=100 * unit, privacy_weight=(0.1 * unit, 0))
    assert [deal.levels for deal in found.deals] == [(0, 0), (0.2, 0)]


def test_a_faulty_search_is_caught(monkeypatch):
    monkeypatch.setattr("colgame.game.solve.ranked_deals", lambda *_: [(0, 0)])
    with pytest.raises(AssertionError, match=r"regret 0\.02"):
        solve(PUBLISHED)


def test_the_benefit_clips_the_mean_and_not_each_repeat():
    gains = np.reshape([0.03, 0.03, -0.01, -0.01], (2, 2, 1, 1))
    found = solve(curves_of(gains, ([0], [0])), privacy_weight=0)
    assert means(found.deals[0].utilities) == pytest.approx([1, 1])


def test_the_price_is_undefined_without_an_unprotected_benefit():
    no_level_zero = curves_of(np.full((2, 1, 1), 0.01), ([0.2], [0]))
    no_benefit = curves_of([[[-0.01], [0.01]]] * 2, ([0, 0.2], [0]))
    for curves in (no_level_zero, no_benefit):
        found = solve(curves)
        assert found.price_of_privacy is None
        assert found.deals[0].price_of_privacy is None


def test_the_epsilon_limit_binds_but_the_price_still_refers_to_no_protection():
    found = solve(PUBLISHED, privacy_weight=0, max_epsilon=4)
    assert found.playable[0] == (False, True, True, True)
    assert found.recommended.levels == (0.2, 0.2)
    assert found.price_of_privacy == pytest.approx(0.25)


def test_stored_guarantees_decide_what_is_playable():
    guarantees = (tuple(Guarantee(epsilon) for epsilon in (np.inf, 9, 5, 1)),) * 2
    found = solve(replace(PUBLISHED, guarantees=guarantees), max_epsilon=5)
    assert found.playable[1] == (False, False, True, True)


def test_suppression_meets_no_epsilon_limit():
    suppressed = replace(PUBLISHED, mechanisms=("suppression", "bounded-dp"))
    found = solve(suppressed, max_epsilon=100, smooth=True)
    assert (found.recommendation, found.price_of_privacy) == ("alone", 1)
    assert (found.frontier, found.side_payment, found.smooth.deals) == ((), None, ())
    assert found.mixed_search == "complete"


def test_a_deal_at_the_end_of_the_grid_is_flagged():
    assert solve(curves_of(bowl(LEVELS, own=0), LEVELS)).deals[0].at_highest_level
    assert not solve(PUBLISHED).deals[0].at_highest_level


def test_own_benefit_and_privacy_loss():
    found = solve(
        PUBLISHED,
        benefit=lambda gain: 2 * gain if gain > 0 else 0,
        privacy_loss=(lambda level: 1.0, lambda level: 0.0),
    )
    assert found.deals[0].levels == (0, 0)
    assert means(found.deals[0].utilities) == pytest.approx([0.24, 0.62])


def test_says_which_weights_were_defaulted():
    assert solve(PUBLISHED, accuracy_weight=5).terms.defaulted == ("privacy_weight",)
    assert solve(PUBLISHED, privacy_weight=0.1).terms.defaulted == ("accuracy_weight",)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"privacy_weight": "0.1,-2"}, "--privacy-weight: -2 is negative"),
        ({"accuracy_weight": "inf"}, "--accuracy-weight: inf is too large"),
        ({"fixed_cost": (1, 2, 3)}, "--fixed-cost.*3 numbers"),
        ({"rivalry": "some"}, "--rivalry: cannot read 'some'"),
        ({"max_epsilon": 0}, "--max-epsilon: 0"),
        ({"seed": -1}, "--seed"),
        ({"benefit": 3}, "benefit: 3 cannot be called"),
        ({"benefit": lambda gain: float("nan")}, "benefit: the function returned nan"),
        ({"privacy_loss": lambda level: 1 / level}, "privacy_loss: the function failed at 0"),
        ({"error": "flat"}, "error: 'flat' cannot be called"),
        ({"error": lambda first, second: 1.0}, "error: the function failed at levels"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ColgameError, match=message):
        solve(PUBLISHED, **options)
