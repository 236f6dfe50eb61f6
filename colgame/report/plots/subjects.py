"""What a plot is of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from colgame.common.intervals import Estimate
from colgame.curves.result import Curves
from colgame.game.solution import Solution
from colgame.planning.result import Arrangement
from colgame.report.words.names import arrangement_name

Row = dict[str, Any]


@dataclass(frozen=True)
class Measured:
    label: str
    curves: Curves


@dataclass(frozen=True)
class Solved(Measured):
    solution: Solution
    partner_size: float | None = None
    pessimistic: bool = False


def solved(solution: Solution) -> Solved:
    return Solved(arrangement_name(solution.curves), solution.curves, solution)


def subjects_of(arrangements: Sequence[Arrangement]) -> list[Solved]:
    """Labelled by mechanism and protocol, or by file where those do not tell them apart."""
    labels = [arrangement_name(one.curves) for one in arrangements]
    if len(set(labels)) < len(labels) or not all(labels):
        labels = [one.curves_file for one in arrangements]
    if len(set(labels)) < len(labels):
        labels = [f"{number}: {label}" for number, label in enumerate(labels, start=1)]
    return [
        Solved(label, one.curves, one.solution, one.partner_size, one.pessimistic)
        for label, one in zip(labels, arrangements, strict=True)
    ]


def columns_of(name: str, estimate: Estimate) -> Row:
    return {name: estimate.mean, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
