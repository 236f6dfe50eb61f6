"""Tables as the bytes of a file."""

import io
from typing import Any

import polars as pl

from colgame.common.files import csv_cell
from colgame.common.findings import Finding


def parquet_of(table: pl.DataFrame, kind: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    table.write_parquet(buffer, metadata={"kind": f"colgame-{kind}", "format": "1"}, **options)
    return buffer.getvalue()


def csv_of(table: pl.DataFrame) -> tuple[bytes, list[Finding]]:
    """With a warning if an ID had to be changed."""
    texts = {one for column in table.select(pl.col(pl.String)) for one in column.unique()}
    changed = {one: cell for one in texts if (cell := csv_cell(one)) != one}
    message = f"IDs that got an apostrophe, since a spreadsheet would run them: {len(changed):,}."
    finding = Finding("ids-escaped", message, "warning", "Parquet files keep them as they are.")
    text = table.with_columns(pl.col(pl.String).replace(changed)).write_csv()
    return text.encode(), [finding] * bool(changed)
