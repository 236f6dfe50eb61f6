"""Learners that train one model at a time: the user's own, and any list of them to tune over."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.data.scale import Scale
from colgame.recsys.learner import Errors, Fit, Model, Versions


@dataclass(frozen=True, eq=False)
class TrainingData:
    """What a learner's ``fit`` receives. ``parties`` says who holds each row."""

    users: Ints
    items: Ints
    values: Floats
    weights: Floats
    parties: Ints
    user_count: int
    item_count: int
    scale: Scale


class Fitter(Protocol):
    def fit(self, data: TrainingData, rng: np.random.Generator) -> Model:
        """A new model. Calls may run in several threads at once."""


@dataclass(frozen=True)
class OneAtATime:
    """A learner whose settings are positions in a list of candidates."""

    fits_at_once: ClassVar[int] = 1

    name: str
    candidates: tuple[Fitter, ...]

    def working_bytes(self, ratings: int, users: int, items: int) -> float:
        return 40 * ratings

    def identity(self) -> dict[str, Any] | None:
        return None

    def tune(self, errors: Errors) -> int:
        count = len(self.candidates)
        return int(np.argmin(errors(range(count)))) if count > 1 else 0

    def nearby(self, settings: int) -> Sequence[int]:
        return [settings]

    def restore(self, stored: int) -> int:
        return stored

    def train(self, versions: Versions, fits: Sequence[Fit]) -> Iterator[Model]:
        for fit in fits:
            rng = versions.training.stream("start")
            # A copy, since ``fit`` may keep its model in ``self`` and return that.
            yield copy.copy(self.candidates[fit.settings]).fit(training_data(versions, fit), rng)


def training_data(versions: Versions, fit: Fit) -> TrainingData:
    """The rows that ``fit`` uses, with their weights."""
    training = versions.training
    columns = np.array([use.version for use in fit.uses])[training.owners]
    weights = np.array([use.weight for use in fit.uses], np.float32)[training.owners]
    values = versions.table[np.arange(len(columns)), columns]
    used = np.flatnonzero((weights > 0) & ~np.isnan(values))
    return TrainingData(
        users=training.rows.users[used],
        items=training.rows.items[used],
        values=values[used],
        weights=weights[used],
        parties=training.owners[used],
        user_count=training.user_count,
        item_count=training.item_count,
        scale=training.scale,
    )
