"""Past the limits of the full search, ``nash`` still finds one, and says what it leaves out."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import linprog

from colgame.common.streams import stream
from colgame.game import nash
from colgame.game.normal_form import one_equilibrium as module
from colgame.game.normal_form.equilibria import equilibria
from colgame.game.normal_form.one_equilibrium import one_equilibrium
from colgame.game.normal_form.table import NormalForm


def game_of(payoffs):
    table = np.array(payoffs).astype(object) * Fraction(1)
    names = tuple(tuple(map(str, range(count))) for count in table.shape[1:])
    return NormalForm("", ("A", "B"), names, table)


def regret(game, found):
    (first, second), (x, y) = game.payoffs, map(np.array, found.strategies)
    assert sum(x) == sum(y) == 1
    assert min(*x, *y) >= 0
    assert found.payoffs == (x @ first @ y, x @ second @ y)
    return max(max(first @ y) - found.payoffs[0], max(x @ second) - found.payoffs[1])


@pytest.mark.parametrize("values", [1, 2, 3, 1000])
def test_it_is_exact_however_degenerate_the_game(values):
    rng = stream(0, "games", values)
    for _ in range(15):
        game = game_of(rng.integers(values, size=(2, *rng.integers(1, 12, 2))))
        assert regret(game, one_equilibrium(game)) == 0


def test_differences_that_floats_cannot_see_still_count():
    tiny = np.array([[2, 0, -(10**40)], [0, 1, -(10**40)], [-(10**40)] * 3], dtype=object)
    other = np.array([[0, 1, -(10**40)], [1, 0, -(10**40)], [0, 0, -(10**40)]], dtype=object)
    game = game_of([tiny, other])
    assert regret(game, one_equilibrium(game)) == 0


def test_a_large_zero_sum_game_gets_its_value(monkeypatch):
    monkeypatch.setattr(nash, "equilibria", lambda game: equilibria(game, steps=1e6))
    first = stream(0, "zero-sum").integers(-99, 99, size=(30, 40))
    result = nash.solve_normal_form(game_of([first, -first]))
    shifted = linprog(np.ones(30), A_ub=-(first + 100).T, b_ub=-np.ones(40))
    assert float(result.equilibria[0].payoffs[0]) == pytest.approx(1 / shifted.fun - 100)
    assert not result.to_dict()["pure_only"]
    assert "1 mixed equilibrium" in str(result)

    monkeypatch.setattr(module, "_MOST_ELIMINATION", 0)
    rounded = nash.solve_normal_form(game := game_of([first, -first]))
    assert 0 < regret(game, rounded.equilibria[0]) == rounded.equilibria[0].regret < 1e-10
    assert rounded.to_dict()["warnings"][0]["code"] == "rounded"


@pytest.mark.slow
def test_a_cut_list_says_so():
    result = nash.solve_normal_form(game_of(np.zeros((2, 60, 60), dtype=int)))
    assert "first 2,083 of 3,600 pure" in str(result)
