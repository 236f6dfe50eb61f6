"""Every extreme equilibrium of a two-player game, degenerate or not.

The extreme equilibria are the pairs of vertices of the two best-reply polyhedra in which every
strategy is unplayed or a best reply. All other equilibria are convex combinations of them (Avis,
Rosenberg, Savani and von Stengel, Economic Theory 42, 2010).
"""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from colgame.common.arrays import Ints, Mask
from colgame.game.normal_form.table import Exact, NormalForm, pure_equilibria, undominated
from colgame.game.normal_form.vertices import Budget, OutOfWork, overlaps, vertices

STEPS = 4e9
MOST_EQUILIBRIA = 5000
_MOST_PROBABILITIES = 250_000
_DENOMINATOR_BITS = 4096

Strategy = tuple[Fraction, ...]


@dataclass(frozen=True)
class Equilibrium:
    """Each player's probability for each strategy, and expected payoff.

    Attributes:
        regret: The most that a player could gain by deviating. It is 0 unless the probabilities
            had to be rounded.
    """

    strategies: tuple[Strategy, ...]
    payoffs: tuple[Fraction, ...]
    regret: Fraction = Fraction(0)

    @property
    def is_pure(self) -> bool:
        return all(1 in strategy for strategy in self.strategies)


def equilibria(game: NormalForm, steps: float = STEPS) -> tuple[list[Equilibrium], bool]:
    """The extreme equilibria, and whether that is all of them.

    With more than two players, or past the limits above, only pure equilibria are listed.
    In the battle of the sexes, each side mixes so as to leave the other indifferent:

    >>> payoffs = np.array([[[2, 0], [0, 1]], [[1, 0], [0, 2]]], dtype=object) * Fraction(1)
    >>> found, complete = equilibria(NormalForm("", ("A", "B"), (("x", "y"),) * 2, payoffs))
    >>> [[str(strategy[0]) for strategy in one.strategies] for one in found], complete
    ([['1', '1'], ['0', '0'], ['2/3', '1/3']], True)
    """
    most = min(MOST_EQUILIBRIA, _MOST_PROBABILITIES // sum(game.payoffs.shape[1:]))
    if len(game.players) == 2:
        try:
            return sorted(_extreme(game, Budget(steps), most), key=_simplest_first), True
        except OutOfWork:
            pass
    profiles = pure_equilibria(game.ranks)
    complete = len(game.players) == 1 and len(profiles) <= most
    return [_pure(game, profile) for profile in profiles[:most]], complete


def _extreme(game: NormalForm, budget: Budget, most: int) -> list[Equilibrium]:
    alive = undominated(game.ranks)
    rows, columns = int(alive[0].sum()), int(alive[1].sum())
    first, first_unit = _integers(game.payoffs[0][np.ix_(*alive)])
    second, second_unit = _integers(game.payoffs[1][np.ix_(*alive)])
    xs, ys = vertices(second, budget), vertices(first.T, budget)
    pairs: list[tuple[int, int]] = []
    # Rolling puts both sets of slacks in one order: player 1's strategies, then player 2's.
    for start, violations in overlaps(xs != 0, np.roll(ys != 0, rows, axis=1), budget):
        matched = np.flatnonzero(violations == 0)
        if len(pairs) + matched.size > most:
            raise OutOfWork
        pairs += [divmod(start * len(ys) + at, len(ys)) for at in matched.tolist()]

    def equilibrium(x: Exact, y: Exact) -> Equilibrium:
        # Every strategy that is played earns the player's payoff, so the first will do.
        row, column = np.flatnonzero(x)[0], np.flatnonzero(y)[0]
        return Equilibrium(
            (strategy_of(x, alive[0], alive[0].size), strategy_of(y, alive[1], alive[1].size)),
            (
                first_unit * (first[row] @ y) / sum(y),
                second_unit * (x @ second[:, column]) / sum(x),
            ),
        )

    return [equilibrium(xs[i, :rows], ys[j, :columns]) for i, j in pairs]


def _integers(payoffs: Exact) -> tuple[Exact, Fraction]:
    """The payoffs as whole multiples of a unit."""
    common = 1
    for denominator in {payoff.denominator for payoff in payoffs.flat}:
        common = math.lcm(common, denominator)
        if common.bit_length() > _DENOMINATOR_BITS:
            raise OutOfWork
    whole = [payoff.numerator * (common // payoff.denominator) for payoff in payoffs.flat]
    return np.array(whole, dtype=object).reshape(payoffs.shape), Fraction(1, common)


def strategy_of(weights: Exact, played: Ints | Mask, count: int) -> Strategy:
    """Probabilities for ``count`` strategies, from whole weights for those that are played."""
    total, spread = sum(weights), np.full(count, Fraction(0))
    spread[played] = [Fraction(weight, total) for weight in weights]
    return tuple(spread)


def _pure(game: NormalForm, profile: Ints) -> Equilibrium:
    never, always = Fraction(0), Fraction(1)
    strategies = (
        tuple(always if position == played else never for position in range(count))
        for played, count in zip(profile.tolist(), game.payoffs.shape[1:], strict=True)
    )
    return Equilibrium(tuple(strategies), tuple(game.payoffs[:, *profile]))


def _simplest_first(equilibrium: Equilibrium) -> tuple[int, list[float]]:
    probabilities = [float(p) for strategy in equilibrium.strategies for p in strategy]
    return sum(map(bool, probabilities)), [-p for p in probabilities]
