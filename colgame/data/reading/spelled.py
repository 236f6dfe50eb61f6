"""``--values``: the numbers that words such as "up" stand for, and cells that mean unrated."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace

import polars as pl

from colgame.common.cells import read_number
from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.data.options import Meanings
from colgame.data.reading.names import role_of
from colgame.data.reading.sheet import LINE, Sheet, as_text, quoted, same_spelling
from colgame.data.reading.values import as_numbers

# From a cell in lower case to its rating, or to None for unrated.
Spellings = Mapping[str, float | None]

_UNRATED = ("unrated", "")
_FEW_WORDS = 20


def read_spellings(values: Meanings | None) -> Spellings:
    if values is None:
        return {}
    entries: list[tuple[str, str | float | None]]
    try:
        if isinstance(values, Mapping):
            entries = [(str(cell), meaning) for cell, meaning in values.items()]
        else:
            entries = [(a, b) for a, b in (part.rsplit("=", 1) for part in values.split(","))]
        cells = _plain(pl.Series([cell for cell, _ in entries], dtype=pl.String))
        found = dict(zip(cells, (_meaning(one) for _, one in entries), strict=True))
    except (AttributeError, TypeError, ValueError):
        found, entries = {}, []
    if not found or len(found) < len(entries) or not all(found):
        raise ColgameError(
            f"{flag('values')}: cannot use {values!r}. Say once what each cell stands for, as in "
            "up=1,down=0 or 99=unrated."
        )
    return found


def words_of(spellings: Spellings) -> Spellings:
    return {cell: meaning for cell, meaning in spellings.items() if read_number(cell) is None}


def worded_columns(sheet: Sheet, spellings: Spellings) -> list[str]:
    """Those that mostly hold the words, or else the one that comes closest."""
    words = list(words_of(spellings))
    shares = {}
    for cells in sheet.sample if words else ():
        if (role := role_of(cells.name)) and role[0] in ("user", "item"):
            continue
        texts = _plain(cells).drop_nulls()
        others = texts.filter(~texts.is_in(words))
        are_few = others.filter(as_numbers(others)[1]).n_unique() <= _FEW_WORDS
        if len(others) < len(texts) and are_few:
            shares[cells.name] = 1 - len(others) / len(texts)
    mostly = [name for name, share in shares.items() if share > 0.5]
    return mostly or sorted(shares, key=shares.__getitem__)[-1:]


def spelled_out(sheet: Sheet, columns: Collection[str], spellings: Spellings) -> Sheet:
    """The sheet with numbers in ``columns``. What ``spellings`` lacks must be a number already."""
    if not columns or not spellings:
        return sheet
    numeric = {n: to for cell, to in spellings.items() if (n := read_number(cell)) is not None}

    def numbers(batch: pl.DataFrame, name: str) -> pl.Series:
        texts = _plain(batch[name])
        is_word = texts.is_in(list(spellings)).fill_null(False)
        others, unreadable = as_numbers(texts.set(is_word, None))
        if LINE in batch.columns and unreadable.any():
            line, cell = batch.filter(unreadable).sort(LINE).select(LINE, name).row(0)
            raise ColgameError(
                f"{sheet.at(line)}: {flag('values')} gives no number for {quoted(cell)}. Add one, "
                "or 'unrated'."
            )
        meant = texts.replace_strict(spellings, default=None, return_dtype=pl.Float64)
        return meant.zip_with(is_word, others.replace(numeric) if numeric else others).alias(name)

    def converted(batch: pl.DataFrame) -> pl.DataFrame:
        return batch.with_columns(numbers(batch, name) for name in batch.columns if name in columns)

    return replace(sheet, sample=converted(sheet.sample), batches=map(converted, sheet.batches))


def _plain(cells: pl.Series) -> pl.Series:
    return same_spelling(as_text(cells)).str.to_lowercase()


def _meaning(given: str | float | None) -> float | None:
    if given is None or str(given).strip().lower() in _UNRATED:
        return None
    if not math.isfinite(number := float(given)):
        raise ValueError(given)
    return number
