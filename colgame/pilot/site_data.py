"""A site's own data, frozen when it is opened, and its division into training and held-out rows."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from colgame.common.arrays import Floats, Ints
from colgame.common.errors import ColgameError
from colgame.data.split import TEST_SHARE, VALIDATION_SHARE
from colgame.data.trial import Rows
from colgame.pilot.keys import Secret
from colgame.pilot.packing import as_array, as_bytes
from colgame.pilot.site import Site

NOT_LISTED = -1


@dataclass(frozen=True)
class StoredSiteData:
    users: bytes
    items: bytes
    values: bytes
    user_ids: list[str]
    item_ids: list[str]
    shared_ids: list[str | None]


@dataclass(frozen=True, eq=False)
class SiteData:
    """A site's rows, and the IDs that their numbers stand for.

    Attributes:
        item_ids: The site's own, with those of its catalogue that have no row.
        shared_ids: For each item the ID under which it may cross; null for one that may not.
    """

    rows: Rows = field(repr=False)
    user_ids: pl.Series = field(repr=False)
    item_ids: pl.Series = field(repr=False)
    shared_ids: pl.Series = field(repr=False)

    def stored(self) -> StoredSiteData:
        rows = self.rows
        return StoredSiteData(
            as_bytes(rows.users, "<i4"),
            as_bytes(rows.items, "<i4"),
            as_bytes(rows.values, "<f4"),
            *(ids.to_list() for ids in (self.user_ids, self.item_ids, self.shared_ids)),
        )

    @cached_property
    def shareable(self) -> list[str]:
        return self.shared_ids.drop_nulls().unique().sort().to_list()

    def renumbered(self, rows: Rows, ids: list[str]) -> Rows:
        """``rows`` by position in the shared ``ids``, sorted, with one row for each pair.

        What becomes of a user's rows depends on no other user's.
        """
        items = positions_in(ids, self.shared_ids)[rows.items]
        listed = np.flatnonzero(items != NOT_LISTED)
        pairs = rows.users[listed].astype(np.int64) * len(ids) + items[listed]
        kept = listed[np.unique(pairs, return_index=True)[1]]
        return Rows(rows.users[kept], items[kept], rows.values[kept])


@dataclass(frozen=True, eq=False)
class Split:
    training: Rows
    validation: Rows
    test: Rows


def data_of(site: Site) -> SiteData:
    stored = site.kept(site.ledger.editions[-1].rows, StoredSiteData)
    rows = Rows(
        as_array(stored.users, "<i4", "users"),
        as_array(stored.items, "<i4", "items"),
        as_array(stored.values, "<f4", "values"),
    )
    ids = stored.user_ids, stored.item_ids, stored.shared_ids
    return SiteData(rows, *(pl.Series(one, dtype=pl.String) for one in ids))


def split_of(data: SiteData, secret: Secret, turn: int = 0) -> Split:
    """Training, validation and test rows, by a secret hash of each row's user and item.

    A row's side stays when the data changes, and adding a user moves no other row in or out of a
    release, as a shuffle of all rows would. Each of the first three turns holds out other rows.
    """
    rows = data.rows
    users = secret.draws("holdout users", data.user_ids)[rows.users]
    lots = _evenly(users + secret.draws("holdout items", data.item_ids)[rows.items])
    lots = (lots - turn * (TEST_SHARE + VALIDATION_SHARE)) % 1
    is_test, is_training = lots < TEST_SHARE, lots >= TEST_SHARE + VALIDATION_SHARE
    return Split(rows.take(is_training), rows.take(~is_training & ~is_test), rows.take(is_test))


def check_held_out(rows: Split, place: str) -> None:
    for held_out in (rows.validation, rows.test):
        is_known = np.isin(held_out.items, rows.training.items)
        if len(np.intersect1d(held_out.users[is_known], rows.training.users)) < 2:
            raise ColgameError(
                f"{place}: too little data to measure a gain. That needs many users with several "
                "items each, and items that several users have. Check the columns, or add data."
            )


def positions_in(ids: list[str], wanted: pl.Series | list[str]) -> NDArray[np.int32]:
    places = {one: place for place, one in enumerate(ids)}
    return np.array([places.get(one, NOT_LISTED) for one in wanted], np.int32)


def _evenly(numbers: Ints) -> Floats:
    """Numbers in [0, 1) that show no pattern of sums: the mixing step of SplitMix64."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        numbers = (numbers ^ (numbers >> shift)) * np.uint64(factor)
    return (numbers >> 11) / 2.0**53
