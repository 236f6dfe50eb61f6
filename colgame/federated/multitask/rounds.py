"""MOCHA's rounds of communication, compiled.

One loop serves both forms. With features, a task's total is v_t and a row's score is a dot product
with the model. In the exact form a total is the function sum_j b_j k(x_j, .) at every row, and a
row's score is an entry of the model.
"""

from typing import NamedTuple

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.compiled import compiled


class VisitedRows(NamedTuple):
    """A ``DualProblem`` with its squared norms, and the rows to visit grouped by task."""

    inputs: Floats
    targets: Floats
    weights: Floats
    hinge: bool
    exact: bool
    norms: Floats
    order: Ints
    starts: Ints


class DualState(NamedTuple):
    """What the rounds update in place. ``previous`` holds the duals of the round before."""

    duals: Floats
    previous: Floats
    totals: Floats


@compiled
def run_rounds(
    rows: VisitedRows,
    state: DualState,
    coupling: Floats,
    damping: Floats,
    momentum: float,
    efforts: Floats,
    generator: np.random.Generator,
) -> int:
    """Run one round for each row of ``efforts``, and return how many duals were changed.

    Args:
        coupling: Sigma / penalty.
        damping: rho Sigma_tt / penalty, which makes it safe to add up simultaneous updates.
        efforts: The share of its rows that each node gets through, indexed [round, task].
    """
    changes = 0
    for effort in efforts:
        for task in np.flatnonzero(effort):
            _extrapolate(rows, state, int(task), momentum)
        models = coupling @ state.totals  # what the server sends: no node sees another's progress
        for task in np.flatnonzero(effort):
            changes += _visit(
                rows, state, int(task), models[task], damping[task], effort[task], generator
            )
    return changes


@compiled
def _extrapolate(rows: VisitedRows, state: DualState, task: int, momentum: float) -> None:
    duals, previous, total = state.duals, state.previous, state.totals[task]
    for row in rows.order[rows.starts[task] : rows.starts[task + 1]]:
        ahead = duals[row] + momentum * (duals[row] - previous[row])
        if rows.hinge:
            ahead = _within_bounds(ahead, rows.targets[row], rows.weights[row])
        previous[row] = duals[row]
        if ahead != duals[row]:
            _add(total, ahead - duals[row], rows.inputs[row])
            duals[row] = ahead


@compiled
def _visit(
    rows: VisitedRows,
    state: DualState,
    task: int,
    model: Floats,
    damping: float,
    effort: float,
    generator: np.random.Generator,
) -> int:
    """One node's coordinate ascent, over its rows in random order."""
    inputs, order, duals, total = rows.inputs, rows.order, state.duals, state.totals[task]
    first, end = rows.starts[task], rows.starts[task + 1]
    changes = 0
    for place in range(first, first + int(np.ceil(effort * (end - first)))):
        drawn = place + int(generator.random() * (end - place))
        row = order[drawn]
        order[drawn], order[place] = order[place], row
        dual, target, weight = duals[row], rows.targets[row], rows.weights[row]
        residual = target - (model[row] if rows.exact else np.dot(model, inputs[row]))
        curvature = damping * rows.norms[row]
        if rows.hinge:
            best = _within_bounds(dual + residual / curvature, target, weight)
        else:
            best = dual + (residual - dual / weight) / (curvature + 1 / weight)
        if best != dual:
            _add(total, best - dual, inputs[row])
            _add(model, (best - dual) * damping, inputs[row])
            duals[row] = best
            changes += 1
    return changes


@compiled
def own_scores(inputs: Floats, owners: Ints, models: Floats) -> Floats:
    """Each row's score under its own task's model."""
    scores = np.empty(len(inputs))
    for row in range(len(inputs)):
        scores[row] = np.dot(inputs[row], models[owners[row]])
    return scores


@compiled
def _within_bounds(dual: float, target: float, weight: float) -> float:
    return target * min(max(target * dual, 0.0), weight)


@compiled
def _add(vector: Floats, factor: float, other: Floats) -> None:
    for position in range(len(vector)):
        vector[position] += factor * other[position]
