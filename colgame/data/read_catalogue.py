"""A list of the items on offer."""

from typing import Any

import numpy as np
import polars as pl

from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.data.item_map import as_ids
from colgame.data.reading.names import role_of
from colgame.data.reading.sheet import LINE, listed
from colgame.data.reading.sources import open_sheet


def read_catalogue(source: Any, encoding: str | None = None, *, most: int = 10**6) -> list[str]:
    """The IDs in a list, or in a table's column of items. They are made public, so the data has
    no say in which they are."""
    if isinstance(source, list | set | pl.Series) or np.ndim(source) == 1:
        source = {"item": pl.Series([str(one) for one in source], dtype=pl.String)}
    with open_sheet(source, None, encoding, may_be_list=True) as sheet:
        frame = pl.concat(sheet.batches).drop(LINE)
    roles = {name: role_of(name) for name in frame.columns}
    for name in (name for name, role in roles.items() if role and role[0] == "user"):
        if not name.lower().startswith(("author", "row")):
            raise ColgameError(
                f"{sheet.place}: {flag('catalogue')} is made public, but this is a log: "
                f"{name!r} names customers. Give the list of all that you offer."
            )
    named = [(role[1], name) for name, role in roles.items() if role and role[0] == "item"]
    filled = [name for name in frame.columns if frame[name].count()]
    column = min(named)[1] if named else filled[0]
    ids = as_ids(frame[column]).drop_nulls()
    if not named and len(filled) > 1 and ids.n_unique() < len(ids):
        raise ColgameError(
            f"{sheet.place}: {flag('catalogue')} is made public, and it is unclear which of the "
            f"columns {listed(frame.columns)} holds the items. Name it 'item', or keep that column "
            "alone."
        )
    heading = [column] if sheet.named and not named and _could_be_among(column, ids) else []
    items = sorted({*ids, *heading})
    if not 2 <= len(items) <= most:
        raise ColgameError(
            f"{sheet.place}: {flag('catalogue')} lists {len(items):,} items. Give 2 to "
            f"{most:,}, one on each line."
        )
    return items


def _could_be_among(heading: str, ids: pl.Series) -> bool:
    """A first line is a heading only if it lacks the digits that every ID has."""
    return any(map(str.isdigit, heading)) or not ids.str.contains(r"\d").all()
