"""Whether a source is wanted as ratings or as events, and which events count."""

import math
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.data.checks.values import OUTLIERS
from colgame.data.dataset import FEEDBACKS, Dataset
from colgame.data.options import EventWeights, ReaderOptions
from colgame.data.reading.canonical import only

_WEIGHTS = (1e-3, 1e3)


@dataclass(frozen=True)
class Wanted:
    """The options about feedback, checked.

    Attributes:
        feedback: None leaves it to the source.
        weights: For each event type that counts, in lower case, its weight. Empty for all types.
    """

    feedback: str | None
    weights: Mapping[str, float]
    min_rating: float | None


def wanted_by(options: ReaderOptions) -> Wanted:
    feedback, lowest = options.get("feedback"), options.get("min_rating")
    if feedback is not None and feedback not in FEEDBACKS:
        raise unknown_choice(flag("feedback"), feedback, FEEDBACKS)
    if lowest is not None and not (isinstance(lowest, numbers.Real) and math.isfinite(lowest)):
        raise ColgameError(
            f"{flag('min_rating')}: cannot use {lowest!r}. Give a number, such as 4."
        )
    for name in ("events", "event_column", "min_rating"):
        if options.get(name) is not None:
            if feedback == "ratings":
                raise ColgameError(
                    f"{flag(name)} reads events, and {flag('feedback', 'ratings')} does not. "
                    "Leave one of them out."
                )
            feedback = "events"
    events = options.get("events")
    return Wanted(feedback, {} if events is None else _weights(events), lowest)


def _weights(events: EventWeights) -> dict[str, float]:
    try:
        weights = {name.strip().lower(): float(weight) for name, weight in _entries(events)}
    except (TypeError, ValueError):
        weights = {}
    low, high = _WEIGHTS
    in_range = all(weight == 0 or low <= weight <= high for weight in weights.values())
    if not (in_range and any(weights.values()) and all(weights)):
        raise ColgameError(
            f"{flag('events')}: cannot use {events!r}. Name the event types that count, each with "
            f"a weight from {low:g} to {high:g} if you wish, as in purchase or view=1,purchase=5."
        )
    return weights


def _entries(events: EventWeights) -> Iterable[tuple[str, str | float]]:
    if isinstance(events, Mapping):
        return [(str(name), weight) for name, weight in events.items()]
    parts = events.split(",") if isinstance(events, str) else map(str, events)
    return [
        (name, weight if sign else 1) for name, sign, weight in (p.partition("=") for p in parts)
    ]


def as_wanted(data: Dataset, wanted: Wanted) -> Dataset:
    """Data that is already read, with its ratings turned into events if those are wanted."""
    if wanted.weights:
        raise no_event_types(data.name)
    if data.feedback == "ratings":
        return as_events(data, wanted.min_rating) if wanted.feedback == "events" else data
    if wanted.feedback == "ratings" or wanted.min_rating is not None:
        raise ColgameError(
            f"{data.name} holds events, not ratings. Leave out {flag('feedback', 'ratings')} and "
            f"{flag('min_rating')}."
        )
    return data


def as_events(ratings: Dataset, lowest: float | None = None) -> Dataset:
    """Each rating of at least ``lowest`` as an event. Of zeros and ones, only the ones count."""
    values, total = ratings.values, len(ratings)
    if lowest is None and values.min() == 0 < values.max() and np.isin(values, (0, 1)).all():
        lowest = 1
    message = "Each rating was read as an event, whatever its value."
    if lowest is not None:
        if values.max() < np.float32(lowest):
            raise ColgameError(
                f"{ratings.name}: no rating reaches {flag('min_rating', lowest)}. Give at most "
                f"{values.max():g}."
            )
        ratings = only(ratings, values >= np.float32(lowest))
        message = f"Ratings of {lowest:g} or more read as events: {len(ratings):,} of {total:,}."
    still_true = (one for one in ratings.findings if one.code != OUTLIERS)
    return replace(
        ratings,
        values=np.ones_like(ratings.values),
        scale=(0.0, 1.0),
        feedback="events",
        origin=replace(ratings.origin, events=len(ratings)),
        findings=(*still_true, Finding("ratings-as-events", message)),
    )


def no_event_types(place: str) -> ColgameError:
    return ColgameError(
        f"{place}: {flag('events')} picks among event types, but no column holds them. Name it "
        f"with {flag('event_column')}, or leave {flag('events')} out."
    )
