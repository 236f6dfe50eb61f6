"""Choosing among models on validation rows, out of sight of the test rows."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.errors import ColgameError
from colgame.data.scale import Scale
from colgame.data.trial import Rows, Training
from colgame.privacy.mechanism import Mechanism
from colgame.recsys.learner import UNUSED, Fit, Learner, Model, Use, Versions
from colgame.simulation.cells import (
    ABSENT,
    OWN,
    Cell,
    alone_cell,
    served,
)

# A receiver uses what it got only if validation shows a gain of this many standard errors.
EVIDENCE = 1.5


@dataclass(frozen=True)
class Tuned:
    """The learner's best settings, and the mean squared validation error that they reach."""

    settings: Any
    variance: float


@dataclass(frozen=True)
class Workshop:
    """All that choosing a model may look at, which leaves out the test rows.

    Attributes:
        tuned: For each party alone and, under None, for all together without protection.
    """

    training: Training
    validation: tuple[Rows, ...]
    learner: Learner
    tuned: dict[int | None, Tuned]

    def squared_errors(self, model: Model, party: int) -> Floats:
        """On the party's validation rows; infinite for a diverged model."""
        rows = self.validation[party]
        predictions = predict(model, rows, self.training.scale)
        return (
            np.square(predictions - rows.values) if predictions is not None else np.full(1, np.inf)
        )

    def error(self, model: Model, parties: Sequence[int]) -> float:
        """The parties' validation RMSEs, as a geometric mean so that each counts alike."""
        means = [self.squared_errors(model, party).mean(dtype=float) for party in parties]
        return math.prod(float(mean) ** (0.5 / len(means)) for mean in means)

    def best(self, candidates: Sequence[Model], cell: Cell) -> Model:
        errors = [self.error(model, served(cell)) for model in candidates]
        if math.isinf(min(errors)):
            raise diverged(self.learner, cell)
        return candidates[int(np.argmin(errors))]

    def trusted(self, candidates: Sequence[Model], own: Model, party: int) -> Model:
        """What a receiver serves: its ``own`` model, until a candidate is clearly better.

        Candidates come most plausible first, so that noise alone seldom picks a later one.
        """
        chosen, errors = own, self.squared_errors(own, party)
        for model in candidates:
            saved = errors - (squared := self.squared_errors(model, party))
            if np.isfinite(saved).all() and (
                saved.mean() > EVIDENCE * saved.std() / math.sqrt(len(saved))
            ):
                chosen, errors = model, squared
        return chosen


class TrainingMechanism(Mechanism):
    """One that acts during training, and so trains the protected cells' models itself."""

    @abstractmethod
    def check_setting(self, *, by: str, learner: Learner, levels: Iterable[float]) -> None:
        """Raise if it cannot be measured fairly with these options."""

    @abstractmethod
    def models(self, workshop: Workshop, cells: Sequence[Cell]) -> Iterator[Model]:
        """The model that is served in each cell."""


def predict(model: Model, rows: Rows, scale: Scale) -> Floats | None:
    """Predictions clipped to the scale, or None for a diverged model."""
    predictions = np.asarray(model.predict(rows.users, rows.items))
    if predictions.shape != rows.values.shape:
        raise ColgameError(
            f"learner: predict returned shape {predictions.shape} for {len(rows):,} pairs. "
            "Return one number for each."
        )
    return predictions.clip(scale.low, scale.high) if np.isfinite(predictions).all() else None


def diverged(learner: Learner, cell: Cell) -> ColgameError:
    levels = ", ".join("own data" if level is OWN else f"{level:.3g}" for level in cell)
    return ColgameError(
        f"The learner {learner.name} diverged at levels ({levels}), so there is no error to "
        "report. Use lower --levels, another --learner, or leave tuning on."
    )


def tune(workshop: Workshop, party: int | None) -> Tuned:
    """One party alone, or all together without protection. Both get the same search."""
    count = workshop.training.party_count
    cell = (0.0,) * count if party is None else alone_cell(party, count)
    uses = tuple(UNUSED if level == ABSENT else Use() for level in cell)
    versions = Versions.raw(workshop.training)
    known: dict[Any, float] = {}

    def errors(candidates: Sequence[Any]) -> Floats:
        new = [settings for settings in candidates if settings not in known]
        models = workshop.learner.train(versions, [Fit(uses, one, party) for one in new])
        for settings, model in zip(new, models, strict=True):
            known[settings] = workshop.error(model, served(cell))
        return np.array([known[settings] for settings in candidates])

    best = workshop.learner.tune(errors)
    error = float(errors([best])[0])
    if math.isinf(error):
        raise diverged(workshop.learner, cell)
    return Tuned(best, error**2)
