"""Where a table starts: titles above it, whether it has a header, and a row of units."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import polars as pl

from colgame.common.cells import MISSING, read_number
from colgame.common.flags import flag
from colgame.data.reading.names import is_plural, meaning_of, side_role
from colgame.data.reading.sheet import LINE, Notes, Source, column_names, quoted
from colgame.data.reading.values import as_text

HEAD_ROWS = 200

_MOST_TITLES = 30
_FEW_STRANGERS = 0.03
_JUDGED_COLUMNS = 60
_FILLER = re.compile(r"[-=_:]*|[(\[].*[)\]]")
_NUMBERED, _CODE = re.compile(r"\D+\d+"), re.compile(r"[^\s\d]*\d\S*")
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt):?", re.IGNORECASE)

Cells = list[str]


@dataclass(frozen=True)
class Start:
    """The header as written (blank cells where there is none) and the first line of data.

    Attributes:
        spills: Whether the last column takes all further cells of a row, which are a basket.
    """

    header: Cells
    line: int
    spills: bool = False

    @property
    def named(self) -> bool:
        """Names such as 0, 1, 2, which pandas writes for want of any, do not count."""
        return any(self.header) and not _counts_up(self.header)

    @property
    def columns(self) -> list[str]:
        return column_names(self.header if self.named else [""] * len(self.header))


def find_start(rows: Iterable[tuple[int, Cells]], source: Source) -> Start:
    """Judge the first rows of a file, each given with its line."""
    filled, header = [(line, cells) for line, cells in rows if any(cells)], source.header
    if not filled:
        raise source.no_rows()
    if source.layout in (None, "baskets", "user-items") and (start := _of_baskets(filled, source)):
        return start
    for (_, top), (_, side), (line, _) in zip(filled[:2], filled[1:], filled[2:], strict=False):
        if header is not False and _names_the_side(side, top):
            return Start([side[0], *top[1:]], line)
    titles = _count_titles([cells for _, cells in filled])
    lines, (top, *body) = zip(*filled[titles:], strict=True)
    sentence = f"Rows skipped above the table, which starts at line {lines[0]}: {{}}."
    source.notes.count("rows-skipped", sentence, titles)
    if not (_is_header(top, body, source, lines[0]) if header is None else header):
        return Start([""] * _usual_width([top, *body]), lines[0])
    if not body:
        raise source.no_rows()
    if has_units := len(body) > 1 and _is_units(body[0], body[1:]):
        source.notes.add("rows-skipped", f"Line {lines[1]} holds units or a rule, and was skipped.")
    return Start(top, lines[1 + has_units])


def _of_baskets(filled: list[tuple[int, Cells]], source: Source) -> Start | None:
    """The start of a file with one basket on each line, if it is one."""
    header, layout = source.header, source.layout
    filled = filled[len(filled) > 1 and _counts_up(filled[0][1]) and not layout :]
    rows = [list(filter(None, cells)) for _, cells in filled]
    counts = Counter(chain.from_iterable(map(set, rows)))
    is_new = [all(counts[cell] == 1 for cell in row) for row in rows]
    above = [*is_new[:-1], False].index(False) if header is not False else 0
    for n, top in enumerate(rows[:above]):
        if is_plural(top[-1]) and top == filled[n][1][: len(top)]:
            overflows = any(len(cells) > len(top) for cells in rows[n + 1 :])
            return Start(top, filled[n + 1][0], spills=True) if overflows else None
    # Baskets differ in size, have no gaps or repeats, and any item may come first.
    sizes, firsts = Counter(map(len, rows)), Counter(row[0] for row in rows)
    later = {cell for row in rows for cell in row[1:]}
    pairs = zip(rows, filled, strict=True)
    are_sets = sum(row == list(dict.fromkeys(cells[: len(row)])) for row, (_, cells) in pairs)
    is_varied = len(sizes) > 2 and max(sizes.values()) < 0.8 * len(rows) < are_sets
    is_free = max(firsts.values()) > 1 and len(later & firsts.keys()) > 0.3 * len(firsts)
    widest = (row for row in rows[:above] if len(row) == max(sizes))
    is_headed = header or any(known_names(row) or _NUMBERED.fullmatch(row[-1]) for row in widest)
    if not layout and (is_headed or not (is_varied and is_free)):
        return None
    # A title shares nothing with other lines where baskets do, stands apart, or is no code.
    is_apart = above and filled[above][0] > filled[above - 1][0] + 1
    if not is_apart and sum(is_new[above:]) > _FEW_STRANGERS * len(rows):
        are_codes = [all(map(_CODE.fullmatch, row)) for row in rows]
        if above and not (above := are_codes[:above].count(False) * all(are_codes[above:])):
            message = "The first line shares no item with those below, and was read as a basket."
            remedy = f"If it is a title, pass {flag('header', True)}."
            source.notes.add("header-assumed", message, remedy=remedy)
    above = max(above, bool(header and rows[1:]))
    source.notes.count("rows-skipped", "Lines skipped above the baskets: {}.", above)
    names = ["user", "items"] if layout == "user-items" else ["items"]
    return Start(names, filled[above][0], spills=True)


def _count_titles(rows: list[Cells]) -> int:
    """The number of rows above the header, or above the data where there is no header."""
    width = _usual_width(rows)
    leading = []
    for row in rows[:_MOST_TITLES]:
        leading.append(row)
        if _filled(row) > 1 and _is_number(next(filter(None, row))):
            break
    worded = [n for n, row in enumerate(leading) if not any(map(_is_number, row[:_JUDGED_COLUMNS]))]
    if worded:
        best = max(worded, key=lambda n: (min(known_names(rows[n]), 3), _filled(rows[n]), -n))
        if _ends_titles(rows, best, width):
            return best
    return next((n for n, row in enumerate(leading) if _is_full(row, width)), len(leading) - 1)


def _ends_titles(rows: list[Cells], position: int, width: int) -> bool:
    """Whether a row of words is so plainly the header that the rows above it are not data."""
    row, known = rows[position], known_names(rows[position])
    if any(len(above) == width and _filled(above) >= _filled(row) for above in rows[:position]):
        return known >= 3
    numeric = _numeric_columns([below for below in rows[len(rows) // 2 :] if len(below) == width])
    return known >= 2 or (_is_full(row, width) and any(_is_word(row[n]) for n in numeric))


def _is_full(row: Cells, width: int) -> bool:
    """False for a title, which spreadsheets pad with empty cells."""
    return len(row) == width and (width < 3 or _filled(row) > 1)


def _is_header(top: Cells, body: list[Cells], source: Source, line: int) -> bool:
    """A word above a column of numbers speaks for a header, and a number for data."""
    body = [row for row in body if len(row) == len(top)]
    numeric = [top[column] for column in _numeric_columns(body)]
    words, numbers = sum(map(_is_word, numeric)), sum(map(_is_number, numeric))
    recurs = any(
        cell and not _is_number(cell) and any(row[column] == cell for row in body if row != top)
        for column, cell in enumerate(top[:_JUDGED_COLUMNS])
    )
    if words > numbers or (not recurs and known_names(top) >= 2 and not numbers):
        return True
    if not recurs and _heads_wide_sheet(top, body):
        return True
    if words or _counts_up(top):
        remedy = f"Say which with {flag('header', True)} or {flag('header', False)}."
        raise source.error(f"{quoted(', '.join(top))} may be column names or data. {remedy}", line)
    if numbers or recurs or any(map(_is_number, top)):
        return False
    remedy = f"If it is data, pass {flag('header', False)}."
    source.notes.add("header-assumed", "The first row was taken for column names.", remedy=remedy)
    return True


def _heads_wide_sheet(top: Cells, body: list[Cells]) -> bool:
    """Item IDs after a corner that is blank, or that names the users."""
    corner, *ids = top
    if len(ids) < 3 or not all(ids) or len(set(ids)) < len(ids):
        return False
    if corner:
        return len(corner) > 1 and (
            side_role(corner) is not None or corner.lower() in ("id", "name")
        )
    return all(row[0] for row in body) and all(cell.isdigit() or _is_word(cell) for cell in ids)


def _names_the_side(row: Cells, top: Cells) -> bool:
    """Pandas puts what a pivot table's columns are in the corner, and what its rows are below."""
    is_label = len(row) == len(top) and all(top) and not any(row[1:])
    return is_label and {side_role(row[0]), side_role(top[0])} == {"user", "item"}


