"""Whether advised levels still pay, at gains that were measured afresh."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from colgame.common.intervals import Estimate
from colgame.curves.gains import gains_of
from colgame.game.bargaining import signed_utilities
from colgame.game.payoffs import game_of
from colgame.game.solution import Cell, Solution

Standing = Literal["holds", "unclear", "fails"]


def standing_of(
    solution: Solution, cell: Cell, gains: Sequence[Estimate], *, paid: bool
) -> Standing:
    """On the fresh means, and at their intervals' ends. With a payment, only the sum counts."""
    game = game_of(gains_of(solution.curves), solution.terms)

    def pays(gains: list[float]) -> bool:
        fresh = game.with_gains(np.broadcast_to(np.reshape(gains, (2, 1, 1)), game.gains.shape))
        if paid:
            return bool(sum(one[cell] for one in signed_utilities(fresh, fresh.utilities)) > 0)
        return all(gains[n] >= 0 and fresh.utilities[n][cell] >= 0 for n in (0, 1))

    if not pays([gain.mean for gain in gains]):
        return "fails"
    lows = [gain.low for gain in gains]
    return "holds" if np.isfinite(lows).all() and pays(lows) else "unclear"
