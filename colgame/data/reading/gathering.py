"""Batches into one frame at four bytes a cell, and that into a data set."""

from collections.abc import Callable, Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from colgame.data.dataset import Dataset, Origin
from colgame.data.reading.dates import Clock, in_seconds
from colgame.data.reading.names import is_visit
from colgame.data.reading.roles import Roles
from colgame.data.reading.sheet import LINE, Notes, Sheet, quoted
from colgame.data.reading.values import as_ids, as_text, count_alike
from colgame.data.reading.wanted import Wanted

_LABELS = ("user", "item", "party", "basket", "event")
_MOST_VISITS, _SAME_START = 60_000, 0.9


def gather(
    sheet: Sheet,
    roles: Roles,
    wanted: Wanted,
    derived: Callable[[pl.DataFrame], Iterable[pl.Series]],
) -> pl.DataFrame:
    """The IDs and times under their roles' names, beside what is ``derived`` from each batch."""
    columns, clock, parts = roles.columns, None, []
    types = {role: pl.Categorical(pl.Categories.random()) for role in _LABELS if role in columns}
    if "time" in columns:
        is_needed = roles.is_log or "time" in wanted.choices
        clock = Clock(sheet, columns["time"], wanted.date_order, is_needed=is_needed)
    for batch in sheet.batches:
        part = pl.DataFrame({role: as_text(batch[columns[role]]) for role in types})
        for role in (role for role in types if role == "party" or not roles.is_log):
            for line in batch[LINE].filter(part[role].is_null()).head(1):
                problem = f"a {'row' if roles.is_log else 'rating'} has no {role}"
                remedy = f"Fill in column {quoted(columns[role])}, or remove that row."
                raise sheet.error(f"{problem}. {remedy}", line)
        if clock:  # a row with no item, such as a footer, need not have a time
            cells = batch[columns["time"]]
            if part["item"].has_nulls():
                cells = pl.select(pl.when(part["item"].is_not_null()).then(cells)).to_series()
            clock.add(cells, batch[LINE])
        parts.append(part.cast(pl.Schema(types)).with_columns(derived(batch)))
    rows = pl.concat(parts, rechunk=False)
    times = clock.finish() if clock else None
    return rows if times is None else rows.hstack([times.alias("time")])


def as_dataset(rows: pl.DataFrame, sheet: Sheet, roles: Roles) -> Dataset:
    """The rows in their order, repeats included, with the column "value". It empties ``rows``."""
    users, user_ids = _numbered(rows.drop_in_place("user"))
    items, item_ids = _numbered(rows.drop_in_place("item"))
    _note_doubtful(user_ids, sheet.notes)
    _note_doubtful(item_ids, sheet.notes)
    parties, party_ids = _numbered(rows["party"]) if "party" in rows else (None, ())
    columns, times, baskets = dict(roles.columns), None, None
    if "basket" in rows:
        numbers, ids = _numbered(rows["basket"].fill_null("0"))
        baskets = ids.str.len_bytes().rank("ordinal").to_numpy().astype(np.int32)[numbers]  # 9, 10
    if "time" in rows and (cells := rows.drop_in_place("time")).count():
        if is_visit(columns["time"]) or _counts_visits(users, cells):
            sheet.notes.add("times-unused", "The time column numbers baskets, not dates.")
            baskets = cells.fill_null(0).to_numpy()
        elif len(cells) > 1 and cells.min() == cells.max():
            sheet.notes.add("times-unused", "All times are equal, so the data counts as undated.")
        else:
            times = in_seconds(cells).fill_null(0).to_numpy()
    if times is None:
        columns.pop("time", None)
    return Dataset(
        sheet.place, users, items, rows.drop_in_place("value").to_numpy(), user_ids, item_ids,
        scale=(-np.inf, np.inf), times=times, parties=parties, party_ids=tuple(party_ids),
        origin=Origin(sheet.form, columns), baskets=baskets,
    )  # fmt: skip


def _counts_visits(users: NDArray[np.int32], times: pl.Series) -> bool:
    """Whether nearly every user starts at the same 0 or 1, as nobody does on a calendar."""
    if times.min() not in (0, 1) or (times > _MOST_VISITS).any():
        return False
    starters = np.unique(users[times.eq_missing(times.min()).to_numpy()])
    return bool(len(starters) > _SAME_START * (users.max() + 1))


def _numbered(column: pl.Series) -> tuple[NDArray[np.int32], pl.Series]:
    """Each row's position among the sorted distinct IDs, and those IDs."""
    distinct = column.unique()
    codes, texts = distinct.to_physical().to_numpy(), as_ids(distinct)
    if column.name == "user" and (is_email := texts.str.contains("@", literal=True)).any():
        person = texts.str.to_lowercase().zip_with(is_email, texts)
        texts = pl.DataFrame({"id": texts, "of": person}).select(pl.max("id").over("of"))["id"]
    order = texts.arg_sort()
    ids = texts.gather(order).alias(column.name)
    is_new = ids.ne_missing(ids.shift())
    positions = np.zeros(codes.max() + 1, np.int32)
    positions[codes[order.to_numpy()]] = is_new.cum_sum().to_numpy() - 1
    return positions[column.to_physical().to_numpy()], ids.filter(is_new)


def _note_doubtful(ids: pl.Series, notes: Notes) -> None:
    notes.count(
        "ids-rounded",
        f"Some {ids.name} IDs are in scientific notation: {{}}. A spreadsheet has probably "
        "rounded them, which merges different ones; export that column as text.",
        int(ids.str.contains(r"^\d([.,]\d+)?[Ee]\+\d+$").sum()),
    )
    bare = ids.filter(ids.str.contains(r"^0\d+$")).str.replace(r"^0+(\d)", "$1")
    differ = f"{ids.name} IDs that differ from another only in"
    sentence = f"IDs are text, so 007 is not 7; {differ} leading zeros: {{}}."
    notes.count("ids-alike", sentence, int(bare.is_in(ids.implode()).sum()))
    notes.count(
        "ids-alike", f"Letter case and width count; {differ} those: {{}}.", count_alike(ids)
    )
