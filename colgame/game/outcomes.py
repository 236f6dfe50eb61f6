"""One cell's gains, utilities and Price of Privacy, with their 95% intervals."""

import math

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.intervals import NORMAL_QUANTILE, Estimate, ratio_interval
from colgame.curves.result import Curves
from colgame.game.payoffs import Game, benefit_of
from colgame.game.solution import Cell, Outcome

_STEP = 1e-7  # in the gain, for the slope of the benefit


def outcome_at(curves: Curves, game: Game, regret_bounds: Floats | None, cell: Cell) -> Outcome:
    gains = curves.gain(0, *cell), curves.gain(1, *cell)
    return Outcome(
        cell=cell,
        levels=(float(game.levels[0][cell[0]]), float(game.levels[1][cell[1]])),
        gains=gains,
        utilities=(_utility(game, 0, cell, gains), _utility(game, 1, cell, gains)),
        price_of_privacy=_price(curves, game, cell),
        regret=_regret(game, cell),
        regret_bound=None if regret_bounds is None else float(regret_bounds[cell]),
        at_highest_level=any(0 < cell[n] == len(game.levels[n]) - 1 for n in (0, 1)),
    )


def verified(game: Game, deal: Outcome) -> Outcome:
    """Never let a fault in the search pass off a cell as an equilibrium."""
    if deal.regret > max(game.tolerance(n, game.utilities[n]).item() for n in (0, 1)):
        raise AssertionError(f"the deal at levels {deal.levels} has regret {deal.regret:g}")
    return deal


def _regret(game: Game, cell: Cell) -> float:
    """Try every deviation, one by one. This shares no code with the search that it checks."""
    row, column = cell
    first, second = game.utilities
    options = (
        [first[other, column] for other in np.flatnonzero(game.allowed[0])],
        [second[row, other] for other in np.flatnonzero(game.allowed[1])],
    )
    return float(max(max(0.0, *options[n]) - game.utilities[n][cell] for n in (0, 1)))


def _utility(game: Game, party: int, cell: Cell, gains: tuple[Estimate, Estimate]) -> Estimate:
    """The utility's range as the gains move over their intervals."""
    terms, mean = game.terms, float(game.utilities[party][cell])
    if math.isnan(gains[party].low):
        return Estimate(mean)
    low = high = mean
    for n, weight in ((party, terms.accuracy_weight[party]), (1 - party, -terms.rivalry[party])):
        benefits = benefit_of(terms, n, np.array([gains[n].mean, gains[n].low, gains[n].high]))
        changes = weight * (benefits - benefits[0])
        low, high = low + float(changes.min()), high + float(changes.max())
    return Estimate(mean, low, high)


def _price(curves: Curves, game: Game, cell: Cell) -> Estimate | None:
    """Fieller's interval for the ratio of total benefits, widened by the estimator's error."""
    price = float(game.prices[cell])
    if math.isnan(price):
        return None
    if not curves.has_intervals:
        return Estimate(price)
    if cell == (0, 0):
        return Estimate(0.0, 0.0, 0.0)
    kept, kept_bias = _total_benefit(curves, game, cell)
    whole, whole_bias = _total_benefit(curves, game, (0, 0))
    ratio = ratio_interval(kept, whole)
    if whole.mean() <= whole_bias:
        return Estimate(price, -math.inf, math.inf)
    biased = [(kept.mean() + s * kept_bias) / (whole.mean() + s * whole_bias) for s in (-1, 0, 1)]
    down = math.hypot(ratio.high - ratio.mean, max(biased) - ratio.mean)
    up = math.hypot(ratio.mean - ratio.low, ratio.mean - min(biased))
    return Estimate(price, price - down, price + up)


def _total_benefit(curves: Curves, game: Game, cell: Cell) -> tuple[Floats, float]:
    """Each replicate's total benefit, and how far the estimator's own error may move their mean.

    The benefit is a function of the mean gain, so replicates enter through its tangent.
    """
    means, benefits = game.gains[:, *cell], game.benefits[:, *cell]
    raised = np.array([benefit_of(game.terms, n, means[n] + _STEP) for n in (0, 1)])
    slopes = (raised - benefits) / _STEP
    totals = benefits.sum() + (curves.gain_replicates[:, :, *cell] - means) @ slopes
    if curves.estimator_error is None:
        return totals, 0.0
    return totals, NORMAL_QUANTILE * math.hypot(*(slopes * curves.estimator_error[:, *cell]))
