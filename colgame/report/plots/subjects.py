"""What a plot is of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from colgame.common.intervals import Estimate
from colgame.curves.result import Curves
from colgame.game.payoffs import Cell
from colgame.game.solution import Solution
from colgame.planning.result import Arrangement, Plan
from colgame.report.words.names import arrangement_name

Row = dict[str, Any]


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
    return Solved(arrangement_name(solution.curves), solution.curves, solution)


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
    labels = [arrangement_name(one.curves) for one in arrangements]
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


def place_of(subject: Measured, cell: Cell) -> Row:
    levels = {f"level_{n + 1}": float(subject.curves.levels[n][cell[n]]) for n in (0, 1)}
    return {"curves": subject.label, **levels}


def columns_of(name: str, estimate: Estimate) -> Row:
    return {name: estimate.mean, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
