"""Numba compilation, the same way everywhere."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on first use, release the GIL, and cache on disk where any folder allows it."""
    try:
        return cast(Function, numba.njit(function, nogil=True, error_model="numpy", cache=True))
    except RuntimeError:  # the install and the home folder are both read-only
        return cast(Function, numba.njit(function, nogil=True, error_model="numpy"))
