"""A list of the items on offer. It is made public, so no one customer has a say in it."""

from typing import Any

import numpy as np
import polars as pl

from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.data.dataset import Dataset
from colgame.data.reading.names import name_key, named_as
from colgame.data.reading.sheet import LINE, Sheet, listed, quoted
from colgame.data.reading.sources import open_sheet
from colgame.data.reading.values import as_ids

_MAJORITY, _NEXT_TO_NONE = 0.5, 0.1
_FEWEST_CUSTOMERS = 5


def read_catalogue(
    source: Any, encoding: str | None = None, *, most: int = 10**6, log: Dataset | None = None
) -> list[str]:
    """The IDs in a list, or in a table's best named column of items.

    Another column is taken only where it, and no better named one, lists what most of the
    customers in ``log`` bought.
    """
    if isinstance(source, list | set | pl.Series) or np.ndim(source) == 1:
        source = {"item": pl.Series([str(one) for one in source], dtype=pl.String)}
    with open_sheet(source, None, encoding, "list") as sheet:
        frame = pl.concat(sheet.batches).drop(LINE)
    filled = {one.name: ids for one in frame if len(ids := as_ids(one).drop_nulls())}
    _refuse_log(sheet, list(filled))
    plain = [name for name in filled if name_key(name) in ("id", "code", "ref", "reference")]
    named = named_as(filled, "item", "code") + plain + named_as(filled, "item", "name")
    column = next(iter(named or filled))
    if log is not None and len(filled) > 1:
        column = _matching(sheet, {name: filled[name] for name in (*named, *filled)}, log)
    ids = filled[column]
    if log is not None:
        _refuse_purchases(sheet, frame, column, log)
    if not named and len(filled) > 1 and ids.n_unique() < len(ids):
        raise _unclear(sheet, list(filled))
    heading = [column] if sheet.named and not named and _could_be_among(column, ids) else []
    items = sorted({*ids, *heading})
    if not 2 <= len(items) <= most:
        raise sheet.error(
            f"{flag('catalogue')} lists {len(items):,} items. Give 2 to {most:,}, one on each line."
        )
    return items


def _refuse_log(sheet: Sheet, names: list[str]) -> None:
    """What was bought is private, and one buyer's rare item would stand on the card."""
    people = named_as(names, "user", "person", "name", "household", "device", "visit")
    for name in (people + named_as(names, "basket"))[: len(names) > 1]:
        raise _is_a_log(sheet, f"{quoted(name)} names customers or orders")


def _refuse_purchases(sheet: Sheet, frame: pl.DataFrame, column: str, log: Dataset) -> None:
    """Whatever its columns are called: if items mostly repeat, or stand beside their buyers."""
    items = as_ids(frame[column]).alias("item")
    if items.count() > 2 * items.n_unique():
        raise _is_a_log(sheet, f"it has {items.count():,} rows for {items.n_unique():,} items")
    bought = pl.DataFrame(
        {"user": log.user_ids.gather(log.users), "item": log.item_ids.gather(log.items)}
    )
    for other in frame.drop(column):
        pairs = pl.DataFrame([as_ids(other).alias("user"), items])
        found = pairs.join(bought, ["user", "item"], "semi").height
        if found > _MAJORITY * min(len(pairs), len(bought)):
            raise _is_a_log(sheet, f"{quoted(other.name)} names the customers who bought each item")


def _is_a_log(sheet: Sheet, reason: str) -> ColgameError:
    return sheet.error(
        f"{flag('catalogue')} is made public, but this is a log: {reason}. Give the list of all "
        "that you offer, with each item once."
    )


def _matching(sheet: Sheet, columns: dict[str, pl.Series], log: Dataset) -> str:
    """Each customer has one vote, and between two answers lies a wide band of refusal."""
    votes = np.bincount(log.items, 1 / np.bincount(log.users)[log.users]) / len(log.user_ids)
    shares = {
        name: votes @ log.item_ids.is_in(ids.implode()).to_numpy()[: len(votes)]
        for name, ids in columns.items()
    }
    first = next(iter(shares))
    if max(shares.values()) <= max(shares[first] + _NEXT_TO_NONE, 2 * shares[first]):
        return first
    fitting = [name for name, share in shares.items() if share > _NEXT_TO_NONE]
    is_clear = shares[fitting[0]] > _MAJORITY and len(log.user_ids) >= _FEWEST_CUSTOMERS
    if fitting[0] == first or not is_clear:
        raise _unclear(sheet, list(dict.fromkeys([first, *fitting])))
    return fitting[0]


def _unclear(sheet: Sheet, names: list[str]) -> ColgameError:
    return sheet.error(
        f"{flag('catalogue')} is made public, and it is unclear which of the "
        f"columns {listed(names)} holds the items. Keep that column alone."
    )


def _could_be_among(heading: str, ids: pl.Series) -> bool:
    """A first line is a heading only if it lacks the digits that every ID has."""
    return any(map(str.isdigit, heading)) or not ids.str.contains(r"\d").all()
