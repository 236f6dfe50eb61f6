"""The paper's continuous game: equilibria between the measured levels.

Gains there come from a fitted polynomial, or from the user's own error function.

An equilibrium is a level that is the best reply to the partner's best reply to it. Such levels are
bracketed on a fine grid and then refined, and each candidate's regret is checked. Best replies are
global maxima, so the ends of the range and the unconcerned partner need no case of their own.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import legendre

from colgame.common.arrays import Floats
from colgame.common.errors import ColgameError
from colgame.curves.gain import gain, score_after
from colgame.curves.guarantee import level_of
from colgame.curves.result import Curves
from colgame.game.options import ErrorFunction
from colgame.game.payoffs import ROUNDING, Game, benefit_of, loss_of, worth
from colgame.game.terms import Pair, Terms

HIGHEST_DEGREE = 4
_ALMOST_WALKING_AWAY = 1 - 1e-6
TOLERANCE = 0.1
_DERIVATIVE_POINTS = 21
_FLAT = 1e-9  # derivatives below this share of the error itself count as zero
_POINTS = 65
_ZOOM_POINTS = 17
_ZOOMS = 6  # each narrows a bracket eightfold
_SAME_LEVEL = 1e-4
_REGRET = 1e-6  # of a party's payoff range


@dataclass(frozen=True)
class Surface:
    """Both parties' gains as a function of both levels.

    Attributes:
        gains: From two arrays of levels, of one shape, to an array indexed [party, ...].
        spans: The lowest and highest level of each party at which it may be trusted.
        degrees: Of each party's polynomial, if it was fitted.
    """

    gains: Callable[[Floats, Floats], Floats]
    spans: tuple[Pair, Pair]
    degrees: tuple[int, int] | None


@dataclass(frozen=True)
class ExistenceCondition:
    """The paper's condition that each party's error responds alike to its own level.

    Attributes:
        slope_mismatch: How far the first derivatives differ, as a share of the larger one.
        curvature_mismatch: The same for the second derivatives.
        holds: Whether both are within ``tolerance``.
    """

    slope_mismatch: float
    curvature_mismatch: float
    tolerance: float
    holds: bool


def _fitted_surface(curves: Curves) -> Surface:
    """Least-squares polynomials, each of the degree that best predicts a cell left out."""
    spans = _span(curves.levels[0]), _span(curves.levels[1])

    def terms(first: Floats, second: Floats, degree: int) -> Floats:
        limits = [min(degree, len(levels) - 1) for levels in curves.levels]
        every = legendre.legvander2d(_centred(first, spans[0]), _centred(second, spans[1]), limits)
        total_degrees = np.add.outer(np.arange(limits[0] + 1), np.arange(limits[1] + 1))
        return every[..., total_degrees.ravel() <= degree]

    grid = [axis.ravel() for axis in np.meshgrid(*curves.levels, indexing="ij")]
    designs = {degree: terms(grid[0], grid[1], degree) for degree in range(1, HIGHEST_DEGREE + 1)}
    fits = [_best_fit(designs, gains.ravel()) for gains in curves.gains]

    def gains(first: Floats, second: Floats) -> Floats:
        return np.array([terms(first, second, degree) @ weights for degree, weights in fits])

    return Surface(gains, spans, (fits[0][0], fits[1][0]))


def _own_surface(curves: Curves, error: ErrorFunction) -> Surface:
    """The gains that ``error(level_1, level_2)`` implies, against the measured scores alone."""
    alone = curves.alone.mean(axis=0)

    def gains_at(first: float, second: float) -> list[float]:
        try:
            together = np.array(error(first, second), dtype=float).reshape(2)
        except (ArithmeticError, TypeError, ValueError) as failure:
            raise _unusable(first, second, str(failure)) from failure
        pair = np.where(np.isnan(alone), 0.0, gain(alone, together, curves.better)).tolist()
        if not all(map(math.isfinite, pair)):
            raise _unusable(first, second, f"it returned {together.tolist()}")
        return pair

    def gains(first: Floats, second: Floats) -> Floats:
        pairs = list(map(gains_at, first.ravel().tolist(), second.ravel().tolist()))
        return np.transpose(pairs).reshape(2, *first.shape)

    return Surface(gains, ((0.0, _ALMOST_WALKING_AWAY), (0.0, _ALMOST_WALKING_AWAY)), None)


def _fit_error(surface: Surface, curves: Curves) -> Pair:
    """Each party's root mean square distance between the surface and the measured gains."""
    misses = surface.gains(*np.meshgrid(*curves.levels, indexing="ij")) - curves.gains
    first, second = np.sqrt(np.mean(misses**2, axis=(1, 2))).tolist()
    return first, second


