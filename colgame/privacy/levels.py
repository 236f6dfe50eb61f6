"""The levels to measure a mechanism at."""

import math
from collections.abc import Iterable

from colgame.common.errors import ColgameError
from colgame.common.options import Numbers, number_list
from colgame.curves.guarantee import level_of

MOST_LEVELS = 32


def asked_levels(levels: Numbers | None, epsilons: Numbers | None) -> tuple[float, ...] | None:
    """The levels that ``--levels`` or ``--epsilons`` name, or None where neither is given."""
    if levels is not None and epsilons is not None:
        raise ColgameError("--levels and --epsilons say the same thing in two ways. Give one.")
    if epsilons is not None:
        numbers = number_list("--epsilons", epsilons)
        if min(numbers) < 0:
            raise ColgameError(f"--epsilons: {min(numbers):g} is negative. Try inf,5,3.")
        return as_grid(level_of(epsilon) for epsilon in numbers)
    if levels is None:
        return None
    numbers = number_list("--levels", levels)
    for level in numbers:
        if not 0 <= level <= 1:
            raise ColgameError(
                f"--levels: {level:g} is outside [0, 1]. Use 0 for no protection, up to 1 for "
                "sharing nothing, or give --epsilons."
            )
    return as_grid(numbers)


def as_grid(levels: Iterable[float]) -> tuple[float, ...]:
    """Ascending, with level 0, which is always measured, and without 1, which never is."""
    grid = [0.0]
    for level in sorted(levels):
        if level < 1 and not math.isclose(level, grid[-1], abs_tol=1e-12):
            grid.append(level)
    if len(grid) > MOST_LEVELS:
        raise ColgameError(f"{len(grid)} levels are too many. Give at most {MOST_LEVELS}.")
    return tuple(grid)
