"""The paper's game, for many games at once: equilibria, the contract, and the better of the two.

The solution, its resamples and the map of weights all pass through here, so they cannot disagree.
A cell is named by its position in the flattened grid, and NO_CELL stands for training alone.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from colgame.common.arrays import Floats, Ints, Mask
from colgame.game.payoffs import GRID, ROUNDING, TIE, Cell, Game

Recommendation = Literal["alone", "collaborate", "contract"]
RECOMMENDATIONS: tuple[Recommendation, ...] = ("alone", "collaborate", "contract")
ALONE, COLLABORATE, CONTRACT = range(3)
NO_CELL = -1

Criterion = Callable[[], tuple[Floats, Floats | float]]  # scores, and the width of a tie


@dataclass(frozen=True, eq=False)
class Play:
    """How each game is played.

    Attributes:
        is_deal: For every cell, whether it is a deal.
        deal: The first deal's cell.
        recommendation: A position in ``RECOMMENDATIONS``.
    """

    is_deal: Mask
    deal: Ints
    contract: Ints
    recommendation: Ints

    @property
    def recommended(self) -> Ints:
        return np.where(self.recommendation == COLLABORATE, self.deal, self.contract)


def play(game: Game, utilities: Sequence[Floats] | None = None) -> Play:
    """Apply the rules to the game's own utilities, or to others that broadcast together."""
    utilities = utilities or game.utilities
    ties = [game.tolerance(n, utilities[n]) for n in (0, 1)]
    content = [game.regret(n, utilities[n]) <= ties[n] for n in (0, 1)]
    is_deal = (game.worthwhile & content[0]) & content[1]
    deal = best_cell(game, is_deal, _deal_criteria(game, utilities, ties))
    contract = _contract(game, utilities, ties)

    rise = [value_at(utility, contract) - value_at(utility, deal) for utility in utilities]
    tie = [width[..., 0, 0] for width in ties]
    nobody_loses = (rise[0] >= -tie[0]) & (rise[1] >= -tie[1])
    improves = nobody_loses & ((rise[0] > tie[0]) | (rise[1] > tie[1]))
    signs = (contract != NO_CELL) & ((deal == NO_CELL) | improves)
    recommendation = np.select([signs, deal != NO_CELL], [CONTRACT, COLLABORATE], ALONE)
    return Play(is_deal, deal, contract, recommendation)


def ranked_deals(game: Game, is_deal: Mask) -> list[Cell]:
    """One game's deals by total benefit, then total utility, then higher levels."""
    ties = [game.tolerance(n, game.utilities[n]) for n in (0, 1)]
    criteria = _deal_criteria(game, game.utilities, ties)
    remaining, ranked = is_deal.copy(), []
    while cell := cell_of(game, best_cell(game, remaining, criteria)):
        ranked.append(cell)
        remaining[cell] = False
    return ranked


def best_cell(game: Game, candidates: Mask, criteria: Sequence[Criterion]) -> Ints:
    """The candidate that each criterion in turn prefers; higher levels settle what is left."""
    first, second = np.meshgrid(*game.levels, indexing="ij")
    found = candidates.any(axis=GRID)
    for criterion in (*criteria, lambda: (first + second, TIE), lambda: (first, 0.0)):
        if np.count_nonzero(candidates) == np.count_nonzero(found):
            break
        scores, tie = criterion()
        scores = np.where(candidates, scores, -np.inf)
        candidates = candidates & (scores >= scores.max(axis=GRID, keepdims=True) - tie)
    return np.where(found, _flat(candidates).argmax(axis=-1), NO_CELL)


def value_at(values: Floats, cells: Ints) -> Floats:
    """Each game's value at its own cell; arbitrary where that is NO_CELL."""
    flat = _flat(values)
    spread = np.broadcast_to(flat, (*cells.shape, flat.shape[-1]))
    return np.take_along_axis(spread, cells[..., None], axis=-1)[..., 0]


def price_at(game: Game, cells: Ints) -> Floats:
    """The Price of Privacy at each game's cell: 1 with no cell, NaN where it is undefined."""
    prices = value_at(game.prices, cells)
    return np.where((cells == NO_CELL) & ~np.isnan(prices), 1.0, prices)


def cell_of(game: Game, position: Ints) -> Cell | None:
    return None if position == NO_CELL else divmod(int(position), len(game.levels[1]))


def _deal_criteria(
    game: Game, utilities: Sequence[Floats], ties: Sequence[Floats]
) -> list[Criterion]:
    benefit = game.benefits.sum(axis=0)
    largest = np.abs(benefit).max(axis=GRID, keepdims=True)
    return [
        lambda: (benefit, np.maximum(TIE * largest, ROUNDING)),
        lambda: (utilities[0] + utilities[1], ties[0] + ties[1]),
    ]


def _contract(game: Game, utilities: Sequence[Floats], ties: Sequence[Floats]) -> Ints:
    """Nash's bargaining solution (Econometrica 18, 1950), with training alone as the fallback."""
    first, second = (np.where(np.abs(utilities[n]) <= ties[n], 0.0, utilities[n]) for n in (0, 1))
    acceptable = (game.harmless & (first >= 0)) & (second >= 0) & ((first > 0) | (second > 0))
    criteria: list[Criterion] = [
        lambda: (first * second, _product_tie(game, first, second, ties)),
        lambda: (first + second, ties[0] + ties[1]),
    ]
    return best_cell(game, acceptable, criteria)


def _product_tie(game: Game, first: Floats, second: Floats, ties: Sequence[Floats]) -> Floats:
    """How far a tie in either utility can move their product."""
    tops = [
        u.max(axis=GRID, where=game.harmless, initial=0, keepdims=True) for u in (first, second)
    ]
    return np.minimum(ties[0] * tops[1], ties[1] * tops[0])


def _flat(values: NDArray[Any]) -> NDArray[Any]:
    return values.reshape(*values.shape[:-2], -1)
