"""A hash of data and settings, which names their checkpoints."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import polars as pl


def fingerprint(*things: Any) -> str:
    """Of arrays, frames, numbers and text, alone or nested in dataclasses and containers."""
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
