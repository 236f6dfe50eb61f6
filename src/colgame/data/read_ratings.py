"""Reading ratings."""

from typing import Any

import numpy as np
import polars as pl

from colgame.common.options import Numbers, number_list
from colgame.data.ratings import Ratings
from colgame.data.read_table import read_table


def read_ratings(
    source: Any,
    *,
    scale: Numbers | None = None,
    user_column: str | int | None = None,
    item_column: str | int | None = None,
    rating_column: str | int | None = None,
    time_column: str | int | None = None,
    party_column: str | int | None = None,
) -> Ratings:
    """Ratings from a path or a frame."""
    if isinstance(source, Ratings):
        return source
    if isinstance(source, tuple):
        source = pl.DataFrame(dict(zip("uir", source, strict=True)))
    table = read_table(source)
    names = table.frame.columns
    user, item = str(user_column or names[0]), str(item_column or names[1])
    frame = table.frame.unique([user, item], keep="last").sort(user, item)

    def codes(name: str) -> Any:
        return frame[name].rank("dense").to_numpy().astype(np.int32) - 1

    values = frame[str(rating_column or names[2])].cast(pl.Float32).to_numpy(writable=True)
    low, high = (
        (values.min(), values.max())
        if scale is None
        else number_list("--scale", scale, separator=":")
    )
    time = time_column or next((name for name in names[3:] if name in ("c4", "timestamp")), None)
    return Ratings(
        table.name,
        codes(user),
        codes(item),
        values,
        frame[user].unique().sort(),
        frame[item].unique().sort(),
        (float(low), float(high)),
        times=frame[str(time)].cast(pl.Int64).to_numpy() if time else None,
        parties=codes(str(party_column)) if party_column else None,
        party_ids=tuple(frame[str(party_column)].unique().sort()) if party_column else (),
    )
