"""A log of events as its distinct (user, item) pairs."""

from dataclasses import replace

import numpy as np

from colgame.common.errors import ColgameError
from colgame.data.ratings import Ratings
from colgame.data.reading.canonical import only


def as_events(ratings: Ratings, lowest: float | None) -> Ratings:
    """Each rating of at least ``lowest`` as an event."""
    if lowest is not None:
        liked = ratings.values >= np.float32(lowest)
        if not liked.any():
            raise ColgameError(
                f"{ratings.name}: no rating reaches --min-rating {lowest:g}. The highest is "
                f"{ratings.values.max():g}."
            )
        ratings = only(ratings, liked)
    return replace(ratings, values=np.ones_like(ratings.values), scale=(0, 1), feedback="events")
