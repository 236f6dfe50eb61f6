"""Cells as numbers and as times."""

import polars as pl

from colgame.common.cells import MISSING, read_number
from colgame.data.reading.log_names import NOBODY
from colgame.data.reading.sheet import as_text

_DAYS = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%m %d, %Y")
_SLASHED_DAYS = ("%d/%m/%Y", "%m/%d/%Y")
_CLOCKS = ("", " %H:%M:%S%.f", " %H:%M", " %H:%M:%S%.f%#z", " %I:%M:%S %p", " %I:%M %p")
_EARLIEST_TIMESTAMP = 1e7  # smaller numbers are more likely something else
# A spreadsheet counts days from 1900, with the time of day as the fraction.
_SERIAL, _SERIAL_DAYS, _SERIAL_OF_1970, _DAY = "serial", (30_000, 60_000), 25_569, 86_400


def as_numbers(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Finite numbers, null where there is none; and which cells hold something else instead.

    A lone comma is a decimal comma, since no rating runs into the thousands.
    """
    if not (cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.String)):
        cells = as_text(cells)
    numbers = cells.cast(pl.Float64, strict=False).fill_nan(None)
    unreadable = numbers.is_infinite().fill_null(False)
    if cells.dtype == pl.String and numbers.null_count() > cells.null_count():
        texts = as_text(cells)
        numbers = texts.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        numbers = numbers.fill_nan(None)
        is_filled = ~texts.str.to_lowercase().is_in(list(MISSING)).fill_null(True)
        if odd := texts.filter(is_filled & numbers.is_null()).unique().to_list():
            spelled = [read_number(text) for text in odd]
            read = texts.replace_strict(odd, spelled, default=None, return_dtype=pl.Float64)
            numbers = numbers.fill_null(read)
        unreadable = is_filled & ~numbers.is_finite().fill_null(False)
    return (numbers.set(unreadable, None) if unreadable.any() else numbers), unreadable


def as_identifiers(cells: pl.Series) -> pl.Series:
    """Cells as text, with null for "NA", "guest" and whatever else names nobody."""
    texts = as_text(cells)
    return texts.set(texts.str.to_lowercase().is_in([*MISSING, *NOBODY]).fill_null(False), None)


def time_formats(cells: pl.Series) -> list[str]:
    """The ways to read the first of these cells as a date."""
    first = _date_texts(cells.drop_nulls().head(100)).drop_nulls().head(1)
    formats = (day + clock for day in _DAYS + _SLASHED_DAYS for clock in _CLOCKS)
    found = [form for form in formats if _dates(first, form).count()]
    return found or [_SERIAL] * _is_serial(cells)


def as_times(cells: pl.Series, form: str | None) -> pl.Series:
    """Whole numbers that grow with time (for dates, seconds since 1970); null where unreadable."""
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.dt.epoch("s")
    if form == _SERIAL:
        return (
            ((as_numbers(cells)[0] - _SERIAL_OF_1970) * _DAY).round().cast(pl.Int64, strict=False)
        )
    if form is not None:
        return _dates(_date_texts(cells), form).dt.epoch("s")
    if cells.dtype == pl.String or cells.dtype.is_integer():
        whole = cells.cast(pl.Int64, strict=False)
        if whole.null_count() == cells.null_count():
            return whole
    return as_text(cells).cast(pl.Float64, strict=False).cast(pl.Int64, strict=False)


def looks_like_times(cells: pl.Series) -> bool:
    numbers = as_times(cells, None).drop_nulls()
    if not len(numbers):
        return bool(time_formats(cells))
    return (numbers > _EARLIEST_TIMESTAMP).all() or _is_serial(cells)


def _is_serial(cells: pl.Series) -> bool:
    days = as_numbers(cells.drop_nulls().head(100))[0].drop_nulls()
    return days.is_between(*_SERIAL_DAYS).all() and (days % 1 > 0).any()


def _date_texts(cells: pl.Series) -> pl.Series:
    return as_text(cells).str.strip_suffix(" UTC").str.replace("T", " ", literal=True)


def _dates(texts: pl.Series, form: str) -> pl.Series:
    return texts.str.to_datetime(form, strict=False, time_unit="us")
