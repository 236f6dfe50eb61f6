"""CSV and its relatives.

Polars parses each block that is plainly regular. Any other block is read line by line, which
settles comments and stray quotes, and can name the line that is wrong.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

import polars as pl

from colgame.common.cells import (
    COMMENT_MARKS,
    SEPARATORS,
    find_separator,
    is_comment,
    split_row,
    split_rows,
)
from colgame.common.errors import ColgameError
from colgame.data.reading.blocks import TextBlock
from colgame.data.reading.header import EMPTY_ROWS, HEAD_ROWS, Start, data_rows, find_start
from colgame.data.reading.names import role_of
from colgame.data.reading.sheet import LINE, Notes, Sheet, new_sheet, numbered, quoted

_COMMENTS = "Comment lines skipped: {}."
_HEAD_LINES = 5000
_MOST_COLUMNS = 100_000


def delimited_sheet(
    first: TextBlock,
    rest: Iterator[TextBlock],
    header: bool | None,
    place: str,
    notes: Notes,
    *,
    may_be_list: bool = False,
) -> Sheet:
    lines = first.head(_HEAD_LINES)
    separator = find_separator(lines)
    if may_be_list and not _is_table(lines, separator):
        separator = "\t"
    for number, line in enumerate(lines, 1):
        if line.count(separator) >= _MOST_COLUMNS:
            raise ColgameError(
                f"{place}, line {number}: more than {_MOST_COLUMNS:,} cells. Is it the right "
                "file? Write so many items with one rating on each line."
            )
    start = find_start(islice(split_rows(lines, separator), HEAD_ROWS), header, place, notes)
    comments = [line for line in lines[: start.line - 1] if is_comment(line, separator)]
    if comments and header is None and not start.named:
        start = _header_in_comment(comments[-1], separator, start)
        comments = comments[: -1 if start.named else None]
    notes.count("rows-skipped", _COMMENTS, len(comments))
    blocks = chain([first.from_line(start.line)], rest)
    batches = data_rows(parse_blocks(blocks, separator, start.columns, place, notes), start, notes)
    form = f"{SEPARATORS[separator]}-separated text"
    sheet = new_sheet(batches, place=place, form=form, notes=notes, named=start.named)
    return replace(sheet, separator=separator)


def _is_table(lines: list[str], separator: str) -> bool:
    """Names hold spaces, and now and then a comma."""
    filled = [line for line in lines if line.strip()]
    return separator != " " and 2 * sum(separator in line for line in filled) > len(filled)


def _header_in_comment(comment: str, separator: str, start: Start) -> Start:
    """NumPy, among others, writes the header as "# user,item,rating"."""
    for mark in (separator, *SEPARATORS):  # it is typed by hand, whatever separates the rows
        cells, _ = split_row(comment.lstrip("#%/ "), iter(()), mark)
        if len(cells) == len(start.header) and sum(bool(role_of(c)) for c in cells) > 2:
            return Start(cells, start.line)
    return start


def parse_blocks(
    blocks: Iterator[TextBlock], separator: str, columns: list[str], place: str, notes: Notes
) -> Iterator[pl.DataFrame]:
    """A batch of text cells for each block."""
    for block in blocks:
        batch = _parse_regular(block, separator, columns)
        if batch is None:
            batch = _parse_by_line(block, blocks, separator, columns, place, notes)
        yield batch


def _parse_regular(block: TextBlock, separator: str, columns: list[str]) -> pl.DataFrame | None:
    """The block as one row on each line, or None where ``_parse_by_line`` might disagree."""
    text, has_quotes = f"\n{block.text}\n", '"' in block.text
    if any(mark[0] in text and f"\n{mark}" in text for mark in COMMENT_MARKS):
        return None
    if has_quotes and (separator == "::" or text.count('"') % 2):
        return None
    if separator == "::":
        text, separator = text.replace("::", "\x1f"), "\x1f"
    names = separator.join(f"c{number}" for number in range(len(columns)))
    try:
        frame = pl.read_csv((names + text).encode(), separator=separator, infer_schema=False)
    except pl.exceptions.PolarsError:
        return None
    cuts = text.count(separator)
    if has_quotes:
        cells = pl.concat(frame.get_columns())
        if cells.str.contains('"', literal=True).any():
            return None
        cuts -= int(cells.str.count_matches(separator, literal=True).sum())
    if frame.height != text.count("\n") - 1 or cuts != frame.height * (len(columns) - 1):
        return None
    if separator == " " and ("\t" in text or any(column.has_nulls() for column in frame)):
        return None
    frame.columns = columns
    return numbered(frame, block.first_line)


def _parse_by_line(
    block: TextBlock,
    later: Iterator[TextBlock],
    separator: str,
    columns: list[str],
    place: str,
    notes: Notes,
) -> pl.DataFrame:
    lines, width = block.text.split("\n"), len(columns)
    rows, numbers, position = [], [], 0
    while position < len(lines):
        line, number, taken = lines[position], block.first_line + position, 1
        if is_comment(line, separator, width):
            notes.count("rows-skipped", _COMMENTS)
        else:
            cells, taken = split_row(line, _lines_after(position, lines, later), separator)
            if not any(cells):
                notes.count("rows-skipped", EMPTY_ROWS)
            elif _fits(cells, columns):
                rows.append(cells if len(cells) == width else [*cells, ""][:width])
                numbers.append(number)
            else:
                raise _wrong_width(f"{place}, line {number}", line, len(cells), width, separator)
            notes.count("line-breaks", "Rows with a line break inside quotes: {}.", taken > 1)
        position += taken
    frame = pl.DataFrame(rows, schema=dict.fromkeys(columns, pl.String), orient="row")
    return frame.with_columns(pl.Series(LINE, numbers, pl.Int64))


def _lines_after(position: int, lines: list[str], later: Iterator[TextBlock]) -> Iterator[str]:
    """A quoted cell may run past the end of its block, so ``lines`` grows on demand."""
    while True:
        position += 1
        if position == len(lines):
            block = next(later, None)
            if block is None:
                return
            lines.extend(block.text.split("\n"))
        yield lines[position]


def _fits(cells: list[str], columns: list[str]) -> bool:
    """Whether a row has a cell for each column, give or take separators at its end."""
    width = len(columns)
    if len(cells) == width - 1:
        return columns[-1] == f"c{width}" and columns[0] != "c1"  # the header ends in a separator
    return len(cells) >= width and not any(cells[width:])


def _wrong_width(place: str, line: str, found: int, width: int, separator: str) -> ColgameError:
    remedy = "Mend or remove that line."
    if found > width:
        example = ", such as a decimal comma," if separator == "," else ""
        remedy = f"A value that holds the separator{example} needs double quotes around it."
    return ColgameError(
        f"{place}: {quoted(line)} has {found} {SEPARATORS[separator]}-separated "
        f"{'cell' if found == 1 else 'cells'}, but the table has {width} columns. {remedy}"
    )
