"""A plan's arrangements side by side, and its range over partner sizes."""

import math

import numpy as np

from colgame.common.intervals import NORMAL_QUANTILE, Estimate, mean_interval
from colgame.curves.guarantee import level_of
from colgame.curves.result import Curves
from colgame.game.deals import NO_GAIN
from colgame.game.payoffs import Cell
from colgame.planning.result import Arrangement, Plan
from colgame.report.blocks import Block, Grid
from colgame.report.numbers import amount, percent_margin
from colgame.report.words.names import (
    deal_name,
    epsilon_at,
    parties_with_tasks,
    party_names,
)

_REFERENCE_EPSILON = 5  # the one that all default grids hold


def rivals(plan: Plan) -> list[Arrangement]:
    """In the order in which they are shown: the featured one first, the ineligible last."""
    return sorted(plan.rivals, key=lambda one: (one is not plan.featured, not one.eligible))


def partners(plan: Plan) -> list[Arrangement]:
    """The featured mechanism and protocol with each unseen partner, in order of size."""
    name = plan.featured.curves.arrangement
    unseen = [one for one in plan.arrangements if one.partner_size is not None]
    found = [one for one in unseen if one.curves.arrangement == name]
    return sorted(found, key=lambda one: (one.partner_size, one.pessimistic))


def mean_gain(curves: Curves, cell: Cell) -> Estimate:
    """The mean over the parties that have a task."""
    parties = parties_with_tasks(curves)
    gain = mean_interval(curves.gain_replicates[:, parties, *cell].mean(axis=1))
    if curves.estimator_error is None:
        return gain
    bias = NORMAL_QUANTILE * float(curves.estimator_error[parties, *cell].mean())
    margin = math.hypot(gain.high - gain.mean, bias)
    return Estimate(gain.mean, gain.mean - margin, gain.mean + margin)


def arrangement_grid(plan: Plan) -> list[Block]:
    """Each one's verdict on its own, and its gain at one epsilon, where they can be compared."""
    shown, epsilon = rivals(plan), plan.max_epsilon or _REFERENCE_EPSILON
    is_log = plan.featured.curves.feedback == "events"  # whose ceiling shows the unranked ones
    if len([one for one in shown if one.eligible or not is_log]) <= 1:
        return []

    def row(one: Arrangement) -> list[str]:
        return [one.curves.arrangement, *_verdict(one), _gain_near(one.curves, epsilon)]

    rows = [row(one) for one in shown if one.eligible]
    if others := [row(one) for one in shown if not one.eligible]:
        rows += [["Unranked, protect too little:"], *others]
    header = ["Arrangement", "On its own", "Best deal", f"Gain % at\neps. {amount(epsilon)}"]
    return [Grid(header, rows, text_columns=3)]


def partner_grid(plan: Plan) -> list[Block]:
    """Each size's verdict and best deal, with that deal's gains."""

    def row(one: Arrangement) -> list[str]:
        size = f"{one.partner_size:g} x yours{', pessimistic' if one.pessimistic else ''}"
        best = one.solution.decision.best
        gains = [percent_margin(part.gain or NO_GAIN) for part in best.parts] if best else ["", ""]
        return [size, *_verdict(one), *gains]

    rows = [row(one) for one in partners(plan)]
    header = ["Partner's size", "Verdict", "Best deal", *party_names(plan.featured.curves)]
    return [Grid(header, rows, text_columns=3)] if len(rows) > 1 else []


def pessimism(plan: Plan) -> str:
    """A sentence, where the pessimistic case of an unseen partner undoes the advice."""
    undone = any(one.pessimistic and not one.solution.decision.deal for one in partners(plan))
    return "In the pessimistic case, no deal is advised." if undone and plan.decision.deal else ""


def _verdict(arrangement: Arrangement) -> list[str]:
    decision = arrangement.solution.decision
    return [decision.verdict, deal_name(arrangement.curves, decision.best) if decision.best else ""]


def _gain_near(curves: Curves, epsilon: float) -> str:
    """At the measured level that is nearest, which is named if it is another."""
    first, second = (
        int(np.where(levels > 0, abs(levels - level_of(epsilon)), np.inf).argmin())
        for levels in curves.levels
    )
    found = max(epsilon_at(curves, 0, first), epsilon_at(curves, 1, second))
    if math.isinf(found):
        return ""
    elsewhere = "" if math.isclose(found, epsilon) else f" (at {amount(found)})"
    return _points(mean_gain(curves, (first, second))) + elsewhere


def _points(gain: Estimate) -> str:
    return percent_margin(gain).replace("%", "")
