"""Which format a source is in, judged by its content and never by its name."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from colgame.common.errors import ColgameError
from colgame.common.text import decode
from colgame.data.reading import binary, json_text, sparse_text
from colgame.data.reading.blocks import blocks_of
from colgame.data.reading.delimited import delimited_sheet
from colgame.data.reading.objects import object_sheet
from colgame.data.reading.sheet import Notes, Sheet, no_rows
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
    source: Any, header: bool | None, encoding: str | None, *, may_be_list: bool = False
) -> Iterator[Sheet]:
    """The source as a sheet, whose batches can be read until the context ends.

    Where it ``may_be_list``, text that is not plainly a table has one cell on each line.
    """
    notes = Notes()
    if not isinstance(source, str | os.PathLike):
        yield object_sheet(source, notes)
        return
    place = os.fsdecode(source)
    with ExitStack() as stack:
        chunks = unpacked(open_file(place, stack), place, notes)
        yield _file_sheet(chunks, header, encoding, place, notes, may_be_list)


def name_of(source: Any, sheet: Sheet) -> str:
    return Path(sheet.place).name if isinstance(source, str | os.PathLike) else sheet.place


def _file_sheet(
    chunks: Iterator[bytes],
    header: bool | None,
    encoding: str | None,
    place: str,
    notes: Notes,
    may_be_list: bool,
) -> Sheet:
    start = next(chunks, b"")
    chunks = chain([start], chunks)
    if start.startswith(binary.PARQUET):
        return binary.parquet_sheet(b"".join(chunks), place, notes)
    if start.startswith(binary.WORKBOOKS):
        return binary.workbook_sheet(b"".join(chunks), header, place, notes)
    if start[257:263] in (b"ustar\0", b"ustar "):
        raise ColgameError(f"{place}: a tar archive. Unpack it and name one file.")
    blocks = blocks_of(decode(chunks, place, partial(notes.add, "encoding"), encoding), place)
    first = next(blocks, None)
    if first is None:
        raise no_rows(place)
    if first.text.startswith(("<!", "<html", "<?xml")):
        raise ColgameError(
            f"{place}: a web page or XML, not a table. Download or export it as CSV."
        )
    for beginning, reader in _TEXT_FORMATS:
        if beginning.match(first.text):
            return reader(first, blocks, place, notes)
    return delimited_sheet(first, blocks, header, place, notes, may_be_list=may_be_list)