def _is_units(row: Cells, body: list[Cells]) -> bool:
    numeric = _numeric_columns(body)
    return not any(map(_is_number, row)) and all(
        _FILLER.fullmatch(cell) or (column in numeric and _is_word(cell))
        for column, cell in enumerate(row)
    )


def _numeric_columns(rows: list[Cells]) -> list[int]:
    width = _usual_width(rows) if rows else 0
    columns = zip(*(row[:_JUDGED_COLUMNS] for row in rows if len(row) == width), strict=True)
    values = ([cell for cell in column if cell.lower() not in MISSING] for column in columns)
    return [n for n, cells in enumerate(values) if sum(map(_is_number, cells)) > 0.8 * len(cells)]


def _usual_width(rows: Sequence[Cells]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width))


def _counts_up(cells: Cells) -> bool:
    return len(cells) > 2 and cells == [str(number) for number in range(len(cells))]


def known_names(cells: Cells) -> int:
    """For how many roles a row has a name."""
    roles = {meaning_of(cell).role for cell in cells[:_JUDGED_COLUMNS]}
    return len(roles & {"user", "item", "rating", "time", "basket"})


def _filled(cells: Cells) -> int:
    return len(cells) - cells.count("")


def _is_number(cell: str) -> bool:
    return cell.isdecimal() or read_number(cell) is not None


def _is_word(cell: str) -> bool:
    return cell.lower() not in MISSING and not _is_number(cell)


def data_rows(
    batches: Iterable[pl.DataFrame], start: Start, notes: Notes
) -> Iterator[pl.DataFrame]:
    """The batches without empty rows, repeats of the header, and a last row of totals."""
    last = None
    for batch in batches:
        batch = _without(batch, [""] * len(start.header), "Empty rows skipped: {}.", notes)
        if start.named:
            batch = _without(batch, start.header, "Repeats of the header skipped: {}.", notes)
        if batch.height:
            if last is not None:
                yield last
            last = batch
    if last is not None:
        labels = last.to_series(0)
        if _TOTAL.fullmatch(labels[-1] or "") and (labels == labels[-1]).sum() == 1:
            notes.add(
                "rows-skipped", f"Line {last[LINE][-1]} holds totals, not data, and was skipped."
            )
            last = last.head(-1)
        yield last


def _without(batch: pl.DataFrame, cells: Cells, sentence: str, notes: Notes) -> pl.DataFrame:
    first = batch.to_series(0).fill_null("")  # most rows fail here, before any cell is trimmed
    matches = batch.filter(
        first.str.starts_with(cells[0] or " ") | ~first.is_between(pl.lit("!"), pl.lit("~"))
    )
    for name, cell in zip(batch.columns, cells, strict=False):
        matches = matches.filter(as_text(matches[name]).fill_null("") == cell)
        if not matches.height:
            return batch
    notes.count("rows-skipped", sentence, matches.height)
    return batch.join(matches.select(LINE), on=LINE, how="anti", maintain_order="left")
