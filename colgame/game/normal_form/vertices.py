"""The vertices of a best-reply polyhedron, by the double description method.

Against a mixed strategy x, the opponent's strategy j pays (x B)_j, and the polyhedron is
{(x, v): x >= 0, sum(x) = 1, v >= (x B)_j for all j}. Dropping sum(x) = 1 makes it a cone whose
extreme rays are the vertices, and lets every number be an integer. A ray is stored as its slack
in each inequality: first x itself, then v - (x B)_j for each j.

The cone is cut by one inequality at a time (Fukuda and Prodon, "Double description method
revisited", 1996). Unlike pivoting, this visits a degenerate vertex once, with no special care.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from colgame.common.arrays import Floats, Ints, Mask
from colgame.game.normal_form.table import Exact

_PAIRS_AT_ONCE = 2**20
_INTEGER_STEPS = 200  # one of Python's integers, in steps of comparing two rays


class OutOfWork(Exception):
    """The search would take more steps than it was allowed."""


@dataclass
class Budget:
    """Steps left. Work is counted rather than timed, so all machines give the same answer."""

    steps: float

    def spend(self, steps: float) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise OutOfWork


def vertices(opponent_payoffs: Exact, budget: Budget) -> Exact:
    """The rays, one to a row, from integer payoffs indexed [own strategy, opponent's strategy]."""
    own, others = opponent_payoffs.shape
    budget.spend(own * (own + others) * _INTEGER_STEPS)
    pure = np.hstack([np.eye(own, dtype=object), opponent_payoffs[:, :1] - opponent_payoffs])
    upward = np.array([0] * own + [1] * others, dtype=object)  # x = 0, v = 1: not a strategy
    rays = np.vstack([upward, pure])
    for label in range(own + 1, own + others):
        rays = _cut(rays, label, dimension=own + 1, budget=budget)
    return rays[1:]


def overlaps(first: Mask, second: Mask, budget: Budget) -> Iterator[tuple[int, Floats]]:
    """How many labels each row of ``first`` shares with each of ``second``, a block at a time."""
    budget.spend(len(first) * len(second) * (1 + first.shape[1] / 32))
    columns = second.T.astype(np.float32)
    height = max(1, _PAIRS_AT_ONCE // max(1, len(second)))
    for start in range(0, len(first), height):
        yield start, first[start : start + height].astype(np.float32) @ columns


def _cut(rays: Exact, label: int, *, dimension: int, budget: Budget) -> Exact:
    """Keep the rays that satisfy one more inequality, and add one for each edge that crosses it."""
    slack = rays[:, label]
    inside, outside = np.flatnonzero(slack > 0), np.flatnonzero(slack < 0)
    if not outside.size:
        return rays
    budget.spend(rays.size * _INTEGER_STEPS / 8)
    words = 1 + max(map(abs, slack)).bit_length() / 256
    kept = [rays[slack >= 0]]
    for near, far in _edges(rays[:, :label] == 0, inside, outside, dimension, budget):
        budget.spend(near.size * rays.shape[1] * _INTEGER_STEPS * words**2)
        crossings = slack[near, None] * rays[far] - slack[far, None] * rays[near]
        divisors = np.array([math.gcd(*ray) for ray in crossings.tolist()], dtype=object)
        kept.append(crossings // divisors[:, None])
    return np.vstack(kept)


def _edges(
    tight: Mask, inside: Ints, outside: Ints, dimension: int, budget: Budget
) -> Iterator[tuple[Ints, Ints]]:
    """The adjacent pairs: those for which no third ray is tight wherever both of them are."""
    degenerate = tight.sum(axis=1) >= dimension
    for start, shared in overlaps(tight[inside], tight[outside], budget):
        rows, columns = np.divmod(np.flatnonzero(shared >= dimension - 2), outside.size)
        near, far = inside[start + rows], outside[columns]
        # At a simple ray, any dimension - 2 tight inequalities are an edge already.
        doubtful = np.flatnonzero(degenerate[near] & degenerate[far])
        budget.spend(doubtful.size * tight.shape[1] * 8)
        adjacent = np.ones(near.size, dtype=bool)
        common = tight[near[doubtful]] & tight[far[doubtful]]
        for at, missed in overlaps(common, ~tight, budget) if doubtful.size else ():
            adjacent[doubtful[at : at + len(missed)]] = np.count_nonzero(missed == 0, axis=1) == 2
        yield near[adjacent], far[adjacent]
