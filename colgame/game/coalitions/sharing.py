"""Dividing what a coalition is worth, where parties can pay one another.

``values`` holds each coalition's worth v(S) on its last axis, with 0 for the empty one. The
*excess* of S under shares x is v(S) - x(S): what its members would win by breaking away.
"""

import math

import numpy as np

from colgame.common.arrays import Floats, Mask
from colgame.common.errors import ColgameError
from colgame.game.coalitions.subsets import Partition, first_groups, membership
from colgame.game.payoffs import TIE

_ZERO = 1e-7  # for numbers of about 1, within the solver's own tolerance


def shapley_values(values: Floats) -> Floats:
    """What each party adds to those before it, on average over all orders (Shapley, 1953):

    x_n = sum over S without n of (v(S + n) - v(S)) / (N * C(N - 1, |S|))
    """
    members = _members(values)
    count, sizes = members.shape[1], members.sum(axis=1, keepdims=True)
    weights = np.array([*(1 / (count * math.comb(count - 1, size)) for size in range(count)), 0])
    return values @ np.where(members, weights[sizes - 1], -weights[sizes])


def largest_excess(values: Floats, shares: Floats) -> float:
    """The most that some of the parties would win by leaving. In the core it is at most 0."""
    excess = float((values - _members(values) @ shares)[1:-1].max())
    return 0.0 if abs(excess) <= TIE * np.abs(values).max() else excess


def prenucleolus(values: Floats) -> Floats:
    """The point of the least core that makes the largest excess least, then the next, and so on.

    It lies in the core whenever there is one (Schmeidler, 1969). Each linear program settles
    the coalitions with a positive dual value, which are tight in every one of its solutions.
    """
    from scipy.linalg import null_space

    members, unit = _members(values).astype(float), np.abs(values).max() or 1.0
    settled, totals = members[-1:], values[-1:] / unit
    while (freedom := null_space(settled)).size:
        is_open = np.abs(members @ freedom).max(axis=1) > _ZERO
        rows, claims = members[is_open], values[is_open] / unit
        excess, tight = _least_excess(rows, claims, settled, totals)
        settled = np.vstack([settled, rows[tight]])
        totals = np.append(totals, claims[tight] - excess)
    return unit * np.linalg.lstsq(settled, totals)[0]


def best_partition(values: Floats) -> Partition:
    """The partition that is worth most in all; on a tie, the one with larger groups first."""
    worth, tie = values.tolist(), TIE * float(np.abs(values).max())
    best: list[tuple[float, Partition]] = [(0.0, ())]
    for parties in range(1, len(worth)):
        totals = {group: worth[group] + best[parties ^ group][0] for group in first_groups(parties)}
        enough = max(totals.values()) - tie
        group = next(group for group, total in totals.items() if total >= enough)
        best.append((totals[group], (group, *best[parties ^ group][1])))
    return best[-1][1]


def _least_excess(
    rows: Floats, claims: Floats, settled: Floats, totals: Floats
) -> tuple[float, Mask]:
    """Minimise e with rows @ x + e >= claims and settled @ x = totals."""
    from scipy.optimize import linprog

    found = linprog(
        np.append(np.zeros(rows.shape[1]), 1),
        A_ub=-np.column_stack([rows, np.ones(len(rows))]),
        b_ub=-claims,
        A_eq=np.column_stack([settled, np.zeros(len(settled))]),
        b_eq=totals,
        bounds=(None, None),
        method="highs-ds",
        options={"primal_feasibility_tolerance": 1e-10},
    )
    if not found.success:
        raise ColgameError(
            f"The least core could not be computed ({found.message}). Use weights that differ "
            "less between the parties."
        )
    return float(found.fun), found.ineqlin.marginals < -_ZERO


def _members(values: Floats) -> Mask:
    return membership(values.shape[-1].bit_length() - 1)
