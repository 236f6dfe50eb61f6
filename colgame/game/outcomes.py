"""One cell's gains, utilities and Price of Privacy, with their 95% intervals."""

import math
from dataclasses import dataclass, is_dataclass, replace
from typing import Any

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.intervals import NORMAL_QUANTILE, Estimate, ratio_interval
from colgame.common.stored import plain
from colgame.curves.result import Curves
from colgame.game.deals import NO_GAIN, Deal
from colgame.game.payoffs import Cell, Game, benefit_of
from colgame.game.terms import Pair

_STEP = 1e-7  # in the gain, for the slope of the benefit
_BOTH = (True, True)
_INTERVAL_KEYS = {
    "gains": "gain_intervals",
    "utilities": "utility_intervals",
    "value": "value_interval",
    "values": "value_intervals",
    "payments": "payment_intervals",
    "break_even": "break_even_intervals",
    "help": "help_intervals",
    "price_of_privacy": "price_interval",
}


@dataclass(frozen=True)
class Outcome:
    """Both parties take part, at one measured pair of levels.

    Attributes:
        cell: The positions of the two levels in ``curves.levels``.
        epsilons: What those levels guarantee. Infinite where nothing is; None for a party that
            sends nothing, and in a bare table.
        price_of_privacy: None where cell (0, 0) is absent or has no benefit.
        regret: The most that a party would win by changing its level or walking away.
        regret_bound: A 95% upper bound on the true regret; None without repeats.
        at_highest_level: Whether a level is the highest of several that its party measured, so
            that a longer grid might move it.
    """

    cell: Cell
    levels: Pair
    epsilons: tuple[float | None, float | None]
    gains: tuple[Estimate, Estimate]
    utilities: tuple[Estimate, Estimate]
    price_of_privacy: Estimate | None
    regret: float
    regret_bound: float | None
    at_highest_level: bool


def outcome_at(curves: Curves, game: Game, regret_bounds: Floats | None, cell: Cell) -> Outcome:
    gains = curves.gain(0, *cell), curves.gain(1, *cell)
    return Outcome(
        cell=cell,
        levels=(float(game.levels[0][cell[0]]), float(game.levels[1][cell[1]])),
        epsilons=epsilons_at(curves, cell),
        gains=gains,
        utilities=(_utility(game, 0, cell, gains), _utility(game, 1, cell, gains)),
        price_of_privacy=_price(curves, game, cell),
        regret=_regret(game, cell),
        regret_bound=None if regret_bounds is None else float(regret_bounds[cell]),
        at_highest_level=any(0 < cell[n] == len(game.levels[n]) - 1 for n in (0, 1)),
    )


def outcome_of(curves: Curves, game: Game, deal: Deal) -> Outcome:
    """The deal's own gains. A party that sends nothing has level 1, and there is no regret."""
    first, second = deal.parts
    costs = [game.terms.privacy_weight[n] * deal.parts[n].exposure for n in (0, 1)]
    found = outcome_at(curves, game, None, deal.cell)
    gains = first.gain or NO_GAIN, second.gain or NO_GAIN
    if price := _price(curves, game, deal.cell, receiving=(second.sends, first.sends)):
        kept = sum(benefit_of(game.terms, n, np.array(gains[n].mean)) for n in (0, 1))
        # Gains that were measured again move the price, which keeps the width of its interval.
        price = _less(price, price.mean - 1 + float(kept / game.benefits[:, 0, 0].sum()))
    return replace(
        found,
        levels=(first.level, second.level),
        epsilons=epsilons_at(curves, deal.cell, (first.sends, second.sends)),
        gains=gains,
        utilities=(_less(first.worth, costs[0]), _less(second.worth, costs[1])),
        price_of_privacy=price,
        regret=math.nan if deal.is_one_way else found.regret,
    )


def epsilons_at(
    curves: Curves, cell: Cell, sending: tuple[bool, bool] = _BOTH
) -> tuple[float | None, float | None]:
    first, second = (
        curves.guarantees[n][cell[n]].epsilon if curves.guarantees and sending[n] else None
        for n in (0, 1)
    )
    return first, second


def with_interval_keys(value: Any) -> Any:
    """As the games' JSON has it: an estimate is a number, with its interval under another key."""
    if isinstance(value, Estimate):
        return plain(value.mean)
    if isinstance(value, tuple):
        return [with_interval_keys(item) for item in value]
    if not is_dataclass(value):
        return plain(value)
    parts = {name: part for name, part in vars(value).items() if not name.startswith("_")}
    ends = {
        _INTERVAL_KEYS[name]: interval_ends(part)
        for name, part in parts.items()
        if name in _INTERVAL_KEYS and not (isinstance(part, tuple) and isinstance(part[0], float))
    }
    return {name: with_interval_keys(part) for name, part in parts.items()} | ends


def interval_ends(value: Any) -> Any:
    if isinstance(value, tuple):
        return [interval_ends(item) for item in value]
    return plain([value.low, value.high]) if isinstance(value, Estimate) else None


def _less(worth: Estimate, cost: float) -> Estimate:
    return Estimate(worth.mean - cost, worth.low - cost, worth.high - cost)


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
    return float(max(max([0.0, *options[n]]) - game.utilities[n][cell] for n in (0, 1)))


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


def _price(
    curves: Curves, game: Game, cell: Cell, receiving: tuple[bool, bool] = _BOTH
) -> Estimate | None:
    """Fieller's interval for the ratio of total benefits, widened by the estimator's error."""
    if math.isnan(game.prices[cell]):
        return None
    price = float(1 - game.benefits[:, *cell] @ receiving / game.benefits[:, 0, 0].sum())
    if not curves.has_intervals:
        return Estimate(price)
    if cell == (0, 0) and all(receiving):
        return Estimate(0.0, 0.0, 0.0)
    kept, kept_bias = _total_benefit(curves, game, cell, receiving)
    whole, whole_bias = _total_benefit(curves, game, (0, 0), _BOTH)
    ratio = ratio_interval(kept, whole)
    if whole.mean() <= whole_bias:
        return Estimate(price, -math.inf, math.inf)
    biased = [(kept.mean() + s * kept_bias) / (whole.mean() + s * whole_bias) for s in (-1, 0, 1)]
    down = math.hypot(ratio.high - ratio.mean, max(biased) - ratio.mean)
    up = math.hypot(ratio.mean - ratio.low, ratio.mean - min(biased))
    return Estimate(price, price - down, price + up)


def _total_benefit(
    curves: Curves, game: Game, cell: Cell, receiving: tuple[bool, bool]
) -> tuple[Floats, float]:
    """Each replicate's total benefit, and how far the estimator's own error may move their mean.

    The benefit is a function of the mean gain, so replicates enter through its tangent.
    """
    means, benefits = game.gains[:, *cell], game.benefits[:, *cell]
    raised = np.array([benefit_of(game.terms, n, means[n] + _STEP) for n in (0, 1)])
    slopes = (raised - benefits) / _STEP * receiving
    totals = benefits @ receiving + (curves.gain_replicates[:, :, *cell] - means) @ slopes
    if curves.estimator_error is None:
        return totals, 0.0
    return totals, NORMAL_QUANTILE * math.hypot(*(slopes * curves.estimator_error[:, *cell]))
