"""Numba compilation, the same way everywhere."""

import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (colgame[\w.]*) import (\w*)", re.MULTILINE)


class _ForgivingCache(FunctionCache):
    """Numba's own cache ends the run on a damaged file or a full disk. This one compiles anew."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Numba watches a kernel's own file, but compiles in helpers and constants of other files.
        index, file = self._cache_file, Path(function.__code__.co_filename)
        index._source_stamp = index._source_stamp, _checksum_with_imports(file)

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


@cache
def _checksum_with_imports(file: Path) -> int:
    sources, waiting = dict[Path, bytes](), [file]
    while waiting:
        if (path := waiting.pop()) not in sources and path.is_file():
            sources[path] = path.read_bytes()
            for module, name in _IMPORT.findall(sources[path].decode()):
                stem = module.replace(".", "/")
                waiting += [_ROOT / f"{stem}.py", _ROOT / stem / f"{name}.py"]
    return zlib.crc32(b"".join(sources.values()))


def compiled(function: Function) -> Function:
    """Compile on first use, release the GIL, and cache on disk where any folder allows it.

    Let the caller allocate: compiling NumPy's functions takes longer than compiling the loops.
    """
    dispatcher = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    with suppress(RuntimeError):  # the install and the home folder are both read-only
        dispatcher._cache = _ForgivingCache(function)
    return cast(Function, dispatcher)
