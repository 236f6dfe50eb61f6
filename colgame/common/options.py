"""Checks for options, which arrive as text from the command line or as values from Python."""

import math
import numbers
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from colgame.common.errors import ColgameError

Numbers = str | float | Iterable[float]
Group = TypeVar("Group")


def number_list(option: str, value: Numbers, *, separator: str = ",") -> tuple[float, ...]:
    """``"0,0.1"``, ``0.1`` or ``[0, 0.1]`` as floats. Infinity passes; NaN does not."""
    parts: Iterable[str | float]
    if isinstance(value, str):
        parts = value.split(separator)
    else:
        parts = value if isinstance(value, Iterable) else [value]
    try:
        result = tuple(float(part) for part in parts)
    except (TypeError, ValueError):
        result = ()
    if not result or any(math.isnan(number) for number in result):
        raise ColgameError(
            f"{option}: cannot read {value!r}. Give numbers separated by {separator!r}."
        )
    return result


def whole_number(option: str, value: object, *, least: int = 1, most: int | None = None) -> int:
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= least and (most is None or number <= most):
            return number
    allowed = f"of at least {least}" if most is None else f"from {least} to {most:,}"
    raise ColgameError(f"{option}: {value!r} is out of range. Give a whole number {allowed}.")


def pick(options: Mapping[str, object], group: Callable[..., Group]) -> Group:
    """Those of ``options`` that belong to ``group``, a ``TypedDict``."""
    return group(**{name: options[name] for name in options if name in group.__annotations__})