def _existence_condition(surface: Surface, curves: Curves) -> ExistenceCondition | None:
    """Pejó, Tang and Biczók's condition for an equilibrium other than walking away.

    The first and second derivatives of each party's error in its own level must agree. They are
    compared with the roles swapped: party 1 at level p against q, and party 2 at p against q.
    """
    low, high = max(span[0] for span in surface.spans), min(span[1] for span in surface.spans)
    alone = curves.alone.mean(axis=0)
    too_few = surface.degrees is not None and min(map(len, curves.levels)) < 3
    if too_few or high <= low or np.isnan(alone).any():
        return None
    levels = np.linspace(low, high, _DERIVATIVE_POINTS)
    gains = surface.gains(*np.meshgrid(levels, levels, indexing="ij"))
    own_first = np.array([gains[0], gains[1].T])  # [party, own, partner]
    scores = score_after(alone[:, None, None], own_first, curves.better)
    slope, curvature = (
        _mismatch(
            np.diff(scores, order, axis=1) * (_DERIVATIVE_POINTS - 1) ** order, _FLAT * alone.max()
        )
        for order in (1, 2)
    )
    return ExistenceCondition(slope, curvature, TOLERANCE, max(slope, curvature) <= TOLERANCE)


def _mismatch(derivatives: Floats, flat: float) -> float:
    first, second, gap = (
        float(np.sqrt(np.mean(values**2)))
        for values in (*derivatives, derivatives[0] - derivatives[1])
    )
    return gap / max(first, second) if max(first, second) > flat else 0.0


def _best_fit(designs: dict[int, Floats], gains: Floats) -> tuple[int, Floats]:
    errors = {degree: _left_out_error(design, gains) for degree, design in designs.items()}
    degree = next(d for d, error in errors.items() if error <= min(errors.values()) + ROUNDING)
    return degree, np.linalg.pinv(designs[degree]) @ gains


def _left_out_error(design: Floats, gains: Floats) -> float:
    """Leave-one-out error without refitting: each residual over 1 - its leverage."""
    inverse = np.linalg.pinv(design)
    freedom = 1 - np.einsum("ct,tc->c", design, inverse)
    if freedom.min() < 1e-9:  # the fit passes through some cell whatever its value
        return math.inf
    return float(np.sqrt(np.mean(((gains - design @ (inverse @ gains)) / freedom) ** 2)))


def _span(levels: Floats) -> Pair:
    return float(levels[0]), float(levels[-1])


def _centred(levels: Floats, span: Pair) -> Floats:
    return (2 * levels - sum(span)) / (span[1] - span[0] or 1.0)


def _unusable(first: float, second: float, reason: str) -> ColgameError:
    return ColgameError(
        f"error: the function failed at levels ({first:g}, {second:g}): {reason}. It must take two "
        "levels within [0, 1) and return both parties' errors together."
    )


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
    surface = _fitted_surface(curves) if error is None else _own_surface(curves, error)
    spans = tuple(_playable_span(game, n, surface.spans[n]) for n in (0, 1))
    has_levels = all(low <= high for low, high in spans)
    return Smooth(
        degrees=surface.degrees,
        fit_error=_fit_error(surface, curves),
        deals=_deals(_SmoothGame(game.terms, surface, spans)) if has_levels else (),
        condition=_existence_condition(surface, curves),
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
