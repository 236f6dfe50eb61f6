"""Disjoint samples of a data set's users, each read as a party would read its own file."""

import numpy as np
import polars as pl

from colgame.common.streams import stream
from colgame.data.dataset import Dataset
from colgame.data.read_ratings import read_ratings


def places(data: Dataset, *key: int | str) -> np.ndarray:
    """For each row, its user's place in a random order, within (0, 1)."""
    count = len(data.user_ids)
    return (stream(1, *key).permutation(count)[data.users] + 0.5) / count


def part(data: Dataset, keep: np.ndarray) -> Dataset:
    """Read afresh, so that it knows nothing of the users and items that it lacks."""
    rows = data.subset(keep)
    columns = {"user": data.user_ids.gather(rows.users), "item": data.item_ids.gather(rows.items)}
    if rows.times is not None:
        columns["timestamp"] = rows.times
    if data.feedback == "events":
        return read_ratings(pl.DataFrame(columns))
    return read_ratings(pl.DataFrame(columns | {"rating": rows.values}), scale=data.scale)
