"""Reading ratings once, to look at them or to use them many times."""

from typing import Any, Unpack

from colgame.api.public import public
from colgame.data.dataset import Dataset
from colgame.data.options import ReaderOptions
from colgame.data.read_ratings import read_ratings as read


@public
def read_ratings(source: Any, **options: Unpack[ReaderOptions]) -> Dataset:
    """Read ratings. Whatever was assumed, merged or dropped is in the result's ``findings``.

    Args:
        source: A path, "ml-100k" or "ml-1m", a pandas or polars frame, a tuple of arrays (users,
            items, ratings), an array with those columns, a SciPy sparse matrix of users by items,
            or a Surprise data set or trainset.

    >>> ratings = read_ratings((["ann", "ann", "bob"], ["up", "up", "up"], [1, 4, 2]), scale="1:5")
    >>> ratings.values.tolist(), [found.code for found in ratings.findings]
    ([4.0, 2.0], ['rows-dropped'])
    """
    return read(source, **options)
