"""Jester's sheets: no header, each user's number of ratings first, and 99 for a joke not rated."""

from dataclasses import replace

import polars as pl

from colgame.data.reading.sheet import Sheet
from colgame.data.reading.values import as_numbers

_UNRATED = 99
_JOKES = range(10, 200)


def is_jester(sheet: Sheet) -> bool:
    """Whether each row opens with the number of its other cells that are not 99."""
    counts, *jokes = sheet.columns
    if sheet.named or len(jokes) not in _JOKES:
        return False
    rated = pl.DataFrame(_ratings(sheet.sample, jokes)).select(pl.all().is_not_null())
    return bool(rated.sum_horizontal().eq_missing(as_numbers(sheet.sample[counts])[0]).all())


def bare_matrix(sheet: Sheet) -> Sheet:
    """The sheet without its counts, and with empty cells for 99."""
    counts, *jokes = sheet.columns
    sheet.notes.add(
        "layout", "Jester's layout: the first column counts ratings, and 99 means unrated."
    )

    def tidied(batch: pl.DataFrame) -> pl.DataFrame:
        return batch.drop(counts).with_columns(_ratings(batch, jokes))

    return replace(sheet, sample=tidied(sheet.sample), batches=map(tidied, sheet.batches))


def _ratings(batch: pl.DataFrame, jokes: list[str]) -> list[pl.Series]:
    columns = (batch[name] for name in jokes)
    return [cells.set(as_numbers(cells)[0].eq_missing(_UNRATED), None) for cells in columns]
