"""The levels to measure a mechanism at."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, TypeGuard

import numpy as np

from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.common.options import Numbers, PartyNumbers, number_list
from colgame.curves.guarantee import level_of

MOST_LEVELS = 32

Levels = tuple[float, ...]
# One list for both parties, or one for each: "0.1,0.3:0.5", or a pair of lists.


def asked_levels(levels: Numbers | None, epsilons: Numbers | None) -> Levels | None:
    """The levels that one of the two options names, or None where neither is given."""
    if levels is not None and epsilons is not None:
        raise ColgameError(
            f"{flag('levels')} and {flag('epsilons')} say the same thing in two ways. Give one."
        )
    if epsilons is not None:
        numbers = number_list(flag("epsilons"), epsilons)
        if min(numbers) < 0:
            raise ColgameError(f"{flag('epsilons')}: {min(numbers):g} is negative. Try inf,5,3.")
        return as_grid(level_of(epsilon) for epsilon in numbers)
    if levels is None:
        return None
    numbers = number_list(flag("levels"), levels)
    for level in numbers:
        if not 0 <= level <= 1:
            raise ColgameError(
                f"{flag('levels')}: {level:g} is outside [0, 1]. Use 0 for no protection, up to 1 "
                f"for sharing nothing, or give {flag('epsilons')}."
            )
    return as_grid(numbers)


def asked_by_party(
    levels: PartyNumbers | None, epsilons: PartyNumbers | None
) -> tuple[Levels | None, Levels | None]:
    first, second = map(
        asked_levels, by_party(flag("levels"), levels), by_party(flag("epsilons"), epsilons)
    )
    return first, second


def is_by_party(value: object) -> TypeGuard[Sequence[Any]]:
    """Whether ``value`` holds a list for each party, as opposed to numbers."""
    return isinstance(value, list | tuple) and any(one is None or np.ndim(one) for one in value)


def by_party(option: str, value: PartyNumbers | None) -> tuple[Numbers | None, Numbers | None]:
    """What ``value`` asks of each party; None where it leaves a party's levels open."""
    each: Any
    if isinstance(value, str) and ":" in value:
        each = [part.strip() or None for part in value.split(":")]
    elif is_by_party(value):
        each = value
    else:
        each = value, value
    if len(each) != 2:
        raise ColgameError(
            f"{option}: {value!r} is not for two parties. Give one list for both, or one for "
            "each, such as 0.1,0.3:0.5."
        )
    return each[0], each[1]


def as_grid(levels: Iterable[float]) -> Levels:
    """Ascending, with level 0, which is always measured, and without 1, which never is."""
    grid = [0.0]
    for level in sorted(levels):
        if level < 1 and not math.isclose(level, grid[-1], abs_tol=1e-12):
            grid.append(level)
    if len(grid) > MOST_LEVELS:
        raise ColgameError(f"{len(grid)} levels are too many. Give at most {MOST_LEVELS}.")
    return tuple(grid)
