"""One equilibrium of a two-player game that is too large for listing them all.

Floats find which strategies are played. Fractions then give the probabilities, and check them.
Only if that fails is the search itself repeated in fractions.
"""

import math
from contextlib import suppress
from fractions import Fraction
from itertools import islice

import numpy as np

from colgame.game.normal_form.equilibria import Equilibrium, strategy_of
from colgame.game.normal_form.table import Exact, NormalForm
from colgame.game.normal_form.tracing import Supports, supports
from colgame.game.normal_form.vertices import Budget, OutOfWork

STEPS = 2e11
_FLOAT_TRIES = 4
_MOST_ELIMINATION = 4e13  # strategies played ^ 5 x bits ^ 2, which is what exact solving costs
_NEGLIGIBLE = Fraction(1, 10**9)  # of the range of a player's payoffs


def one_equilibrium(game: NormalForm, steps: float = STEPS) -> Equilibrium | None:
    """Exact where that can be afforded, else with a negligible ``regret``; None past ``steps``.

    >>> payoffs = np.array([[[2, 0], [0, 1]], [[0, 1], [1, 0]]], dtype=object) * Fraction(1)
    >>> found = one_equilibrium(NormalForm("", ("A", "B"), (("x", "y"),) * 2, payoffs))
    >>> [str(strategy[0]) for strategy in found.strategies], found.regret
    (['1/2', '1/3'], Fraction(0, 1))
    """
    tables = game.payoffs[0], game.payoffs[1].T
    scaled = _costs(tables[0]), _costs(tables[1])
    rounded, near = (scaled[0].astype(float), scaled[1].astype(float)), None
    for searched, allowed in ((rounded, steps), (scaled, steps / 2)):
        with suppress(OutOfWork):
            for played in islice(supports(searched, Budget(allowed)), _FLOAT_TRIES):
                blocks = [tables[n][np.ix_(played[n], played[1 - n])] for n in (0, 1)]
                systems = [_indifference(block) for block in blocks]
                exact = max(map(_elimination_cost, systems)) <= _MOST_ELIMINATION
                weights = map(_kernel, systems) if exact else map(_rounded_kernel, blocks)
                found = _checked(tables, played, list(weights)[::-1])
                if found and not (exact and found.regret):
                    return found
                near = near or found
    return near


def _costs(table: Exact) -> Exact:
    """From 1 for a best reply to at most 2, which changes no equilibrium."""
    shortfalls = table.max(axis=0) - table
    return shortfalls / (shortfalls.max() or 1) + 1


def _indifference(block: Exact) -> Exact:
    """Whole-number equations for the opponent's weights, under which all rows pay as the first."""
    rows = block[1:] - block[0]
    units = [math.lcm(*(one.denominator for one in row)) for row in rows]
    whole = [
        one.numerator * (unit // one.denominator)
        for row, unit in zip(rows, units, strict=True)
        for one in row
    ]
    return np.array(whole, dtype=object).reshape(rows.shape)


def _elimination_cost(system: Exact) -> float:
    bits = max((one.bit_length() for one in system.flat), default=0) + 3
    return len(system) ** 5 * bits**2


def _kernel(system: Exact) -> Exact:
    """The solution of k - 1 equations in k unknowns, up to a factor, by Bareiss's elimination."""
    rows, order, previous = system.copy(), np.arange(system.shape[1]), 1
    for step in range(len(rows)):
        if not (usable := np.flatnonzero(rows[step, step:])).size:
            return np.zeros(len(order), dtype=object)
        swap = [step, step + usable[0]]
        rows[:, swap], order[swap] = rows[:, swap[::-1]], order[swap[::-1]]
        pivot, below = rows[step, step], rows[step + 1 :, step:]
        below[:] = (pivot * below - np.outer(below[:, 0], rows[step, step:])) // previous
        previous = pivot
    weights = np.full(len(order), previous, dtype=object)
    for step in reversed(range(len(rows))):
        weights[step] = -(rows[step, step + 1 :] @ weights[step + 1 :]) // rows[step, step]
    return weights[np.argsort(order)]


def _rounded_kernel(block: Exact) -> Exact:
    """The same in floats, as whole multiples of a tiny unit."""
    rows = (block[1:] - block[0]).astype(float)
    direction = np.linalg.svd(rows)[2][-1]
    shares = np.maximum(direction * np.sign(direction.sum()), 0)
    return np.rint(shares * 2.0**52).astype(np.int64).astype(object)


def _checked(
    tables: tuple[Exact, Exact], played: Supports, weights: list[Exact]
) -> Equilibrium | None:
    """What these weights make, if they are probabilities that leave next to nothing to regret."""
    if any(sum(own) == 0 or min(own * sum(own)) < 0 for own in weights):
        return None
    payoffs, regrets = [], []
    for n, table in enumerate(tables):
        replies = table[:, played[1 - n]] @ weights[1 - n] / sum(weights[1 - n])
        payoffs.append(weights[n] @ replies[played[n]] / sum(weights[n]))
        regrets.append(max(replies) - payoffs[n])
        if regrets[n] > _NEGLIGIBLE * np.ptp(table):
            return None
    strategies = tuple(strategy_of(weights[n], played[n], len(tables[n])) for n in (0, 1))
    return Equilibrium(strategies, tuple(payoffs), max(regrets))
