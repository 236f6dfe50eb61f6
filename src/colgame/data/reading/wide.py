"""A sheet with a row for each user and a column for each item, or the other way round."""

from dataclasses import replace

import polars as pl

from colgame.common.errors import ColgameError
from colgame.data.reading.names import is_count, role_of, side_role
from colgame.data.reading.roles import WIDEST_RATING
from colgame.data.reading.sheet import LINE, Sheet, as_text
from colgame.data.reading.values import as_numbers

_FEWEST_COLUMNS = 4
_JUDGED_COLUMNS = 50
_CELLS_AT_ONCE = 2**21


def looks_wide(sheet: Sheet) -> bool:
    """Distinct users or items down the side, and nothing but ratings under unfamiliar names."""
    side, *others = sheet.columns
    if not sheet.named or len(sheet.columns) < _FEWEST_COLUMNS:
        return False
    if side != "c1" and side_role(side) is None and not all(map(str.isdigit, others)):
        return False
    # Among many titles, one may well be "Time" or "Stars".
    familiar = sum(bool(role_of(name)) or is_count(name) for name in others)
    if familiar > len(others) // 10 or as_text(sheet.sample[side]).is_duplicated().any():
        return False
    cells = pl.concat([as_text(sheet.sample[name]) for name in others[:_JUDGED_COLUMNS]])
    numbers, unreadable = as_numbers(cells)
    mostly_numbers = numbers.count() > 10 * unreadable.sum()
    return mostly_numbers and bool((numbers.abs() <= WIDEST_RATING).all())


def melted(sheet: Sheet) -> Sheet:
    """The sheet with a row for each cell, in the columns user, item and rating."""
    side, *others = sheet.columns
    down, across = ("item", "user") if side_role(side) == "item" else ("user", "item")
    if not others:
        raise ColgameError(f"{sheet.place}: one column is too few for --layout wide. Leave it out.")
    if sheet.named:
        ids = pl.Series(others)
        labels = f"named in the first column, and a column for each of {len(others):,} {across}s"
    else:
        side, others, ids = LINE, sheet.columns, pl.int_range(len(sheet.columns), eager=True)
        labels = f"named by its {sheet.unit}, and a column for each item, numbered from 0"
    sheet.notes.add(f"Read as a wide sheet: a row for each {down}, {labels}.")

    def melt(batch: pl.DataFrame) -> pl.DataFrame:
        cells = [batch[name] for name in others]
        if len({column.dtype for column in cells}) > 1:
            cells = [as_text(column) for column in cells]
        positions = pl.int_range(batch.height * len(others), eager=True)
        rows = positions % batch.height
        columns = {
            down: batch[side].gather(rows),
            across: ids.gather(positions // batch.height),
            "rating": pl.concat(cells),
            LINE: batch[LINE].gather(rows),
        }
        return pl.DataFrame(columns)

    step = max(1, _CELLS_AT_ONCE // len(sheet.columns))
    batches = (melt(part) for batch in sheet.batches for part in batch.iter_slices(step))
    return replace(sheet, form=f"{sheet.form}, wide", batches=batches)
