"""Which arrangement to recommend."""

import statistics
from collections.abc import Iterable, Sequence

import numpy as np

from colgame.curves.guarantee import level_of
from colgame.planning.result import Arrangement

_TIE_BREAK_EPSILON = 5


def middle_size(sizes: Iterable[float | None]) -> float | None:
    """The partner size that a plan recommends for. The user cannot choose the best one."""
    known = {size for size in sizes if size is not None}
    return statistics.median_low(known) if known else None


def best_arrangement(arrangements: Sequence[Arrangement]) -> int | None:
    """The eligible one whose recommended outcome is the best bargain; None if all say "alone"."""
    size = middle_size(one.partner_size for one in arrangements)
    merits = {
        position: merit
        for position, one in enumerate(arrangements)
        if one.eligible and not one.pessimistic and one.partner_size == size
        if (merit := _merit(one)) is not None
    }
    return max(merits, key=merits.__getitem__, default=None)


def _merit(arrangement: Arrangement) -> tuple[float, float, float] | None:
    """As for a contract: the product of the utilities, then their sum.

    Mechanisms tie where both parties play level 0. The one that would lose least by protecting
    wins then, since it is the one to have if either party changes its mind.
    """
    outcome, curves = arrangement.solution.recommended, arrangement.curves
    if outcome is None:
        return None
    first, second = (utility.mean for utility in outcome.utilities)
    even_gains = np.diagonal(curves.gains.sum(axis=0))
    protected = np.interp(level_of(_TIE_BREAK_EPSILON), curves.levels[0], even_gains)
    return first * second, first + second, float(protected)
