"""The Price of Privacy over many privacy weights: as measured, and over resamples of the gains.

As measured it is a step function. Each resample jumps at other weights, so their mean is a slope
where the place of a jump is unsure.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.errors import ColgameError
from colgame.common.intervals import CONFIDENCE, Estimate
from colgame.common.options import Numbers
from colgame.curves.result import Curves
from colgame.game.deals import Deal, Part
from colgame.game.decision import Decision
from colgame.game.negotiation import Negotiation
from colgame.game.outcomes import epsilons_at
from colgame.game.payoffs import ROUNDING, benefit_of
from colgame.game.resampling import Errors, errors_of
from colgame.game.rules import NO_CELL
from colgame.game.sweep import ADVICES, Sweep, sweep, unbound
from colgame.game.terms import amounts

if TYPE_CHECKING:
    import polars as pl

_WEIGHTS = 101
_MOST_PAIRS = 100_000
_CELLS_AT_ONCE = 2**18


@dataclass(frozen=True, eq=False)
class PriceCurve:
    """For each row of ``weights``: the answers as measured, and the prices over resamples.

    Attributes:
        advised: The mean price under the decision's rule, with the middle 95% of the resamples.
        unbound: The same for the first equilibrium. Both are NaN without intervals.
    """

    weights: Floats
    answers: Sweep
    advised: list[Estimate]
    unbound: list[Estimate]

    def prices_at(self, row: int) -> dict[str, float]:
        both = {"price_of_privacy": self.unbound[row], "recommended_price": self.advised[row]}
        columns = {}
        for name, band in both.items():
            columns[name] = float(getattr(self.answers, name)[row])
            columns |= {f"{name}_{end}": getattr(band, end) for end in ("low", "high", "mean")}
        return columns


def price_curve(
    negotiation: Negotiation, measured: Sequence[Curves], weights: Floats, seed: int, game: int = 0
) -> PriceCurve:
    """``measured`` holds the curves behind each of the negotiation's games, and the equilibria
    are those of the one at position ``game``.
    """
    answers = sweep(negotiation, weights[:, 0], weights[:, 1], game)
    if not all(one.has_intervals for one in measured):
        unknown = [Estimate(math.nan)] * len(weights)
        return PriceCurve(weights, answers, unknown, unknown)
    errors = errors_of(measured, negotiation.games, seed)
    shaken = replace(negotiation, errors=errors)
    size = errors.count * max(len(negotiation.deals), *(one.playable.size for one in shaken.games))
    rows, resampled = np.arange(len(weights)), shaken.games[game].with_gains(errors.gains[game])
    advised, free = [], []
    for some in np.array_split(rows, min(len(rows), -(-len(rows) * size // _CELLS_AT_ONCE))):
        advised += _bands(_advised(shaken, errors, weights[some]), answers.recommended_price[some])
        prices = unbound(resampled, weights[some])[1]
        free += _bands(prices, answers.price_of_privacy[some])
    return PriceCurve(weights, answers, advised, free)


def weight_axis(negotiations: Sequence[Negotiation], ends: Sequence[float] = ()) -> Floats:
    """From 0 to past these ``ends``, and past the weights at which lucky resamples still deal."""
    reaches = [*ends]
    for one in negotiations:
        reaches.append(one.reach(one.games[0].terms.privacy_weight))
        reaches += [1.1 * _mean_break_even(deal) for deal in one.fresh or one.deals]
    return np.linspace(0, max(filter(math.isfinite, reaches)), _WEIGHTS)


def sweep_frame(
    negotiation: Negotiation,
    measured: Sequence[Curves],
    seed: int,
    first: Numbers | None,
    second: Numbers | None,
    game: int = 0,
) -> "pl.DataFrame":
    """What ``sweep`` of a solution or a plan returns."""
    import polars as pl

    firsts = weight_axis([negotiation]).tolist() if first is None else _weights("first", first)
    seconds = None if second is None else _weights("second", second)
    if (count := len(firsts) * len(seconds or [0])) > _MOST_PAIRS:
        raise ColgameError(f"sweep: {count:,} pairs of weights. Give {_MOST_PAIRS:,} or fewer.")
    pairs = [*product(firsts, seconds)] if seconds else [(one, one) for one in firsts]
    curve = price_curve(negotiation, measured, np.array(pairs), seed, game)
    names = [*(one.arrangement for one in measured), ""]
    rows = [
        {
            **_for_each("privacy_weight", pairs[row]),
            **_decided(decision),
            "recommendation": ADVICES[curve.answers.advice[row]],
            "arrangement": names[curve.answers.sources[row]],
            **_for_each(
                "equilibrium_epsilon", _equilibrium(measured[game], curve.answers.equilibria[row])
            ),
            **curve.prices_at(row),
        }
        for row, decision in enumerate(negotiation.decisions(pairs))
    ]
    return pl.DataFrame(rows, infer_schema_length=None).fill_nan(None)


def _weights(name: str, given: Numbers) -> list[float]:
    weights = list(amounts(f"sweep, {name}", given))
    for weight in weights:
        if not 0 <= weight < math.inf:
            raise ColgameError(f"sweep, {name}: {weight:g} is no privacy weight. Give 0 or more.")
    return weights


def _for_each(name: str, values: Sequence[float | None]) -> dict[str, float]:
    return {f"{name}_{n}": math.nan if one is None else one for n, one in enumerate(values, 1)}


def _decided(decision: Decision) -> dict[str, Any]:
    parts, paid = decision.parties, decision.payment
    return {
        "verdict": decision.verdict,
        **_for_each("epsilon", [*map(_epsilon, parts)]),
        **_for_each("level", [part.level for part in parts]),
        **_for_each("gain", [part.gain.mean if part.gain else 0.0 for part in parts]),
        "payment_1_to_2": paid.fair * (1 - 2 * paid.payer) if paid else 0.0,
    }


def _epsilon(part: Part) -> float | None:
    return part.guarantee.epsilon if part.guarantee else None


def _equilibrium(curves: Curves, cell: int) -> Sequence[float | None]:
    if cell == NO_CELL:
        return None, None
    return epsilons_at(curves, divmod(cell, len(curves.levels[1])))


def _mean_break_even(deal: Deal) -> float:
    exposure = sum(part.exposure for part in deal.parts)
    return sum(part.worth.mean for part in deal.parts) / exposure if exposure > 0 else 0.0


def _advised(shaken: Negotiation, errors: Errors, weights: Floats) -> Floats:
    """As [resample, weight]."""
    terms = shaken.games[0].terms

    def benefit(gains: Floats) -> Floats:
        return benefit_of(terms, 0, gains[..., 0]) + benefit_of(terms, 1, gains[..., 1])

    found = shaken.rulings(np.broadcast_to(weights, (errors.count, *weights.shape)))
    positions = np.where(found.are("collaborate"), found.deals, NO_CELL)
    kept, whole = np.zeros(positions.shape), benefit(errors.ceiling)
    for position in np.unique(positions[positions != NO_CELL]).tolist():
        deal = shaken.deal(position)
        gains = _means(part.gain for part in deal.parts)
        gains = gains + errors.of(deal, again=deal in shaken.fresh)
        kept = np.where(positions == position, benefit(gains), kept)
        if first := shaken.setting.ceiling:
            moved = _means(shaken.ceiling_beside(deal)) - _means(first)
            whole = np.where(positions == position, benefit(errors.ceiling + moved), whole)
    return 1 - kept / np.where(whole > ROUNDING, whole, np.nan)


def _means(gains: Iterable[Estimate | None]) -> Floats:
    return np.array([gain.mean if gain else 0.0 for gain in gains])


def _bands(resampled: Floats, measured: Floats) -> list[Estimate]:
    """A resample whose unprotected gain is near 0 has any price at all, so prices are clipped."""
    prices = np.clip(resampled, np.minimum(measured, 0), np.maximum(measured, 1))
    prices = prices[~np.isnan(resampled).all(axis=1)]  # those with no gain to lose
    if not len(prices):
        return [Estimate(math.nan)] * len(measured)
    ends = np.quantile(prices, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2], axis=0)
    return [Estimate(*three) for three in np.vstack([prices.mean(axis=0), ends]).T.tolist()]
