"""The deals on the table: who would send what, and what that is worth to each party."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import product

import numpy as np

from colgame.common.arrays import Floats, Mask
from colgame.common.intervals import Estimate
from colgame.curves.gains import Gains
from colgame.curves.guarantee import Guarantee
from colgame.game.limits import Limits
from colgame.game.payoffs import ROUNDING, Cell, Game, benefit_of
from colgame.game.terms import Terms

NOTHING = 1.0  # the level of a party that sends nothing
NO_GAIN = Estimate(0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Part:
    """One party's part in a deal. By default it sends nothing and gains nothing.

    Attributes:
        guarantee: That of what it sends. None in a bare table too, which names none.
        gain: None for a party that has no task of its own, or stays out.
        worth: Its utility before the cost of its exposure, with harm counted in full.
        exposure: The share of its privacy weight that sending costs it.
        has_offered: Whether its worth is a price that it named, which it accepts to the last cent.
    """

    level: float = NOTHING
    guarantee: Guarantee | None = None
    gain: Estimate | None = None
    worth: Estimate = field(default=NO_GAIN, repr=False)
    exposure: float = field(default=0.0, repr=False)
    has_offered: bool = field(default=False, repr=False)

    @property
    def sends(self) -> bool:
        return self.level != NOTHING

    @property
    def takes_part(self) -> bool:
        return self.sends or self.gain is not None or self.has_offered

    @property
    def protects(self) -> str | None:
        return self.guarantee.unit if self.guarantee else None

    @property
    def epsilon(self) -> float | None:
        promised = self.guarantee.epsilon if self.guarantee else math.inf
        return promised if math.isfinite(promised) else None


@dataclass(frozen=True)
class Deal:
    """Every party's part.

    Attributes:
        source: Which of several measurements it comes from.
        cell: Where in that measurement its gains stand.
    """

    parts: tuple[Part, ...]
    source: int = 0
    cell: Cell = (0, 0)

    @property
    def levels(self) -> tuple[float, ...]:
        return tuple(part.level for part in self.parts)

    @property
    def is_one_way(self) -> bool:
        return sum(part.sends for part in self.parts) == 1

    @property
    def has_offers(self) -> bool:
        return any(part.has_offered for part in self.parts)

    def helps(self, *, clearly: bool, errors: Floats | None = None) -> Mask:
        """Whether all that is sent helps somebody else, on average or at the interval's low end.

        One who trains with a mere supplier of data has nobody to help. One who bids has
        judged for itself. ``errors`` move the gains, and have the party on their last axis.
        """
        shifts = np.zeros(len(self.parts)) if errors is None else np.moveaxis(errors, -1, 0)
        gains = {
            party: (cautious(part.gain) if clearly else part.gain.mean) + shifts[party]
            for party, part in enumerate(self.parts)
            if part.gain is not None
        } | {party: math.inf for party, part in enumerate(self.parts) if part.has_offered}
        found = np.ones(np.shape(shifts[0]), bool)
        for party in (party for party, part in enumerate(self.parts) if part.sends):
            others = [gain for other, gain in gains.items() if other != party]
            found &= reduce(np.maximum, others or gains.values(), 0.0) > ROUNDING
        return found


def is_within(levels: Sequence[float], others: Sequence[float]) -> bool:
    """Whether each party that sends at ``levels`` sends the same at ``others``."""
    return all(level in (other, NOTHING) for level, other in zip(levels, others, strict=True))


def cautious(estimate: Estimate) -> float:
    """The low end of the interval. A figure without one is taken as it stands."""
    return estimate.mean if math.isnan(estimate.low) else estimate.low


def deals_in(gains: Gains, game: Game, limits: Limits, source: int = 0) -> list[Deal]:
    """Both parties sending at any pair of levels within the limits, or one of them alone."""
    if gains.guarantees is None:
        return []
    firsts, seconds = (
        [at for at, promise in enumerate(own) if allowed[at] and limits.admit(promise)]
        for own, allowed in zip(gains.guarantees, game.allowed, strict=True)
    )
    found = [
        deal_at(gains, game, cell, source=source)
        for cell in product(firsts, seconds)
        if game.agreeable[cell]
    ]
    if gains.one_way and not game.terms.same_level:
        found += [deal_at(gains, game, (at, 0), (True, False), source) for at in firsts]
        found += [deal_at(gains, game, (0, at), (False, True), source) for at in seconds]
    return found


def deal_at(
    gains: Gains, game: Game, cell: Cell, sends: Sequence[bool] = (True, True), source: int = 0
) -> Deal:
    def part(party: int) -> Part:
        if not sends[party]:
            return Part()
        at = cell[party]
        return Part(
            level=float(gains.levels[party][at]),
            guarantee=gains.guarantees[party][at] if gains.guarantees else None,
            exposure=float(game.losses[party].flat[at]),
        )

    found = [gains.at(party, cell) if gains.has_task[party] else None for party in (0, 1)]
    return with_gains(Deal((part(0), part(1)), source, cell), found, game.terms)


def with_gains(deal: Deal, gains: Sequence[Estimate | None], terms: Terms) -> Deal:
    """A deal between two parties at these gains. One who receives nothing gains nothing."""
    got = [gain and (gain if deal.parts[1 - n].sends else NO_GAIN) for n, gain in enumerate(gains)]
    parts = (
        replace(part, gain=got[n], worth=worth_of(terms, n, got[n], got[1 - n]))
        for n, part in enumerate(deal.parts)
    )
    return replace(deal, parts=tuple(parts))


def worth_of(terms: Terms, party: int, own: Estimate | None, other: Estimate | None) -> Estimate:
    """From the worst to the best that the two intervals allow."""
    worth = worth_at(terms, party, np.array(ends_of(own)), np.array(ends_of(other))[[0, 2, 1]])
    is_known = not any(math.isnan(one.low) for one in (own, other) if one)
    return Estimate(*worth.tolist()) if is_known else Estimate(float(worth[0]))


def worth_at(terms: Terms, party: int, own: Floats, other: Floats) -> Floats:
    """B * b(own) - R * b(other) - F, with harm counted in full."""
    benefits = benefit_of(terms, party, own)
    benefits = np.where(own < 0, np.minimum(benefits, own), benefits)
    envy = terms.rivalry[party] * benefit_of(terms, 1 - party, other)
    return terms.accuracy_weight[party] * benefits - envy - terms.fixed_cost[party]


def ends_of(gain: Estimate | None) -> list[float]:
    """Its mean, low and high. A figure without an interval is taken as it stands."""
    one = gain or NO_GAIN
    return [one.mean] * 3 if math.isnan(one.low) else [one.mean, one.low, one.high]
