"""Batches into arrays, with each row checked while its line is still known."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from colgame.common.arrays import Ints
from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.data.dataset import Dataset
from colgame.data.reading.identifiers import Identifiers
from colgame.data.reading.roles import Roles
from colgame.data.reading.scale import ScaleEnds, outside_scale
from colgame.data.reading.sheet import LINE, Notes, Sheet, as_text, quoted
from colgame.data.reading.values import as_numbers, as_times, time_formats

EMPTY_RATINGS = "empty-ratings"

_LARGEST_RATING = 1e15  # its square still fits in single precision


def gather(
    sheet: Sheet, roles: Roles, scale: ScaleEnds | None, *, drop_zeros: bool, needs_times: bool
) -> Dataset:
    """The rows in the source's order, repeats included; the scale is left for the caller."""
    ids = {role: Identifiers(role) for role in ("user", "item", "party") if role in roles}
    clock = _Clock(sheet, roles["time"], needs_times) if "time" in roles else None
    baskets = Identifiers("basket") if "basket" in roles else None
    values = []
    for batch in sheet.batches:
        batch = _rated_rows(sheet, batch, roles["rating"], drop_zeros)
        _check_range(sheet, batch, roles["rating"], scale)
        values.append(batch[roles["rating"]].cast(pl.Float32).to_numpy())
        for role, identifiers in ids.items():
            identifiers.add(_filled_ids(sheet, batch, role, roles[role]))
        if baskets:
            baskets.add(as_text(batch[roles["basket"]]).fill_null("0"))
        if clock:
            clock.add(batch)
    if not sum(map(len, values)):
        raise ColgameError(
            f"{sheet.place}: column {quoted(roles['rating'])} holds no rating values. Name the "
            f"column that does with {flag('rating_column')}, or pass {flag('feedback', 'events')}."
        )
    users, user_ids = ids["user"].finish(sheet.notes)
    items, item_ids = ids["item"].finish(sheet.notes)
    parties, party_ids = ids["party"].finish(sheet.notes) if "party" in ids else (None, ())
    times = clock.finish() if clock else None
    return Dataset(
        sheet.place, users, items, np.concatenate(values), user_ids, item_ids,
        scale=(-np.inf, np.inf), times=times, parties=parties, party_ids=tuple(party_ids),
        baskets=_in_order(*baskets.finish(Notes())) if baskets else None,
    )  # fmt: skip


def _in_order(numbers: Ints, ids: pl.Series) -> Ints:
    """Baskets numbered so that 9 comes before 10."""
    ranks: Ints = ids.str.len_bytes().rank("ordinal").to_numpy().astype(np.int32)
    return ranks[numbers]


def _rated_rows(sheet: Sheet, batch: pl.DataFrame, column: str, drop_zeros: bool) -> pl.DataFrame:
    numbers, unreadable = as_numbers(batch[column])
    if unreadable.any():
        bad = batch.filter(unreadable).sort(LINE)
        raise ColgameError(
            f"{sheet.at(bad[LINE][0])}: the rating {quoted(bad[column][0])} is not a finite "
            f"number. Mend or empty that cell, say what words mean with {flag('values')}, or name "
            f"another column with {flag('rating_column')}."
        )
    sheet.notes.count(EMPTY_RATINGS, "Empty ratings skipped: {}.", numbers.null_count())
    keep = numbers.is_not_null()
    if drop_zeros:
        sheet.notes.count(
            "zeros-unrated", "Zeros skipped as unrated: {}.", int((numbers == 0).sum())
        )
        keep &= numbers != 0
    return batch.with_columns(numbers.alias(column)).filter(keep)


def _check_range(sheet: Sheet, batch: pl.DataFrame, column: str, scale: ScaleEnds | None) -> None:
    low, high = np.array(scale or (-_LARGEST_RATING, _LARGEST_RATING), np.float32)
    outside = batch.filter(~batch[column].cast(pl.Float32).is_between(low, high))
    for line, value in outside.select(LINE, column).sort(LINE).head(1).rows():
        if scale:
            raise outside_scale(sheet.at(line), value, scale)
        raise ColgameError(
            f"{sheet.at(line)}: the rating {value:.7g} is far too large. Mend it, or name another "
            f"column with {flag('rating_column')}."
        )


def _filled_ids(sheet: Sheet, batch: pl.DataFrame, role: str, column: str) -> pl.Series:
    texts = as_text(batch[column])
    if texts.has_nulls():
        line = batch[LINE].filter(texts.is_null())[0]
        raise ColgameError(
            f"{sheet.at(line)}: a rating has no {role} (column {quoted(column)} is empty). Fill "
            "it in, or remove that row."
        )
    return texts


class _Clock:
    """Collects the times. Unless the user asked for them, unreadable ones only cost a note."""

    def __init__(self, sheet: Sheet, column: str, required: bool) -> None:
        self._sheet, self._column, self._required = sheet, column, required
        # Day-first and month-first readings both run until a date rules one out.
        formats: Iterable[str | None] = time_formats(sheet.sample[column]) or [None]
        self._readings: dict[str | None, list[Ints]] = {form: [] for form in formats}

    def add(self, batch: pl.DataFrame) -> None:
        cells = batch[self._column]
        for form in list(self._readings):
            times = as_times(cells, form)
            unread = batch.filter(times.is_null())
            unread = unread.filter(as_text(unread[self._column]).is_not_null())
            if not unread.height:
                self._readings[form].append(times.fill_null(0).to_numpy())
                continue
            del self._readings[form]
            if not self._readings:
                where, value = f"{self._sheet.unit} {unread[LINE][0]}", unread[self._column][0]
                shown = f": {quoted(value)}" if self._required else ""
                self._give_up(f"{where} holds no time{shown}")

    def finish(self) -> Ints | None:
        readings = [np.concatenate(parts) for parts in self._readings.values()]
        self._readings.clear()
        if len(readings) > 1 and not np.array_equal(readings[0], readings[-1]):
            self._give_up("the dates may have the day or the month first")
            return None
        return readings[0] if readings else None

    def _give_up(self, problem: str) -> None:
        remedy = "Write times as numbers, or all like 2024-01-31."
        if self._required:
            raise ColgameError(f"{self._sheet.place}, {problem}. {remedy}")
        self._sheet.notes.add(
            "times-unused", f"Column {quoted(self._column)} was not used: {problem}. {remedy}"
        )
