"""Data that is already in memory: frames, arrays, sparse matrices and Surprise's data sets.

Other libraries' types are recognised by what they offer, so that none has to be imported.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from colgame.common.errors import ColgameError
from colgame.data.reading.sheet import BATCH_ROWS, Sheet, Source, column_names, numbered

ROWS_ARE_USERS = "The matrix's rows were taken as users, and its columns as items."

_ROLES = ("user", "item", "rating", "timestamp")
_DEFAULT_NAME = re.compile(r"(column_)?\d+")


def object_sheet(content: Any) -> Sheet:
    form, header, columns = _columns_of(content)
    source = Source(form)
    if form == "sparse matrix":
        source.notes.add("orientation", ROWS_ARE_USERS)
    if len({len(column) for column in columns}) > 1:
        lengths = ", ".join(f"{len(column):,}" for column in columns)
        raise source.error(f"the columns differ in length ({lengths}). Make them equal.")
    named = not all(_DEFAULT_NAME.fullmatch(name) for name in header)
    names = column_names(header if named else [""] * len(columns))
    frame = pl.DataFrame([_series(*pair) for pair in zip(names, columns, strict=True)])
    batches = numbered(frame, 0).iter_slices(BATCH_ROWS)
    return source.sheet(batches, form, "position", named=named)


def declared_scale(source: Any) -> tuple[float, float] | None:
    """The scale that a Surprise data set or trainset carries.

    Its ``Reader`` says 1 to 5 unless told otherwise, so that counts only if the ratings fit.
    """
    if hasattr(source, "raw_ratings"):
        scale, rows = source.reader.rating_scale, source.raw_ratings
    elif hasattr(source, "all_ratings"):
        scale, rows = source.rating_scale, source.all_ratings()
    else:
        return None
    return None if tuple(scale) == (1, 5) and any(not 1 <= row[2] <= 5 for row in rows) else scale


def _columns_of(source: Any) -> tuple[str, Sequence[str], Sequence[Any]]:
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if isinstance(source, pl.DataFrame):
        return "data frame", source.columns, source.get_columns()
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return "data frame", *_pandas_columns(source)
    if hasattr(source, "tocoo"):
        entries = source.tocoo()
        return "sparse matrix", _ROLES[:3], (entries.row, entries.col, entries.data)
    if hasattr(source, "raw_ratings") or hasattr(source, "all_ratings"):
        columns = _surprise_columns(source)
        return "Surprise data", _ROLES[: len(columns)], columns
    if isinstance(source, Mapping) and all(map(_is_sequence, source.values())):
        return "columns", [str(name) for name in source], list(source.values())
    if isinstance(source, np.ndarray) and source.dtype.names:
        return "array", source.dtype.names, [source[name] for name in source.dtype.names]
    if isinstance(source, np.ndarray) and source.ndim == 2:
        return "array", (), list(np.asarray(source).T)
    if isinstance(source, tuple) and len(source) in (2, 3, 4) and all(map(_is_sequence, source)):
        return "arrays", _ROLES[: len(source)], source
    is_nested = isinstance(source, list) and all(map(_is_sequence, source))
    if is_nested and set(map(len, source)) in ({2}, {3}, {4}):
        return "rows", (), list(zip(*source, strict=True))
    raise ColgameError(
        f"Cannot read data from this {type(source).__name__}. Pass a path, a pandas or polars "
        "frame, a tuple of arrays (users, items, ratings) or (users, items), an array or list "
        "of such rows, a SciPy sparse matrix or a Surprise data set."
    )


def _is_sequence(value: object) -> bool:
    return isinstance(value, list | tuple | range | pl.Series) or getattr(value, "ndim", 0) == 1


def _pandas_columns(frame: Any) -> tuple[list[str], list[Any]]:
    """The index counts as columns where it has names or holds text, as after ``pivot``."""
    index = frame.index
    header = [str(name) for name in frame.columns]
    columns = [frame.iloc[:, position] for position in range(len(header))]
    for level, name in reversed(list(enumerate(index.names))):
        if str(name) not in header and (name is not None or index.inferred_type == "string"):
            header.insert(0, "" if name is None else str(name))
            columns.insert(0, index.get_level_values(level))
    return header, columns


def _surprise_columns(source: Any) -> list[Any]:
    if hasattr(source, "raw_ratings"):
        columns = list(zip(*source.raw_ratings, strict=True))
        return columns if columns and any(columns[3]) else columns[:3]
    raw_user, raw_item = source.to_raw_uid, source.to_raw_iid
    rows = ((raw_user(user), raw_item(item), value) for user, item, value in source.all_ratings())
    return list(zip(*rows, strict=True))


def _series(name: str, values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return values.alias(name)
    if hasattr(values, "isna") and not (isinstance(values.dtype, np.dtype) and values.dtype != "O"):
        values = values.to_numpy(dtype=object, na_value=None)
    array = np.asarray(values, dtype=None if hasattr(values, "dtype") else object)
    if array.dtype.kind in "biuf":
        return pl.Series(name, array.astype(array.dtype.newbyteorder("="), copy=False))
    if array.dtype.kind == "M":
        return pl.Series(name, array.astype("datetime64[us]"))
    return pl.Series(name, [_text(value) for value in array.tolist()], pl.String)


def _text(value: object) -> str | None:
    if isinstance(value, float | np.floating):
        return None if np.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return None if value is None else str(value)
