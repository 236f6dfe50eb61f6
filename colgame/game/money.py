"""What a deal is worth to each party, and the chance that it is a loss."""

import math

import numpy as np
from scipy.special import ndtr

from colgame.common.arrays import Floats
from colgame.common.intervals import NORMAL_QUANTILE
from colgame.game.bargaining import signed_utilities
from colgame.game.payoffs import Game
from colgame.game.solution import Cell, NetValue, SidePayment


def net_values(
    game: Game, margins: Floats, cell: Cell, payment: SidePayment | None
) -> tuple[NetValue, NetValue]:
    """Each party's utility after any payment, with harm counted in full."""

    def worth(party: int, direction: int) -> float:
        shift = np.where(np.arange(2) == party, direction, -direction)[:, None, None] * margins
        moved = game.with_gains(game.gains + np.nan_to_num(shift))
        paid = 0.0 if payment is None else payment.fair * (1 if party == payment.payer else -1)
        return float(signed_utilities(moved, moved.utilities)[party][cell]) - paid

    def net(party: int) -> NetValue:
        if np.isnan(margins).all():
            return net_value(worth(party, 0), math.nan, math.nan)
        return net_value(worth(party, 0), worth(party, -1), worth(party, 1))

    return net(0), net(1)


def net_value(mean: float, low: float, high: float) -> NetValue:
    """With the chance of a loss under a normal error as wide as this 95% interval, if it is known.

    >>> round(net_value(1, 0, 2).loss_chance, 3)
    0.025
    """
    if math.isnan(low):
        return NetValue(mean, None, None, None)
    deviation = (high - low) / 2 / NORMAL_QUANTILE
    return NetValue(mean, low, high, float(ndtr(-mean / deviation) if deviation else mean < 0))
