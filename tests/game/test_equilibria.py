import json
from fractions import Fraction
from functools import partial
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from colgame.api.nash import nash
from colgame.common.streams import stream
from colgame.curves.gains import gains_of
from colgame.game import mixed
from colgame.game.normal_form.equilibria import equilibria
from colgame.game.normal_form.table import undominated
from colgame.game.payoffs import game_of
from colgame.game.solve import solve
from experiments.published import PUBLISHED
from tests.game.games import normal_form, small_curves, small_terms

sizes = st.tuples(st.just(2), st.integers(1, 5), st.integers(1, 5))
tied_games = arrays(int, sizes, elements=st.integers(-1, 2), fill=st.nothing())


def rounded(*strategies):
    return tuple(tuple(round(float(p), 7) + 0.0 for p in strategy) for strategy in strategies)


def corners(opponent_payoffs):
    """Every vertex, by trying each set of inequalities as equations."""
    own, others = opponent_payoffs.shape
    slacks = np.block(
        [[np.eye(own), np.zeros((own, 1))], [-opponent_payoffs.T, np.ones((others, 1))]]
    )
    found = {}
    for tight in combinations(slacks, own):
        system = np.array([*tight, [1] * own + [0]])
        if abs(np.linalg.det(system)) > 0.5:
            point = np.linalg.solve(system, [0] * own + [1])
            if (slacks @ point > -1e-9).all():
                found[rounded(point)] = point[:own]
    return found.values()


def is_equilibrium(payoffs, x, y):
    first, second = payoffs[0] @ y, x @ payoffs[1]
    return first.max() - x @ first < 1e-9 and second.max() - second @ y < 1e-9


@pytest.mark.slow
@settings(max_examples=200)
@given(tied_games)
def test_agrees_with_brute_force(payoffs):
    found, complete = equilibria(normal_form(payoffs))
    xs, ys = corners(payoffs[1]), corners(payoffs[0].T)
    expected = [rounded(x, y) for x in xs for y in ys if is_equilibrium(payoffs, x, y)]
    assert complete
    assert sorted(rounded(*one.strategies) for one in found) == sorted(expected)
    for one in found:
        x, y = map(np.array, one.strategies)
        assert one.payoffs == (x @ payoffs[0] @ y, x @ payoffs[1] @ y)


def test_matches_gambits_collection(real_data):
    answers = real_data("../games/extreme-equilibria.json")
    for name, expected in json.loads(answers.read_text()).items():
        result = nash(answers.with_name(name))
        assert result.complete
        exact = [one["exact"]["strategies"] for one in result.to_dict()["equilibria"]]
        assert sorted(exact) == sorted(expected), name


def test_coordination_has_an_equilibrium_on_every_subset():
    found, _ = equilibria(normal_form([np.eye(7, dtype=int)] * 2))
    assert len(found) == 2**7 - 1


def test_differences_below_float_precision_count():
    tiny = Fraction(1, 10**30)
    found, _ = equilibria(normal_form([[[1 + tiny], [1]], [[0], [0]]]))
    assert [one.strategies[0] for one in found] == [(1, 0)]


def test_dominated_strategies_fall_one_after_another():
    alive = undominated(np.array([[[1, 1, 0], [0, 0, 2]], [[0, 2, 1], [3, 1, 0]]]))
    assert [mask.tolist() for mask in alive] == [[True, False], [False, True, False]]


def test_past_its_budget_the_search_lists_pure_equilibria_and_says_so():
    found, complete = equilibria(normal_form([np.eye(30, dtype=int)] * 2), steps=1e7)
    assert not complete
    assert len(found) == 30
    assert all(one.is_pure for one in found)


@pytest.mark.slow
def test_the_default_budget_ends_a_hopeless_search():
    assert not equilibria(normal_form(stream(0, "large").integers(99, size=(2, 40, 40))))[1]


def test_the_published_game_has_fourteen_extreme_equilibria():
    game = solve(PUBLISHED).game
    assert len(equilibria(mixed.normal_form(game, ("a", "b"), game.allowed))[0]) == 14


def test_the_published_mixed_deal():
    found = solve(PUBLISHED, privacy_weight=0.02)
    (deal,) = found.mixed_deals
    assert (found.verdict, found.mixed_search) == ("alone", "complete")
    assert deal.strategies == ((0.6, 0.4, 0, 0),) * 2
    assert deal.utilities == pytest.approx((0.13, 0.258))


def test_none_found_is_told_apart_from_none_exists(monkeypatch):
    assert solve(PUBLISHED).mixed_search == "skipped"
    assert solve(PUBLISHED, mixed=True).mixed_search == "complete"
    monkeypatch.setattr(mixed, "equilibria", partial(equilibria, steps=0))
    found = solve(PUBLISHED, privacy_weight=0.02)
    assert (found.mixed_deals, found.mixed_search) == ((), "incomplete")


@pytest.mark.slow
@settings(max_examples=150)
@given(small_curves(), small_terms)
def test_removing_dominated_levels_loses_no_mixed_deal(curves, terms):
    found = solve(curves, mixed=True, **terms)
    game = game_of(gains_of(curves), found.terms)
    gains = game.gains[:, game.allowed[0]][:, :, game.allowed[1]]
    expected = []
    for one in equilibria(mixed.normal_form(game, curves.parties, game.allowed))[0]:
        x, y = (np.array(strategy[:-1], dtype=float) for strategy in one.strategies)
        takes_part = not any(strategy[-1] for strategy in one.strategies)
        mean_gains = np.round(x @ gains @ y, 12)
        if takes_part and not one.is_pure and min(mean_gains) >= 0 < max(mean_gains):
            expected.append(rounded(x, y))
    listed = [rounded(*map(np.compress, game.allowed, one.strategies)) for one in found.mixed_deals]
    assert sorted(listed) == sorted(expected)
