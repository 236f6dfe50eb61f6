"""A table of features and labels, from a file or a frame."""

from typing import Any

from colgame.data.reading.columns import plain_columns
from colgame.data.reading.sources import name_of, open_sheet
from colgame.data.table import Table


def read_table(source: Any, *, header: bool | None = None) -> Table:
    """Read a table in any format that ``read_ratings`` knows, or in libFM's.

    Args:
        source: A path, a pandas or polars frame, a dict of columns or a 2-D array.
        header: Whether the first row holds column names; detected by default. Without names,
            the columns are c1, c2, ...
    """
    if isinstance(source, Table):
        return source
    with open_sheet(source, header) as sheet:
        frame = plain_columns(sheet)
    if not sheet.named:
        sheet.notes.add(
            "columns-numbered",
            f"There is no header, so the columns are named c1 to c{frame.width}.",
        )
    return Table(name_of(source, sheet), frame, sheet.notes.findings(), sheet.form)
