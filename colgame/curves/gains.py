"""Each party's gain and its interval at every pair of levels: what a decision is made from."""

from dataclasses import dataclass

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.findings import Finding
from colgame.common.intervals import Estimate
from colgame.curves.baselines import ListScores, is_undated, list_scores
from colgame.curves.gain import Better, capped_gain
from colgame.curves.guarantee import Guarantee
from colgame.curves.result import Curves
from colgame.curves.risk import Risk


@dataclass(frozen=True, eq=False)
class Gains:
    """What a simulation's curves say, as the game reads it.

    Attributes:
        levels: One ascending array a party, within [0, 1).
        guarantees: Indexed [party][level]. None for a bare table, which names none.
        means: Indexed [party, level of party 1, level of party 2].
        lows: With ``highs``, the ends of the 95% intervals; NaN where they are not known.
        one_way: Whether a party can receive without sending, as under ``exchange``. Its gain is
            then the one at its own first level.
        has_task: False for a party that only supplies data, and so has no gain.
        is_estimate: Whether they were projected, and not measured on what will be sent.
        is_undated: Whether a log was tested otherwise than forward in time.
        scores: On events, what the lists score without the partner.
    """

    parties: tuple[str, str]
    levels: tuple[Floats, Floats]
    guarantees: tuple[tuple[Guarantee, ...], ...] | None
    means: Floats
    lows: Floats
    highs: Floats
    metric: str
    one_way: bool
    feedback: str = "ratings"
    better: Better = "lower"
    has_task: tuple[bool, bool] = (True, True)
    mechanisms: tuple[str, str] = ("unknown", "unknown")
    risk: Risk | None = None
    findings: tuple[Finding, ...] = ()
    is_estimate: bool = False
    is_undated: bool = False
    scores: ListScores | None = None

    def at(self, party: int, cell: tuple[int, int]) -> Estimate:
        ends = (float(one[party, *cell]) for one in (self.means, self.lows, self.highs))
        return capped_gain(Estimate(*ends), self.better)


def gains_of(curves: Curves, repeats: int | None = None) -> Gains:
    """With ``repeats``, the intervals are those that so many repeats are expected to give."""
    means, margins = curves.gains, curves.margins_with(repeats or curves.repeats)
    first, second = (not np.isnan(scores).all() for scores in curves.alone.T)
    return Gains(
        parties=curves.parties,
        levels=curves.levels,
        guarantees=curves.guarantees,
        means=means,
        lows=means - margins,
        highs=means + margins,
        metric=curves.metric,
        one_way=curves.protocol == "exchange",
        feedback=curves.feedback,
        better=curves.better,
        has_task=(first, second),
        mechanisms=curves.mechanisms,
        risk=curves.risk,
        findings=curves.findings,
        is_estimate=curves.estimator_error is not None,
        is_undated=is_undated(curves.provenance),
        scores=list_scores(curves.provenance, curves.alone),
    )
