"""Which arrangement to recommend."""

from collections.abc import Sequence

import numpy as np

from colgame.curves.guarantee import level_of
from colgame.curves.result import Curves
from colgame.planning.result import Arrangement, central

REFERENCE_EPSILON = 5


def contenders(arrangements: Sequence[Arrangement]) -> list[int]:
    """The positions of those that may be recommended."""
    return [position for position in central(arrangements) if arrangements[position].eligible]


def best_arrangement(arrangements: Sequence[Arrangement]) -> int | None:
    """The contender whose recommended outcome is the best bargain; None if all say "alone"."""
    merits = {
        position: merit
        for position in contenders(arrangements)
        if (merit := _merit(arrangements[position])) is not None
    }
    return max(merits, key=merits.__getitem__, default=None)


def gain_when_protected(curves: Curves) -> float:
    """The sum of the gains where both parties play ``REFERENCE_EPSILON``."""
    firsts, seconds = curves.levels
    levels = np.union1d(firsts, seconds)
    rows = np.array([np.interp(levels, seconds, row) for row in curves.gains.sum(axis=0)])
    even_gains = [np.interp(level, firsts, rows[:, n]) for n, level in enumerate(levels)]
    return float(np.interp(level_of(REFERENCE_EPSILON), levels, even_gains))


def _merit(arrangement: Arrangement) -> tuple[float, float, float] | None:
    """As for a contract: the product of the utilities, then their sum.

    Mechanisms tie where both parties play level 0. The one that would lose least by protecting
    wins then, since it is the one to have if either party changes its mind.
    """
    outcome = arrangement.solution.recommended
    if outcome is None:
        return None
    first, second = (utility.mean for utility in outcome.utilities)
    return first * second, first + second, gain_when_protected(arrangement.curves)
