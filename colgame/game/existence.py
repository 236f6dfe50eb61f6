"""The paper's condition for an equilibrium other than walking away.

Pejó, Tang and Biczók ask that the first and second derivatives of each party's error in its own
level agree. Here they are compared with the roles swapped: party 1 at level p against q, and party
2 at level p against q.
"""

import numpy as np

from colgame.common.arrays import Floats
from colgame.curves.gain import score_after
from colgame.curves.result import Curves
from colgame.game.solution import ExistenceCondition
from colgame.game.surface import Surface

TOLERANCE = 0.1
_POINTS = 21
_FLAT = 1e-9  # derivatives below this share of the error itself count as zero


def existence_condition(surface: Surface, curves: Curves) -> ExistenceCondition | None:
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
