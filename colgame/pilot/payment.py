"""Who pays what, and how that follows the gains that are measured in the end.

A projected gain can be far off, so no money rests on it alone. With utilities u = B y - C c - R y',
an even split has the payer p give (u_p - u_q) / 2. That rises by (B_p + R_q) / 2 with the payer's
gain and falls by (B_q + R_p) / 2 with the other's. Settled at those rates, each party keeps half
of the surplus that there really is.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from colgame.game.terms import Terms
from colgame.pilot.gains import Answer, GainAt


@dataclass(frozen=True)
class Payment:
    """In the unit of the declared weights. ``amount`` splits the expected surplus evenly."""

    payer: int
    amount: float
    low: float
    high: float
    instalments: int


@dataclass(frozen=True)
class Rate:
    """What the payment rises by for each 1% that ``party`` gains above the projected ``gain``."""

    party: int
    gain: GainAt
    per_percent: float

    def change(self, measured: float) -> float:
        return self.per_percent * 100 * (measured - self.gain.mean)


@dataclass(frozen=True)
class Adjustment:
    """The clause for a payment that rests on projections.

    Attributes:
        advance: Due with the steps: the least that the projections' intervals allow.
        most: The most that they allow, and the cap on the final amount.
    """

    rates: list[Rate]
    advance: float
    most: float


def adjustment_for(
    payment: Payment, gains: Sequence[GainAt | None], weights: Terms
) -> Adjustment | None:
    """None where the payment rests on measured gains only."""
    rates = []
    for party, gain in enumerate(gains):
        if gain and gain.projected and gain.high:
            worth = (weights.accuracy_weight[party] + weights.rivalry[1 - party]) / 200
            rates.append(Rate(party, gain, worth if party == payment.payer else -worth))
    if not any(one.per_percent for one in rates):
        return None
    ends = [(one.change(one.gain.low), one.change(one.gain.high)) for one in rates]
    least, most = (payment.amount + sum(map(end, ends)) for end in (min, max))
    return Adjustment(rates, three_digits(max(0.0, least)), three_digits(most))


def settled(payment: Payment, adjustment: Adjustment, answers: Sequence[Answer]) -> float | None:
    """The final amount, or None until every projected gain has been measured."""
    amount = payment.amount
    for rate in adjustment.rates:
        answer = answers[rate.party]
        measured = {one.epsilon: one.mean for one in answer.curve if not one.projected}
        if rate.gain.epsilon not in measured:
            return None
        amount += rate.change(max(0.0, measured[rate.gain.epsilon]) if answer.useful else 0.0)
    return three_digits(min(max(0.0, amount), adjustment.most))


def three_digits(amount: float) -> float:
    """Rounded gains often give an exact tie, which a machine's last digit must not decide."""
    return float(f"{float(f'{amount:.9g}'):.3g}")
