"""The noisy sums on a pilot's card, and which items may be named where no catalogue is public.

A user adds 1 to the number of users, a vector of norm at most 1 to the items' counts, and another
to the sums of their ratings, so the three are one Gaussian mechanism that protects whole users.
A changed rating moves the sums by at most 1 too, so the same epsilon holds for a rating's value.

An item that only the data knows is named if its noisy count passes a threshold. One that only one
user has counts at most 1, so that any of that user's items passes with a chance under
``NAMING_DELTA`` (Gopi et al., "Differentially private set union", ICML 2020).
"""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta
from scipy.special import ndtri

from colgame.common.arrays import Floats, Ints
from colgame.data.checks.agreement import Tallies
from colgame.data.scale import Scale
from colgame.data.trial import Rows
from colgame.privacy.dates import Dates
from colgame.privacy.noise import NoiseSource
from colgame.privacy.system_noise import MARGIN

NAMING_DELTA = 1e-7
MOST_ITEMS_OF_A_USER = 10_000  # whoever has more is not counted
_USERS_SHARE, _SUMS_SHARE = 0.05, 0.5  # of the precision
_MOST_STATED = 5000  # of a public catalogue
MOST_ITEMS = 2_000_000

Moderate = Annotated[float, Meta(ge=-1e12, le=1e12, description="a number within 1e12 of 0")]
Deviation = Annotated[float, Meta(ge=1e-3, le=1e9, description="from 0.001 to 1e9")]
ItemIds = Annotated[
    list[str], Meta(max_length=MOST_ITEMS, description=f"a list of up to {MOST_ITEMS:,} IDs")
]


@dataclass(frozen=True)
class Aggregates:
    """Noisy sums, each beside the deviation of its noise.

    Attributes:
        items: The most popular first: of the catalogue, or those that passed the threshold.
        sums: Of each item's ratings; None for events.
        dates: Of a dated log to which enough users return.
    """

    users: Moderate
    user_noise: Deviation
    items: ItemIds
    counts: list[Moderate]
    count_noise: Deviation
    sums: list[Moderate] | None = None
    sum_noise: Deviation | None = None
    dates: Dates | None = None


def noisy_aggregates(
    rows: Rows,
    ids: list[str],
    scale: Scale | None,
    noise: NoiseSource,
    *,
    precision: float,
    is_public: bool,
) -> Aggregates:
    """``ids`` number the items of ``rows``. They may be named freely if ``is_public``."""
    sums_share = _SUMS_SHARE if scale else 0.0
    user_noise = (precision * _USERS_SHARE) ** -0.5
    count_noise = (precision * (1 - _USERS_SHARE - sums_share)) ** -0.5
    users = noise.add_gaussian(np.array([float(len(np.unique(rows.users)))]), user_noise)
    exact = weighted_tallies(rows, len(ids), scale)
    counts = noise.add_gaussian(exact.counts, count_noise)
    stated = _by_size(counts)[:_MOST_STATED] if is_public else _named(exact, counts, count_noise)
    sums, sum_noise = None, None
    if exact.sums is not None:
        sum_noise = (precision * sums_share) ** -0.5
        sums = _rounded(noise.add_gaussian(exact.sums[stated], sum_noise))
    items = [ids[number] for number in stated]
    return Aggregates(
        _rounded(users)[0],
        user_noise,
        items,
        _rounded(counts[stated]),
        count_noise,
        sums,
        sum_noise,
    )


def nameable(rows: Rows, ids: list[str], noise: NoiseSource, *, precision: float) -> list[str]:
    """Those of ``ids`` that enough users have for them to be named."""
    deviation, exact = precision**-0.5, weighted_tallies(rows, len(ids), None)
    counts = noise.add_gaussian(exact.counts, deviation)
    return [ids[number] for number in _named(exact, counts, deviation)]


def threshold(deviation: float) -> float:
    return 1 - MARGIN * deviation * float(ndtri(NAMING_DELTA / MOST_ITEMS_OF_A_USER))


def weighted_tallies(rows: Rows, item_count: int, scale: Scale | None) -> Tallies:
    """The exact sums. Ratings count from -1 to 1."""
    weights = row_weights(rows, is_rated=scale is not None)
    counts = np.bincount(rows.items, weights, item_count).astype(float)
    if scale is None:
        return Tallies(counts)
    centred = np.clip(2 * (rows.values.astype(float) - scale.low) / scale.width - 1, -1, 1)
    sums = np.bincount(rows.items, weights * centred, item_count).astype(float)
    return Tallies(counts, sums, float(centred.var()) if len(rows) else math.nan)


def row_weights(rows: Rows, *, is_rated: bool) -> Floats:
    """1 / sqrt(n) for a user with n rows; for ratings, which can move by 2, at most 1 / 2."""
    sizes = np.bincount(rows.users)[rows.users]
    return (sizes <= MOST_ITEMS_OF_A_USER) / np.sqrt(np.maximum(sizes, 4 if is_rated else 1))


def _named(exact: Tallies, counts: Floats, deviation: float) -> Ints:
    """An item that no counted user has gets no chance, or a user could have any number of them."""
    order = _by_size(counts)
    return order[((counts > threshold(deviation)) & (exact.counts > 0))[order]]


def _by_size(counts: Floats) -> Ints:
    return np.argsort(-counts, kind="stable")


def _rounded(numbers: Floats) -> list[float]:
    return np.round(numbers, 1).tolist()
