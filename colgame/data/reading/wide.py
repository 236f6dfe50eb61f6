"""A sheet with a row for each user and a column for each item, or the other way round."""

import re
from dataclasses import replace
from itertools import takewhile

import polars as pl

from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.data.reading.names import is_count, labelled_role, role_of, side_role
from colgame.data.reading.roles import WIDEST_RATING
from colgame.data.reading.sheet import LINE, Sheet, as_text, listed, quoted
from colgame.data.reading.values import as_numbers

_FEWEST_COLUMNS = 4
_JUDGED_COLUMNS = 50
_CELLS_AT_ONCE = 2**21
_USUAL_TOP = 10  # of a rating scale
_SUMMARY = r"(?i)^((grand |row |column )?(totals?|sum|average|avg|mean|count)|summe|gesamt)[:.]?$"
_REPEATED_NUMBER = re.compile(r"[-\d.,]+ \(\d+\)")  # as ``column_names`` marks it


def looks_wide(sheet: Sheet) -> bool:
    """Distinct users or items down the side, and nothing but ratings under unfamiliar names."""
    if not sheet.named or len(sheet.columns) < _FEWEST_COLUMNS:
        return False
    margins = _margins(sheet)
    side, *others = (name for name in sheet.columns if name not in margins)
    is_corner = side.lower() in ("c1", "name") or side_role(side) is not None
    if len(others) < _FEWEST_COLUMNS - 1 or not (is_corner or all(map(str.isdigit, others))):
        return False
    # Among many titles, one may well be "Time" or "Stars".
    familiar = sum(bool(role_of(name)) or is_count(name) for name in others)
    if familiar > len(others) // 10 or as_text(sheet.sample[side]).is_duplicated().any():
        return False
    cells = pl.concat([as_text(sheet.sample[name]) for name in others[:_JUDGED_COLUMNS]])
    numbers, unreadable = as_numbers(cells)
    mostly_numbers = numbers.count() > 10 * unreadable.sum()
    return mostly_numbers and bool((numbers.abs() <= WIDEST_RATING).all())


def without_margins(sheet: Sheet) -> Sheet:
    """The sheet without the row numbers, totals and averages that stand around the ratings."""
    if not sheet.named:
        return sheet
    if margins := _margins(sheet):
        sheet.notes.add(
            "columns-unused", f"Columns of row numbers or summaries skipped: {listed(margins)}."
        )

    def is_summary(batch: pl.DataFrame) -> pl.Series:
        side = batch.drop(margins).to_series(0)
        return as_text(side).str.contains(_SUMMARY).fill_null(False)

    def inner(batch: pl.DataFrame) -> pl.DataFrame:
        return batch.filter(~is_summary(batch)).drop(margins)

    def counted(batch: pl.DataFrame) -> pl.DataFrame:
        sheet.notes.count(
            "rows-skipped", "Rows of totals or averages skipped: {}.", int(is_summary(batch).sum())
        )
        return inner(batch)

    return replace(sheet, sample=inner(sheet.sample), batches=map(counted, sheet.batches))


def _margins(sheet: Sheet) -> list[str]:
    """Nameless row numbers before the users, and summaries after the last item."""
    first, *others = sheet.columns
    labels = as_text(sheet.sample[first]).to_list()
    counts_up = labels == [str(number) for number in range(len(labels))]
    is_index = first == "c1" and counts_up and bool(others and side_role(others[0]))
    summaries = list(takewhile(re.compile(_SUMMARY).match, reversed(others[1:])))
    return [first] * is_index + summaries[::-1]


def check_items(sheet: Sheet, *, has_scale: bool) -> None:
    """Refuse a header that is a row of ratings, and a column of ages or IDs among the items."""
    items = sheet.columns[1:] if sheet.named else sheet.columns
    if any(map(_REPEATED_NUMBER.fullmatch, items)):
        raise ColgameError(
            f"{sheet.place}: the first row repeats numbers, so it cannot name the items. If all "
            f"cells are ratings, pass {flag('header', False)}; or else give each item a name of "
            "its own."
        )
    if has_scale:  # which finds the very line
        return
    columns = (as_numbers(sheet.sample[name])[0].drop_nulls() for name in items[:_JUDGED_COLUMNS])
    filled = sorted((one for one in columns if len(one)), key=lambda one: one.to_numpy().max())
    if len(filled) < _FEWEST_COLUMNS - 1:
        return
    highest, top = filled[-1], filled[-2].to_numpy().max()
    if (highest > max(_USUAL_TOP, 2 * top)).sum() > sheet.sample.height / 2:
        raise ColgameError(
            f"{sheet.place}: column {quoted(highest.name)} reaches {highest.to_numpy().max():g} "
            f"and the others only {top:g}, so it is hardly an item's ratings. Remove it; or, if "
            f"it is one, give the {flag('scale')}."
        )


def _down_the_side(sheet: Sheet, layout: str | None) -> str:
    """By the flag, the corner or the labels; where none tells, users, with a warning."""
    side, *others = sheet.columns
    if layout == "wide-items":
        return "item"
    if (corner := side_role(side)) or layout or not sheet.named:
        return corner or "user"
    down = labelled_role(as_text(sheet.sample[side]).drop_nulls().to_list())
    across = labelled_role(others)
    if down != across:
        return down or ("item" if across == "user" else "user")
    sheet.notes.add(
        "orientation",
        "Nothing says whether the rows are users or items, and they were taken as users.",
        "warning",
        remedy=f"Pass {flag('layout', 'wide-items')} if they are items, or "
        f"{flag('layout', 'wide')} to confirm.",
    )
    return "user"


def melted(sheet: Sheet, layout: str | None) -> Sheet:
    """The sheet with a row for each cell, in the columns user, item and rating."""
    side, *others = sheet.columns
    down = _down_the_side(sheet, layout)
    across = "item" if down == "user" else "user"
    if not others:
        raise ColgameError(
            f"{sheet.place}: one column is too few for {flag('layout', 'wide')}. Leave it out."
        )
    if sheet.named:
        ids = pl.Series(others)
        labels = f"named in the first column, and a column for each of {len(others):,} {across}s"
    else:
        side, others, ids = LINE, sheet.columns, pl.int_range(len(sheet.columns), eager=True)
        labels = f"named by its {sheet.unit}, and a column for each {across}, numbered from 0"
    sheet.notes.add("orientation", f"Read as a wide sheet: a row for each {down}, {labels}.")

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
