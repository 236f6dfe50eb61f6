"""One step of a release: everything that is inside its envelope."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from colgame.common.schema import Damage
from colgame.data.scale import Scale
from colgame.data.trial import Rows
from colgame.pilot.card import Deviation, Epsilon, ItemIds, Ordinal, require_distinct
from colgame.pilot.ledger import Share
from colgame.pilot.packing import Digest, as_array, as_bytes
from colgame.privacy.co_occurrence import MOST_SHARED_ITEMS, CoOccurrences

# Sums are stored in eighths of the noise multiplier, which deflate to about a byte each.
_FINENESS = 8


@dataclass(frozen=True)
class StoredSums:
    multiplier: Deviation
    counts: bytes = field(repr=False)
    items: bytes = field(repr=False)
    pairs: bytes = field(repr=False)


@dataclass(frozen=True)
class StoredResponses:
    """Rows in the order of pseudonym and item. ``epsilon`` is that of their values alone."""

    epsilon: Epsilon
    users: bytes = field(repr=False)
    items: bytes = field(repr=False)
    values: bytes = field(repr=False)


@dataclass(frozen=True)
class Part:
    """
    Attributes:
        follows: The hash of the step before it.
        epsilon: The total towards the recipient, with this step.
        item_ids: What the numbers of its items stand for.
    """

    number: Ordinal
    follows: Digest | None
    epsilon: Epsilon
    share: Share
    item_ids: ItemIds = field(repr=False)
    sums: StoredSums | None = None
    responses: StoredResponses | None = None


def stored_sums(sums: CoOccurrences) -> StoredSums:
    counts, pairs = (
        as_bytes(np.rint(one * float(_FINENESS / sums.multiplier)).clip(-1e9, 1e9), "<i4")
        for one in (sums.counts, sums.pairs)
    )
    return StoredSums(sums.multiplier, counts, as_bytes(sums.items, "<i4"), pairs)


def sums_of(part: Part) -> CoOccurrences:
    if (stored := part.sums) is None:
        raise Damage('"sums"', None, "there, between sites that protect whole users")
    items = _numbers(stored.items, "items", len(part.item_ids))
    if len(items) > MOST_SHARED_ITEMS or len(np.unique(items)) < len(items):
        raise Damage('"items"', items, f"at most {MOST_SHARED_ITEMS:,} distinct ones")
    require_distinct(part.item_ids, '"item_ids"')
    unit = np.float32(stored.multiplier / _FINENESS)
    counts = as_array(stored.counts, "<i4", "counts", len(part.item_ids))
    pairs = as_array(stored.pairs, "<i4", "pairs", len(items) * (len(items) - 1) // 2)
    return CoOccurrences(
        counts.astype(np.float32) * unit, items, pairs.astype(np.float32) * unit, stored.multiplier
    )


def stored_responses(rows: Rows, epsilon: float) -> StoredResponses:
    users, items = as_bytes(rows.users, "<i4"), as_bytes(rows.items, "<i4")
    return StoredResponses(epsilon, users, items, as_bytes(rows.values, "<f4"))


def responses_of(part: Part, scale: Scale) -> tuple[Rows, float]:
    """The rows, and the epsilon of their values."""
    if (stored := part.responses) is None:
        raise Damage('"responses"', None, "there, between sites that share ratings")
    require_distinct(part.item_ids, '"item_ids"')
    values = as_array(stored.values, "<f4", "values")
    users = _numbers(stored.users, "users", len(values), len(values))
    items = _numbers(stored.items, "items", len(part.item_ids), len(values))
    slack = 1e-4 * scale.width
    if len(stray := values[~((values >= scale.low - slack) & (values <= scale.high + slack))]):
        raise Damage("a rating", float(stray[0]), f"from {scale.low:g} to {scale.high:g}")
    if (np.diff(users.astype(np.int64) * len(part.item_ids) + items) <= 0).any():
        raise Damage("the order of the rows", "broken", "by user and item, each pair once")
    return Rows(users, items, values), stored.epsilon


def _numbers(data: bytes, place: str, limit: int, length: int | None = None) -> NDArray[np.int32]:
    numbers = as_array(data, "<i4", place, length)
    if len(stray := numbers[(numbers < 0) | (numbers >= limit)]):
        raise Damage(f'one of "{place}"', int(stray[0]), f"from 0 to {limit - 1}")
    return numbers
