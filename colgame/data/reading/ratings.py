"""Rows as ratings, each checked while its line is still known."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.data.checks.values import OUTLIERS, value_findings, zeros_stand_apart
from colgame.data.dataset import Dataset, Origin
from colgame.data.reading.canonical import canonical, only
from colgame.data.reading.gathering import as_dataset, gather
from colgame.data.reading.roles import WIDEST_RATING, Roles
from colgame.data.reading.sheet import LARGE_SHARE, LINE, Notes, Sheet, quoted
from colgame.data.reading.values import as_numbers
from colgame.data.reading.wanted import ScaleEnds, Wanted

_EMPTY, _ZEROS = "empty-ratings", "zeros-unrated"
_LARGEST_RATING = 1e15  # its square still fits in single precision
_FEW_RATINGS, _FEW_ROWS = 100, 10


def read_rated(sheet: Sheet, roles: Roles, wanted: Wanted, *, is_wide: bool = False) -> Dataset:
    """One rating for each pair. The scale is left open where they are wanted as events."""
    column, notes, scale = roles.columns["rating"], sheet.notes, wanted.scale
    if is_wide and wanted.zeros is None and scale and not scale[0] <= 0 <= scale[1]:
        wanted = replace(wanted, zeros="unrated")
    rated = replace(sheet, batches=map(partial(_rated_rows, sheet, column, wanted), sheet.batches))
    rows = gather(rated, roles, wanted, lambda batch: [batch[column].alias("value")])
    if not rows.height:
        raise sheet.error(
            f"column {quoted(column)} holds no rating values. Name the column that "
            f"does with {flag('rating_column')}, or pass {flag('feedback', 'events')}."
        )
    ratings, empty = as_dataset(rows, sheet, roles), notes.total(_EMPTY)
    values = ratings.values
    if is_wide and not (wanted.zeros or scale or empty) and values.min() == 0 < values.max():
        sentence = "Zeros skipped as unrated, since no cell is empty: {}."
        remedy = f"If they are ratings, pass {flag('zeros', 'rating')}."
        notes.count(_ZEROS, sentence, int(np.sum(values == 0)), remedy)
        ratings = only(ratings, values != 0)
    if not is_wide and empty >= max(_FEW_ROWS, LARGE_SHARE * (total := empty + len(ratings))):
        notes.add(
            "rows-dropped",
            f"{empty:,} of {total:,} rows ({empty / total:.0%}) have no rating and were dropped. "
            "Only the ratings were used.",
            "warning",
            remedy=f"Pass {flag('feedback', 'events')} to use every row as an event.",
        )
    del values
    ratings = canonical(ratings, notes)
    tally = {"with no rating": _EMPTY, "zeros": _ZEROS, "repeats": "rows-dropped"}
    dropped = {why: notes.total(code) for why, code in tally.items() if notes.total(code)}
    origin = Origin(sheet.form) if is_wide else replace(ratings.origin, dropped=dropped)
    return replace(ratings, origin=origin)


def _rated_rows(sheet: Sheet, column: str, wanted: Wanted, batch: pl.DataFrame) -> pl.DataFrame:
    numbers, unreadable = as_numbers(batch[column], sheet.spellings)
    if unreadable.any():
        line, cell = batch.select(LINE, column).filter(unreadable).sort(LINE).row(0)
        problem = f"the rating {quoted(cell)} is not a finite number"
        if sheet.spellings:
            problem = f"{flag('values')} gives no number for {quoted(cell)}"
        raise sheet.error(
            f"{problem}. Mend or empty that cell, say what words mean with {flag('values')}, or "
            f"name another column with {flag('rating_column')}.",
            line,
        )
    sheet.notes.count(_EMPTY, "Empty ratings skipped: {}.", numbers.null_count())
    keep = numbers.is_not_null()
    if wanted.zeros == "unrated":
        sheet.notes.count(_ZEROS, "Zeros skipped as unrated: {}.", int((numbers == 0).sum()))
        keep &= numbers != 0
    values = numbers.cast(pl.Float32).alias(column)
    low, high = np.array(wanted.scale or (-_LARGEST_RATING, _LARGEST_RATING), np.float32)
    if (is_outside := keep & ~values.is_between(low, high)).any():
        line, value = pl.DataFrame([batch[LINE], numbers]).filter(is_outside).sort(LINE).row(0)
        raise sheet.error(outside_scale(value, wanted.scale), line)
    batch = batch.with_columns(values)
    return batch if keep.all() else batch.filter(keep)


def outside_scale(value: float, scale: ScaleEnds | None) -> str:
    if scale is None:
        return (
            f"the rating {value:.7g} is far too large. Mend it, or check {flag('rating_column')}."
        )
    remedy = f"mend the value ({flag('values', f'{value:.7g}=unrated')} skips it)"
    if value == 0:
        remedy = f"pass {flag('zeros', 'unrated')} if 0 means that"
    ends = flag("scale", f"{scale[0]:g}:{scale[1]:g}")
    return f"the rating {value:.7g} is outside {ends}. Widen the scale, or {remedy}."


def with_scale(ratings: Dataset, wanted: Wanted, notes: Notes) -> Dataset:
    """On the given scale, or else from the lowest value to the highest; with notes on oddities."""
    # By way of text, a single-precision 9.95 stays 9.95.
    low, high = float(str(ratings.values.min())), float(str(ratings.values.max()))
    if low == 0 and wanted.zeros is None:  # amid a scale such as -10 to 10 they are plainly ratings
        _note_zeros(ratings, wanted, notes)
    for role, ids in (("user", ratings.user_ids), ("item", ratings.item_ids)):
        if len(ids) == len(ratings) > _FEW_RATINGS:
            remedy = f"Is {flag(f'{role}_column')} another column?"
            notes.add("ids-unique", f"No {role} has two ratings.", remedy=remedy)
    if wanted.scale:
        return replace(ratings, scale=wanted.scale)
    if low == high:
        raise ColgameError(
            f"{ratings.name}: every rating is {low:g}, as in a log of plays or clicks. Pass "
            f"{flag('feedback', 'events')}, or name the column of ratings with "
            f"{flag('rating_column')}."
        )
    for one in (suspect := value_findings(ratings.values)):
        notes.keep(one)
    if not suspect and max(-low, high) > WIDEST_RATING:
        notes.add(
            "unusual-scale",
            f"The ratings run from {low:g} to {high:g}, which is unusual. Check that they are "
            "not counts, prices or IDs.",
        )
    return replace(ratings, scale=(low, high))


def _note_zeros(ratings: Dataset, wanted: Wanted, notes: Notes) -> None:
    count, unrated = int(np.sum(ratings.values == 0)), flag("zeros", "unrated")
    sentence = f"Zeros kept as ratings: {{}} ({100 * count / len(ratings):.2g}% of all)."
    notes.count("zeros-kept", sentence, count, remedy=f"If 0 means unrated, pass {unrated}.")
    if not wanted.scale and zeros_stand_apart(ratings.values):
        message = "0 is far commoner than the other low ratings, as where it stands for no rating."
        remedy = f"If so, pass {unrated}; if not, {flag('zeros', 'rating')}."
        notes.add(OUTLIERS, message, "serious", remedy)
