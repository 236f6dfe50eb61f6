"""Finished work on disk, so that no run computes it twice.

A run's folder is named by a hash of its data, settings and code. Each task adds one JSON file,
written atomically and named by a hash of its content. So damage shows, and two runs at once can
only write the same bytes to the same name. The files hold errors and settings, never the data.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from colgame.common import progress
from colgame.common.cache_folder import cache_folder
from colgame.common.errors import ColgameError
from colgame.common.files import write_atomically
from colgame.common.version import VERSION

FORMAT = 1


@cache
def code_version() -> str:
    """Installs from git share a version number, so all of the source is hashed too."""
    package, digest = Path(__file__).parent.parent, hashlib.sha256()
    for path in sorted(package.rglob("*.py")):
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "scipy"))
    return f"colgame {VERSION} ({digest.hexdigest()[:12]}) with {libraries}"


class Checkpoints:
    """The values of one run by key. With ``identity`` None they stay in memory."""

    def __init__(self, identity: dict[str, Any] | None) -> None:
        self.values: dict[str, Any] = {}
        self._folder = None
        if identity is not None:
            key = json.dumps([code_version(), identity], sort_keys=True)
            self._folder = cache_folder() / _digest(key.encode())
            with suppress(OSError):
                for path in self._folder.glob("*.json"):
                    self.values |= read_checkpoint(path)

    def add(self, values: dict[str, Any], *, lasting: bool = True) -> None:
        self.values |= values
        if self._folder is None or not lasting:
            return
        content = json.dumps({"format": FORMAT, "kind": "checkpoint", "values": values}).encode()
        path = self._folder / f"{_digest(content)}.json"
        try:
            write_atomically(path, content, sync=False)
        except ColgameError as error:
            reason = getattr(error.__cause__, "strerror", "no reason given")
            progress.note(
                f"Going on without checkpoints: {cache_folder()} cannot be written ({reason}). "
                "Free some space, or set COLGAME_CACHE to another folder."
            )
            self._folder = None


def identity_of(*inputs: Any, neural: bool = False) -> dict[str, Any]:
    """The identity of a run on tables, from all that decides its values but the tasks' keys."""
    libraries = ("polars", "scikit-learn", *(("torch", "opacus") if neural else ()))
    return {"inputs": fingerprint(*inputs), "with": list(map(version, libraries))}


def read_checkpoint(path: Path) -> dict[str, Any]:
    """The file's values; none if it is damaged or of another format, so they are redone."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        content = path.read_bytes()
        if _digest(content) == path.stem and (stored := json.loads(content))["format"] == FORMAT:
            return dict(stored["values"])
    return {}


def fingerprint(*things: Any) -> str:
    """A hash of arrays, frames, numbers and text, also within dataclasses and containers."""
    digest = hashlib.sha256()
    for piece in _pieces(things):
        digest.update(f"{len(piece)}:".encode())
        digest.update(piece)
    return digest.hexdigest()


def _pieces(thing: Any) -> Iterator[bytes]:
    if isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
        yield from (f"{thing.dtype} {thing.shape}".encode(), thing.tobytes())
    elif isinstance(thing, pl.DataFrame):
        yield f"{thing.columns} {thing.height}".encode()
        yield from (rows.write_csv().encode() for rows in thing.iter_slices())
    elif isinstance(thing, Mapping):
        yield from _pieces(list(thing.items()))
    elif isinstance(thing, list | tuple):
        yield f"{len(thing)} things".encode()
        for part in thing:
            yield from _pieces(part)
    elif is_dataclass(thing):
        yield from _pieces({part.name: getattr(thing, part.name) for part in fields(thing)})
    elif isinstance(thing, str | int | float | np.generic | None):
        yield ascii(thing).encode()
    else:
        raise TypeError(f"cannot fingerprint a {type(thing).__name__}")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
