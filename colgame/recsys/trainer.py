"""From own data and releases to the model that is served. No test row comes here."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from colgame.common.arrays import Floats
from colgame.data.trial import HeldOut, Setup
from colgame.evaluation.metrics import Metric, RowMetric, predicted
from colgame.evaluation.selection import best, loss, trusted
from colgame.recsys.learner import Learner, Model, OwnRows, Recipe, Releases


class Diverged(ArithmeticError):
    """No setting gave a model with finite predictions."""


@dataclass(frozen=True)
class Tuned:
    """The learner's best settings, and the variance that they leave on validation ratings."""

    settings: Any
    variance: float


@dataclass(frozen=True, eq=False)
class Receiver:
    """A party that trains for itself: its own rows, and what tuning on them alone found."""

    party: int
    validation: HeldOut
    tuned: Tuned

    def recipe(self, releases: Releases) -> Recipe:
        """It keeps its own settings, so that only the releases set the model apart from alone."""
        own = OwnRows(self.party, self.validation.training, self.tuned.variance)
        return Recipe(own, releases, self.tuned.settings)


@dataclass(frozen=True, eq=False)
class Trainer:
    """Trains candidates with ``learner``, and chooses among them by ``metric``."""

    learner: Learner
    metric: Metric
    setup: Setup

    def tune(self, recipe: Recipe, validation: Sequence[HeldOut]) -> Tuned:
        """The best settings for ``recipe``. Alone and together get the same search."""
        if self.learner.infers_settings:
            return Tuned(None, math.nan)
        known: dict[Any, float] = {}
        leader: dict[Any, Model] = {}

        def losses(candidates: Sequence[Any]) -> Floats:
            new = [settings for settings in dict.fromkeys(candidates) if settings not in known]
            for settings, model in zip(new, self._fit(recipe, new), strict=True):
                found = loss(self.metric, model, validation)
                if found < min(known.values(), default=math.inf):
                    leader.clear()
                    leader[settings] = model
                known[settings] = found
            return np.array([known[settings] for settings in candidates])

        settings = self.learner.tune(losses)
        if math.isinf(losses([settings])[0]):
            raise Diverged
        if recipe.own is None or not isinstance(self.metric, RowMetric):
            return Tuned(settings, math.nan)
        [model] = [leader[settings]] if settings in leader else self._fit(recipe, [settings])
        return Tuned(settings, _unexplained(model, validation[0]))

    def receive(self, cases: Sequence[tuple[Receiver, Releases]]) -> list[Model]:
        """Each receiver's model alone, unless some reading of its releases is clearly better."""
        receivers = list(dict.fromkeys(receiver for receiver, _ in cases))
        readings = [
            self.learner.readings(receiver.recipe(releases)) if releases else []
            for receiver, releases in cases
        ]
        recipes = [one.recipe({}) for one in receivers] + [r for some in readings for r in some]
        models = self.learner.fit_many(recipes, self.setup)
        alone = {receiver: next(models) for receiver in receivers}
        return [
            trusted(self.metric, islice(models, len(some)), alone[receiver], receiver.validation)
            for (receiver, _), some in zip(cases, readings, strict=True)
        ]

    def join(
        self, cases: Sequence[Releases], tuned: Tuned, validation: Sequence[HeldOut]
    ) -> list[Model]:
        """One model from each set of releases, chosen on its senders' ``validation`` rows."""
        nearby = self.learner.nearby(tuned.settings)
        recipes = [Recipe(None, releases, settings) for releases in cases for settings in nearby]
        models = self.learner.fit_many(recipes, self.setup)
        return [
            best(self.metric, islice(models, len(nearby)), [validation[n] for n in releases])
            for releases in cases
        ]

    def _fit(self, recipe: Recipe, candidates: Sequence[Any]) -> Iterable[Model]:
        recipes = [replace(recipe, settings=settings) for settings in candidates]
        return self.learner.fit_many(recipes, self.setup) if recipes else ()


def _unexplained(model: Model, validation: HeldOut) -> float:
    predictions = predicted(model, validation)
    assert predictions is not None
    return float(np.square(predictions - validation.rows.values).mean(dtype=float))
