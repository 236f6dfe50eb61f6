"""Every kind of plot. A new one is two functions and an entry here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from matplotlib.figure import Figure

from colgame.planning.result import Arrangement, Plan
from colgame.report.plots import (
    accuracy,
    frontier,
    grids,
    kept,
    maps,
    price_by_epsilon,
    sizes,
    weights,
)
from colgame.report.plots.subjects import Row, Solved, subjects_of
from colgame.report.words.arrangements import partners, rivals


@dataclass(frozen=True)
class Kind:
    """A kind of plot.

    Attributes:
        caption: How to read it, for someone who has not seen the manual.
        pick: Which of a plan's arrangements it shows.
    """

    title: str
    caption: str
    draw: Callable[[Sequence[Solved]], Figure]
    rows: Callable[[Sequence[Solved]], list[Row]]
    pick: Callable[[Plan], list[Arrangement]]

    def of_plan(self, plan: Plan) -> Figure:
        picked = self.pick(plan)
        return self.draw(subjects_of(picked, [plan] * len(picked)))


def _featured(plan: Plan) -> list[Arrangement]:
    return [plan.featured]


def _featured_then_other_partners(plan: Plan) -> list[Arrangement]:
    return [plan.featured, *(one for one in partners(plan) if one is not plan.featured)]


KINDS = {
    "alone-together": Kind(
        "Alone against together",
        "Each party's score when both protect alike, against the flat line of training alone. "
        "Bands are 95% intervals of the difference from alone; large losses leave the picture.",
        accuracy.draw_scores,
        accuracy.score_rows,
        rivals,
    ),
    "epsilon": Kind(
        "What protection costs",
        "The two parties' mean gain when both protect alike, with 95% intervals. The higher a "
        "line stays towards the right, the less a guarantee costs; large losses leave the picture.",
        accuracy.draw_epsilon,
        accuracy.epsilon_rows,
        rivals,
    ),
    "gain-kept": Kind(
        "The gain that protection leaves",
        "The share of the unprotected gain that is kept when both protect alike; a loss counts as "
        "0. Up and to the right is better. A panel shows only what its attack applies to, and a "
        "better attack might be right more often. Bands are 95% intervals.",
        kept.draw_kept,
        kept.kept_rows,
        rivals,
    ),
    "gains": Kind(
        "Each party's gain",
        "The percent by which a party's score improves at each pair of levels, with the reach "
        "of its 95% interval. Blue is a gain and red a loss.",
        grids.draw_gains,
        grids.gain_rows,
        _featured,
    ),
    "utilities": Kind(
        "Each party's utility",
        "What the gain is worth to a party, less what sharing costs it; training alone is worth "
        "0. ± is the longer side of the 95% interval. Levels above the limit on epsilon are blank.",
        grids.draw_utilities,
        grids.utility_rows,
        _featured,
    ),
    "frontier": Kind(
        "What could be agreed",
        "On the frontier, neither party can get more without the other getting less. Bars are "
        "95% intervals.",
        frontier.draw_frontier,
        frontier.frontier_rows,
        _featured,
    ),
    "price-of-privacy": Kind(
        "The Price of Privacy",
        "The share of the unprotected gain that is lost as both parties care more about privacy; "
        "at 1 there is no deal. The thin steps are as measured, and the strip names their levels. "
        "Other users would move the steps: the bold line is the mean over resamples, and the band "
        "holds 95% of them.",
        weights.draw_prices,
        weights.price_rows,
        rivals,
    ),
    "price-by-epsilon": Kind(
        "The Price of Privacy at each epsilon",
        "The share of the unprotected gain that is lost when both protect alike, whatever their "
        "weights. Bands are 95% intervals.",
        price_by_epsilon.draw_prices,
        price_by_epsilon.price_rows,
        rivals,
    ),
    "price-map": Kind(
        "The Price of Privacy over both parties' weights",
        "The share of the unprotected gain that is lost at every pair of privacy weights, as "
        "measured. Regions that have room are named by their levels.",
        maps.draw_price_maps,
        partial(maps.map_rows, one_game=True),
        _featured,
    ),
    "map": Kind(
        "The map of outcomes",
        "The recommendation at every pair of privacy weights, as the decision's rule has it. In a "
        "plan, the best arrangement is taken at each.",
        maps.draw_maps,
        maps.map_rows,
        _featured,
    ),
    "partner-size": Kind(
        "Gain and the partner's size",
        "The estimated gain at fixed levels, as first measured. The 95% intervals include the "
        "estimate's own error.",
        sizes.draw_sizes,
        sizes.size_rows,
        _featured_then_other_partners,
    ),
}
