"""When a payment is the advice.

On events a small party gains much and a large one next to nothing. Unpaid, the answer would then
be to train alone, or would turn on the sign of a gain that is noise, while a surplus is clear.
"""

from collections.abc import Sequence

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.curves.result import Curves
from colgame.game.bargaining import largest_surplus, signed_utilities
from colgame.game.payoffs import Game
from colgame.game.rules import NO_CELL, value_at

_LOPSIDED = 0.1  # the other party's utility, as a share of the payer's


def paid_cells(curves: Curves, game: Game, weights: Sequence[float | Floats], unpaid: Ints) -> Ints:
    """For each game the side payment's cell, or NO_CELL where the ``unpaid`` advice stands.

    It stands if it is sure, if it serves both about alike, or if the surplus is within noise.
    """
    if curves.feedback != "events":
        return np.full_like(unpaid, NO_CELL)
    means = signed_utilities(game, [game.utility(n, weights[n]) for n in (0, 1)])
    cautious = game.with_gains(game.gains - curves.gain_margins)
    lows = [cautious.utility(n, weights[n]) for n in (0, 1)]
    cells = largest_surplus(game, means)
    first, second = (value_at(mean, cells) for mean in means)
    payer, payee = np.maximum(first, second), np.minimum(first, second)
    at_least = np.where(first >= second, *(value_at(low, cells) for low in lows))
    is_sure = (value_at(lows[0], unpaid) >= 0) & (value_at(lows[1], unpaid) >= 0)
    stands = (unpaid != NO_CELL) & (is_sure | (payee >= _LOPSIDED * payer))
    return np.where((at_least + payee > 0) & ~stands, cells, NO_CELL)
