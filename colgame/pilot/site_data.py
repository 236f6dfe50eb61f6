"""A site's copy of its own data, and which of its rows are held out."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from colgame.common.arrays import Floats, Ints
from colgame.common.errors import ColgameError
from colgame.data.dataset import History
from colgame.data.forward import quantiles
from colgame.data.split import TEST_SHARE, VALIDATION_SHARE, Split, basket_lots, split_by
from colgame.data.trial import Rows
from colgame.pilot.keys import Secret
from colgame.pilot.packing import as_array, as_bytes
from colgame.pilot.site import Site

NOT_LISTED = -1
_HISTORY = {"rows": "<i4", "times": "<i8", "values": "<f4"}


@dataclass(frozen=True)
class StoredPairs:
    """All that a site whose card is of format 1 stored."""

    users: bytes
    items: bytes
    values: bytes
    user_ids: list[str]
    item_ids: list[str]
    shared_ids: list[str | None]


@dataclass(frozen=True)
class StoredSiteData(StoredPairs):
    holdout: str = "random"
    times: bytes | None = None
    baskets: bytes | None = None
    history: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class SiteData:
    """A site's rows, and the IDs that their numbers stand for.

    Attributes:
        item_ids: The site's own, with those of its catalogue that have no row.
        shared_ids: For each item the ID under which it may cross; null for one that may not.
        holdout: The best that the data allows. That is private, so no release depends on it.
        history: Kept only where events differ in weight.
    """

    rows: Rows = field(repr=False)
    user_ids: pl.Series = field(repr=False)
    item_ids: pl.Series = field(repr=False)
    shared_ids: pl.Series = field(repr=False)
    holdout: str = "random"
    baskets: Ints | None = field(default=None, repr=False)
    history: History | None = field(default=None, repr=False)

    def stored_pairs(self) -> StoredPairs:
        rows = self.rows
        return StoredPairs(
            as_bytes(rows.users, "<i4"),
            as_bytes(rows.items, "<i4"),
            as_bytes(rows.values, "<f4"),
            *(ids.to_list() for ids in (self.user_ids, self.item_ids, self.shared_ids)),
        )

    def stored(self) -> StoredSiteData:
        times, baskets = self.rows.times, self.baskets
        history = vars(self.history) if self.history else {}
        return StoredSiteData(
            **vars(self.stored_pairs()),
            holdout=self.holdout,
            times=None if times is None else as_bytes(times, "<i8"),
            baskets=None if baskets is None else as_bytes(baskets, "<i8"),
            history={n: as_bytes(one, _HISTORY[n]) for n, one in history.items()},
        )

    @property
    def is_dated(self) -> bool:
        return self.holdout == "time"

    @cached_property
    def end(self) -> int:
        """The time just after the last row. A stray date far ahead would make all others old."""
        times = self.rows.dates
        middle, late = quantiles(self.rows.users, times, [0.5, 0.99])
        return int(times[times <= 2 * late - middle].max()) + 1

    @cached_property
    def shareable(self) -> list[str]:
        return self.shared_ids.drop_nulls().unique().sort().to_list()

    def pairs(self) -> pl.DataFrame:
        users, items = self.user_ids.gather(self.rows.users), self.item_ids.gather(self.rows.items)
        return pl.DataFrame({"user": users, "item": items})

    def renumbered(self, rows: Rows, ids: list[str]) -> Rows:
        """``rows`` by position in the shared ``ids``, sorted, with the first row of each pair.

        What becomes of a user's rows depends on no other user's.
        """
        rows = replace(rows, items=positions_in(ids, self.shared_ids)[rows.items])
        rows = rows.take(rows.items != NOT_LISTED)
        if rows.times is not None:
            rows = rows.take(np.argsort(rows.times, kind="stable"))
        pairs = rows.users.astype(np.int64) * len(ids) + rows.items
        return rows.take(np.unique(pairs, return_index=True)[1])


def data_of(site: Site) -> SiteData:
    stored = site.kept(site.ledger.editions[-1].rows, StoredSiteData)
    times, baskets = (
        None if one is None else as_array(one, "<i8", "times")
        for one in (stored.times, stored.baskets)
    )
    rows = Rows(
        as_array(stored.users, "<i4", "users"),
        as_array(stored.items, "<i4", "items"),
        as_array(stored.values, "<f4", "values"),
        times,
    )
    users, items, shared = (
        pl.Series(one, dtype=pl.String)
        for one in (stored.user_ids, stored.item_ids, stored.shared_ids)
    )
    columns = {n: as_array(one, _HISTORY[n], n) for n, one in stored.history.items()}
    history = History(**columns) if columns else None
    return SiteData(rows, users, items, shared, stored.holdout, baskets, history)


def split_of(data: SiteData, secret: Secret, turn: int = 0) -> Split:
    """At random, by a secret hash of each row's user and item.

    A row's side stays when the data changes, and adding a user moves no other row in or out of a
    release, as a shuffle of all rows would. Each of the first three turns holds out other rows.
    """
    rows = data.rows
    users = secret.draws("holdout users", data.user_ids)[rows.users]
    lots = evenly(users + secret.draws("holdout items", data.item_ids)[rows.items])
    return split_by(rows, (lots - turn * (TEST_SHARE + VALIDATION_SHARE)) % 1)


def undated_split(data: SiteData, secret: Secret, turn: int = 0) -> Split:
    """Each user's last baskets, if the data has any."""
    if data.holdout != "baskets":
        return split_of(data, secret, turn)
    baskets = data.rows.dates if data.baskets is None else data.baskets
    draws = evenly(secret.draws("holdout users", data.user_ids))
    return split_by(data.rows, basket_lots(data.rows.users, baskets, draws))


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


def evenly(numbers: Ints) -> Floats:
    """Numbers in [0, 1) that show no pattern of sums: the mixing step of SplitMix64."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        numbers = (numbers ^ (numbers >> shift)) * np.uint64(factor)
    return (numbers >> 11) / 2.0**53
