"""One repeat of an experiment: every party's training, validation and test rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from colgame.common.arrays import Floats, Ints, Mask
from colgame.common.streams import stream
from colgame.data.scale import Scale


@dataclass(frozen=True, eq=False)
class Rows:
    """Ratings as three columns, with users and items numbered from 0."""

    users: NDArray[np.int32]
    items: NDArray[np.int32]
    values: NDArray[np.float32]

    def __len__(self) -> int:
        return len(self.values)

    def take(self, which: Ints | Mask | slice) -> "Rows":
        return Rows(self.users[which], self.items[which], self.values[which])

    def rmse(self, predictions: Floats) -> float:
        return float(np.sqrt(np.mean(np.square(predictions - self.values, dtype=float))))


@dataclass(frozen=True)
class Catalogue:
    """What the parties agree on in public: how users and items are numbered, and the scale."""

    user_count: int
    item_count: int
    scale: Scale


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One party's validation or test rows, beside the rows of its own that a model has ``seen``."""

    rows: Rows
    seen: Rows
    catalogue: Catalogue


@dataclass(frozen=True, eq=False)
class Training:
    """All that a learner may see: the training rows of all parties, in the order of training.

    Attributes:
        owners: For each row, the number of the party that holds it.
    """

    rows: Rows
    owners: NDArray[np.uint8]
    party_count: int
    user_count: int
    item_count: int
    scale: Scale
    seed: int
    repeat: int

    def rows_of(self, party: int) -> Rows:
        return self.rows.take(np.flatnonzero(self.owners == party))

    def stream(self, *key: int | str) -> np.random.Generator:
        """A random stream that every cell of this repeat shares."""
        return stream(self.seed, self.repeat, *key)


@dataclass(frozen=True, eq=False)
class Trial:
    """Validation rows choose among models; test rows only score the chosen one."""

    training: Training
    validation: tuple[Rows, ...]
    test: tuple[Rows, ...]
