"""The paper's continuous game: equilibria between the measured levels.

An equilibrium is a level that is the best reply to the partner's best reply to it. Such levels are
bracketed on a fine grid and then refined, and each candidate's regret is checked. Best replies are
global maxima, so the ends of the range and the unconcerned partner need no case of their own.
"""

import math
from dataclasses import dataclass

import numpy as np

from colgame.common.arrays import Floats
from colgame.curves.guarantee import level_of
from colgame.curves.result import Curves
from colgame.game.options import ErrorFunction
from colgame.game.payoffs import ROUNDING, Game, benefit_of, loss_of, worth
from colgame.game.surface import (
    ExistenceCondition,
    Surface,
    existence_condition,
    fit_error,
    fitted_surface,
    own_surface,
)
from colgame.game.terms import Pair, Terms

_POINTS = 65
_ZOOM_POINTS = 17
_ZOOMS = 6  # each narrows a bracket eightfold
_SAME_LEVEL = 1e-4
_REGRET = 1e-6  # of a party's payoff range


@dataclass(frozen=True)
class SmoothDeal:
    """A deal of the continuous game."""

    levels: Pair
    gains: Pair
    utilities: Pair
    price_of_privacy: float | None
    regret: float


@dataclass(frozen=True)
class Smooth:
    """The continuous game on a smooth surface.

    Attributes:
        degrees: Of each party's fitted polynomial; None for the user's own error function.
        fit_error: The root mean square distance of the surface from the measured gains.
        deals: Those that a numerical search found, best first. It proves no absence.
        condition: None where a party has no task or under three levels.
    """

    degrees: tuple[int, int] | None
    fit_error: Pair
    deals: tuple[SmoothDeal, ...]
    condition: ExistenceCondition | None


@dataclass(frozen=True)
class _SmoothGame:
    terms: Terms
    surface: Surface
    spans: tuple[Pair, ...]

    def benefits(self, first: Floats, second: Floats) -> Floats:
        gains = self.surface.gains(first, second)
        return np.array([benefit_of(self.terms, n, gains[n]) for n in (0, 1)])

    def utility(self, party: int, own: Floats, partner: Floats) -> Floats:
        own, partner = np.broadcast_arrays(own, partner)
        benefits = self.benefits(partner, own) if party else self.benefits(own, partner)
        loss = self.terms.privacy_weight[party] * loss_of(self.terms, party, own)
        return worth(self.terms, party, benefits) - loss

    def grid(self, party: int) -> Floats:
        return np.linspace(*self.spans[party], _POINTS)

    def best_reply(self, party: int, partner: Floats) -> Floats:
        """To each of the partner's levels; of equally good replies, the lowest."""
        rows = np.arange(partner.size)
        levels = np.tile(self.grid(party), (partner.size, 1))
        tie = ROUNDING / 10 * self.terms.accuracy_weight[party]
        for _ in range(_ZOOMS + 1):
            utility = self.utility(party, levels, partner[:, None])
            best = (utility >= utility.max(axis=1, keepdims=True) - tie).argmax(axis=1)
            low, reply, high = (
                levels[rows, np.clip(best + step, 0, levels.shape[1] - 1)] for step in (-1, 0, 1)
            )
            levels = np.linspace(low, high, _ZOOM_POINTS, axis=1)
        return reply


def smooth_game(curves: Curves, game: Game, error: ErrorFunction | None) -> Smooth:
    surface = fitted_surface(curves) if error is None else own_surface(curves, error)
    spans = tuple(_playable_span(game, n, surface.spans[n]) for n in (0, 1))
    has_levels = all(low <= high for low, high in spans)
    return Smooth(
        degrees=surface.degrees,
        fit_error=fit_error(surface, curves),
        deals=_deals(_SmoothGame(game.terms, surface, spans)) if has_levels else (),
        condition=existence_condition(surface, curves),
    )


def _playable_span(game: Game, party: int, span: Pair) -> Pair:
    if game.terms.max_epsilon is None and game.terms.max_risk is None:
        return span
    allowed = game.levels[party][game.allowed[party]]
    if not allowed.size:
        return math.inf, span[1]
    if game.terms.max_epsilon is None or game.terms.max_risk is not None:
        return max(span[0], float(allowed[0])), span[1]  # risk is known only where it was measured
    return max(span[0], min(level_of(game.terms.max_epsilon), float(allowed[0]))), span[1]


def _deals(game: _SmoothGame) -> tuple[SmoothDeal, ...]:
    payoff_ranges = [
        float(np.ptp(np.append(game.utility(n, game.grid(n)[:, None], game.grid(1 - n)), 0.0)))
        for n in (0, 1)
    ]
    deals: list[SmoothDeal] = []
    for second in _fixed_points(game):
        levels = np.array([game.best_reply(0, np.array([second])), [second]])
        is_new = all(math.dist(levels[:, 0], one.levels) > _SAME_LEVEL for one in deals)
        is_fair = not game.terms.same_level or np.ptp(levels) <= _SAME_LEVEL
        if is_new and is_fair and (deal := _checked(game, levels, payoff_ranges)):
            deals.append(deal)
    return tuple(sorted(deals, key=lambda deal: -sum(deal.gains)))


def _fixed_points(game: _SmoothGame) -> list[float]:
    """Party 2's levels that come back after two best replies, and places where replies jump."""

    def drift(levels: Floats) -> Floats:
        return game.best_reply(1, game.best_reply(0, levels)) - levels

    levels = np.unique(game.grid(1))
    signs = np.sign(drift(levels))
    found = levels[signs == 0].tolist()
    for start in np.flatnonzero(signs[:-1] * signs[1:] < 0):
        low, high = levels[start : start + 2]
        for _ in range(_ZOOMS):
            inner = np.linspace(low, high, 9)
            crossed = max(1, int((np.sign(drift(inner)) != signs[start]).argmax()))
            low, high = inner[crossed - 1 : crossed + 1]
        found.append(float(low + high) / 2)
    return found


def _checked(game: _SmoothGame, levels: Floats, payoff_ranges: list[float]) -> SmoothDeal | None:
    """The deal at these levels, indexed [party, 1], if they are one."""
    gains = game.surface.gains(*levels)[:, 0].tolist()
    utilities = [game.utility(n, levels[n], levels[1 - n]).item() for n in (0, 1)]
    best = [
        game.utility(n, game.best_reply(n, levels[1 - n]), levels[1 - n]).item() for n in (0, 1)
    ]
    regrets = [max(best[n], utilities[n], 0.0) - utilities[n] for n in (0, 1)]
    unstable = any(regrets[n] > _REGRET * payoff_ranges[n] for n in (0, 1))
    if unstable or min(gains) < -ROUNDING or max(gains) <= ROUNDING:
        return None
    return SmoothDeal(
        levels=(levels[0].item(), levels[1].item()),
        gains=(gains[0], gains[1]),
        utilities=(utilities[0], utilities[1]),
        price_of_privacy=_price(game, levels),
        regret=max(regrets),
    )


def _price(game: _SmoothGame, levels: Floats) -> float | None:
    if any(low > 0 for low, _ in game.surface.spans):
        return None
    unprotected = float(game.benefits(*np.zeros((2, 1))).sum())
    return 1 - float(game.benefits(*levels).sum()) / unprotected if unprotected > ROUNDING else None
