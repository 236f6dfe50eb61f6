"""Ratings as events."""

from dataclasses import replace

import numpy as np

from colgame.common.errors import ColgameError
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.data.checks.values import OUTLIERS
from colgame.data.dataset import Dataset
from colgame.data.reading.canonical import only


def as_events(ratings: Dataset, lowest: float | None = None) -> Dataset:
    """Each rating of at least ``lowest`` as an event. Of zeros and ones, only the ones count."""
    values, total = ratings.values, len(ratings)
    if lowest is None and values.min() == 0 < values.max() and np.isin(values, (0, 1)).all():
        lowest = 1
    message = "Each rating was read as an event, whatever its value."
    dropped = dict(ratings.origin.dropped)
    if lowest is not None:
        if values.max() < np.float32(lowest):
            raise ColgameError(
                f"{ratings.name}: no rating reaches {flag('min_rating', lowest)}. Give at most "
                f"{values.max():g}."
            )
        ratings = only(ratings, values >= np.float32(lowest))
        message = f"Ratings of {lowest:g} or more read as events: {len(ratings):,} of {total:,}."
        dropped[f"rated below {lowest:g}"] = total - len(ratings)
    still_true = (one for one in ratings.findings if one.code != OUTLIERS)
    return replace(
        ratings,
        values=np.ones_like(ratings.values),
        scale=(0.0, 1.0),
        feedback="events",
        origin=replace(ratings.origin, events=len(ratings), dropped=dropped),
        findings=(*still_true, Finding("ratings-as-events", message)),
    )
