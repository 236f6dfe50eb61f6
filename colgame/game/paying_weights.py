"""The privacy weights at which any of several arrangements pays: a plan's break-even."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from colgame.common.intervals import Estimate
from colgame.curves.gains import gains_of
from colgame.game.break_even import merged
from colgame.game.paid import paid_cells
from colgame.game.payoffs import game_of
from colgame.game.rules import NO_CELL
from colgame.game.solution import Ranges, Solution

_STEPS = 200  # of each of the two scans for the last weight with a payment


@dataclass(frozen=True)
class PayingWeights:
    """As ``BreakEven``, across arrangements.

    Attributes:
        paid: On events, the highest weight at which a payment is advised, or else 0.
    """

    deal: Ranges
    contract: Ranges
    highest: Estimate | None
    paid: float

    @property
    def last(self) -> float | None:
        """The highest weight that pays on any terms. It may be infinite; None if none does."""
        ends = [high for _, high in (*self.deal, *self.contract)]
        return max([*ends, self.paid]) if ends or self.paid else None


def paying_weights(solutions: Sequence[Solution], party: int | None = None) -> PayingWeights:
    """For one party's weight with its partner's as given, or for one weight that both have."""
    each = [one.shared_break_even if party is None else one.break_even[party] for one in solutions]
    highest = [one.highest for one in each if one.highest]
    return PayingWeights(
        deal=merged(found for one in each for found in one.deal),
        contract=merged(found for one in each for found in one.contract),
        highest=max(highest, key=lambda weight: weight.mean, default=None),
        paid=max((_last_paid(one, party) for one in solutions), default=0.0),
    )


def _last_paid(solution: Solution, party: int | None) -> float:
    if solution.curves.feedback != "events":
        return 0.0
    game, given = game_of(gains_of(solution.curves), solution.terms), solution.terms.privacy_weight
    moving = [n for n in (0, 1) if party in (None, n)]
    surplus = sum(game.utility(n, 0.0 if n in moving else given[n]) for n in (0, 1))
    loss = sum((game.losses[n] for n in moving), np.zeros(game.agreeable.shape))
    costly = game.agreeable & (loss > 0)
    low, high = 0.0, float((np.asarray(surplus)[costly] / loss[costly]).max(initial=0))
    for _ in range(2):
        tried, step = np.linspace(low, high, _STEPS, retstep=True)
        weights = [
            np.where(n in moving, tried, given[n])[:, None, None].astype(float) for n in (0, 1)
        ]
        paid = tried[
            paid_cells(solution.curves, game, weights, np.full(_STEPS, NO_CELL)) != NO_CELL
        ]
        low = float(paid.max(initial=0))
        high = low + float(step)
    return low
