"""Half an epoch of iALS: each row of one table, by conjugate gradients from where it stands."""

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.compiled import compiled
from colgame.recsys.lanes import Size, dot, load, multiply_add, store

_TINY = 1e-30  # for 0 / 0, where a row is solved already


@compiled
def improve(
    starts: Ints,
    others: Ints,
    confidences: Floats,
    targets: Floats,
    other: Floats,
    diagonal: Floats,
    steps: int,
    table: Floats,
    factors: Size,
    one: Size,
) -> None:
    """Move each row x of ``table`` towards the solution of

        (diag(diagonal) + sum c y y') x = sum (1 + c) t y

    with sums over the row's pairs, at ``starts[row]:starts[row + 1]``: y is the row of ``other``
    that a pair meets, t that row's target, and c the pair's confidence. ``diagonal`` stands for
    all of ``other``, so it is also a close preconditioner, and a step is linear in the factors.
    It is a matrix of one row.
    """
    scales = load(diagonal, 0, factors)
    inverse = 1 / scales
    for row in range(len(table)):
        x = load(table, row, factors)
        residual = 0 - scales * x
        for pair in range(starts[row], starts[row + 1]):
            y, target = load(other, others[pair], factors), targets[np.uint32(others[pair])]
            pull = multiply_add(confidences[pair], target - dot(x, y, one), target)
            residual = multiply_add(pull, y, residual)
        direction = inverse * residual
        remaining = dot(residual, direction, one)
        for _ in range(steps):
            product = scales * direction
            for pair in range(starts[row], starts[row + 1]):
                y = load(other, others[pair], factors)
                product = multiply_add(confidences[pair] * dot(direction, y, one), y, product)
            length = remaining / (dot(direction, product, one) + _TINY)
            x, residual = multiply_add(length, direction, x), residual - length * product
            before, remaining = remaining, dot(residual, inverse * residual, one)
            direction = multiply_add(remaining / (before + _TINY), direction, inverse * residual)
        store(table, row, x)
