"""Parquet files and workbooks."""

import io
import zipfile
from collections.abc import Iterator

import polars as pl

from colgame.common.errors import ColgameError
from colgame.data.reading.header import HEAD_ROWS, data_rows, find_start
from colgame.data.reading.sheet import (
    BATCH_ROWS,
    SPILL,
    Sheet,
    Source,
    column_names,
    listed,
    numbered,
)
from colgame.data.reading.unpacking import refuse_bomb
from colgame.data.reading.values import as_text

PARQUET = b"PAR1\x15"
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

_BYTES_A_ROW = 60  # at the peak of reading ratings


def parquet_sheet(data: bytes, source: Source) -> Sheet:
    import psutil

    def batches() -> Iterator[pl.DataFrame]:
        try:
            scan = pl.scan_parquet(io.BytesIO(data))
            rows = scan.select(pl.len()).collect().item()
            if rows * _BYTES_A_ROW > psutil.virtual_memory().total:
                raise source.error(
                    f"{rows:,} rows need about {rows * _BYTES_A_ROW / 1e9:,.0f} GB, more than "
                    "this machine has. Use a sample of the users."
                )
            for start in range(0, rows, 4 * BATCH_ROWS):
                frame = scan.slice(start, 4 * BATCH_ROWS).collect()
                frame.columns = column_names(frame.columns)
                yield numbered(frame, start + 1)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise _damaged(source, "Parquet file", error) from None

    return source.sheet(batches(), "Parquet", "row")


def workbook_sheet(data: bytes, source: Source) -> Sheet:
    cells = _largest_worksheet(data, source)
    cells = pl.DataFrame([as_text(column) for column in cells if column.count()]).fill_null("")
    start = find_start(enumerate(map(list, cells.head(HEAD_ROWS).rows()), 1), source)
    if start.spills:
        kept, spilled = (cells.columns[: (n := len(start.header) - 1)], cells.columns[n:])
        cells = cells.select(*kept, pl.concat_str(spilled, separator=SPILL))
    cells.columns = start.columns
    batches = data_rows([numbered(cells.slice(start.line - 1), start.line)], start, source.notes)
    return source.sheet(batches, "workbook", named=start.named)


def _largest_worksheet(data: bytes, source: Source) -> pl.DataFrame:
    import fastexcel

    try:
        if data.startswith(WORKBOOKS[0]):
            for member in zipfile.ZipFile(io.BytesIO(data)).infolist():
                refuse_bomb(source, member.file_size, member.compress_size)
        book = fastexcel.read_excel(data)
        sheets = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in book.sheet_names
        ]
        filled = [sheet for sheet in sheets if sheet.height and sheet.visible == "visible"]
        if not filled:
            raise source.no_rows()
        largest = max(filled, key=lambda sheet: sheet.height * sheet.width)
        if others := listed([sheet.name for sheet in filled if sheet is not largest]):
            message = f"The largest worksheet, {largest.name!r}, was read, and not {others}."
            source.notes.add("worksheet-chosen", message)
        exact = book.load_sheet(largest.name, header_row=None, skip_rows=0, dtypes="float")
        return pl.DataFrame(list(map(_with_all_digits, largest.to_polars(), exact.to_polars())))
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        raise _damaged(source, "workbook", error) from None


def _with_all_digits(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """fastexcel cuts a number to nine decimals when it makes text of it."""
    is_cut = (texts.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(is_cut, texts).alias(texts.name)


def _damaged(source: Source, kind: str, error: BaseException) -> ColgameError:
    reason = str(error).partition("\n")[0]
    return source.error(f"not a readable {kind} ({reason}). Export it again, or as CSV.")
