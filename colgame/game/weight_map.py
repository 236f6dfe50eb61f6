"""The answer at every pair of privacy weights."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from colgame.common.arrays import Floats, Ints
from colgame.game.payoffs import game_of
from colgame.game.rules import NO_CELL, decide, price_at
from colgame.game.solution import Solution

_CELLS_AT_ONCE = 2**18  # bounds the memory, and stays within the processor's cache


@dataclass(frozen=True, eq=False)
class WeightMap:
    """Arrays indexed [weight of party 1, weight of party 2].

    Attributes:
        recommendation: A position in ``rules.RECOMMENDATIONS``: 0 alone, 1 collaborate,
            2 contract.
        cell: The recommended levels' positions, along a last axis of two; -1 for alone.
        deal_cell: The same for the first deal; -1 where there is none.
        price_of_privacy: As in a solution: the first deal's, 1 with none, NaN if undefined.
        recommended_price: The Price of Privacy of what is recommended.
    """

    weights: tuple[Floats, Floats]
    recommendation: Ints
    cell: Ints
    deal_cell: Ints
    price_of_privacy: Floats
    recommended_price: Floats


def weight_map(solution: Solution, first: ArrayLike, second: ArrayLike) -> WeightMap:
    """Solve at each pair of these privacy weights, with the solution's curves and other terms."""
    game = game_of(solution.curves, solution.terms)
    rows, columns = (np.asarray(weights, dtype=float).ravel() for weights in (first, second))
    # A party's utility depends on its own weight alone, so only the comparisons fill the map.
    across = game.utility(1, columns[None, :, None, None])
    decisions = [
        decide(game, (game.utility(0, some[:, None, None, None]), across))
        for some in np.array_split(
            rows, min(rows.size, -(-rows.size * across.size // _CELLS_AT_ONCE))
        )
    ]
    deal = np.concatenate([decision.deal for decision in decisions])
    recommended = np.concatenate([decision.recommended for decision in decisions])

    def positions(cells: Ints) -> Ints:
        pairs = np.stack(np.divmod(cells, len(game.levels[1])), axis=-1)
        return np.where(cells[..., None] == NO_CELL, NO_CELL, pairs)

    return WeightMap(
        weights=(rows, columns),
        recommendation=np.concatenate([decision.recommendation for decision in decisions]),
        cell=positions(recommended),
        deal_cell=positions(deal),
        price_of_privacy=price_at(game, deal),
        recommended_price=price_at(game, recommended),
    )


def weight_axis(solution: Solution, party: int, points: int = 100) -> Floats:
    """Privacy weights from 0 to a little past both the given one and the last that would sign."""
    game = game_of(solution.curves, solution.terms)
    loss = np.broadcast_to(game.losses[party], game.playable.shape)
    usable = game.harmless & (loss > 0)
    last = (game.utility(party, 0.0)[usable] / loss[usable]).max(initial=0)
    reach = max(float(last), solution.terms.privacy_weight[party])
    return np.linspace(0, 1.2 * reach or 1.0, points)
