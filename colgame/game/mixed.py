"""The game in exact numbers, and the deals in which levels are drawn by lot."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from colgame.common.arrays import Floats, Ints, Mask
from colgame.game.normal_form.equilibria import Equilibrium, equilibria
from colgame.game.normal_form.table import NormalForm, undominated
from colgame.game.payoffs import ROUNDING, Game
from colgame.game.terms import Pair

MixedSearch = Literal["complete", "incomplete", "skipped"]


@dataclass(frozen=True)
class MixedDeal:
    """An equilibrium in which levels are drawn by lot. Gains and utilities are expectations.

    Attributes:
        strategies: For each party, the probability of each of its ``curves.levels``.
    """

    strategies: tuple[tuple[float, ...], tuple[float, ...]]
    gains: Pair
    utilities: Pair


def normal_form(game: Game, parties: tuple[str, str], kept: tuple[Mask, Mask]) -> NormalForm:
    """The game on the ``kept`` levels, with walking away as each party's last strategy."""
    levels = [game.levels[n][kept[n]] for n in (0, 1)]
    payoffs = np.full((2, levels[0].size + 1, levels[1].size + 1), Fraction(0))
    for party in (0, 1):
        multiples, unit = _rounded(game, party)
        payoffs[party, :-1, :-1] = multiples[np.ix_(*kept)].astype(object) * unit
    names = tuple((*(f"level {level:g}" for level in own), "walk away") for own in levels)
    return NormalForm("Collaborative learning game", parties, names, payoffs)


def mixed_deals(game: Game, parties: tuple[str, str]) -> tuple[tuple[MixedDeal, ...], MixedSearch]:
    """The extreme equilibria that are not pure, in which both always take part and someone gains.

    None is lost by leaving out those who walk away only sometimes. That merely scales the
    partner's payoffs, so the same lottery without walking away is an equilibrium too.
    """
    kept = _levels_in_play(game)
    if not (_block(game.gains, kept) > ROUNDING).any():
        return (), "complete"
    found, complete = equilibria(normal_form(game, parties, kept))
    lotteries = (
        _lottery(game, kept, one)
        for one in found
        if not one.is_pure and not any(strategy[-1] for strategy in one.strategies)
    )
    deals = [one for one in lotteries if min(one.gains) >= -ROUNDING and max(one.gains) > ROUNDING]
    deals.sort(key=lambda deal: -sum(deal.gains))
    return tuple(deals), "complete" if complete else "incomplete"


def _rounded(game: Game, party: int) -> tuple[Ints, Fraction]:
    """Utilities as multiples of a power of ten just below the width of a tie.

    Exact arithmetic on the floats themselves would take their rounding errors for preferences.
    """
    utility = np.where(game.playable, game.utilities[party], 0.0)
    tie = game.tolerance(party, utility).item()
    unit = Fraction(10) ** (math.floor(math.log10(tie)) if tie > 0 else 0)
    return np.rint(utility / float(unit)).astype(np.int64), unit


def _levels_in_play(game: Game) -> tuple[Mask, Mask]:
    """The levels that neither another level nor walking away beats while the partner takes part."""
    payoffs = np.array([_rounded(game, n)[0] for n in (0, 1)])
    kept = game.allowed[0].copy(), game.allowed[1].copy()
    while (block := _block(payoffs, kept)).size:
        alive = [
            some & (block[n].max(axis=1 - n) >= 0) for n, some in enumerate(undominated(block))
        ]
        if alive[0].all() and alive[1].all():
            break
        for party in (0, 1):
            kept[party][np.flatnonzero(kept[party])] = alive[party]
    return kept


def _block(tables: NDArray[Any], kept: tuple[Mask, Mask]) -> NDArray[Any]:
    return tables[:, kept[0]][:, :, kept[1]]


def _lottery(game: Game, kept: tuple[Mask, Mask], equilibrium: Equilibrium) -> MixedDeal:
    first, second = chances = np.zeros(kept[0].size), np.zeros(kept[1].size)
    for party in (0, 1):
        chances[party][kept[party]] = equilibrium.strategies[party][:-1]

    def expected(tables: Floats | tuple[Floats, Floats]) -> tuple[float, float]:
        return float(first @ tables[0] @ second), float(first @ tables[1] @ second)

    strategies = tuple(first.tolist()), tuple(second.tolist())
    return MixedDeal(strategies, expected(game.gains), expected(game.utilities))
