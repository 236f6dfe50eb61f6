"""How sure the answer is: resample whole repeats, and solve again.

This is the bootstrap for empirical games of Wiedenbeck, Cassell and Wellman (AAMAS 2014). All
cells of a repeat stay together, since they share their split and their noise.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.intervals import CONFIDENCE, Estimate, t_quantile
from colgame.common.streams import stream
from colgame.curves.result import Curves
from colgame.game.outcomes import NORMAL_QUANTILE
from colgame.game.payoffs import ROUNDING, Game
from colgame.game.rules import ALONE, NO_CELL, RECOMMENDATIONS, Decision, decide, price_at, value_at
from colgame.game.solution import Stability

RESAMPLES = 1000
_MORE_REPEATS = (2, 4, 8, 16)  # multiples of the present number that may be suggested


@dataclass(frozen=True, eq=False)
class Resampled:
    """What the resamples say.

    Attributes:
        regret_bounds: For each cell, a 95% upper bound on its regret.
        prices: The Price of Privacy of each one in which it is defined.
    """

    stability: Stability
    regret_bounds: Floats
    prices: Floats


def resample(curves: Curves, game: Game, decision: Decision, seed: int) -> Resampled:
    noise, bias = _errors(curves, seed)

    def games_with(scale: float) -> Game:
        return game.with_gains(game.gains[:, None] + scale * noise + bias)

    # The spread is itself estimated from few repeats, so bounds take Student's wider reach.
    games = games_with(t_quantile(curves.repeats) / NORMAL_QUANTILE)
    regrets = np.maximum(*(games.regret(n, games.utilities[n]) for n in (0, 1)))
    prices = price_at(games, decide(games).deal)
    return Resampled(
        stability=_stability(curves, game, decision, games_with),
        regret_bounds=np.quantile(regrets, CONFIDENCE, axis=0),
        prices=prices[~np.isnan(prices)],
    )


def widened_price(price: Estimate, resampled: Resampled) -> Estimate:
    """The interval of one deal's price, stretched over the deals that resamples arrive at."""
    tail = (1 - CONFIDENCE) / 2
    prices = np.append(resampled.prices, price.mean)
    low, high = np.quantile(prices, [tail, 1 - tail], method="nearest").tolist()
    return Estimate(price.mean, min(price.low, low), max(price.high, high))


def _stability(
    curves: Curves, game: Game, decision: Decision, games_with: Callable[[float], Game]
) -> Stability:
    @cache
    def solved_with(repeats: int) -> Decision:
        return decide(games_with(math.sqrt(curves.repeats / repeats)))

    def is_settled(repeats: int) -> bool:
        if not _intervals_agree(game, decision, _margins(curves, repeats)):
            return False
        stands = solved_with(repeats).recommendation == decision.recommendation
        return bool(stands.mean() >= CONFIDENCE)

    again, within_noise = solved_with(curves.repeats), not is_settled(curves.repeats)
    larger = [curves.repeats * multiple for multiple in _MORE_REPEATS if within_noise]
    enough = next(filter(is_settled, larger), None)
    together = np.mean(again.recommendation != ALONE)
    same = again.recommendation == decision.recommendation
    return Stability(
        resamples=RESAMPLES,
        shares={
            name: float(np.mean(again.recommendation == code))
            for code, name in enumerate(RECOMMENDATIONS)
        },
        levels_confidence=float(np.mean(same & (again.recommended == decision.recommended))),
        within_noise=within_noise,
        together_is_sure=bool(decision.recommendation != ALONE and together >= CONFIDENCE)
        and _intervals_agree(game, decision, curves.gain_margins),
        suggested_repeats=enough or max(larger, default=None),
        settles=not within_noise or enough is not None,
    )


def _errors(curves: Curves, seed: int) -> tuple[Floats, Floats | float]:
    """Draws of the error in the mean gains, [party, resample, ...]: from noise, and from bias."""
    random, repeats = stream(seed, "resample"), curves.repeats
    counts = random.multinomial(repeats, np.full(repeats, 1 / repeats), size=RESAMPLES)
    # Resampled means vary less than real ones do, by a factor that this stretch undoes.
    deviations = (curves.repeat_gains - curves.gains) * math.sqrt(repeats / (repeats - 1))
    noise = np.einsum("sr,rpij->psij", counts / repeats, deviations)
    if curves.estimator_error is None:
        return noise, 0.0
    # An estimator errs in one direction over the whole grid, so a party's cells share one draw.
    return noise, random.standard_normal((2, RESAMPLES, 1, 1)) * curves.estimator_error[:, None]


def _margins(curves: Curves, repeats: int) -> Floats:
    """The half-widths that the gains' intervals would have with this many repeats."""
    margins = t_quantile(repeats) * curves.repeat_gains.std(axis=0, ddof=1) / math.sqrt(repeats)
    if curves.estimator_error is None:
        return margins
    return np.hypot(margins, NORMAL_QUANTILE * curves.estimator_error)


def _intervals_agree(game: Game, decision: Decision, margins: Floats) -> bool:
    """Whether the answer survives at the unfavourable ends of the gains' intervals.

    A handful of repeats can agree by luck; Student's interval allows for that, resamples do not.
    """
    if decision.recommendation == ALONE:
        return bool(decide(game.with_gains(game.gains + margins)).contract == NO_CELL)
    worst, cell = game.with_gains(game.gains - margins), decision.recommended
    return all(
        value_at(worst.gains[n], cell) >= -ROUNDING
        and value_at(worst.utilities[n], cell) >= -game.tolerance(n, game.utilities[n]).item()
        for n in (0, 1)
    )
