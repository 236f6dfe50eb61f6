"""The game that gains and weights define.

Arrays end in the axes [level of party 1, level of party 2]. Any axes before those hold many
games at once (resamples, or a map of weights), and the party's axis, where there is one, is first.
Walking away is not stored: it pays both parties 0.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from colgame.common.arrays import Floats, Mask
from colgame.common.errors import ColgameError
from colgame.curves.gains import Gains
from colgame.curves.guarantee import epsilon_of
from colgame.game.limits import Limits
from colgame.game.measured_risk import measured_loss, within
from colgame.game.terms import Terms

TIE = 1e-9
ROUNDING = 1e-14  # what arithmetic leaves of a gain that is exactly zero
GRID = (-2, -1)  # so GRID[party] is the axis of that party's own level

Cell = tuple[int, int]  # the positions of the two parties' levels


@dataclass(frozen=True, eq=False)
class Game:
    """Terms and gains.

    Attributes:
        allowed: For each party, which of its levels it may play.
        gains: Indexed [party, ..., level of party 1, level of party 2].
    """

    terms: Terms
    levels: tuple[Floats, Floats]
    allowed: tuple[Mask, Mask]
    gains: Floats

    @cached_property
    def playable(self) -> Mask:
        return self.allowed[0][:, None] & self.allowed[1]

    @cached_property
    def agreeable(self) -> Mask:
        """The playable cells that the terms let the parties agree on."""
        if not self.terms.same_level:
            return self.playable
        return self.playable & np.isclose(self.levels[0][:, None], self.levels[1])

    @cached_property
    def benefits(self) -> Floats:
        return np.array([benefit_of(self.terms, n, self.gains[n]) for n in (0, 1)])

    @cached_property
    def losses(self) -> tuple[Floats, Floats]:
        """Each party's privacy loss, along its own axis."""
        first, second = (loss_of(self.terms, n, self.levels[n]) for n in (0, 1))
        return first[:, None], second[None, :]

    @cached_property
    def utilities(self) -> tuple[Floats, Floats]:
        first, second = (self.utility(n, self.terms.privacy_weight[n]) for n in (0, 1))
        return first, second

    @cached_property
    def harmless(self) -> Mask:
        """The agreeable cells at which no gain is negative."""
        return self.agreeable & (self.gains.min(axis=0) >= -ROUNDING)

    @cached_property
    def worthwhile(self) -> Mask:
        """The harmless cells at which a gain is positive."""
        return self.harmless & (self.gains.max(axis=0) > ROUNDING)

    @cached_property
    def prices(self) -> Floats:
        """1 - total benefit / total benefit at levels (0, 0); NaN where that is absent or 0."""
        total = self.benefits.sum(axis=0)
        unprotected = total[..., :1, :1]
        defined = (unprotected > ROUNDING) & (self.levels[0][0] == self.levels[1][0] == 0)
        return 1 - total / np.where(defined, unprotected, np.nan)

    def utility(self, party: int, privacy_weight: float | Floats) -> Floats:
        """The party's utility if it had this privacy weight, or each of an array of them."""
        return worth(self.terms, party, self.benefits) - privacy_weight * self.losses[party]

    def tolerance(self, party: int, utility: Floats) -> Floats:
        """Differences up to this are ties: 1e-9 of the party's payoff range."""
        high = utility.max(axis=GRID, where=self.playable, initial=0, keepdims=True)
        low = utility.min(axis=GRID, where=self.playable, initial=0, keepdims=True)
        return np.maximum(TIE * (high - low), ROUNDING * self.terms.accuracy_weight[party])

    def regret(self, party: int, utility: Floats) -> Floats:
        """What the party would win at each cell by changing its level or walking away."""
        best = utility.max(axis=GRID[party], where=self.playable, initial=0, keepdims=True)
        return best - utility

    def with_gains(self, gains: Floats) -> "Game":
        return replace(self, gains=gains)


def game_of(gains: Gains, terms: Terms) -> Game:
    """The game as given: only the limits that the user named take levels out of it."""
    first, second = (
        _guaranteed(gains, terms, n) & within(terms.max_risk, gains.risk, n, len(own))
        for n, own in enumerate(gains.levels)
    )
    if isinstance(name := terms.privacy_loss, str):
        losses = [measured_loss(name, gains.risk, n, gains.levels[n].tolist()) for n in (0, 1)]
        terms = replace(terms, privacy_loss=(losses[0], losses[1]))
    return Game(terms, gains.levels, (first, second), gains.means)


def worth(terms: Terms, party: int, benefits: Floats) -> Floats:
    """A party's utility before its privacy loss, from both parties' benefits."""
    envy = terms.rivalry[party] * benefits[1 - party]
    return terms.accuracy_weight[party] * benefits[party] - envy - terms.fixed_cost[party]


def benefit_of(terms: Terms, party: int, gains: Floats) -> Floats:
    if terms.benefit is None:
        return np.maximum(gains, 0.0)
    return _apply("benefit", terms.benefit[party], gains)


def loss_of(terms: Terms, party: int, levels: Floats) -> Floats:
    if terms.privacy_loss is None:
        return 1 - levels
    assert not isinstance(terms.privacy_loss, str), "a measured loss needs curves"
    return _apply("privacy_loss", terms.privacy_loss[party], levels)


def _apply(option: str, function: Callable[[float], float], values: Floats) -> Floats:
    """A user's function of one number, on an array."""
    results = []
    for value in np.ravel(values).tolist():
        try:
            results.append(float(function(value)))
        except (ArithmeticError, TypeError, ValueError) as error:
            raise ColgameError(
                f"{option}: the function failed at {value:g} ({error}). It must take one number, "
                "a negative gain too, and return one."
            ) from error
        if not math.isfinite(results[-1]):
            raise ColgameError(
                f"{option}: the function returned {results[-1]} at {value:g}. Return a finite "
                "number everywhere."
            )
    return np.reshape(results, np.shape(values))


def _guaranteed(gains: Gains, terms: Terms, party: int) -> Mask:
    if gains.guarantees is not None:
        limits = Limits(terms.protect or "none", terms.max_epsilon)
        return np.array([*map(limits.admit, gains.guarantees[party])])
    has_none = gains.mechanisms[party] == "suppression"
    epsilons = [math.inf if has_none else epsilon_of(level) for level in gains.levels[party]]
    return np.array(epsilons) <= (terms.max_epsilon or math.inf) * (1 + TIE)
