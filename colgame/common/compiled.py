"""Numba compilation, the same way everywhere."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


class _ForgivingCache(FunctionCache):
    """Numba's own cache ends the run on a damaged file or a full disk. This one compiles anew."""

    def load_overload(self, *key: Any) -> Any:
        try:
            return super().load_overload(*key)
        except Exception:  # a damaged file can raise nearly anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *entry: Any) -> None:
        with suppress(Exception):
            super().save_overload(*entry)


def compiled(function: Function) -> Function:
    """Compile on first use, release the GIL, and cache on disk where any folder allows it."""
    dispatcher = numba.njit(function, nogil=True, error_model="numpy")
    with suppress(RuntimeError):  # the install and the home folder are both read-only
        dispatcher._cache = _ForgivingCache(function)
    return cast(Function, dispatcher)
