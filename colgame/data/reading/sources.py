"""Which format a source is in, judged by its content and never by its name."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from colgame.common.text import decode
from colgame.data.reading import binary, json_text, sparse_text
from colgame.data.reading.blocks import blocks_of
from colgame.data.reading.delimited import delimited_sheet
from colgame.data.reading.objects import object_sheet
from colgame.data.reading.sheet import Sheet, Source
from colgame.data.reading.unpacking import open_file, unpacked

# How each text format begins, and its reader. Whatever matches none is delimited text.
_TEXT_FORMATS = (
    (sparse_text.MATRIX_MARKET, sparse_text.matrix_market_sheet),
    (sparse_text.NETFLIX, sparse_text.netflix_sheet),
    (sparse_text.LIBFM, sparse_text.libfm_sheet),
    (json_text.JSON_LINES, json_text.json_lines_sheet),
    (json_text.JSON_LIST, json_text.json_list_sheet),
)


@contextmanager
def open_sheet(
    content: Any, header: bool | None, encoding: str | None, layout: str | None = "long"
) -> Iterator[Sheet]:
    """A path or an object as a sheet, whose batches can be read until the context ends."""
    if not isinstance(content, str | os.PathLike):
        yield object_sheet(content)
        return
    source = Source(os.fsdecode(content), header, layout)
    with ExitStack() as stack:
        yield _file_sheet(unpacked(open_file(source, stack), source), encoding, source)


def name_of(content: Any, sheet: Sheet) -> str:
    return Path(sheet.place).name if isinstance(content, str | os.PathLike) else sheet.place


def _file_sheet(chunks: Iterator[bytes], encoding: str | None, source: Source) -> Sheet:
    start = next(chunks, b"")
    chunks = chain([start], chunks)
    if start.startswith(binary.PARQUET):
        return binary.parquet_sheet(b"".join(chunks), source)
    if start.startswith(binary.WORKBOOKS):
        return binary.workbook_sheet(b"".join(chunks), source)
    if start[257:263] in (b"ustar\0", b"ustar "):
        raise source.error("a tar archive. Unpack it and name one file.")
    texts = decode(chunks, source.place, source.notes.keep, encoding)
    first = next(blocks := blocks_of(texts, source.place), None)
    if first is None:
        raise source.no_rows()
    if first.text.startswith(("<!", "<html", "<?xml")):
        raise source.error("a web page or XML, not a table. Download or export it as CSV.")
    readers = (reader for beginning, reader in _TEXT_FORMATS if beginning.match(first.text))
    return next(readers, delimited_sheet)(first, blocks, source)
