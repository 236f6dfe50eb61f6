"""One repeat of an experiment: every party's training, validation and test rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from colgame.common.arrays import Floats, Ints, Mask
from colgame.common.streams import stream
from colgame.data.scale import Scale


@dataclass(frozen=True, eq=False)
class Rows:
    """Ratings as three columns, with users and items numbered from 0.

    Attributes:
        times: In a test forward in time, when each pair first occurred, in seconds since 1970.
    """

    users: NDArray[np.int32]
    items: NDArray[np.int32]
    values: NDArray[np.float32]
    times: Ints | None = None

    def __len__(self) -> int:
        return len(self.values)

    @property
    def dates(self) -> Ints:
        """``times``, of rows that are known to have them."""
        assert self.times is not None
        return self.times

    def take(self, which: Ints | Mask | slice) -> "Rows":
        times = None if self.times is None else self.times[which]
        return Rows(self.users[which], self.items[which], self.values[which], times)

    def transposed(self) -> "Rows":
        return Rows(self.items, self.users, self.values)


def joined(parts: Sequence[Rows]) -> Rows:
    is_dated = all(part.times is not None for part in parts)
    return Rows(
        np.concatenate([part.users for part in parts]),
        np.concatenate([part.items for part in parts]),
        np.concatenate([part.values for part in parts]),
        np.concatenate([part.dates for part in parts]) if is_dated else None,
    )


@dataclass(frozen=True)
class Calendar:
    """The public date that ages count from, and their unit. Both are in seconds.

    Attributes:
        cut: All training rows, and all that a release is made from, lie before it.
        span: About as long as lists are to serve.
    """

    cut: int
    span: int

    def ages(self, times: Ints) -> Floats:
        """In spans."""
        return (self.cut - times) / self.span

    def earlier(self, spans: int) -> "Calendar":
        return Calendar(self.cut - spans * self.span, self.span)


@dataclass(frozen=True)
class Catalogue:
    """What the parties agree on in public: how users and items are numbered, and the scale.

    Attributes:
        by: What each party has to itself, "users" or "items". They have the other in common.
        feedback: "ratings", or "events": then a row is a distinct pair, and its value a weight.
        calendar: Set in a test forward in time, whose rows then have times.
        unknown_item: The number of all items that are first seen after the cut. Nobody offers it.
    """

    user_count: int
    item_count: int
    scale: Scale
    by: str = "users"
    feedback: str = "ratings"
    calendar: Calendar | None = None
    unknown_item: int | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.user_count, self.item_count


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One party's validation or test ``rows``, beside its own ``training`` rows.

    Attributes:
        skipped: Its other rows, which a ranking leaves out: beside test rows, the validation rows.
        one_shop: Whether it offers every item of ``catalogue``, not just those in its own rows.
        stream_key: The seed and the repeat, which decide the order of tied items.
    """

    rows: Rows
    training: Rows
    catalogue: Catalogue
    skipped: Rows | None = None
    one_shop: bool = False
    stream_key: tuple[int, int] = (0, 0)


@dataclass(frozen=True, eq=False)
class Setup:
    """What all models of a repeat have in common. It holds no rating.

    Attributes:
        turns: The order of training: for each step, the party whose next row is due.
    """

    catalogue: Catalogue
    turns: NDArray[np.uint8]
    party_count: int
    seed: int
    repeat: int

    def stream(self, *key: int | str) -> np.random.Generator:
        return stream(self.seed, self.repeat, *key)

    def in_turn(self, parts: Mapping[int, Rows]) -> tuple[Rows, NDArray[np.uint8]]:
        """These parties' training rows in the order of training, and the party of each."""
        if len(parts) == 1:
            [(party, rows)] = parts.items()
            return rows, np.full(len(rows), party, np.uint8)
        owners = self.turns
        if len(parts) < self.party_count:
            owners = owners[np.isin(np.arange(self.party_count), list(parts))[owners]]
        users, items = np.empty((2, len(owners)), np.int32)
        values = np.empty(len(owners), np.float32)
        for party, rows in parts.items():
            own = owners == party
            users[own], items[own], values[own] = rows.users, rows.items, rows.values
        return Rows(users, items, values), owners

    def transposed(self) -> "Setup":
        users, items = self.catalogue.shape
        return replace(self, catalogue=replace(self.catalogue, user_count=items, item_count=users))


@dataclass(frozen=True, eq=False)
class Trial:
    """Rows by party. Validation rows choose among models; test rows only score the chosen one.

    Attributes:
        one_shop: Whether the parties were dealt from one data set, and so offer the same items.
    """

    setup: Setup
    training: tuple[Rows, ...]
    validation: tuple[Rows, ...]
    test: tuple[Rows, ...]
    one_shop: bool = False

    def validation_of(self, party: int) -> HeldOut:
        return self._held_out(party, self.validation[party], None)

    def test_of(self, party: int) -> HeldOut:
        if self.setup.catalogue.calendar and len(self.validation[party]):
            return self.without_validation_rows().test_of(party)  # they are the users' past too
        return self._held_out(party, self.test[party], self.validation[party])

    def without_validation_rows(self) -> "Trial":
        """They train instead, so the rows are no longer in the order of ``setup.turns``."""
        training = tuple(map(joined, zip(self.training, self.validation, strict=True)))
        none = tuple(rows.take(slice(0)) for rows in self.validation)
        return replace(self, training=training, validation=none)

    def without_test_rows(self) -> "Trial":
        return replace(self, test=())

    def _held_out(self, party: int, rows: Rows, skipped: Rows | None) -> HeldOut:
        setup, training = self.setup, self.training[party]
        key = setup.seed, setup.repeat
        return HeldOut(rows, training, setup.catalogue, skipped, self.one_shop, key)
