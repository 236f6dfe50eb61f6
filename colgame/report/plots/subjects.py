"""What a plot is of."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from colgame.common.intervals import Estimate
from colgame.curves.result import Curves
from colgame.game.payoffs import Cell
from colgame.game.solution import Solution
from colgame.game.sweep import Sweep
from colgame.planning.result import Arrangement, Plan
from colgame.report.words.names import deal_name, short_levels

Row = dict[str, Any]
NO_DEAL = "no deal"


@dataclass(frozen=True)
class Measured:
    label: str
    curves: Curves


@dataclass(frozen=True)
class Solved(Measured):
    """Curves and their game, with the ``plan`` that they are part of, if any."""

    solution: Solution
    partner_size: float | None = None
    pessimistic: bool = False
    plan: Plan | None = None

    @property
    def is_featured(self) -> bool:
        return self.plan is not None and self.plan.featured.solution is self.solution

    @property
    def role(self) -> str:
        """What follows the name of a plan's featured arrangement in a legend."""
        if self.plan is None or not self.is_featured:
            return ""
        return " (advised)" if self.plan.decision.deal else " (nearest miss)"

    @property
    def whole(self) -> Plan | Solution:
        """What the decision was made over."""
        return self.plan or self.solution


def solved(solution: Solution) -> Solved:
    return Solved(solution.curves.arrangement, solution.curves, solution)


def leader(subjects: Sequence[Solved]) -> Solved | None:
    """The one to draw boldly: the only one, or the featured one where all are of one plan."""
    if len(subjects) == 1:
        return subjects[0]
    featured = [one for one in subjects if one.is_featured]
    return (
        featured[0] if featured and all(one.plan is featured[0].plan for one in subjects) else None
    )


def subjects_of(
    arrangements: Sequence[Arrangement], plans: Sequence[Plan | None] = ()
) -> list[Solved]:
    """Labelled by mechanism and protocol, or by file where those do not tell them apart."""
    labels = [one.curves.arrangement for one in arrangements]
    if len(set(labels)) < len(labels) or not all(labels):
        labels = [one.curves_file for one in arrangements]
    if len(set(labels)) < len(labels):
        labels = [f"{number}: {label}" for number, label in enumerate(labels, start=1)]
    return [
        Solved(label, one.curves, one.solution, one.partner_size, one.pessimistic, plan)
        for label, one, plan in zip(
            labels, arrangements, plans or [None] * len(labels), strict=True
        )
    ]


def level_names(
    whole: Plan | Solution, measured: Sequence[Curves], answers: Sweep, game: Curves
) -> tuple[NDArray[np.str_], NDArray[np.str_]]:
    """At each weight, what the advised deal's levels are called, and the equilibrium's."""

    @cache
    def advised(position: int) -> str:
        deal = whole.negotiation.deal(position) if position >= 0 else None
        return deal_name(measured[deal.source], deal) if deal else NO_DEAL

    @cache
    def unbound(cell: int) -> str:
        return short_levels(game, divmod(cell, len(game.levels[1]))) if cell >= 0 else NO_DEAL

    return np.vectorize(advised)(answers.deals), np.vectorize(unbound)(answers.equilibria)


def place_of(subject: Measured, cell: Cell) -> Row:
    levels = {f"level_{n + 1}": float(subject.curves.levels[n][cell[n]]) for n in (0, 1)}
    return {"curves": subject.label, **levels}


def columns_of(name: str, estimate: Estimate) -> Row:
    return {name: estimate.mean, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
