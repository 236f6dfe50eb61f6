"""CSV and its relatives.

Polars parses each block that is plainly regular. Any other goes through the ``csv`` module, row
by row, which settles comments and stray quotes, and can name the line that is wrong.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

import polars as pl

from colgame.common.cells import COMMENT_MARKS, REMARK, SEPARATORS, find_separator, split_rows
from colgame.common.flags import flag
from colgame.data.reading.blocks import TextBlock
from colgame.data.reading.header import HEAD_ROWS, Start, data_rows, find_start, known_names
from colgame.data.reading.sheet import LINE, SPILL, Sheet, Source, numbered, quoted

_HEAD_LINES = 5000
_MOST_COLUMNS = 100_000
_MOST_FOOTERS = 10
_RULE = re.compile(r"[-+=| ]{4,}")
_COUNT = re.compile(r"\(?\d+ [^\W\d]{4,}[^\d]*")  # as a database ends: "(262 rows)"


def delimited_sheet(first: TextBlock, rest: Iterator[TextBlock], source: Source) -> Sheet:
    lines = first.head(_HEAD_LINES)
    separator = find_separator(lines)
    for number, line in enumerate(lines, 1):
        if line.count(separator) >= _MOST_COLUMNS:
            remedy = "Is it the right file? Write so many items with one rating on each line."
            raise source.error(f"more than {_MOST_COLUMNS:,} cells. {remedy}", number)
    rows = _first_rows(lines, separator)
    is_table = separator != " " and 2 * sum(len(cells) > 1 for _, cells in rows) > len(rows)
    if source.layout == "list" and not is_table:  # names hold spaces, and now and then a comma
        rows = _first_rows(lines, separator := "\t")
    start = _typed_header(lines, rows) if source.header is not False else None
    start = start or find_start(rows, source)
    batches = parse_blocks(chain([first.from_line(start.line)], rest), separator, start, source)
    form = f"{SEPARATORS[separator]}-separated text"
    sheet = source.sheet(data_rows(batches, start, source.notes), form, named=start.named)
    return replace(sheet, separator=separator)


def _first_rows(lines: list[str], separator: str) -> list[tuple[int, list[str]]]:
    return list(islice((row for row in split_rows(lines, separator) if any(row[1])), HEAD_ROWS))


def _typed_header(lines: list[str], rows: list[tuple[int, list[str]]]) -> Start | None:
    """A header in a comment, as NumPy writes it, or with another separator than the rows have."""
    line, cells = next(((line, cells) for line, cells in rows if len(cells) > 1), (1, []))
    for mark in SEPARATORS if line > 1 and known_names(cells) < 2 else ():
        for _, names in split_rows([lines[line - 2].lstrip("#%/ ")], mark):
            if len(names) == len(cells) and known_names(names) >= min(len(names), 3):
                return Start(names, line)
    return None


def parse_blocks(
    blocks: Iterator[TextBlock], separator: str, start: Start, source: Source
) -> Iterator[pl.DataFrame]:
    """A batch of text cells for each block."""
    for block in blocks:
        batch = _parse_regular(block, separator, start.columns)
        yield _parse_by_row(block, blocks, separator, start, source) if batch is None else batch


def _parse_regular(block: TextBlock, separator: str, columns: list[str]) -> pl.DataFrame | None:
    """The block as one row on each line, or None where ``_parse_by_row`` might disagree."""
    text, has_quotes = f"\n{block.text}\n", '"' in block.text
    if any(mark[0] in text for mark in COMMENT_MARKS) and re.search(f"\n({REMARK})", text):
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


def _parse_by_row(
    block: TextBlock, later: Iterator[TextBlock], separator: str, start: Start, source: Source
) -> pl.DataFrame:
    lines, width, rows = block.text.split("\n"), len(start.header), {}
    more = (one.text.split("\n") for one in later)  # a quoted cell may run past its block
    misfits, has_ended = list[tuple[int, int]](), False
    for number, cells in split_rows(lines, separator, more):
        text = lines[number - 1]
        if start.spills and cells:
            cells[width - 1 :] = [SPILL.join(filter(None, cells[width - 1 :]))]
        # A row, or the header, may end in a separator.
        fewest = width - (start.named and not start.header[-1])
        fits = len(cells) >= fewest and not any(cells[width:])
        if text.startswith(COMMENT_MARKS) and not (cells and fits):
            source.notes.count("rows-skipped", "Comment lines skipped: {}.")
        elif not any(cells) or (not fits and _RULE.fullmatch(text)):
            rows[block.first_line + number - 1], has_ended = [""] * width, True
        elif fits:
            rows[block.first_line + number - 1], has_ended = [*cells, ""][:width], False
        else:
            misfits.append((number, len(cells)))
            has_ended = (has_ended or bool(_COUNT.fullmatch(text))) and len(cells) < width
        if misfits and not has_ended:
            break
    # What follows the table's end, and no further row, is a footer.
    if misfits and (not has_ended or len(misfits) > _MOST_FOOTERS or next(later, None)):
        number, count = misfits[0]
        raise source.error(
            f"{quoted(lines[number - 1])} has {count} {SEPARATORS[separator]}-separated "
            f"cells, but the table has {width} columns. Mend or remove that line; a value "
            "that holds the separator needs double quotes around it. For a basket on each "
            f"line, pass {flag('layout', 'baskets')}, or {flag('layout', 'user-items')} if "
            "its customer comes first.",
            block.first_line + number - 1,
        )
    source.notes.count("rows-skipped", "Lines skipped below the table: {}.", len(misfits))
    frame = pl.DataFrame(list(rows.values()), dict.fromkeys(start.columns, pl.String), orient="row")
    return frame.with_columns(pl.Series(LINE, list(rows), pl.Int64))
