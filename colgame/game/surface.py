"""Gains between the measured levels: a fitted polynomial, or the user's own error function."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import legendre

from colgame.common.arrays import Floats
from colgame.common.errors import ColgameError
from colgame.curves.gain import gain, score_after
from colgame.curves.result import Curves
from colgame.game.options import ErrorFunction
from colgame.game.payoffs import ROUNDING
from colgame.game.terms import Pair

HIGHEST_DEGREE = 4
_ALMOST_WALKING_AWAY = 1 - 1e-6
TOLERANCE = 0.1
_POINTS = 21
_FLAT = 1e-9  # derivatives below this share of the error itself count as zero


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


def fitted_surface(curves: Curves) -> Surface:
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


def own_surface(curves: Curves, error: ErrorFunction) -> Surface:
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


def fit_error(surface: Surface, curves: Curves) -> Pair:
    """Each party's root mean square distance between the surface and the measured gains."""
    misses = surface.gains(*np.meshgrid(*curves.levels, indexing="ij")) - curves.gains
    first, second = np.sqrt(np.mean(misses**2, axis=(1, 2))).tolist()
    return first, second


def existence_condition(surface: Surface, curves: Curves) -> ExistenceCondition | None:
    """Pejó, Tang and Biczók's condition for an equilibrium other than walking away.

    The first and second derivatives of each party's error in its own level must agree. They are
    compared with the roles swapped: party 1 at level p against q, and party 2 at p against q.
    """
    low, high = max(span[0] for span in surface.spans), min(span[1] for span in surface.spans)
    alone = curves.alone.mean(axis=0)
    too_few = surface.degrees is not None and min(map(len, curves.levels)) < 3
    if too_few or high <= low or np.isnan(alone).any():
        return None
    levels = np.linspace(low, high, _POINTS)
    gains = surface.gains(*np.meshgrid(levels, levels, indexing="ij"))
    own_first = np.array([gains[0], gains[1].T])  # [party, own, partner]
    scores = score_after(alone[:, None, None], own_first, curves.better)
    slope, curvature = (
        _mismatch(np.diff(scores, order, axis=1) * (_POINTS - 1) ** order, _FLAT * alone.max())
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
