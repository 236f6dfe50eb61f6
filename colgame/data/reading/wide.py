"""A sheet with a row for each user and a column for each item, or the other way round."""

import re
from dataclasses import replace
from itertools import takewhile

import polars as pl

from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.data.reading.names import labelled_role, meaning_of, side_role
from colgame.data.reading.roles import USUAL_RATING, WIDEST_RATING
from colgame.data.reading.sheet import BASKET, LINE, Sheet, listed, quoted
from colgame.data.reading.values import as_numbers, as_text
from colgame.data.reading.wanted import Wanted

_FEWEST_COLUMNS = 4
_JUDGED_COLUMNS = 50
_CELLS_AT_ONCE = 2**21
_JOKES, _NO_JOKE = range(10, 200), 99
_SUMMARY = r"(?i)^((grand |row |column )?(totals?|sum|average|avg|mean|count)|summe|gesamt)[:.]?$"
_REPEATED_NUMBER = re.compile(r"[-\d.,]+ \(\d+\)")  # as ``column_names`` marks it


def melted_if_wide(sheet: Sheet, wanted: Wanted) -> Sheet | None:
    """A wide sheet with a row for each cell, in the columns user, item and rating."""
    layout = wanted.layout
    if layout in (None, "wide") and not wanted.choices and _is_jester(sheet):
        sheet.notes.add(
            "layout", "Jester's layout: the first column counts ratings, and 99 means unrated."
        )
        sheet = sheet.mapped(lambda batch: batch.drop("c1"))
        sheet, layout = replace(sheet, spellings={str(_NO_JOKE): None, **sheet.spellings}), "wide"
    elif layout not in ("wide", "wide-items") and (
        layout or wanted.choices or not _looks_wide(sheet)
    ):
        return None
    for role in wanted.choices:
        raise ColgameError(
            f"{flag(f'{role}_column')} does not go with {flag('layout', 'wide')}, where the first "
            "column holds the users and each other one an item. Leave one of them out."
        )
    sheet = _without_margins(sheet) if sheet.named else sheet
    _check_items(sheet, has_scale=wanted.scale is not None)
    return _melted(sheet, layout)


def _is_jester(sheet: Sheet) -> bool:
    """No header, and each row opens with the number of its other cells that are not 99."""
    if sheet.named or len(sheet.columns) - 1 not in _JOKES:
        return False
    counts, *jokes = (as_numbers(sheet.head(name))[0] for name in sheet.columns)
    rated = pl.DataFrame([(one != _NO_JOKE).fill_null(False) for one in jokes]).sum_horizontal()
    return bool(rated.eq_missing(counts).all())


def _looks_wide(sheet: Sheet) -> bool:
    """Distinct users or items down the side, and nothing but ratings under unfamiliar names."""
    if not sheet.named or len(sheet.columns) < _FEWEST_COLUMNS or BASKET in sheet.columns:
        return False
    margins = _margins(sheet)
    side, *others = (name for name in sheet.columns if name not in margins)
    is_corner = side.lower() in ("c1", "name") or side_role(side) is not None
    if len(others) < _FEWEST_COLUMNS - 1 or not (is_corner or all(map(str.isdigit, others))):
        return False
    # Among many titles, one may well be "Time" or "Stars".
    meanings = [meaning_of(name) for name in others]
    familiar = sum(
        one.role in ("user", "item", "rating", "count") or one.kind == "plain" for one in meanings
    )
    if familiar > len(others) // 10 or as_text(sheet.head(side)).is_duplicated().any():
        return False
    cells = pl.concat([as_text(sheet.head(name)) for name in others[:_JUDGED_COLUMNS]])
    numbers, unreadable = as_numbers(cells, sheet.spellings)
    mostly_numbers = numbers.count() > 10 * unreadable.sum()
    return mostly_numbers and bool((numbers.abs() <= WIDEST_RATING).all())


def _without_margins(sheet: Sheet) -> Sheet:
    """The sheet without the row numbers, totals and averages that stand around the ratings."""
    if margins := _margins(sheet):
        sheet.notes.add(
            "columns-unused", f"Columns of row numbers or summaries skipped: {listed(margins)}."
        )

    def inner(batch: pl.DataFrame) -> pl.DataFrame:
        batch = batch.drop(margins)
        is_summary = as_text(batch.to_series(0)).str.contains(_SUMMARY).fill_null(False)
        sentence = "Rows of totals or averages skipped: {}."
        sheet.notes.count("rows-skipped", sentence, int(is_summary.sum()))
        return batch.filter(~is_summary)

    return sheet.mapped(inner)


def _margins(sheet: Sheet) -> list[str]:
    """Nameless row numbers before the users, and summaries after the last item."""
    first, *others = sheet.columns
    labels = as_text(sheet.sample[first]).to_list()
    counts_up = labels == [str(number) for number in range(len(labels))]
    is_index = first == "c1" and counts_up and bool(others and side_role(others[0]))
    summaries = list(takewhile(re.compile(_SUMMARY).match, reversed(others[1:])))
    return [first] * is_index + summaries[::-1]


def _check_items(sheet: Sheet, *, has_scale: bool) -> None:
    """Refuse a header that is a row of ratings, and a column of ages or IDs among the items."""
    items = sheet.columns[1:] if sheet.named else sheet.columns
    if any(map(_REPEATED_NUMBER.fullmatch, items)):
        raise sheet.error(
            f"the first row repeats numbers, so it cannot name the items. If all "
            f"cells are ratings, pass {flag('header', False)}; or else give each item a name of "
            "its own."
        )
    if has_scale:  # which finds the very line
        return
    columns = (sheet.numbers(name) for name in items[:_JUDGED_COLUMNS])
    filled = sorted((one for one in columns if one is not None), key=lambda c: c.to_numpy().max())
    if len(filled) < _FEWEST_COLUMNS - 1:
        return
    highest, top = filled[-1], filled[-2].to_numpy().max()
    if (highest > max(USUAL_RATING, 2 * top)).sum() > len(sheet.head(highest.name)) / 2:
        raise sheet.error(
            f"column {quoted(highest.name)} reaches {highest.to_numpy().max():g} "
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


def _melted(sheet: Sheet, layout: str | None) -> Sheet:
    side, *others = sheet.columns
    down = _down_the_side(sheet, layout)
    across = "item" if down == "user" else "user"
    if not others:
        raise sheet.error(f"one column is too few for {flag('layout', 'wide')}. Leave it out.")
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
