"""A plan's arrangements side by side, and its range over partner sizes."""

import math
from collections.abc import Iterable

import numpy as np

from colgame.common.intervals import NORMAL_QUANTILE, Estimate, mean_interval
from colgame.curves.guarantee import level_of
from colgame.curves.result import Curves
from colgame.game.solution import Cell, Solution
from colgame.planning.ranking import REFERENCE_EPSILON, contenders
from colgame.planning.result import Arrangement, Plan
from colgame.report.blocks import Block, Grid, Paragraph
from colgame.report.numbers import amount, percent_margin
from colgame.report.words.names import (
    arrangement_name,
    epsilon_at,
    parties_with_tasks,
    party_names,
    short_levels,
)

PROTECTED = {"value": "a rating's value", "rating": "a whole rating", "user": "a whole user"}
_ADVICE = {"alone": "alone", "collaborate": "agree", "contract": "enforce"}


def rivals(plan: Plan) -> list[Arrangement]:
    """The arrangements with the same partner as the featured one, which comes first."""
    featured = plan.featured
    partner = featured.partner_size, featured.pessimistic
    found = [one for one in plan.arrangements if (one.partner_size, one.pessimistic) == partner]
    return sorted(found, key=lambda one: (one is not featured, not one.eligible))


def contending(plan: Plan) -> list[Solution]:
    """The solutions that the advice is chosen from, which every break-even and map covers."""
    return [plan.arrangements[position].solution for position in contenders(plan.arrangements)]


def partners(plan: Plan) -> list[Arrangement]:
    """The featured mechanism and protocol with each unseen partner, in order of size."""
    name = arrangement_name(plan.featured.curves)
    unseen = [one for one in plan.arrangements if one.partner_size is not None]
    found = [one for one in unseen if arrangement_name(one.curves) == name]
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
    """Each one's advice and gain, and its gain at one epsilon, where they can be compared."""
    shown, epsilon = rivals(plan), plan.max_epsilon or REFERENCE_EPSILON
    is_log = plan.featured.curves.feedback == "events"  # whose ceiling shows the unranked ones
    if len([one for one in shown if one.eligible or not is_log]) <= 1:
        return []

    def row(one: Arrangement) -> list[str]:
        outcome = one.solution.advised
        gain = _points(mean_gain(one.curves, outcome.cell)) if outcome else ""
        return [arrangement_name(one.curves), *_advice(one), gain, _gain_near(one.curves, epsilon)]

    rows = [row(one) for one in shown if one.eligible]
    if others := [row(one) for one in shown if not one.eligible]:
        rows += [["Unranked, protect too little:"], *others]
    header = ["Arrangement", "Advice", "Levels", "Mean gain %", f"At eps. {amount(epsilon)}"]
    return [Grid(header, rows, text_columns=3)]


def partner_grid(plan: Plan) -> list[Block]:
    """Where the advice is to train alone, the gains are those at the plan's own levels."""
    planned = plan.featured.solution.advised

    def row(one: Arrangement) -> list[str]:
        outcome = one.solution.advised or planned
        cell = outcome.cell if outcome else (0, 0)
        advice, levels = _advice(one)
        size = f"{one.partner_size:g} x yours{', pessimistic' if one.pessimistic else ''}"
        gains = (percent_margin(one.curves.gain(party, *cell)) for party in (0, 1))
        return [size, advice, levels or f"({short_levels(one.curves, cell)})", *gains]

    rows = [row(one) for one in partners(plan)]
    header = ["Partner's size", "Advice", "Levels", *party_names(plan.featured.curves)]
    return [Grid(header, rows, text_columns=3)] if len(rows) > 1 else []


def doubt_key(shown: Iterable[Arrangement]) -> list[Block]:
    """What the question mark in a table means, if a table has one."""
    listed = {one.curves_file: _is_in_doubt(one.solution) for one in shown}
    marked = len(listed) > 1 and any(listed.values())
    return [Paragraph("A question mark follows advice that is within noise.")] if marked else []


def pessimism(plan: Plan) -> str:
    """A sentence, where the pessimistic case of an unseen partner undoes the advice."""
    undone = any(one.pessimistic and not one.solution.advised for one in partners(plan))
    differs = undone and plan.advised is not None
    return "In the pessimistic case, training alone is better." if differs else ""


def _advice(arrangement: Arrangement) -> list[str]:
    solution, outcome = arrangement.solution, arrangement.solution.advised
    advice = _ADVICE[solution.recommendation] + ("?" if _is_in_doubt(solution) else "")
    if solution.payment_advised:
        advice = "payment"
    if solution.doubtful_payment:
        advice, outcome = "payment?", solution.doubtful_payment.outcome
    return [advice, short_levels(solution.curves, outcome.cell) if outcome else ""]


def _is_in_doubt(solution: Solution) -> bool:
    return bool(solution.doubtful_payment) or (
        solution.within_noise and not solution.payment_advised
    )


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
