"""The privacy weights at which a deal or a contract exists, exactly.

A party's utility is linear in its weight C. So "this level is at least as good as that one, or as
walking away" is a bound on C, a cell is a best reply on one interval, and a deal exists on the
union of the cells' intervals.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from colgame.common.arrays import Floats, Mask
from colgame.common.intervals import Estimate
from colgame.game.payoffs import GRID, TIE, Game
from colgame.game.resampling import stretched
from colgame.game.terms import Pair

Bounds = tuple[Floats, Floats]  # the lowest and the highest weight, for each cell
Ranges = tuple[Pair, ...]


@dataclass(frozen=True)
class BreakEven:
    """The exact privacy weights at which a deal, and a contract, exists.

    Each is a tuple of ascending, disjoint (low, high) ranges, and may be empty. A range may be
    a single point, and its high end may be infinite.

    Attributes:
        highest: The highest weight with a contract, or 0, and its 95% interval. None for curves
            without a sampling error.
    """

    deal: Ranges
    contract: Ranges
    highest: Estimate | None = None


def break_even(game: Game, party: int | None, resamples: Iterable[Game] | None = None) -> BreakEven:
    """For one party's weight, with its partner's as given; with None, for one that both have."""
    moving, deals = (0, 1) if party is None else (party,), game.worthwhile
    if party is not None:
        partner, utility = 1 - party, game.utilities[1 - party]
        deals = deals & (game.regret(partner, utility) <= game.tolerance(partner, utility))
    return BreakEven(
        deal=_union(reduce(_both, (_best_reply(game, n) for n in moving)), deals),
        contract=_union(*_contracts(game, party)),
        highest=None if resamples is None else _highest(game, party, resamples),
    )


def _contracts(game: Game, party: int | None) -> tuple[Bounds, Mask]:
    if party is None:
        someone_wins = _can_win(game, 0) | _can_win(game, 1)
        return _both(_takes_part(game, 0), _takes_part(game, 1)), game.harmless & someone_wins
    utility = game.utilities[1 - party]
    tie = game.tolerance(1 - party, utility)
    someone_wins = (utility > tie) | _can_win(game, party)
    return _takes_part(game, party), game.harmless & (utility >= -tie) & someone_wins


def _highest(game: Game, party: int | None, resamples: Iterable[Game]) -> Estimate:
    def highest(games: Game) -> Floats:
        (low, high), cells = _contracts(games, party)
        return np.asarray(high.max(GRID, where=cells & (low <= high * (1 + TIE)), initial=0))

    weight = float(highest(game))
    drawn = np.concatenate([*map(highest, resamples)])
    # The party with less to gain sets the weight, so noise pulls it down, in resamples once more.
    # So the fall among those that keep a contract counts upwards too.
    low = stretched(Estimate(weight, weight, weight), drawn[drawn > 0]).low
    return stretched(Estimate(weight, weight, weight if low == weight else 2 * weight - low), drawn)


def _can_win(game: Game, party: int) -> Mask:
    worth = game.utility(party, 0.0)
    return (worth > game.tolerance(party, worth)) | (game.losses[party] < 0)


def _takes_part(game: Game, party: int) -> Bounds:
    return _no_worse(game, party, 0.0, 0.0)


def _best_reply(game: Game, party: int) -> Bounds:
    worth, loss = game.utility(party, 0.0), game.losses[party]
    bounds = _takes_part(game, party)
    for level in np.flatnonzero(game.allowed[party]):
        other = worth.take([level], axis=party), loss.take([level], axis=party)
        bounds = _both(bounds, _no_worse(game, party, *other))
    return bounds


def _no_worse(game: Game, party: int, worth: Floats | float, loss: Floats | float) -> Bounds:
    """The weights C >= 0 at which each cell pays at least ``worth - C * loss``."""
    own = game.utility(party, 0.0)
    lead = np.where(np.abs(own - worth) <= game.tolerance(party, own), 0.0, own - worth)
    slope = game.losses[party] - loss
    crossing = lead / np.where(slope == 0, 1.0, slope)
    low = np.where((slope < 0) & (crossing > 0), crossing, 0.0)
    high = np.select([slope > 0, (slope == 0) & (lead < 0)], [crossing, -1.0], np.inf)
    return low, high


def _both(first: Bounds, second: Bounds) -> Bounds:
    return np.maximum(first[0], second[0]), np.minimum(first[1], second[1])


def _union(bounds: Bounds, cells: Mask) -> Ranges:
    low, high = bounds
    kept = cells & (low <= high * (1 + TIE))
    return _merged(zip(low[kept].tolist(), high[kept].tolist(), strict=True))


def _merged(overlapping: Iterable[tuple[float, float]]) -> Ranges:
    ranges: list[tuple[float, float]] = []
    for start, end in sorted(overlapping):
        if ranges and start <= ranges[-1][1] * (1 + TIE):
            ranges[-1] = ranges[-1][0], max(ranges[-1][1], end)
        else:
            ranges.append((start, max(start, end)))
    return tuple(ranges)
