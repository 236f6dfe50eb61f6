"""Supports of equilibria of a two-player game, by Lemke's complementary pivoting.

Each player first replies best to a prior belief about the other, whose weight then falls to 0
along a path that ends in an equilibrium (von Stengel, van den Elzen and Talman, Econometrica 70,
2002). With positive costs A and B, priors s and t, and their weight z, the path keeps

    A (y + z t) >= u,   (x + z s) B >= v,   sum(x) + z >= 1,   sum(y) + z >= 1

each tight wherever its partner among x, y, u and v is above 0. Paths differ hugely in length, so
a long one is given up for another prior, with more patience each time.
"""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from colgame.common.arrays import Ints
from colgame.common.streams import stream
from colgame.game.normal_form.table import Exact
from colgame.game.normal_form.vertices import Budget

Supports = tuple[Ints, Ints]

_PIVOT_STEPS = 100_000  # beside one step for each entry that is a float
_FRACTION_STEPS = 10_000
_ROUNDING, _NUDGE = 1e-10, 1e-9
_GROWING_PATIENCE = 1.1


def supports(costs: tuple[Exact, Exact], budget: Budget) -> Iterator[Supports]:
    """The ends of paths, from each player's costs as [own strategy, opponent's strategy].

    The costs are positive: fractions, or floats, whose rounding may lead to a wrong end.
    """
    rng, (rows, columns) = stream(0, "priors"), costs[0].shape
    longest = 8.0 * (rows + columns)
    while True:
        played = _path(_tableau(costs, rng), int(longest), budget)
        first, second = played[played < rows], played[(played >= rows) & (played < rows + columns)]
        if first.size == second.size > 0:
            yield first, second - rows
        longest *= _GROWING_PATIENCE


def _tableau(costs: tuple[Exact, Exact], rng: np.random.Generator) -> Exact:
    """Slacks = right-hand side - table @ (x, y, u, v, z).

    A second, random right-hand side breaks ties, as an infinitely small perturbation would. Floats
    cannot see a tie, so there a little of it is added to the first.
    """
    rows, columns = costs[0].shape
    count, exact = rows + columns, costs[0].dtype == object
    table = np.zeros((count + 2, count + 5), dtype=costs[0].dtype)
    own = slice(rows), slice(rows, count)
    for n in (0, 1):
        prior = rng.integers(1, 1000, costs[n].shape[1]).astype(table.dtype)
        table[own[n], own[1 - n]] = -costs[n]
        table[own[n], count + n], table[count + n, own[n]] = 1, -1
        table[own[n], -3] = -(costs[n] @ prior) / sum(prior)
    table[count:, -3:-1] = -1
    table[:, -1] = [*rng.integers(1, 2**30, count).tolist(), 0, 2**30]
    if exact:
        return table * Fraction(1)
    table[:, -2] += table[:, -1] * (_NUDGE / 2**30)
    return np.asfortranarray(table)


def _path(table: Exact, longest: int, budget: Budget) -> Ints:
    """Which of x, y, u and v are basic at the end; none if the path is given up."""
    size, exact = len(table), table.dtype == object
    basic, free, weight = list(range(size)), list(range(size, 2 * size + 1)), 2 * size
    row, column = size - 2, size
    for _ in range(longest):
        bits = max(one.denominator.bit_length() for one in table[:, -1]) if exact else 0
        budget.spend(
            _PIVOT_STEPS + table.size * (1 + exact * _FRACTION_STEPS * (1 + bits / 512) ** 2)
        )
        table = _pivoted(table, row, column)
        free[column], basic[row] = basic[row], free[column]
        if free[column] == weight:
            return np.sort([one - size for one in basic if one >= size])
        column = free.index((free[column] + size) % weight)  # the partner of the one that left
        rows = np.flatnonzero(table[:, column] > (0 if exact else _ROUNDING))
        if not rows.size:
            break
        for side in (-2, -1):
            ratios = table[rows, side] / table[rows, column]
            rows = rows[ratios == ratios.min()]
        row = rows[0]
    return np.array([], dtype=int)


def _pivoted(table: Exact, row: int, column: int) -> Exact:
    from scipy.linalg.blas import dger

    entering = table[:, column].copy()
    table[:, column], table[row, column] = 0, 1
    scaled = table[row] / entering[row]
    if table.dtype == object:
        table = table - np.outer(entering, scaled)
    else:
        table = dger(-1, entering, scaled, a=table, overwrite_a=True)
    table[row] = scaled
    return table
