"""Reading a table."""

import gzip
import io
from pathlib import Path
from typing import Any

import polars as pl

from colgame.data.table import Table


def read_table(source: Any, *, header: bool | None = None) -> Table:
    """A table from a path or a frame."""
    if isinstance(source, Table):
        return source
    if isinstance(source, pl.DataFrame):
        return Table("frame", source.cast(pl.String))
    path = Path(source)
    data = path.read_bytes()
    data = gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data
    try:
        text = data.decode()
    except UnicodeDecodeError:
        text = data.decode("latin-1")
    text = (text.partition("\n")[2] if text[0] == "|" else text).strip("\n")
    line = text.partition("\n")[0]
    separator = max(("::", "\t", "|", ",", ";"), key=line.count)
    libfm = separator not in line
    text = (
        text.replace(":1", "").replace(" ", "\x1f")
        if libfm
        else text.replace(separator, "\x1f")
        if separator == "::"
        else text
    )
    frame = pl.read_csv(
        io.BytesIO(text.encode()),
        has_header=False,
        infer_schema=False,
        separator="\x1f" if libfm or separator == "::" else separator,
        quote_char='"' if separator == "," else None,
    )
    frame = frame.select(pl.all().str.strip_chars().replace(["", "?"], None))
    top = pl.Series(frame.row(0), dtype=pl.String)
    if header or (header is None and top.cast(pl.Float64, strict=False).is_null().all()):
        frame.columns = top.to_list()
        return Table(path.name, frame[1:])
    frame.columns = (
        ["label", *(f"f{n}" for n in range(1, frame.width))]
        if libfm
        else [f"c{n + 1}" for n in range(frame.width)]
    )
    return Table(path.name, frame)
