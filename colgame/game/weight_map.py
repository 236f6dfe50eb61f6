"""The answer at every pair of privacy weights."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from colgame.common.arrays import Floats, Ints
from colgame.curves.gains import gains_of
from colgame.game.paid import paid_cells
from colgame.game.payoffs import game_of
from colgame.game.rules import NO_CELL, RECOMMENDATIONS, play, price_at
from colgame.game.solution import Solution

ADVICES = (*RECOMMENDATIONS, "payment")
_CELLS_AT_ONCE = 2**18  # bounds the memory, and stays within the processor's cache


@dataclass(frozen=True, eq=False)
class WeightMap:
    """Arrays indexed [weight of party 1, weight of party 2].

    Attributes:
        recommendation: A position in ``rules.RECOMMENDATIONS``: 0 alone, 1 collaborate,
            2 contract.
        advice: A position in ``ADVICES``: the same, unless a payment is advised.
        cell: The advised levels' positions, along a last axis of two; -1 for alone.
        deal_cell: The same for the first deal; -1 where there is none.
        price_of_privacy: As in a solution: the first deal's, 1 with none, NaN if undefined.
        recommended_price: The Price of Privacy of what is advised.
    """

    weights: tuple[Floats, Floats]
    recommendation: Ints
    advice: Ints
    cell: Ints
    deal_cell: Ints
    price_of_privacy: Floats
    recommended_price: Floats


def weight_map(solution: Solution, first: ArrayLike, second: ArrayLike) -> WeightMap:
    """Solve at each pair of these privacy weights, with the solution's curves and other terms."""
    game = game_of(gains_of(solution.curves), solution.terms)
    rows, columns = (np.asarray(weights, dtype=float).ravel() for weights in (first, second))
    # A party's utility depends on its own weight alone, so only the comparisons fill the map.
    across = game.utility(1, columns[None, :, None, None])
    parts = np.array_split(
        rows[:, None, None, None], min(rows.size, -(-rows.size * across.size // _CELLS_AT_ONCE))
    )
    decisions = [play(game, (game.utility(0, some), across)) for some in parts]
    deal = np.concatenate([decision.deal for decision in decisions])
    unpaid = np.concatenate([decision.recommended for decision in decisions])
    recommendation = np.concatenate([decision.recommendation for decision in decisions])
    paid = np.concatenate(
        [
            paid_cells(solution.curves, game, (some, columns[None, :, None, None]), one.recommended)
            for some, one in zip(parts, decisions, strict=True)
        ]
    )
    advised = np.where(paid == NO_CELL, unpaid, paid)

    def positions(cells: Ints) -> Ints:
        pairs = np.stack(np.divmod(cells, len(game.levels[1])), axis=-1)
        return np.where(cells[..., None] == NO_CELL, NO_CELL, pairs)

    return WeightMap(
        weights=(rows, columns),
        recommendation=recommendation,
        advice=np.where(paid == NO_CELL, recommendation, ADVICES.index("payment")),
        cell=positions(advised),
        deal_cell=positions(deal),
        price_of_privacy=price_at(game, deal),
        recommended_price=price_at(game, advised),
    )


def weight_axis(solution: Solution, party: int, points: int = 100) -> Floats:
    """Privacy weights from 0 to a little past both the given one and the last that would sign."""
    game = game_of(gains_of(solution.curves), solution.terms)
    loss = np.broadcast_to(game.losses[party], game.playable.shape)
    usable = game.harmless & (loss > 0)
    last = (game.utility(party, 0.0)[usable] / loss[usable]).max(initial=0)
    reach = max(float(last), solution.terms.privacy_weight[party])
    if payment := solution.advised_payment:
        reach = max(reach, payment.high)
    return np.linspace(0, 1.2 * reach or 1.0, points)
